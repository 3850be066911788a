// The model itself, against values worked out by hand.
#include <doctest/doctest.h>

#include <cfloat>
#include <cmath>

#include "long_sum.h"
#include "view.h"

namespace property {
namespace {

double exact(std::initializer_list<double> terms, double divisor = 1) {
  LongSum sum;
  for (const double term : terms) sum.add(term);
  return sum.divided_by(divisor);
}

Row row_at(int64_t time, double x = 0) { return {int64_t{1}, {}, {}, {}, {}, x, {}, time}; }

TEST_CASE("long sums round once, to even" * doctest::test_suite("model")) {
  CHECK(exact({1e300, 0.1, -1e300}) == 0.1);
  CHECK(exact({0x1p53, 1}) == 0x1p53);
  CHECK(exact({0x1p53, 3}) == 0x1p53 + 4);
  CHECK(exact({-0x1p53, -1, -DBL_TRUE_MIN}) == -0x1p53 - 2);
  CHECK(exact({DBL_TRUE_MIN, DBL_TRUE_MIN}) == 2 * DBL_TRUE_MIN);
  CHECK(std::isinf(exact({DBL_MAX, DBL_MAX})));
  CHECK(exact({DBL_MAX, DBL_MAX}, 2) == DBL_MAX);
  CHECK(std::isnan(exact({HUGE_VAL, 1, -HUGE_VAL})));
}

TEST_CASE("a RANGE frame stops at the current row, or before its ties" * doctest::test_suite("model")) {
  const std::vector<Row> table{row_at(0, 1), row_at(5, 2), row_at(5, 4), row_at(6, 8)};
  const auto sums = [&](bool exclude) {
    const Call call{.function = Function::kSum,
                    .type = Type::kReal,
                    .window = {.frame = Window::Frame::kRange, .start = 5, .exclude_current_row = exclude},
                    .arguments = {column(kX)}};
    Row results;
    for (const ExpectedRow& row : View{.outputs = {{call.result(0), {call}}}}.evaluate(table)) {
      results.push_back(row[1].value);
    }
    return results;
  };
  CHECK((sums(false) == Row{1.0, 3.0, 7.0, 14.0}));
  CHECK((sums(true) == Row{{}, 1.0, 1.0, 6.0}));
}

TEST_CASE("a day starts once, even when clocks change" * doctest::test_suite("model")) {
  const Expression anchor = daily_anchor(2, 30, "Europe/Berlin");
  const auto day = [&](int64_t time) { return integer(anchor.evaluate(row_at(time))); };
  const int64_t spring = 1'711'846'800 * kSecond;
  const int64_t autumn = 1'729'990'800 * kSecond;
  CHECK(day(spring) == day(spring - 1) + 1);
  CHECK(day(autumn - 30 * kMinute) == day(autumn - 30 * kMinute - 1) + 1);
  CHECK(day(autumn) == day(autumn - 1));
  CHECK(day(autumn + kHour) == day(autumn));
}

}  // namespace
}  // namespace property
