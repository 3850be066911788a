#include "format/event_splitter.h"

#include "function/json.h"
#include "function/rapidjson.h"
#include "function/scalar_kernel.h"

namespace freshet {
namespace {

using FieldKind = EventField::Kind;

// Objects below this level stay text.
constexpr size_t kDeepestField = 8;

bool is_key_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' ||
         c == '-' || c == '@' || static_cast<uint8_t>(c) >= 0x80;
}

// Takes quoted text off the front of `rest`, if its quotes close.
std::optional<std::string_view> take_quoted(std::string_view& rest) {
  if (!rest.starts_with('"') && !rest.starts_with('\'')) return std::nullopt;
  for (size_t at = 1; at < rest.size(); at += rest[at] == '\\' ? 2 : 1) {
    if (rest[at] != rest[0]) continue;
    return std::exchange(rest, rest.substr(at + 1)).substr(1, at - 1);
  }
  return std::nullopt;
}

// Reads the commonest kind of JSON object in place: one with no space, escape or inner object, and no
// exponent.
class CompactObject {
 public:
  explicit CompactObject(std::string_view text) : text_(text) {}

  // False if it is of another kind, or if there is no memory.
  bool split(Buffer<EventField>& fields) {
    uint8_t odd = 0;
    for (const char c : text_)
      odd |= static_cast<uint8_t>(static_cast<uint8_t>(c) < ' ') | static_cast<uint8_t>(c == '\\');
    if (odd != 0 || !text_.ends_with('}')) return false;
    do {
      EventField field{{}, {}, FieldKind::kText};
      if (!string(field.name) || !accept(':') || !(string(field.value) || scalar(field)) ||
          !fields.push(field))
        return false;
    } while (accept(','));
    return at_ + 1 == text_.size();
  }

 private:
  // The closing brace ends every scan but that of a string.
  bool accept(char c) {
    if (text_[at_] != c) return false;
    ++at_;
    return true;
  }

  bool string(std::string_view& value) {
    const size_t end = text_[at_] == '"' ? text_.find('"', at_ + 1) : std::string_view::npos;
    if (end == std::string_view::npos) return false;
    value = text_.substr(at_ + 1, end - at_ - 1);
    at_ = end + 1;
    return true;
  }

  bool digits() {
    const size_t first = at_;
    while (text_[at_] >= '0' && text_[at_] <= '9') ++at_;
    return at_ != first;
  }

  bool scalar(EventField& field) {
    const size_t first = at_;
    const bool is_truth = text_.substr(at_).starts_with("true") || text_.substr(at_).starts_with("false");
    if (is_truth) {
      at_ += text_[at_] == 't' ? 4 : 5;
    } else {
      accept('-');
      if ((!accept('0') && !digits()) || (accept('.') && !digits())) return false;
    }
    field = {field.name, text_.substr(first, at_ - first), is_truth ? FieldKind::kWord : FieldKind::kNumber};
    return true;
  }

  std::string_view text_;
  size_t at_ = 1;
};

Result<std::string_view> without_escapes(std::string_view text, Arena& arena) {
  if (text.find('\\') == std::string_view::npos) return text;
  char* copy = arena.allocate(text.size());
  TRY_ALLOC(copy);
  size_t size = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool escapes = text[at] == '\\' && at + 1 < text.size() &&
                         (text[at + 1] == '"' || text[at + 1] == '\'' || text[at + 1] == '\\');
    copy[size++] = text[escapes ? ++at : at];
  }
  return std::string_view(copy, size);
}

// Passes the space in "2026-01-15 10:30", if the text starts so. Otherwise it gives 0.
size_t skip_date_before_time(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00 00:00";
  const auto fits = [](char shape, char c) { return shape == '0' ? c >= '0' && c <= '9' : c == shape; };
  return std::ranges::equal(kShape, text.substr(0, kShape.size()), fits) ? kShape.size() : 0;
}

}  // namespace

class EventSplitter::Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  Handler(EventSplitter& splitter, const JsonStream& stream) : splitter_(splitter), stream_(stream) {}

  bool had_memory() const { return had_memory_; }

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's.
  bool Bool(bool value) { return add(value ? "true" : "false", FieldKind::kWord); }
  bool RawNumber(const char* text, size_t length, bool /*copy*/) {
    return add(kept({}, {text, length}), FieldKind::kNumber);
  }
  // Unescaping can yield half a surrogate pair.
  bool String(const char* text, size_t length, bool /*copy*/) {
    return is_valid_utf8({text, length}) && add(kept({}, {text, length}), FieldKind::kText);
  }
  bool Key(const char* text, size_t length, bool /*copy*/) {
    if (text_depth_ == 0) name_ = kept(prefixes_[depth_ - 1], {text, length});
    return had_memory_ && is_valid_utf8({text, length});
  }
  bool StartObject() {
    if (text_depth_ != 0 || depth_ == kDeepestField) return StartArray();
    prefixes_[depth_] = depth_ == 0 ? "" : kept(name_, ".");
    ++depth_;
    return had_memory_;
  }
  // The iterative reader announces a bracket before it takes it.
  bool StartArray() {
    if (text_depth_++ == 0) text_begin_ = stream_.at;
    return text_depth_ + depth_ <= kDeepestJson;
  }
  bool EndObject(size_t members) {
    if (text_depth_ != 0) return EndArray(members);
    --depth_;
    return true;
  }
  bool EndArray(size_t /*elements*/) {
    --text_depth_;
    return add(stream_.text.substr(text_begin_, stream_.at + 1 - text_begin_), FieldKind::kText);
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  // Long names in long objects must not take room beyond all proportion.
  std::string_view kept(std::string_view first, std::string_view second) {
    constexpr size_t kLongestPrefix = 256;
    if (text_depth_ != 0) return {};
    if (first.size() > kLongestPrefix) first = {};
    char* copy = splitter_.copies_.allocate(first.size() + second.size() + 1);
    had_memory_ = had_memory_ && copy != nullptr;
    if (copy == nullptr) return {};
    std::ranges::copy(second, std::ranges::copy(first, copy).out);
    return {copy, first.size() + second.size()};
  }

  bool add(std::string_view value, FieldKind kind) {
    if (text_depth_ == 0) had_memory_ = had_memory_ && splitter_.fields_.push({name_, value, kind});
    return had_memory_;
  }

  EventSplitter& splitter_;
  const JsonStream& stream_;
  bool had_memory_ = true;
  std::array<std::string_view, kDeepestField> prefixes_;
  size_t depth_ = 0;
  std::string_view name_;
  // Within a value that stays text.
  size_t text_depth_ = 0;
  size_t text_begin_ = 0;
};

Result<bool> EventSplitter::split_json(std::string_view line) {
  if (CompactObject(line).split(fields_)) return true;
  fields_.clear();
  constexpr unsigned kFlags =
      rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
  TRY_ALLOC(stack_.reserve(reader_stack_bytes(line, kDeepestJson)));
  ReservedStack stack{stack_.data()};
  ReservedReader reader(&stack, stack_.capacity());
  JsonStream stream{line};
  Handler handler(*this, stream);
  const bool is_valid = !reader.Parse<kFlags>(stream, handler).IsError() && stream.at == line.size();
  TRY_ALLOC(handler.had_memory());
  return is_valid;
}

Status EventSplitter::split_pairs(std::string_view line) {
  for (std::string_view rest = line; !rest.empty();) {
    const auto length = static_cast<size_t>(std::ranges::find_if_not(rest, is_key_character) - rest.begin());
    const std::string_view name = rest.substr(0, length);
    const bool is_pair = length != 0 && rest.substr(length).starts_with('=');
    rest.remove_prefix(std::min(length + 1, rest.size()));
    if (!is_pair) continue;
    if (const std::optional<std::string_view> quoted = take_quoted(rest)) {
      TRY_ASSIGN(const std::string_view value, without_escapes(*quoted, copies_));
      TRY_ALLOC(fields_.push({name, value, FieldKind::kText}));
      continue;
    }
    std::string_view value = rest.substr(0, rest.find_first_of(" \t", skip_date_before_time(rest)));
    rest.remove_prefix(value.size());
    if (value.ends_with(',') || value.ends_with(';')) value.remove_suffix(1);
    for (const std::string_view brackets : {"()", "[]", "{}"}) {
      if (value.ends_with(brackets[1]) && value.find(brackets[0]) == std::string_view::npos)
        value.remove_suffix(1);
    }
    TRY_ALLOC(fields_.push({name, value, FieldKind::kWord}));
  }
  return {};
}

Result<std::span<const EventField>> EventSplitter::split(std::string_view line) {
  line = trim(line);
  fields_.clear();
  copies_.clear();
  was_broken_json_ = false;
  if (line.starts_with('{')) {
    TRY_ASSIGN(const bool is_json, split_json(line));
    if (is_json) return std::span<const EventField>(fields_.data(), fields_.size());
    was_broken_json_ = true;
    fields_.clear();
  }
  TRY(split_pairs(line));
  return std::span<const EventField>(fields_.data(), fields_.size());
}

Status field_of_event(const Call& call) {
  EventSplitter splitter(call.result.memory());
  return fill_rows(call, [&](size_t row) -> Result<std::optional<std::string_view>> {
    TRY_ASSIGN(const std::span<const EventField> fields, splitter.split(call.arguments[0].text(row)));
    const auto found =
        std::ranges::find(fields.rbegin(), fields.rend(), call.arguments[1].text(row), &EventField::name);
    if (found == fields.rend()) return std::nullopt;
    const std::string_view value = found->write(DynamicWriter(call.result));
    TRY_ALLOC(!value.empty());
    return value;
  });
}

}  // namespace freshet
