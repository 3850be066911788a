#include "expression.h"

namespace property {
namespace {

Value truth(bool holds) { return int64_t{holds ? 1 : 0}; }

// An infix operator that gives NULL for a NULL operand.
Expression strict(const Expression& a, const std::string& operation, const Expression& b, Type type,
                  const std::function<Value(const Value&, const Value&)>& apply) {
  return {"(" + a.sql + " " + operation + " " + b.sql + ")", type, [=](const Row& row) {
            const Value left = a.evaluate(row);
            const Value right = b.evaluate(row);
            return is_null(left) || is_null(right) ? Value() : apply(left, right);
          }};
}

template <class Number>
Value calculate(Number a, char operation, Number b) {
  if (operation == '+') return a + b;
  if (operation == '-') return a - b;
  if (operation == '*') return a * b;
  if (b == 0) return {};
  if constexpr (std::is_integral_v<Number>) {
    if (operation == '%') return a % b;
  }
  return a / b;
}

Expression logic(const Expression& a, const std::string& operation, const Expression& b, bool decisive) {
  return {"(" + a.sql + " " + operation + " " + b.sql + ")", Type::kInteger, [=](const Row& row) {
            const Value left = a.evaluate(row);
            const Value right = b.evaluate(row);
            if (left == truth(decisive) || right == truth(decisive)) return truth(decisive);
            return is_null(left) || is_null(right) ? Value() : truth(!decisive);
          }};
}

}  // namespace

std::string sql_of(const std::vector<Expression>& expressions) {
  std::vector<std::string> parts;
  parts.reserve(expressions.size());
  for (const Expression& expression : expressions) parts.push_back(expression.sql);
  return join(parts);
}

Expression column(Column which) {
  return {kColumnNames[which], kColumnTypes[which], [=](const Row& row) { return row[which]; }};
}

Expression constant(const Value& value, Type type) {
  return {literal(value, type), type, [=](const Row&) { return value; }};
}

Expression arithmetic(const Expression& a, char operation, const Expression& b) {
  const bool whole = a.type == Type::kInteger && b.type == Type::kInteger;
  return strict(a, {operation}, b, whole ? Type::kInteger : Type::kReal, [=](const Value& x, const Value& y) {
    return whole ? calculate(integer(x), operation, integer(y)) : calculate(real(x), operation, real(y));
  });
}

Expression comparison(const Expression& a, const std::string& operation, const Expression& b) {
  return strict(a, operation, b, Type::kInteger, [=](const Value& x, const Value& y) {
    const int order = compare(x, y);
    return truth(operation.find(order < 0 ? '<' : order > 0 ? '>' : '=') != std::string::npos);
  });
}

Expression both(const Expression& a, const Expression& b) { return logic(a, "AND", b, false); }
Expression either(const Expression& a, const Expression& b) { return logic(a, "OR", b, true); }

Expression is_missing(const Expression& a) {
  return {"(" + a.sql + " IS NULL)", Type::kInteger,
          [=](const Row& row) { return truth(is_null(a.evaluate(row))); }};
}

Expression coalesce(const Expression& a, const Expression& b) {
  return {"coalesce(" + a.sql + ", " + b.sql + ")", a.type,
          [=](const Row& row) { return (is_null(a.evaluate(row)) ? b : a).evaluate(row); }};
}

Expression choose(const Expression& condition, const Expression& a, const Expression& b) {
  return {"CASE WHEN " + condition.sql + " THEN " + a.sql + " ELSE " + b.sql + " END", a.type,
          [=](const Row& row) { return (condition.holds(row) ? a : b).evaluate(row); }};
}

Expression concatenate(const Expression& a, const Expression& b) {
  return strict(a, "||", b, Type::kText, [](const Value& x, const Value& y) { return text(x) + text(y); });
}

Expression as_symbol(const Expression& a) { return {a.sql + "::SYMBOL", Type::kText, a.evaluate}; }

Expression time_plus(int64_t micros) {
  return {"ts + INTERVAL '" + std::to_string(micros) + " microseconds'", Type::kTimestamp,
          [=](const Row& row) { return Value(integer(row[kTs]) + micros); }};
}

Expression time_floor(const std::string& unit, int64_t micros) {
  return {"timestamp_floor('" + unit + "', ts)", Type::kTimestamp,
          [=](const Row& row) { return Value(floor_divide(integer(row[kTs]), micros) * micros); }};
}

}  // namespace property
