// The text formats, and the options that reading and writing share.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace freshet {

enum class TextFormat : uint8_t { kCsv, kTsv, kJsonLines };

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
// What a CSV reader looks for in the first line. Of two that occur equally often, the earlier wins.
inline constexpr std::string_view kUsualDelimiters = "\t,;|";

// "csv", "tsv", or one of "jsonl", "ndjson" and "json", in any letter case; else kUnsupported.
Result<TextFormat> format_named(std::string_view name);

struct TextOptions {
  // The file's name, for messages and for its extension. May be empty.
  std::string name;
  // If unset, the extension decides; failing that a reader looks at the first line, and a writer takes CSV.
  std::optional<TextFormat> format;

  // These three are for CSV and TSV. With JSON lines, any but the default is kInvalid.
  // If unset, it is a tab for TSV; for CSV a reader looks at the first line, and a writer takes a comma.
  std::optional<char> delimiter;
  bool header = true;
  // Stands for NULL when it is not in quotes.
  std::string null_text;
};

// The format that the options give or that the name's extension implies.
std::optional<TextFormat> stated_format(const TextOptions& options);

// Refuses options that the format lacks, or that would make a file ambiguous.
Status check_options(const TextOptions& options, TextFormat format);

bool can_delimit(char c);

// Whether a first line is that of JSON: an object, or an array of them, which is then refused as such.
bool starts_json(std::string_view line);

}  // namespace freshet
