#include "column/compare.h"

namespace freshet {

int compare(const Vector& a, size_t a_row, const Vector& b, size_t b_row) {
  if (a.is_null(a_row) || b.is_null(b_row)) return compare(a.is_null(a_row), b.is_null(b_row));
  if (a.type->is_text()) return compare(a.text(a_row), b.text(b_row));
  return visit_layout(a.type->layout(),
                      [&]<class T>(T) { return compare(a.values<T>()[a_row], b.values<T>()[b_row]); });
}

bool identical(const Vector& a, size_t a_row, const Vector& b, size_t b_row) {
  if (a.is_null(a_row) || b.is_null(b_row)) return a.is_null(a_row) == b.is_null(b_row);
  return visit_layout(a.type->layout(), [&]<class T>(T) {
    const T& x = a.values<T>()[a_row];
    const T& y = b.values<T>()[b_row];
    if constexpr (std::is_same_v<T, double>) {
      return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
    } else if constexpr (std::is_same_v<T, Interval>) {
      return x.months == y.months && x.days == y.days && x.micros == y.micros;
    } else {
      return x == y;
    }
  });
}

bool identical(const Batch& a, size_t a_row, const Batch& b, size_t b_row) {
  for (size_t i = 0; i < a.columns.size(); ++i) {
    if (!identical(a.columns[i], a_row, b.columns[i], b_row)) return false;
  }
  return true;
}

}  // namespace freshet
