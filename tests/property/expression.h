// Expressions, each as SQL for the engine and as a function for the model.
#pragma once

#include <array>
#include <functional>

#include "value.h"

namespace property {

// Where each column stands in a model row, whatever its place in the engine's table.
enum Column : uint8_t { kId, kSym, kNote, kN, kBig, kX, kY, kTs, kColumnCount };

constexpr std::array<const char*, kColumnCount> kColumnNames{"id", "sym", "note", "n", "big", "x", "y", "ts"};
constexpr std::array<Type, kColumnCount> kColumnTypes{Type::kInteger, Type::kText,     Type::kText,
                                                      Type::kInteger, Type::kInteger,  Type::kReal,
                                                      Type::kReal,    Type::kTimestamp};

struct Expression {
  std::string sql;
  Type type = Type::kInteger;
  std::function<Value(const Row&)> evaluate;

  bool holds(const Row& row) const { return evaluate(row) == Value(int64_t{1}); }
};

std::string sql_of(const std::vector<Expression>& expressions);

Expression column(Column which);
Expression constant(const Value& value, Type type);
inline Expression constant(int64_t value) { return constant(value, Type::kInteger); }
// One of + - * / %. Integers must not overflow.
Expression arithmetic(const Expression& a, char operation, const Expression& b);
// One of = <> < <= > >=, between values of one type.
Expression comparison(const Expression& a, const std::string& operation, const Expression& b);
Expression both(const Expression& a, const Expression& b);
Expression either(const Expression& a, const Expression& b);
Expression is_missing(const Expression& a);
Expression coalesce(const Expression& a, const Expression& b);
Expression choose(const Expression& condition, const Expression& a, const Expression& b);
Expression concatenate(const Expression& a, const Expression& b);
Expression as_symbol(const Expression& a);
// The designated timestamp, moved or rounded down.
Expression time_plus(int64_t micros);
Expression time_floor(const std::string& unit, int64_t micros);

}  // namespace property
