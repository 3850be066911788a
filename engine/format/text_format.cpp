#include "format/text_format.h"

namespace freshet {

Result<TextFormat> format_named(std::string_view name) {
  if (same_name(name, "csv")) return TextFormat::kCsv;
  if (same_name(name, "tsv")) return TextFormat::kTsv;
  if (same_name(name, "jsonl") || same_name(name, "ndjson") || same_name(name, "json")) {
    return TextFormat::kJsonLines;
  }
  return fail(ErrorCode::kUnsupported, "unknown format ", excerpt(name))
      .with_hint("the formats are csv, tsv and jsonl");
}

std::optional<TextFormat> stated_format(const TextOptions& options) {
  if (options.format) return options.format;
  const size_t dot = options.name.rfind('.');
  if (dot == std::string::npos) return std::nullopt;
  const auto format = format_named(std::string_view(options.name).substr(dot + 1));
  return format ? std::optional(*format) : std::nullopt;
}

Status check_options(const TextOptions& options, TextFormat format) {
  if (format == TextFormat::kJsonLines) {
    if (!options.delimiter && options.header && options.null_text.empty()) return {};
    return fail(ErrorCode::kInvalid, "the delimiter, header and null options do not apply to JSON lines");
  }
  const char delimiter = options.delimiter.value_or(format == TextFormat::kTsv ? '\t' : ',');
  if (!can_delimit(delimiter)) {
    return fail(ErrorCode::kInvalid, excerpt({&delimiter, 1}), " cannot be a delimiter");
  }
  if (options.null_text.find_first_of(concat("\"\r\n", delimiter)) != std::string::npos) {
    return fail(ErrorCode::kInvalid, "the text for NULL, ", excerpt(options.null_text),
                ", may not hold the delimiter, a quote or a line break");
  }
  return {};
}

bool can_delimit(char c) {
  return c != '"' && c != '\r' && c != '\n' && c != '\0' && static_cast<uint8_t>(c) < 0x80;
}

bool starts_json(std::string_view line) {
  line = trim(line);
  return line == "[" || trim(line.substr(line.starts_with('[') ? 1 : 0)).starts_with('{');
}

}  // namespace freshet
