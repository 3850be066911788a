// The model's values. Like the rest of the model, they share no code with the engine.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace property {

// Booleans and timestamps are integers.
using Value = std::variant<std::monostate, int64_t, double, std::string>;
using Row = std::vector<Value>;

enum class Type : uint8_t { kInteger, kReal, kText, kTimestamp };

constexpr int64_t kSecond = 1'000'000;
constexpr int64_t kMinute = 60 * kSecond;
constexpr int64_t kHour = 60 * kMinute;
constexpr int64_t kDay = 24 * kHour;

inline bool is_null(const Value& value) { return value.index() == 0; }
inline int64_t integer(const Value& value) { return std::get<int64_t>(value); }
inline const std::string& text(const Value& value) { return std::get<std::string>(value); }
// Either kind of number.
double real(const Value& value);

// SQL's order: -0 equals 0, NaN follows every number, and NULL follows everything.
int compare(const Value& a, const Value& b);

struct RowLess {
  bool operator()(const Row& a, const Row& b) const;
};

// What the engine has to give: with no tolerance, the very same bits (but any NaN for a NaN).
struct Expected {
  Value value;
  double tolerance = 0;

  bool accepts(const Value& actual) const;
};
using ExpectedRow = std::vector<Expected>;

std::string literal(const Value& value);
std::string literal(const Value& value, Type type);
// Quoted, in ISO 8601.
std::string quoted_time(int64_t micros);
std::string join(const std::vector<std::string>& parts, const std::string& separator = ", ");

inline int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

}  // namespace property
