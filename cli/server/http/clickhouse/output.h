// Results in ClickHouse's formats.
#pragma once

#include <functional>
#include <memory>

#include "formats.h"
#include "server/http/clickhouse/format.h"

namespace freshet::cli {

struct ClickHouseOutput {
  enum class Times { kSimple, kIso, kUnix };

  ClickHouseFormat format;
  bool quotes_64_bit_integers = false;
  Times times = Times::kSimple;
  // Since the request came.
  std::function<double()> seconds;
};

// ClickHouse's name for one of the engine's types.
std::string clickhouse_type_name(std::string_view engine_name, bool is_nullable);

// The engine does not say which columns can be NULL. So begin(), which gives their types, is to be called
// after the first rows, and calls those Nullable that have had one.
std::unique_ptr<Formatter> make_clickhouse_formatter(freshet_result* result, const ClickHouseOutput& output);

}  // namespace freshet::cli
