#include "value.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>

namespace property {

double real(const Value& value) {
  return std::holds_alternative<double>(value) ? std::get<double>(value)
                                               : static_cast<double>(integer(value));
}

int compare(const Value& a, const Value& b) {
  if (is_null(a) || is_null(b)) return static_cast<int>(is_null(a)) - static_cast<int>(is_null(b));
  if (std::holds_alternative<double>(a) && (std::isnan(real(a)) || std::isnan(real(b)))) {
    return static_cast<int>(std::isnan(real(a))) - static_cast<int>(std::isnan(real(b)));
  }
  return a < b ? -1 : static_cast<int>(b < a);
}

bool RowLess::operator()(const Row& a, const Row& b) const {
  return std::ranges::lexicographical_compare(
      a, b, [](const Value& x, const Value& y) { return compare(x, y) < 0; });
}

bool Expected::accepts(const Value& actual) const {
  if (value.index() != actual.index()) return false;
  if (!std::holds_alternative<double>(value)) return value == actual;
  const double want = real(value);
  const double got = real(actual);
  if (std::isnan(want) || std::isnan(got)) return std::isnan(want) && std::isnan(got);
  if (tolerance == 0) return want == got && std::signbit(want) == std::signbit(got);
  return want == got || std::abs(want - got) <= tolerance;
}

std::string literal(const Value& value) {
  if (is_null(value)) return "NULL";
  if (std::holds_alternative<int64_t>(value)) return std::to_string(integer(value));
  if (std::holds_alternative<std::string>(value)) {
    std::string quoted = "'";
    for (const char c : text(value)) quoted.append(c == '\'' ? 2 : 1, c);
    return quoted + "'";
  }
  const double number = real(value);
  if (std::isnan(number)) return "'NaN'::DOUBLE";
  if (std::isinf(number)) return number > 0 ? "'Infinity'::DOUBLE" : "'-Infinity'::DOUBLE";
  std::array<char, 32> digits{};
  std::string shortest(digits.data(),
                       std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
  return shortest.find_first_of(".e") == std::string::npos ? shortest + ".0" : shortest;
}

std::string literal(const Value& value, Type type) {
  return type == Type::kTimestamp && !is_null(value) ? quoted_time(integer(value)) : literal(value);
}

std::string quoted_time(int64_t micros) {
  const int64_t seconds = floor_divide(micros, kSecond);
  const auto time = static_cast<std::time_t>(seconds);
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 32> whole{};
  std::strftime(whole.data(), whole.size(), "'%Y-%m-%dT%H:%M:%S.", &parts);
  return whole.data() + std::to_string(kSecond + micros - seconds * kSecond).substr(1) + "Z'";
}

std::string join(const std::vector<std::string>& parts, const std::string& separator) {
  std::string joined;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i != 0) joined += separator;
    joined += parts[i];
  }
  return joined;
}

}  // namespace property
