#include "json.h"

#include <array>
#include <cstdio>

#include "failure.h"
#include "json_library.h"
#include "text.h"

namespace freshet::cli {
namespace {

constexpr unsigned kJsonFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseStopWhenDoneFlag |
                                rapidjson::kParseValidateEncodingFlag | rapidjson::kParseNumbersAsStringsFlag;

struct StringReceiver : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, StringReceiver> {
  bool String(const char* characters, rapidjson::SizeType length, bool /*copy*/) {
    text.assign(characters, length);
    return true;
  }

  std::string text;
};

struct StringAppender {
  using Ch = char;
  void Put(char byte) const { text += byte; }
  void Flush() const {}

  std::string& text;
};

Failure json_failure(const std::string& fault, std::string_view where) {
  constexpr size_t kShown = 24;
  const auto* end = std::ranges::find_if(where.substr(0, kShown), [](char c) { return c < ' ' || c > '~'; });
  const std::string shown(where.begin(), end);
  return {FRESHET_DATA, "invalid JSON" + (shown.empty() ? "" : " at '" + shown + "'") + ": " + fault};
}

// Of the value that valid text starts with.
size_t json_value_length(std::string_view text) {
  if (text[0] != '"' && text[0] != '[' && text[0] != '{') return text.find_first_of(",]} \t\r\n");
  size_t depth = 0;
  size_t at = 0;
  do {
    const char c = text[at++];
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    if (c != '"') continue;
    while (text[at] != '"') at += text[at] == '\\' ? 2 : 1;
    ++at;
  } while (depth != 0);
  return at;
}

}  // namespace

JsonView JsonView::take(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  rapidjson::MemoryStream stream(text.data(), text.size());
  rapidjson::BaseReaderHandler<> ignore;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kJsonFlags>(stream, ignore);
  if (result.IsError())
    throw json_failure(rapidjson::GetParseError_En(result.Code()), text.substr(result.Offset()));
  const JsonView value(trim(text.substr(0, stream.Tell())));
  text.remove_prefix(value.raw_.size());
  return value;
}

JsonView JsonView::parse(std::string_view text) {
  const JsonView value = take(text);
  if (!trim(text).empty()) throw json_failure("There is more after the first value.", trim(text));
  return value;
}

std::string JsonView::text() const {
  if (!is_string()) return std::string(raw_);
  if (raw_.find('\\') == std::string_view::npos) return std::string(raw_.substr(1, raw_.size() - 2));
  rapidjson::MemoryStream stream(raw_.data(), raw_.size());
  StringReceiver receiver;
  rapidjson::Reader().Parse<kJsonFlags>(stream, receiver);
  return std::move(receiver.text);
}

std::optional<JsonView> JsonView::Cursor::next() {
  rest_.remove_prefix(rest_.find_first_not_of(",: \t\r\n"));
  if (rest_[0] == ']' || rest_[0] == '}') return std::nullopt;
  const JsonView value(rest_.substr(0, json_value_length(rest_)));
  rest_.remove_prefix(value.raw_.size());
  return value;
}

std::optional<JsonView> JsonView::operator[](std::string_view name) const {
  std::optional<JsonView> found;
  each_member([&](const std::string& key, JsonView value) {
    if (key == name && !value.is_null()) found = value;
  });
  return found;
}

void JsonView::each_item(const std::function<void(JsonView)>& visit) const {
  if (!is_array()) return;
  for (Cursor items(*this); const auto item = items.next();) visit(*item);
}

void JsonView::each_member(const std::function<void(const std::string&, JsonView)>& visit) const {
  if (!is_object()) return;
  for (Cursor parts(*this); const auto name = parts.next();) visit(name->text(), *parts.next());
}

void append_json_string(std::string_view value, std::string& text) {
  StringAppender appender{text};
  rapidjson::Writer<StringAppender>(appender).String(value.empty() ? "" : &value.front(),
                                                     static_cast<rapidjson::SizeType>(value.size()));
}

Json Json::raw(std::string text) {
  Json json;
  json.text_ = std::move(text);
  return json;
}

Json Json::fixed(double value, int digits) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*f", digits, value);
  return raw(text.data());
}

Json Json::object(const Members& members) {
  std::string text = "{";
  for (const auto& [name, value] : members) {
    if (text.size() != 1) text += ',';
    append_json_string(name, text);
    text.append(":") += value.text_;
  }
  return raw(std::move(text += '}'));
}

}  // namespace freshet::cli
