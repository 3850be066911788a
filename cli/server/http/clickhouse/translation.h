// What a request's SQL has beyond what the engine reads: parameters, \' in strings, maps in braces, FORMAT,
// and the rows after an INSERT. Everything here throws Failure.
#pragma once

#include <vector>

#include "server/http/clickhouse/format.h"
#include "server/http/message.h"
#include "server/http/sql_scanner.h"

namespace freshet::cli {

// INSERT INTO table [(columns)] FORMAT name
struct FormattedInsert {
  std::string table;
  std::vector<std::string> columns;
  // Whether the columns are those to leave out.
  bool is_except = false;
  std::string_view rows;
};

struct Translation {
  // With `insert`, there is no `sql`.
  std::string sql;
  std::optional<FormattedInsert> insert;
  std::optional<ClickHouseFormat> format;
  std::vector<std::string> notices;
};

// The value of {name:Type} is that of `param_name` among the parameters.
Translation translate(std::string_view text, const Fields& parameters);

// As the engine reads it in the dialect.
std::string string_literal(std::string_view value);

// The characters that a string of ClickHouse's stands for.
std::string string_value(const SqlToken& token);

// There is one database, which goes by several names.
void check_database(const std::string& name);

}  // namespace freshet::cli
