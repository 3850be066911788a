// Calls of time_bucket_gapfill(), locf() and interpolate(). Each is bound as a *marker*: a call of that name
// that cannot run, and that gapfill_binder.h replaces. An argument that was left out is a constant NULL.
//
//   time_bucket_gapfill   the call of time_bucket(), start, finish
//   locf                  the value, prev in the same type, and whether NULL counts as missing
//   interpolate           the value, prev, next
#pragma once

#include "plan/expressions/expression_binder.h"

namespace freshet {

inline constexpr std::string_view kGapfill = "time_bucket_gapfill";
inline constexpr std::string_view kLocf = "locf";
inline constexpr std::string_view kInterpolate = "interpolate";
inline constexpr std::string_view kBadGapfillArgument = "invalid time_bucket_gapfill argument";

inline bool is_fill_marker(std::string_view name) {
  return name == kGapfill || name == kLocf || name == kInterpolate;
}
inline bool is_left_out(const Expression& argument) {
  return argument.is_constant() && argument.value.is_null();
}

Result<Expression> bind_fill_marker(const ExpressionBinder& binder, const ast::Expr& call);

// For a marker that stands where nothing replaces it.
Error misplaced_fill_marker(std::string_view name, Span span);

}  // namespace freshet
