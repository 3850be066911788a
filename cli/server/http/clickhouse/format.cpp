#include "server/http/clickhouse/format.h"

#include "display.h"
#include "server/http/message.h"
#include "text.h"

namespace freshet::cli {
namespace {

// A character, and the letter that stands for it after a backslash.
constexpr std::string_view kEscaped{"\\'\t\n\r\b\f\0", 8};
constexpr std::string_view kEscapeLetters = "\\'tnrbf0";
// These are only read.
constexpr std::string_view kAlsoUnescaped = "\"`/\a\v";
constexpr std::string_view kAlsoEscapeLetters = "\"`/av";

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace

ClickHouseFormat ClickHouseFormat::named(std::string_view name) {
  ClickHouseFormat format{std::string(name)};
  const std::string lower = to_lower(name);
  std::string_view rest = lower;
  bool takes_header = true;
  if (take_prefix(rest, "tabseparated") || take_prefix(rest, "tsv") || take_prefix(rest, "customseparated")) {
    format.is_all_text = take_prefix(rest, "raw");
  } else if (take_prefix(rest, "csv")) {
    format.family = Family::kCsv;
    format.delimiter = ',';
  } else if (rest == "ndjson" || rest == "jsonlines" || rest == "jsonl") {
    return {format.name, Family::kJsonEachRow};
  } else if (rest == "jsonobjecteachrow") {
    return {format.name, Family::kJsonObject};
  } else if (take_prefix(rest, "json")) {
    format.is_compact = take_prefix(rest, "compact");
    format.is_all_text = take_prefix(rest, "strings");
    format.family = take_prefix(rest, "eachrow") ? Family::kJsonEachRow : Family::kJsonDocument;
    takes_header = format.is_compact && format.family == Family::kJsonEachRow;
  } else if (rest == "values" || rest == "null" || rest.starts_with("pretty")) {
    return {format.name, rest == "values" ? Family::kValues
                         : rest == "null" ? Family::kNull
                                          : Family::kPretty};
  } else {
    rest = "?";
  }
  if (takes_header && take_prefix(rest, "withnames"))
    format.header_rows = take_prefix(rest, "andtypes") ? 2 : 1;
  if (rest.empty()) return format;
  throw Refusal(400, "UNKNOWN_FORMAT", "the format '" + printable(name) + "' is not supported",
                "the formats are JSON, JSONEachRow, CSV and TabSeparated, and their variants");
}

const char* ClickHouseFormat::content_type() const {
  switch (family) {
    case Family::kTabSeparated: return "text/tab-separated-values; charset=UTF-8";
    case Family::kCsv: return "text/csv; charset=UTF-8";
    case Family::kJsonEachRow: return "application/x-ndjson; charset=UTF-8";
    case Family::kJsonObject:
    case Family::kJsonDocument: return "application/json; charset=UTF-8";
    default: return "text/plain; charset=UTF-8";
  }
}

void append_escaped(std::string_view value, std::string& text) {
  for (const char c : value) {
    const size_t special = kEscaped.find(c);
    if (special != std::string_view::npos) text += '\\';
    text += special == std::string_view::npos ? c : kEscapeLetters[special];
  }
}

// Any other backslash stays, for the sake of patterns.
std::string unescaped(std::string_view text) {
  std::string value;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at] == '\\' && at + 1 < text.size() ? text[at + 1] : '?';
    const auto byte = letter == 'x' && at + 3 < text.size()
                          ? parse_number<uint8_t>(text.substr(at + 2, 2), 16)
                          : std::nullopt;
    if (byte) {
      value += static_cast<char>(*byte);
      at += 3;
    } else if (const size_t usual = kEscapeLetters.find(letter); usual != std::string_view::npos) {
      value += kEscaped[usual];
      ++at;
    } else if (const size_t other = kAlsoEscapeLetters.find(letter); other != std::string_view::npos) {
      value += kAlsoUnescaped[other];
      ++at;
    } else {
      value += text[at];
    }
  }
  return value;
}

}  // namespace freshet::cli
