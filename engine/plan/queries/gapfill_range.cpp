#include "plan/queries/gapfill_range.h"

#include "plan/queries/gapfill_calls.h"
#include "plan/terms.h"

namespace freshet {
namespace {

// A limit on the time: a value of the buckets' type, and whether that value itself is within the limit. The
// two tell where the range begins or ends, even if the condition compares with a finer type.
struct GapfillLimit {
  bool upper;
  Expression value;
  Expression is_within;
};

// Without the casts that keep values in order and apart, and the one that buckets nanoseconds.
Expression without_time_casts(const Expression& expression, bool bucketed = false) {
  if (expression.name != "cast") return expression;
  const Type& from = expression.arguments[0].type;
  const bool passes =
      bind_cast(from, expression.type, CastContext::kImplicit) ||
      (bucketed && from.id() == TypeId::kTimestampNs && expression.type.id() == TypeId::kTimestamp);
  return passes ? without_time_casts(expression.arguments[0]) : expression;
}

class LimitFinder {
 public:
  explicit LimitFinder(Type type) : type_(std::move(type)) {}

  // `time` is over the plan's rows.
  void search(const Plan& plan, Expression time) {
    if (const auto* filter = plan.as<FilterStep>()) {
      note(filter->condition, time);
    } else if (const auto* projection = plan.as<ProjectStep>(); projection != nullptr && time.is_column()) {
      time = without_time_casts(projection->expressions[time.index]);
    } else if (const auto* join = plan.as<JoinStep>()) {
      if (join->kind == JoinStep::Kind::kFull) return;
      const bool inner = join->kind == JoinStep::Kind::kInner;
      const size_t width = plan.inputs[0].fields.size();
      if (inner && join->residual) note(*join->residual, time);
      if (inner && sides_of(time, width) == Sides::kRight) {
        shift_columns(time, width, -static_cast<ptrdiff_t>(width));
        search(plan.inputs[1], std::move(time));
        return;
      }
      if (sides_of(time, width) != Sides::kLeft) return;
    } else if (!plan.is_one_of<SortStep, TopStep>()) {
      return;
    }
    search(plan.inputs[0], std::move(time));
  }

  std::vector<GapfillLimit> limits;

 private:
  void note(const Expression& condition, const Expression& time) {
    for (const Expression& term : terms_of(condition)) {
      const std::string& op = term.name;
      if (!is_inequality(op)) continue;
      const size_t side = term.arguments[0].is_uniform() ? 1 : 0;
      const Expression& bound = term.arguments[1 - side];
      if (!bound.is_uniform() || without_time_casts(term.arguments[side]) != time) continue;
      GapfillLimit limit{(op[0] == '<') == (side == 0), cast_to(bound, type_), term};
      Expression& compared = limit.is_within.arguments[side];
      compared = compared.type.is_integer() ? limit.value : cast_to(limit.value, compared.type);
      limits.push_back(std::move(limit));
    }
  }

  Type type_;
};

// The settings are the arguments of time_bucket(), and then the two parts of each limit.
struct GapfillRange {
  ZoneCache* zones;
  Type type;
  size_t arguments;
  std::vector<bool> are_upper;
  bool time_is_column;

  Result<int64_t> edge(std::span<const Value> settings, bool upper) const {
    const std::string_view name = upper ? "finish" : "start";
    std::optional<int64_t> tightest;
    for (size_t i = 0; i < are_upper.size(); ++i) {
      if (are_upper[i] != upper) continue;
      const Value& value = settings[arguments + (2 * i)];
      if (value.is_null())
        return fail(ErrorCode::kInvalid, kBadGapfillArgument, ": ", name, " cannot be NULL");
      const bool beyond =
          settings[arguments + (2 * i) + 1].as_boolean() == upper && value.as_integer() < INT64_MAX;
      const int64_t place = value.as_integer() + (beyond ? 1 : 0);
      if (!tightest || (place < *tightest) == upper) tightest = place;
    }
    if (tightest) return *tightest;
    Error error = time_is_column
                      ? fail(ErrorCode::kInvalid, "missing time_bucket_gapfill argument: could not infer ",
                             name, " from WHERE clause")
                      : fail(ErrorCode::kInvalid, kBadGapfillArgument,
                             ": ts needs to refer to a single column if no start or finish is supplied");
    return std::move(error).with_hint(
        concat("give ", name, " as an argument, or compare the time with it in WHERE"));
  }

  Result<FillStep::Range> operator()(std::span<const Value> settings, std::optional<Period> /*rows*/) const {
    TRY_ASSIGN(const int64_t start, edge(settings, false));
    TRY_ASSIGN(const int64_t finish, edge(settings, true));
    const IntegerRange valid = range_of(type);
    std::vector<Value> call(settings.begin(), settings.begin() + static_cast<ptrdiff_t>(arguments));
    call[1] = Value::integer(std::clamp(start, valid.least, valid.most), type);
    for (size_t i = 0; i < call.size(); ++i) {
      if (call[i].is_null())
        return fail(ErrorCode::kInvalid, kBadGapfillArgument, ": ", i == 0 ? "bucket_width" : "timezone",
                    " cannot be NULL");
    }
    TRY_ASSIGN(BucketSteps steps, bucket_steps(call, *zones));
    return FillStep::Range{std::move(steps), finish > valid.most ? valid.most + 1 : finish};
  }
};

}  // namespace

FillStep gapfill_step(BindContext& context, const Expression& marker, const Plan& rows) {
  const Expression& bucket = marker.arguments[0];
  const Expression time = without_time_casts(bucket.arguments[1], true);
  LimitFinder finder(marker.arguments[1].type);
  finder.search(rows, time);
  for (const bool upper : {false, true}) {
    const Expression& given = marker.arguments[upper ? 2 : 1];
    if (is_left_out(given)) continue;
    std::erase_if(finder.limits, [&](const GapfillLimit& limit) { return limit.upper == upper; });
    finder.limits.push_back({upper, given, Expression::constant(Value::boolean(!upper))});
  }
  FillStep step{.asked_by = "time_bucket_gapfill()", .settings = bucket.arguments};
  step.settings[1] = Expression::constant(Value(bucket.type));
  GapfillRange range{&context.zones, bucket.type, step.settings.size(), {}, time.is_column()};
  for (GapfillLimit& limit : finder.limits) {
    range.are_upper.push_back(limit.upper);
    step.settings.push_back(std::move(limit.value));
    step.settings.push_back(std::move(limit.is_within));
  }
  step.range = std::move(range);
  return step;
}

}  // namespace freshet
