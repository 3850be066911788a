#include "function/cast_restricted.h"

#include <cmath>

#include "function/cast.h"
#include "function/cast_text.h"
#include "time/calendar.h"
#include "time/parse.h"

namespace freshet {
namespace {

// How many of a timestamp's microseconds or nanoseconds make one of its last digit.
int64_t ticks_per_digit(const Type& timestamp) {
  if (!timestamp.is_restricted()) return 1;
  int64_t ticks = 1;
  for (int digit = timestamp.id() == TypeId::kTimestamp ? 6 : 9; digit > timestamp.parameters()[0]; --digit)
    ticks *= 10;
  return ticks;
}

std::optional<int64_t> ticks_counted(int64_t count, const Type& type) {
  int64_t ticks = 0;
  if (__builtin_mul_overflow(count, ticks_per_digit(type), &ticks) || !range_of(type).contains(ticks))
    return std::nullopt;
  return ticks;
}

Result<int64_t> without_finer_digits(int64_t ticks, const Type& type) {
  if (const auto kept = ticks_counted(floor_div(ticks, ticks_per_digit(type)), type)) return *kept;
  return fail(ErrorCode::kOverflow, "the time is out of range for ", type.name());
}

Error not_a_member(std::string_view value, const Type& type) {
  return fail(ErrorCode::kData, "unknown element ", excerpt(value), " for ", type.name());
}

size_t place_of_label(std::string_view label, const Type& type) {
  return static_cast<size_t>(std::ranges::find(type.fields(), label, &Field::name) - type.fields().begin());
}

}  // namespace

Status number_to_date_time(const Call& call) {
  const Vector& input = call.arguments[0];
  return fill_rows(call, [&](size_t row) -> Result<int64_t> {
    std::optional<int64_t> ticks;
    if (input.type->is_integer()) {
      ticks = ticks_counted(input.values<int64_t>()[row], call.result.type());
    } else if (const double count = std::floor(input.values<double>()[row]); std::abs(count) < 0x1p63) {
      ticks = ticks_counted(static_cast<int64_t>(count), call.result.type());
    }
    if (!ticks) return row_does_not_fit(call, row);
    return *ticks;
  });
}

Status date_time_to_number(const Call& call) {
  const int64_t unit = ticks_per_digit(*call.arguments[0].type);
  if (call.result.type().is_real())
    return map_values<int64_t>(call,
                               [unit](int64_t ticks) { return static_cast<double>(floor_div(ticks, unit)); });
  const IntegerRange range = range_of(call.result.type());
  return fill_rows(call, [&](size_t row) -> Result<int64_t> {
    const int64_t count = call.arguments[0].values<int64_t>()[row] / unit;
    if (!range.contains(count)) return row_does_not_fit(call, row);
    return count;
  });
}

Status text_to_date_time(const Call& call) {
  constexpr size_t kYearDigits = 4;
  const Type& type = call.result.type();
  return fill_rows(call, [&](size_t row) -> Result<int64_t> {
    const std::string_view text = call.arguments[0].text(row);
    if (text.size() > kYearDigits && text.find_first_not_of("0123456789") == std::string_view::npos) {
      TRY_ASSIGN(const int64_t count, parse_integer(text, TypeId::kInt64));
      if (const std::optional<int64_t> ticks = ticks_counted(count, type)) return *ticks;
      return does_not_fit(text, type);
    }
    TRY_ASSIGN(const int64_t ticks,
               type.id() == TypeId::kTimestamp ? parse_timestamp(text) : parse_timestamp_ns(text));
    return without_finer_digits(ticks, type);
  });
}

Status time_to_date_time(const Call& call) {
  const Type& type = call.result.type();
  Column exact(call.result.memory(), type.unrestricted());
  TRY_ASSIGN(const Kernel convert, bind_cast(*call.arguments[0].type, exact.type(), CastContext::kExplicit));
  TRY(convert({call.arguments, call.rows, exact, call.environment}));
  return fill_rows(call,
                   [&](size_t row) { return without_finer_digits(exact.values<int64_t>()[row], type); });
}

Status cast_to_enum(const Call& call) {
  const Vector& input = call.arguments[0];
  const Type& type = call.result.type();
  return fill_rows(call, [&](size_t row) -> Result<std::string_view> {
    if (input.type->is_text()) {
      if (place_of_label(input.text(row), type) == type.fields().size())
        return not_a_member(input.text(row), type);
      return input.text(row);
    }
    const int64_t number = input.values<int64_t>()[row];
    const auto found = std::ranges::find(type.parameters(), number);
    if (found == type.parameters().end()) return not_a_member(concat(number), type);
    return keep_text(call.result, type.fields()[static_cast<size_t>(found - type.parameters().begin())].name);
  });
}

Status enum_to_integer(const Call& call) {
  const Vector& input = call.arguments[0];
  return fill_rows(call, [&](size_t row) -> Result<int64_t> {
    const size_t place = place_of_label(input.text(row), *input.type);
    if (place == input.type->fields().size()) return not_a_member(input.text(row), *input.type);
    const int64_t number = input.type->parameters()[place];
    if (!range_of(call.result.type()).contains(number)) return row_does_not_fit(call, row);
    return number;
  });
}

}  // namespace freshet
