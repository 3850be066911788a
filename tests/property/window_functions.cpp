// Window functions by their definitions. Nothing is ever taken out of a frame: each is summed up afresh.
#include <cmath>
#include <limits>
#include <map>
#include <span>

#include "long_sum.h"
#include "view.h"

namespace property {
namespace {

constexpr double kTolerance = 1e-9;

// A row, as one call sees it.
struct Input {
  size_t index;
  int64_t time;
  Value first;
  Value second;
  Value anchor;
};
// The rows of one key and one anchor period.
using Run = std::span<const Input>;

Expected roughly(long double value, long double scale) {
  return {static_cast<double>(value),
          static_cast<double>(scale * kTolerance) + std::numeric_limits<double>::denorm_min()};
}

// Welford's method, on distances from the first point.
class Moments {
 public:
  void add(long double x, long double y) {
    finite_ = finite_ && std::isfinite(x) && std::isfinite(y);
    if (!finite_) return;
    if (++count_ == 1) {
      origin_x_ = x;
      origin_y_ = y;
    }
    const long double dx = x - origin_x_ - mean_x_;
    const long double dy = y - origin_y_ - mean_y_;
    mean_x_ += dx / count_;
    mean_y_ += dy / count_;
    const long double weight = (count_ - 1) / count_;
    xx_ += dx * dx * weight;
    xy_ += dx * dy * weight;
    yy_ += dy * dy * weight;
  }

  Expected result(const Call& call) const {
    if (!finite_) return {std::numeric_limits<double>::quiet_NaN()};
    const long double spread = std::sqrt(xx_) * std::sqrt(yy_);
    if (call.function == Function::kCorrelation) return spread == 0 ? Expected{} : roughly(xy_ / spread, 1);
    const long double divisor = call.sample ? count_ - 1 : count_;
    if (call.function != Function::kDeviation) return roughly(xy_ / divisor, spread / divisor);
    return roughly(std::sqrt(xx_ / divisor), std::sqrt(xx_ / divisor));
  }

 private:
  bool finite_ = true;
  long double count_ = 0, origin_x_ = 0, origin_y_ = 0, mean_x_ = 0, mean_y_ = 0, xx_ = 0, xy_ = 0, yy_ = 0;
};

// Of two zeros, min gives the negative one and max the positive one.
bool precedes(const Value& a, const Value& b) {
  const int order = compare(a, b);
  if (order != 0 || !std::holds_alternative<double>(a)) return order < 0;
  return std::signbit(real(a)) && !std::signbit(real(b));
}

class Summary {
 public:
  explicit Summary(const Call& call) : call_(&call) {}

  void add(const Input& row) {
    using enum Function;
    const Function function = call_->function;
    const bool keeps_nulls =
        (function == kFirst || function == kLast || function == kNth) && !call_->ignore_nulls;
    const Value& other = call_->arguments.size() > 1 ? row.second : row.first;
    if (!keeps_nulls && (is_null(row.first) || is_null(other))) return;
    ++count_;
    bool picked = false;
    switch (function) {
      case kCount: break;
      case kSum:
      case kAverage:
        if (call_->arguments[0].type == Type::kReal) {
          sum_.add(real(row.first));
        } else {
          sum_.add(integer(row.first));
        }
        break;
      case kMin: picked = count_ == 1 || precedes(row.first, *pick_); break;
      case kMax: picked = count_ == 1 || precedes(*pick_, row.first); break;
      case kFirst: picked = count_ == 1; break;
      case kNth: picked = count_ == call_->distance; break;
      case kLast: picked = true; break;
      default: moments_.add(real(row.first), real(other));
    }
    if (picked) pick_ = &row.first;
  }

  Expected result() const {
    if (call_->function == Function::kCount) return {count_};
    if (count_ < (call_->sample ? 2 : 1)) return {};
    if (call_->function == Function::kAverage) return {sum_.divided_by(static_cast<double>(count_))};
    if (call_->function == Function::kSum) {
      // Only small integers are summed, so the double holds them exactly.
      const double sum = sum_.divided_by(1);
      return {call_->type == Type::kReal ? Value(sum) : Value(static_cast<int64_t>(sum))};
    }
    if (!call_->is_exact()) return moments_.result(*call_);
    return {pick_ == nullptr ? Value() : *pick_};
  }

 private:
  const Call* call_;
  int64_t count_ = 0;
  const Value* pick_ = nullptr;
  LongSum sum_;
  Moments moments_;
};

Expected over_frame(const Call& call, Run run, size_t current) {
  const Window& window = call.window;
  const auto distance_to = [&](size_t i) {
    return window.frame == Window::Frame::kRows ? static_cast<int64_t>(current - i)
                                                : run[current].time - run[i].time;
  };
  size_t first = current;
  while (first > 0 && distance_to(first - 1) <= window.start) --first;
  Summary summary(call);
  for (size_t i = first; i <= current; ++i) {
    if (distance_to(i) >= window.end && (distance_to(i) != 0 || !window.exclude_current_row)) {
      summary.add(run[i]);
    }
  }
  return summary.result();
}

void aggregate(const Call& call, Run run, std::vector<Expected>& results) {
  Summary so_far(call);
  for (size_t i = 0; i < run.size(); ++i) {
    if (call.window.frame == Window::Frame::kAnchored) {
      so_far.add(run[i]);
      results[run[i].index] = so_far.result();
    } else {
      results[run[i].index] = over_frame(call, run, i);
    }
  }
}

void lag(const Call& call, Run run, std::vector<Expected>& results) {
  const auto distance = static_cast<size_t>(call.distance);
  std::vector<Value> earlier;
  for (const Input& row : run) {
    results[row.index] = {earlier.size() < distance ? row.second : earlier[earlier.size() - distance]};
    if (!call.ignore_nulls || !is_null(row.first)) earlier.push_back(row.first);
  }
}

void rank(const Call& call, Run run, std::vector<Expected>& results) {
  int64_t place = 0;
  for (size_t i = 0; i < run.size(); ++i) {
    if (i == 0 || run[i].time != run[i - 1].time || call.function == Function::kRowNumber) {
      place = call.function == Function::kDenseRank ? place + 1 : static_cast<int64_t>(i) + 1;
    }
    results[run[i].index] = {place};
  }
}

void moving_average(const Call& call, Run run, std::vector<Expected>& results) {
  Expected latest;
  double total = 0;
  double magnitude = 0;
  double weight = 0;
  for (size_t i = 0; i < run.size(); ++i) {
    const bool weighted = call.arguments.size() > 1;
    const double x = is_null(run[i].first) ? NAN : real(run[i].first);
    const double volume = !weighted ? 1 : is_null(run[i].second) ? NAN : real(run[i].second);
    if (std::isfinite(x) && std::isfinite(volume) && volume > 0) {
      double alpha = is_null(latest.value) ? 1 : call.alpha;
      if (alpha == 0) {
        const auto elapsed = static_cast<double>(run[i].time - run[i - 1].time);
        alpha = elapsed == 0 ? 1 : 1 - std::exp(-elapsed / static_cast<double>(call.time_constant));
      }
      if (alpha == 1) total = magnitude = weight = 0;
      total = alpha * x * volume + (1 - alpha) * total;
      magnitude = alpha * std::abs(x) * volume + (1 - alpha) * magnitude;
      weight = weighted ? alpha * volume + (1 - alpha) * weight : 1;
      latest = roughly(total / weight, magnitude / weight);
    }
    results[run[i].index] = latest;
  }
}

void evaluate_run(const Call& call, Run run, std::vector<Expected>& results) {
  switch (call.function) {
    case Function::kLag: lag(call, run, results); break;
    case Function::kRowNumber:
    case Function::kRank:
    case Function::kDenseRank: rank(call, run, results); break;
    case Function::kMovingAverage: moving_average(call, run, results); break;
    default: aggregate(call, run, results);
  }
}

}  // namespace

std::vector<Expected> evaluate_call(const Call& call, const std::vector<const Row*>& rows) {
  std::map<Row, std::vector<Input>, RowLess> partitions;
  Row key;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row& row = *rows[i];
    key.clear();
    for (const Expression& part : call.window.keys) key.push_back(part.evaluate(row));
    // count(*) counts a value that is never NULL.
    partitions[key].push_back(
        {i, integer(row[kTs]), call.arguments.empty() ? row[kId] : call.arguments[0].evaluate(row),
         call.arguments.size() < 2 ? Value() : call.arguments[1].evaluate(row),
         call.window.frame == Window::Frame::kAnchored ? call.window.anchor.evaluate(row) : Value()});
  }
  std::vector<Expected> results(rows.size());
  for (const auto& [unused, inputs] : partitions) {
    size_t begin = 0;
    for (size_t end = 1; end <= inputs.size(); ++end) {
      if (end < inputs.size() && inputs[end].anchor == inputs[begin].anchor) continue;
      evaluate_run(call, Run(inputs).subspan(begin, end - begin), results);
      begin = end;
    }
  }
  return results;
}

}  // namespace property
