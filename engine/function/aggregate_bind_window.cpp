// Binds the window functions that have no frame: ranks, lag and lead, and moving averages.
#include <array>
#include <cmath>

#include "function/aggregate_binding.h"
#include "function/cast.h"
#include "time/calendar.h"

namespace freshet {
namespace {

StatefulFunction unframed(WindowRole role, WindowFunctionPointer function, Type result) {
  StatefulFunction bound;
  bound.role = role;
  bound.function = std::move(function);
  bound.result = std::move(result);
  return bound;
}

// 0 if it is not a unit.
int64_t micros_in(std::string_view unit) {
  static constexpr std::array<std::pair<std::string_view, int64_t>, 7> kUnits{{
      {"microsecond", 1},
      {"millisecond", kMicrosPerMilli},
      {"second", kMicrosPerSecond},
      {"minute", kMicrosPerMinute},
      {"hour", kMicrosPerHour},
      {"day", kMicrosPerDay},
      {"week", 7 * kMicrosPerDay},
  }};
  if (unit.ends_with('s')) unit.remove_suffix(1);
  for (const auto& [name, micros] : kUnits) {
    if (name == unit) return micros;
  }
  return 0;
}

Result<Decay> decay_of(const Argument& kind, const Argument& parameter, bool weighted) {
  constexpr std::string_view kNotPositive = "parameter value must be a positive number";
  constexpr std::string_view kKinds = "use 'alpha', 'period', or a unit from 'microsecond' to 'week'";
  if (!is_constant(kind) || !kind.type.is_text()) {
    return fail(ErrorCode::kInvalid, "invalid kind parameter: it must be constant text")
        .with_hint(concat(kKinds));
  }
  if (!is_constant(parameter) || !(parameter.untyped || parameter.type.is_numeric())) {
    return fail(ErrorCode::kInvalid, kNotPositive, ", and a constant");
  }
  TRY_ASSIGN(const Value constant, cast_value(*parameter.constant, TypeId::kFloat64));
  const double amount = constant.as_real();
  std::string shown;
  append_text(shown, parameter.constant->vector(), 0);
  shown = excerpt(shown);
  if (!std::isfinite(amount) || amount <= 0) return fail(ErrorCode::kInvalid, kNotPositive, ", not ", shown);

  const std::string name = fold_name(kind.constant->as_text());
  if (name == "period") return Decay{.alpha = 2 / (amount + 1)};
  if (name == "alpha") {
    if (amount <= 1) return Decay{.alpha = amount};
    return fail(ErrorCode::kInvalid, "alpha must be between 0 (exclusive) and 1 (inclusive), not ", shown);
  }
  const int64_t unit = micros_in(name);
  if (unit == 0) {
    return fail(ErrorCode::kInvalid, "invalid kind parameter ", excerpt(kind.constant->as_text()))
        .with_hint(concat(kKinds));
  }
  if (amount < 1 && !weighted) {
    return fail(ErrorCode::kInvalid, kNotPositive, " of whole units, not ", shown)
        .with_hint("use a smaller unit");
  }
  return Decay{.by_time = true, .time_constant = std::trunc(amount) * static_cast<double>(unit)};
}

}  // namespace

Result<StatefulFunction> bind_ranking(const StatefulCall& /*call*/, Ranking ranking) {
  return unframed(WindowRole::kRanking, make_ranking(ranking), TypeId::kInt64);
}

Result<StatefulFunction> bind_distribution(const StatefulCall& call, WindowRole role) {
  if (role != WindowRole::kNtile) return unframed(role, nullptr, TypeId::kFloat64);
  StatefulFunction bound = unframed(role, nullptr, TypeId::kInt64);
  TRY_ASSIGN(bound.distance, integer_constant(call, 0, "number of buckets", 1));
  return bound;
}

Result<StatefulFunction> bind_lag(const StatefulCall& call, WindowRole role) {
  int64_t distance = 1;
  const bool varies = call.arguments.size() > 1 && !is_constant(call.arguments[1]);
  if (call.arguments.size() > 1 && !is_open(call.arguments[1]) && !call.arguments[1].type.is_integer())
    return wrong_type(call, "an integer offset", call.arguments[1]);
  if (call.arguments.size() > 1 && !varies) {
    TRY_ASSIGN(distance, integer_constant(call, 1, "offset", -INT64_MAX));
    if (distance < 0) role = role == WindowRole::kLag ? WindowRole::kLead : WindowRole::kLag;
    distance = std::abs(distance);
  }
  Type type = call.arguments[0].type;
  std::vector<size_t> inputs{0};
  if (call.arguments.size() > 2) {
    const std::optional<Type> common = common_type(std::array{call.arguments[0], call.arguments[2]});
    if (!common) {
      return fail(ErrorCode::kInvalid, "the default of ", call.name, "() is ", call.arguments[2].type.name(),
                  ", which does not match ", type.name());
    }
    type = *common;
    inputs.push_back(2);
  }
  type = held_type(type);
  StatefulFunction bound =
      unframed(role, make_lag(type, static_cast<uint64_t>(distance), call.ignore_nulls), type);
  bound.parameters.assign(inputs.size(), type);
  bound.inputs = std::move(inputs);
  bound.distance = distance;
  if (varies) {
    bound.distance = std::exchange(bound.role, WindowRole::kShift) == WindowRole::kLag ? -1 : 1;
    bound.function = nullptr;
    bound.inputs.insert(bound.inputs.begin() + 1, 1);
    bound.parameters.insert(bound.parameters.begin() + 1, TypeId::kInt64);
  }
  return bound;
}

Result<StatefulFunction> bind_moving_average(const StatefulCall& call) {
  const bool weighted = call.arguments.size() == 4;
  TRY_ASSIGN(Decay decay, decay_of(call.arguments[1], call.arguments[2], weighted));
  if (call.in_nanoseconds) decay.time_constant *= kNanosPerMicro;
  StatefulFunction bound = unframed(WindowRole::kDecay, make_decay(decay), TypeId::kFloat64);
  bound.inputs.push_back(0);
  if (weighted) bound.inputs.push_back(3);
  for (const size_t input : bound.inputs) TRY(number_type(call, input));
  bound.parameters.assign(bound.inputs.size(), TypeId::kFloat64);
  bound.needs_time = decay.by_time;
  return bound;
}

}  // namespace freshet
