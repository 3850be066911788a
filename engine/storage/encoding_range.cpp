#include <array>
#include <bit>
#include <cstring>

#include "base/simd.h"
#include "column/compare.h"
#include "storage/encoding.h"

namespace freshet {
namespace {

template <class T>
struct Extremes {
  T least;
  T greatest;

  // Passes over a NaN.
  void take(T value) {
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
};

// Neighbouring rows go to different lanes, so that no comparison waits for the one before it.
template <class T>
Extremes<T> find_extremes(const Vector& vector, size_t rows, bool has_nulls, Extremes<T> all) {
  const T* values = vector.values<T>();
  std::array<Extremes<T>, 4> lanes{all, all, all, all};
  size_t row = 0;
  for (; !has_nulls && row + lanes.size() <= rows; row += lanes.size()) {
    for (size_t i = 0; i < lanes.size(); ++i) lanes[i].take(values[row + i]);
  }
  for (; row < rows; ++row) {
    if (!vector.is_null(row)) all.take(values[row]);
  }
  for (const auto& lane : lanes)
    all = {std::min(all.least, lane.least), std::max(all.greatest, lane.greatest)};
  return all;
}

void find_integer_range(const Vector& vector, size_t rows, ValueRange& range) {
  const auto [least, greatest] = vectorised([vector, rows, has_nulls = range.has_nulls] {
    return find_extremes<int64_t>(vector, rows, has_nulls, {INT64_MAX, INT64_MIN});
  });
  range.min = least;
  range.max = greatest;
}

void find_real_range(const Vector& vector, size_t rows, ValueRange& range) {
  const auto [least, greatest] = find_extremes<double>(vector, rows, range.has_nulls, {HUGE_VAL, -HUGE_VAL});
  const bool has_nan = vectorised([vector, rows] {
    uint64_t any = 0;
    for (size_t row = 0; row < rows; ++row)
      any |= flag(std::isnan(vector.values<double>()[row])) & flag(!vector.is_null(row));
    return any != 0;
  });
  constexpr int64_t kNanBits = 0x7ff8000000000000;
  range.min = least > greatest ? kNanBits : std::bit_cast<int64_t>(least);
  range.max = has_nan ? kNanBits : std::bit_cast<int64_t>(greatest);
}

// Compares an end of a range with a value. If an integer had to be rounded for that, a tie gives `in_doubt`.
int compare_range_end(int64_t end, Layout layout, const Value& value, int in_doubt) {
  const bool integer_end = layout == Layout::kInteger;
  const bool integer_value = value.type().layout() == Layout::kInteger;
  if (integer_end && integer_value) return compare(end, value.as_integer());
  const double left = integer_end ? static_cast<double>(end) : std::bit_cast<double>(end);
  const int order = compare(left, integer_value ? static_cast<double>(value.as_integer()) : value.as_real());
  return order == 0 && integer_end != integer_value && std::abs(left) >= 0x1p53 ? in_doubt : order;
}

bool has_value_range(Layout layout) { return layout == Layout::kInteger || layout == Layout::kReal; }

}  // namespace

ValueRange range_of(const Vector& vector, size_t rows) {
  const auto has_flag = [&](int flag) { return std::memchr(vector.nulls, flag, rows) != nullptr; };
  ValueRange range;
  range.layout = vector.type->layout();
  range.has_nulls = vector.nulls != nullptr && has_flag(1);
  range.all_null = rows == 0 || (range.has_nulls && !has_flag(0));
  if (range.all_null) return range;
  if (range.layout == Layout::kInteger) find_integer_range(vector, rows, range);
  if (range.layout == Layout::kReal) find_real_range(vector, rows, range);
  return range;
}

bool may_match(const ValueRange& range, std::string_view op, const Value& value) {
  if (op != "=" && op != "<" && op != "<=" && op != ">" && op != ">=") return true;
  if (range.all_null || value.is_null()) return false;
  if (!has_value_range(range.layout) || !has_value_range(value.type().layout())) return true;
  const int low = compare_range_end(range.min, range.layout, value, -1);
  const int high = compare_range_end(range.max, range.layout, value, 1);
  if (op == "<") return low < 0;
  if (op == "<=") return low <= 0;
  if (op == ">") return high > 0;
  if (op == ">=") return high >= 0;
  return low <= 0 && high >= 0;
}

}  // namespace freshet
