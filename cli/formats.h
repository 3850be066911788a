// Results as text.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "freshet.h"
#include "output.h"

namespace freshet::cli {

enum class Format { kTable, kCsv, kSafeCsv, kJson, kNdjson };

// Throws if there is no format of that name.
Format parse_format(std::string_view name);
std::string_view format_name(Format format);

// Appends one result to `text`, which the caller may drain between calls.
class Formatter {
 public:
  virtual ~Formatter() = default;
  virtual void begin(std::string& /*text*/) {}
  // The result's current row.
  virtual void add_row(std::string& text) = 0;
  virtual void finish(std::string& /*text*/) {}
  // Ends the output of a query that failed, so that neither a person nor a parser takes it for whole.
  virtual std::string_view broken_ending() const = 0;
};

std::unique_ptr<Formatter> make_formatter(Format format, freshet_result* result);
std::unique_ptr<Formatter> make_table_formatter(freshet_result* result);

// A query that fails prints nothing, unless so much was ready that it has been written already.
void print_rows(freshet_result* result, Format format, Printer& printer);

// The current row's value, as the format json has it.
void append_json_value(freshet_result* result, size_t column, std::string& text);
// The current row's values from a column on, as an object.
void append_json_row(freshet_result* result, size_t first_column, std::string& text);

// The current row's value, which is not NULL.
std::string_view value_text(freshet_result* result, size_t column);

bool is_number(freshet_type type);

}  // namespace freshet::cli
