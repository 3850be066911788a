// A live view's definition, as SQL and as a naive computation from all of the table's rows.
#pragma once

#include <optional>

#include "expression.h"

namespace property {

struct Window {
  enum class Frame : uint8_t { kRows, kRange, kAnchored };

  std::vector<Expression> keys;
  Frame frame = Frame::kRows;
  // How far back the frame starts and ends, in rows or microseconds.
  int64_t start = 0;
  int64_t end = 0;
  bool exclude_current_row = false;
  // Its SQL is what follows ANCHOR.
  Expression anchor;
  // Empty if it is written inline.
  std::string name;

  std::string definition() const;
};

// `zone` is empty, '+05:30' or 'Europe/Berlin' (since 1996), without the quotes.
Expression daily_anchor(int hour, int minute, const std::string& zone);

enum class Function : uint8_t {
  kCount,
  kSum,
  kAverage,
  kMin,
  kMax,
  kFirst,
  kLast,
  kNth,
  kVariance,
  kDeviation,
  kCovariance,
  kCorrelation,
  // The rest disregard the frame.
  kLag,
  kRowNumber,
  kRank,
  kDenseRank,
  kMovingAverage,
};

struct Call {
  Function function = Function::kCount;
  // Up to OVER.
  std::string sql;
  Type type = Type::kInteger;
  Window window;
  // Those that are read per row. The second is lag's default, or the volume of a moving average.
  std::vector<Expression> arguments;
  bool ignore_nulls = false;
  bool sample = false;
  // Of lag and nth_value.
  int64_t distance = 1;
  // A moving average has one or the other.
  double alpha = 0;
  int64_t time_constant = 0;

  bool is_exact() const;
  // The result of this call, once it is the `index`th of its output.
  Expression result(size_t index) const;
};

struct Output {
  // Reads a table row that is followed by the results of the calls. An inexact call has to stand alone.
  Expression expression;
  std::vector<Call> calls;
};

struct View {
  std::string name;
  // What follows START FROM, and the time that it means.
  std::string start_sql = "BEGINNING";
  std::optional<int64_t> start;
  std::optional<Expression> filter;
  // Each view also selects ts, first.
  std::vector<Output> outputs;

  std::string create_sql() const;
  // The same rows, ad hoc.
  std::string query_sql() const;
  bool includes(const Row& row) const;
  // A row for each one that is included, in the table's order.
  std::vector<ExpectedRow> evaluate(const std::vector<Row>& table) const;
};

// A result for each row. The rows are in the table's order.
std::vector<Expected> evaluate_call(const Call& call, const std::vector<const Row*>& rows);

}  // namespace property
