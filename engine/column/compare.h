// The one ordering of values, shared by comparisons, sorting, grouping, min and max.
#pragma once

#include <cmath>
#include <string_view>

#include "column/vector.h"

namespace freshet {

// Each gives a negative number, zero or a positive number.

template <std::integral T>
int compare(T a, T b) {
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

// As in PostgreSQL, NaN equals itself and follows every number, and -0 equals 0.
inline int compare(double a, double b) {
  if (a < b) return -1;
  if (a > b) return 1;
  return static_cast<int>(std::isnan(a)) - static_cast<int>(std::isnan(b));
}

// By bytes, which for UTF-8 is by code points.
inline int compare(std::string_view a, std::string_view b) { return a.compare(b); }

inline int compare(const Interval& a, const Interval& b) {
  const IntervalLength left = length_of(a);
  const IntervalLength right = length_of(b);
  return left.days != right.days ? compare(left.days, right.days) : compare(left.micros, right.micros);
}

// Rows of two vectors of one type. NULL equals NULL and follows every value.
int compare(const Vector& a, size_t a_row, const Vector& b, size_t b_row);

// Whether nobody could tell the two apart: unlike compare(), -0 differs from 0 and a month from 30 days.
bool identical(const Vector& a, size_t a_row, const Vector& b, size_t b_row);
bool identical(const Batch& a, size_t a_row, const Batch& b, size_t b_row);

}  // namespace freshet
