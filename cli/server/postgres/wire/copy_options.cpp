#include "server/postgres/wire/copy_options.h"

#include <algorithm>

#include "server/postgres/wire/error.h"
#include "text.h"

namespace freshet::cli::postgres {
namespace {

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view other) { return same_ignoring_case(word, other); });
}

CopyOptions::Format format_named(const std::string& name) {
  if (same_ignoring_case(name, "text")) return CopyOptions::Format::kText;
  if (same_ignoring_case(name, "csv")) return CopyOptions::Format::kCsv;
  if (same_ignoring_case(name, "binary")) return CopyOptions::Format::kBinary;
  throw SqlError(kInvalidParameterValue, "COPY format " + excerpt(name) + " not recognized",
                 "with a client, the formats are text, csv and binary");
}

char one_character(const std::string& name, const std::string& value) {
  if (value.size() == 1 && value[0] != '\r' && value[0] != '\n') return value[0];
  throw SqlError(kInvalidParameterValue, "the " + name + " of COPY must be one byte, and no line break");
}

bool as_switch(const std::string& name, const std::string& value) {
  if (is_any_of(value, {"true", "on", "1"})) return true;
  if (is_any_of(value, {"false", "off", "0"})) return false;
  throw SqlError(kSyntaxError, "the COPY option " + name + " takes true or false");
}

void mark_columns(std::vector<bool>& flags, std::span<const Column> columns, const std::string& name) {
  bool is_found = false;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (name == "*" || same_ignoring_case(columns[i].name, name)) flags[i] = is_found = true;
  }
  if (!is_found)
    throw SqlError(kUndefinedColumn, "column " + excerpt(name) + " is not among those of the COPY");
}

}  // namespace

CopyOptions::CopyOptions(const StatementOptions& given, std::span<const Column> columns, bool reading)
    : force_quote(columns.size()), force_null(columns.size()), force_not_null(columns.size()) {
  bool has_escape = false;
  for (const auto& [name, value] : given) {
    if (name == "format") format = format_named(value);
    has_escape = has_escape || name == "escape";
  }
  if (format == Format::kCsv) {
    delimiter = ',';
    null.clear();
  }
  for (const auto& [name, value] : given) set(name, value, columns, reading);
  if (!has_escape) escape = quote;
  // In the text format, these could be a part of an escape.
  const bool is_ambiguous =
      format == Format::kCsv ? delimiter == quote
                             : std::string_view("\\.abcdefghijklmnopqrstuvwxyz0123456789").find(delimiter) !=
                                   std::string_view::npos;
  if (is_ambiguous)
    throw SqlError(kInvalidParameterValue, "the delimiter of COPY cannot be " + excerpt({&delimiter, 1}));
  if (null.find_first_of({'\r', '\n', delimiter, format == Format::kCsv ? quote : delimiter}) !=
      std::string::npos)
    throw SqlError(kInvalidParameterValue,
                   "the text for NULL cannot hold the delimiter, the quote or a line break");
}

void CopyOptions::set(const std::string& name, const std::string& value, std::span<const Column> columns,
                      bool reading) {
  const bool is_csv = format == Format::kCsv;
  if (name == "format") return;
  if (name == "encoding") {
    if (!is_any_of(value, {"utf8", "utf-8", "unicode"}))
      throw SqlError(kFeatureNotSupported, "the only encoding is UTF8");
  } else if (name == "freeze" && reading) {
    // No row here is ever vacuumed, which is all that this asks for.
    as_switch(name, value);
  } else if (name == "delimiter" && !is_binary()) {
    delimiter = one_character(name, value);
  } else if (name == "null" && !is_binary()) {
    null = value;
  } else if (name == "header" && !is_binary()) {
    matches_header = reading && same_ignoring_case(value, "match");
    has_header = matches_header || as_switch(name, value);
  } else if ((name == "quote" || name == "escape") && is_csv) {
    (name == "quote" ? quote : escape) = one_character(name, value);
  } else if (name == "force_quote" && is_csv && !reading) {
    mark_columns(force_quote, columns, value);
  } else if ((name == "force_null" || name == "force_not_null") && is_csv && reading) {
    mark_columns(name == "force_null" ? force_null : force_not_null, columns, value);
  } else {
    throw SqlError(kSyntaxError, std::string(reading ? "COPY FROM STDIN" : "COPY TO STDOUT") +
                                     " has no option " + excerpt(name) + " in this format");
  }
}

}  // namespace freshet::cli::postgres
