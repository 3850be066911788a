#include "formats.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "failure.h"
#include "interrupt.h"
#include "json.h"

namespace freshet::cli {
namespace {

constexpr size_t kOutputBytes = size_t{64} << 10;
// In the order of Format.
constexpr std::array<std::string_view, 5> kFormatNames{"table", "csv", "safe-csv", "json", "ndjson"};

// RFC 4180, with "\n" between rows. NULL is an empty field, and empty text is "".
class CsvFormatter final : public Formatter {
 public:
  CsvFormatter(freshet_result* result, bool guards_formulas)
      : result_(result), columns_(freshet_result_column_count(result)), guards_formulas_(guards_formulas) {}

  void begin(std::string& text) override {
    for (size_t column = 0; column < columns_; ++column) {
      add_text(freshet_result_column_name(result_, column), text);
      text += column + 1 < columns_ ? ',' : '\n';
    }
  }

  void add_row(std::string& text) override {
    for (size_t column = 0; column < columns_; ++column) {
      if (!freshet_result_is_null(result_, column)) {
        const std::string_view value = value_text(result_, column);
        is_number(freshet_result_value_type(result_, column)) ? add_field(value, text)
                                                              : add_text(value, text);
      }
      text += column + 1 < columns_ ? ',' : '\n';
    }
  }

  std::string_view broken_ending() const override { return "\"incomplete: the query failed\n"; }

 private:
  void add_text(std::string_view field, std::string& text) const {
    const size_t first = field.find_first_not_of(" \n");
    const bool is_formula = guards_formulas_ && first != std::string_view::npos &&
                            std::string_view("=+-@\t\r").find(field[first]) != std::string_view::npos;
    is_formula ? add_field("'" + std::string(field), text) : add_field(field, text);
  }

  // A spreadsheet may split a line at a semicolon or a tab too, and run what follows.
  void add_field(std::string_view field, std::string& text) const {
    if (!field.empty() &&
        field.find_first_of(guards_formulas_ ? ",\"\r\n;\t" : ",\"\r\n") == std::string_view::npos) {
      text += field;
      return;
    }
    text += '"';
    for (const char byte : field) text.append(byte == '"' ? 2 : 1, byte);
    text += '"';
  }

  freshet_result* result_;
  size_t columns_;
  bool guards_formulas_;
};

// An object for each row: in one array, or each on a line of its own.
class JsonFormatter final : public Formatter {
 public:
  JsonFormatter(freshet_result* result, bool array) : result_(result), array_(array) {}

  void begin(std::string& text) override {
    if (array_) text += '[';
  }

  void add_row(std::string& text) override {
    if (array_ && !first_) text += ",\n";
    append_json_row(result_, 0, text);
    if (!array_) text += '\n';
    first_ = false;
  }

  void finish(std::string& text) override {
    if (array_) text += "]\n";
  }

  std::string_view broken_ending() const override {
    return array_ ? "\nincomplete: the query failed\n" : "incomplete: the query failed\n";
  }

 private:
  freshet_result* result_;
  bool array_;
  bool first_ = true;
};

}  // namespace

Format parse_format(std::string_view name) {
  const auto* found = std::ranges::find(kFormatNames, name);
  if (found != kFormatNames.end()) return static_cast<Format>(found - kFormatNames.begin());
  throw Failure("unknown format '" + std::string(name) + "'",
                "the formats are table, csv, safe-csv, json and ndjson");
}

std::string_view format_name(Format format) { return kFormatNames[static_cast<size_t>(format)]; }

std::unique_ptr<Formatter> make_formatter(Format format, freshet_result* result) {
  if (format == Format::kTable) return make_table_formatter(result);
  if (format == Format::kCsv || format == Format::kSafeCsv)
    return std::make_unique<CsvFormatter>(result, format == Format::kSafeCsv);
  return std::make_unique<JsonFormatter>(result, format == Format::kJson);
}

void print_rows(freshet_result* result, Format format, Printer& printer) {
  const auto formatter = make_formatter(format, result);
  std::string text;
  bool started = false;
  try {
    formatter->begin(text);
    while (call(freshet_result_next, result) == FRESHET_ROW) {
      if (take_interrupt()) throw Failure("interrupted");
      formatter->add_row(text);
      if (text.size() < kOutputBytes) continue;
      printer.output(text);
      text.clear();
      started = true;
    }
  } catch (const Failure&) {
    if (started) printer.output(formatter->broken_ending());
    throw;
  }
  formatter->finish(text);
  printer.output(text);
}

void append_json_value(freshet_result* result, size_t column, std::string& text) {
  const freshet_type type = freshet_result_value_type(result, column);
  if (freshet_result_is_null(result, column)) {
    text += "null";
  } else if (type == FRESHET_TYPE_BOOLEAN) {
    text += freshet_result_int64(result, column) != 0 ? "true" : "false";
  } else if (is_number(type) && std::isfinite(freshet_result_double(result, column))) {
    text += value_text(result, column);
  } else if (type == FRESHET_TYPE_JSON || type == FRESHET_TYPE_LIST || type == FRESHET_TYPE_STRUCT ||
             type == FRESHET_TYPE_STATE) {
    // In valid JSON, a line can only break between tokens.
    std::ranges::copy_if(value_text(result, column), std::back_inserter(text),
                         [](char byte) { return byte != '\n' && byte != '\r'; });
  } else {
    append_json_string(value_text(result, column), text);
  }
}

void append_json_row(freshet_result* result, size_t first_column, std::string& text) {
  text += '{';
  for (size_t column = first_column; column < freshet_result_column_count(result); ++column) {
    if (column != first_column) text += ',';
    append_json_string(freshet_result_column_name(result, column), text);
    text += ':';
    append_json_value(result, column, text);
  }
  text += '}';
}

std::string_view value_text(freshet_result* result, size_t column) {
  size_t length = 0;
  const char* text = freshet_result_text(result, column, &length);
  if (text == nullptr) throw Failure("out of memory");
  return {text, length};
}

bool is_number(freshet_type type) {
  return (type >= FRESHET_TYPE_INT8 && type <= FRESHET_TYPE_DOUBLE) || type == FRESHET_TYPE_DECIMAL ||
         type == FRESHET_TYPE_UINT64;
}

}  // namespace freshet::cli
