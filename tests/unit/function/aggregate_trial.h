// Aggregates over random rows, and the ways to evaluate them.
#pragma once

#include <array>
#include <cmath>
#include <random>

#include "aggregate_fixture.h"
#include "column/compare.h"

namespace freshet {

inline constexpr uint32_t kRows = 48;

struct Case {
  std::string_view name;
  TypeId type = TypeId::kFloat64;
  size_t inputs = 1;
  bool ignore_nulls = false;
};

inline std::vector<Case> all_cases() {
  using enum TypeId;
  std::vector<Case> cases{{"count", kInt64, 0},
                          {"count", kText},
                          {"sum"},
                          {"avg"},
                          {"sum", kInt64},
                          {"avg", kInt64},
                          {"var_pop"},
                          {"stddev"},
                          {"bool_and", kBoolean},
                          {"bool_or", kBoolean},
                          {"covar_samp", kFloat64, 2},
                          {"corr", kFloat64, 2}};
  for (const TypeId type : {kBoolean, kInt64, kFloat64, kText, kInterval}) {
    for (const char* name : {"min", "max", "first_value", "last_value", "nth_value"})
      cases.push_back({name, type});
    for (const char* name : {"first_value", "last_value"}) cases.push_back({name, type, 1, true});
  }
  return cases;
}

// Tame doubles are quarters, on which plain arithmetic is exact.
inline Value random_value(TypeId type, bool tame, std::mt19937_64& random) {
  const auto small = static_cast<int32_t>(random() % 41) - 20;
  if (random() % 6 == 0) return Value(type);
  if (type == TypeId::kBoolean) return Value::boolean(small > 0);
  if (type == TypeId::kInt64) return Value::integer(small);
  if (type == TypeId::kText) return Value::text(std::string(random() % 40, small > 0 ? 'a' : 'b'));
  if (type == TypeId::kInterval) return Value::interval({small, 1, small});
  if (tame) return Value::real(small / 4.0);
  constexpr std::array<double, 8> kEdges{NAN, HUGE_VAL, -HUGE_VAL, -0.0, 1.7e308, -1.7e308, 1.7e308, 5e-324};
  switch (random() % 12) {
    case 0: return Value::real(kEdges[random() % kEdges.size()]);
    case 1: return Value::real(std::bit_cast<double>(random()));
    case 2: return Value::real(std::ldexp(small * 0.1, static_cast<int>(random() % 80)));
    default: return Value::real(100 + (small * 0.01));
  }
}

inline Value naive_pick(const Case& test, Values x) {
  const bool extreme = test.name == "min" || test.name == "max" || test.name.starts_with("bool");
  if (extreme || test.ignore_nulls) std::erase_if(x, [](const Value& value) { return value.is_null(); });
  const size_t index = test.name == "nth_value" ? 2 : 0;
  if (index >= x.size()) return Value(test.type);
  if (!extreme) return test.name == "last_value" ? x.back() : x[index];
  const auto [least, greatest] = std::ranges::minmax(
      x, [](const Value& a, const Value& b) { return compare(a.vector(), 0, b.vector(), 0) < 0; });
  return test.name == "min" || test.name == "bool_and" ? least : greatest;
}

inline Value naive_arithmetic(const Case& test, const Values& xs, const Values& ys) {
  double n = 0;
  double x = 0;
  double y = 0;
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (size_t i = 0; i < xs.size(); ++i) {
    if (xs[i].is_null() || ys[i].is_null()) continue;
    ++n;
    if (test.name == "count") continue;
    const double a = test.type == TypeId::kInt64 ? static_cast<double>(xs[i].as_integer()) : xs[i].as_real();
    const double b = test.inputs == 2 ? ys[i].as_real() : a;
    x += a, y += b, xx += a * a, xy += a * b, yy += b * b;
  }
  const auto real_if = [](bool known, double value) {
    return known ? Value::real(value) : Value(TypeId::kFloat64);
  };
  const double comoment = (n * xy) - (x * y) + 0.0;
  const double spread = std::sqrt(((n * xx) - (x * x)) * ((n * yy) - (y * y)));
  if (test.name == "count") return Value::integer(test.inputs == 0 ? std::ssize(xs) : std::llround(n));
  if (test.name == "avg") return real_if(n > 0, x / n);
  if (test.name == "var_pop") return real_if(n > 0, comoment / (n * n));
  if (test.name == "stddev") return real_if(n > 1, std::sqrt(comoment / (n * (n - 1))));
  if (test.name == "covar_samp") return real_if(n > 1, comoment / (n * (n - 1)));
  if (test.name == "corr") return real_if(spread > 0, comoment / spread);
  if (test.type == TypeId::kFloat64) return real_if(n > 0, x);
  return n > 0 ? Value::integer(std::llround(x)) : Value(TypeId::kInt64);
}

// Refuses one request.
struct FailingAllocator final : Allocator {
  void* allocate(size_t bytes) override {
    return requests++ == failing ? nullptr : default_allocator().allocate(bytes);
  }
  void release(void* block, size_t bytes) override { default_allocator().release(block, bytes); }

  size_t requests = 0;
  size_t failing = SIZE_MAX;
};

// One aggregate over random rows, and the ways to evaluate it. Each appends to `results`.
struct Trial {
  Trial(const Case& chosen, uint64_t seed, bool tame)
      : test(chosen), random(seed), data(random_data(tame)), moving(bind(true)), growing(bind(false)) {}

  std::vector<Values> random_data(bool tame) {
    std::vector<Values> columns(std::max<size_t>(test.inputs, 1));
    for (Values& values : columns) {
      while (values.size() < kRows) values.push_back(random_value(test.type, tame, random));
    }
    return columns;
  }

  StatefulFunction bind(bool moving_frame) const {
    const Value third = Value::integer(3);
    std::vector<Argument> arguments(test.inputs, {test.type});
    if (test.name == "nth_value") arguments.push_back(constant(third));
    return bound(test.name, arguments, moving_frame, test.ignore_nulls);
  }

  // Frames that end at most `ahead` rows after their own row. Some are empty.
  std::vector<FrameRange> random_frames(uint32_t ahead) {
    std::vector<FrameRange> frames;
    FrameRange frame{};
    for (uint32_t row = 0; row < kRows; ++row) {
      frame.end = std::min({frame.end + static_cast<uint32_t>(random() % 4), row + 1 + ahead, kRows});
      frame.begin += random() % 4 == 0 ? static_cast<uint32_t>(random() % 8) : 0;
      frame.begin = std::min({frame.begin, frame.end + ahead, kRows});
      frames.push_back(frame);
    }
    return frames;
  }

  Values naive(std::span<const FrameRange> frames, bool exclude) const {
    Values expected;
    for (uint32_t row = 0; row < frames.size(); ++row) {
      Values x;
      Values y;
      for (uint32_t i = frames[row].begin; i < frames[row].end; ++i) {
        if (exclude && i == row) continue;
        x.push_back(data.front()[i]);
        y.push_back(data.back()[i]);
      }
      const bool picks =
          test.name.starts_with('m') || test.name.starts_with("bool") || test.name.ends_with("value");
      expected.push_back(picks ? naive_pick(test, x) : naive_arithmetic(test, x, y));
    }
    return expected;
  }

  Status add(const Aggregate& aggregate, Record& record, uint32_t begin, uint32_t end) const {
    return begin < end ? aggregate.add(record.for_rows(end - begin), inputs.from(begin)) : Status();
  }

  Status from_scratch(std::span<const FrameRange> frames, bool exclude) {
    const Aggregate& aggregate = *growing.aggregate;
    for (uint32_t row = 0; row < frames.size(); ++row) {
      const uint32_t gap = exclude ? row : kRows;
      Record record(aggregate.state_bytes(), pool);
      TRY(add(aggregate, record, frames[row].begin, std::min(frames[row].end, gap)));
      TRY(add(aggregate, record, std::max(frames[row].begin, gap + 1), frames[row].end));
      TRY(aggregate.finish(record.for_rows(1), results));
    }
    return {};
  }

  // Adds two parts, stores and loads the second, and merges them.
  Status from_parts(const Aggregate& aggregate, std::span<const FrameRange> frames) {
    for (const FrameRange frame : frames) {
      const auto middle = static_cast<uint32_t>(frame.begin + (random() % (frame.end - frame.begin + 1)));
      Record first(aggregate.state_bytes(), pool);
      Record second(aggregate.state_bytes(), pool);
      Buffer<char> buffer(memory);
      TRY(add(aggregate, first, frame.begin, middle));
      TRY(add(aggregate, second, middle, frame.end));
      TRY(aggregate.serialize(second.state(), buffer));
      aggregate.release(second.for_rows(1));
      std::string_view bytes(buffer.data(), buffer.size());
      TRY(aggregate.deserialize(bytes, second.state(), pool));
      CHECK(bytes.empty());
      TRY(aggregate.merge(first.for_rows(1), second.for_rows(1)));
      aggregate.release(second.for_rows(1));
      TRY(aggregate.finish(first.for_rows(1), results));
    }
    return {};
  }

  Status by_retracting(std::span<const FrameRange> frames) {
    const Aggregate& aggregate = *growing.aggregate;
    for (const FrameRange frame : frames) {
      Record record(aggregate.state_bytes(), pool);
      TRY(add(aggregate, record, 0, kRows));
      TRY(aggregate.retract(record.for_rows(kRows - frame.end), inputs.from(frame.end)));
      TRY(aggregate.retract(record.for_rows(frame.begin), inputs.from(0)));
      TRY(aggregate.finish(record.for_rows(1), results));
    }
    return {};
  }

  // Slides over the rows `passes` times, in batches of random size, with a reset before each pass.
  Status by_sliding(std::span<const FrameRange> frames, int passes = 1) {
    std::vector<FrameMove> moves;
    FrameRange last{};
    for (const FrameRange frame : frames) {
      moves.push_back({frame.end - last.end, frame.begin - last.begin});
      last = frame;
    }
    const std::array<uint8_t, kRows> resets{1};
    Record record(moving.function->window_state_bytes(), pool);
    Status status;
    for (; passes > 0 && status; --passes) {
      results.clear();
      for (size_t row = 0, count = 0; row < kRows && status; row += count) {
        count = 1 + static_cast<size_t>(random() % (kRows - row));
        status = moving.function->advance(
            {record.for_rows(count), inputs.from(row), nullptr, &resets[row], &moves[row]}, results);
      }
    }
    moving.function->release_window_state(record.state(), pool);
    return status;
  }

  Status over_frames(std::span<const FrameRange> frames, bool exclude) {
    std::vector<FrameRange> gaps;
    for (uint32_t row = 0; exclude && row < frames.size(); ++row) gaps.push_back({row, row + 1});
    return moving.aggregate->over_frames(inputs.from(0), {frames, gaps}, pool, results);
  }

  Values take(const Status& status) {
    REQUIRE(status);
    Values values = values_in(results);
    results.clear();
    return values;
  }

  Case test;
  std::mt19937_64 random;
  std::vector<Values> data;
  StatefulFunction moving;
  StatefulFunction growing;
  Inputs inputs{data};
  FailingAllocator allocator;
  Memory memory{allocator};
  Pool pool{memory};
  Column results{memory, moving.result};
};

}  // namespace freshet
