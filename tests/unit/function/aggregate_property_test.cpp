// Every way to reach a frame's result gives the same bits, and the same as a naive evaluation.
#include "aggregate_trial.h"

namespace freshet {
namespace {

// ROWS BETWEEN `from` PRECEDING AND `to` PRECEDING.
std::vector<FrameRange> row_frames(uint32_t from, uint32_t to) {
  std::vector<FrameRange> frames;
  frames.reserve(kRows);
  for (uint32_t row = 0; row < kRows; ++row) {
    frames.push_back({row - std::min(row, from), row + 1 - std::min(row + 1, to)});
  }
  return frames;
}

void check_backward_frames(Trial& trial, std::span<const FrameRange> frames, bool tame) {
  const Values expected = trial.take(trial.from_scratch(frames, false));
  if (tame) CHECK(expected == trial.naive(frames, false));
  CHECK(trial.take(trial.by_sliding(frames, 2)) == expected);
  CHECK(trial.take(trial.over_frames(frames, false)) == expected);
  CHECK(trial.take(trial.from_parts(*trial.moving.aggregate, frames)) == expected);
  if (trial.test.name != "nth_value") {
    CHECK(trial.take(trial.from_parts(*trial.growing.aggregate, frames)) == expected);
  }
  if (trial.growing.aggregate->can_retract()) CHECK(trial.take(trial.by_retracting(frames)) == expected);
}

TEST_CASE("all ways to evaluate a frame agree") {
  for (const Case& test : all_cases()) {
    for (uint32_t seed = 0; seed < (test.type == TypeId::kFloat64 ? 12U : 3U); ++seed) {
      INFO(test.name, " of ", Type(test.type).name(), ", seed ", seed);
      const bool tame = seed < 3;
      Trial trial(test, seed, tame);
      check_backward_frames(trial, trial.random_frames(0), tame);
      check_backward_frames(trial, row_frames(seed, seed % 3 / 2), tame);
      const std::vector<FrameRange> frames = trial.random_frames(5);
      for (const bool exclude : {false, true}) {
        const Values expected =
            tame ? trial.naive(frames, exclude) : trial.take(trial.from_scratch(frames, exclude));
        CHECK(trial.take(trial.over_frames(frames, exclude)) == expected);
      }
    }
  }
}

TEST_CASE("frames may move back") {
  for (const Case& test : all_cases()) {
    INFO(test.name, " of ", Type(test.type).name());
    Trial trial(test, 2, true);
    std::vector<FrameRange> frames = trial.random_frames(5);
    std::ranges::shuffle(frames, trial.random);
    CHECK(trial.take(trial.over_frames(frames, true)) == trial.naive(frames, true));
  }
}

TEST_CASE("a frame that only grows needs no moves") {
  for (const Case& test : all_cases()) {
    Trial trial(test, 1, true);
    for (const WindowFunction* function : {trial.growing.aggregate, trial.moving.aggregate}) {
      Record record(function->window_state_bytes(), trial.pool);
      const Status status = function->advance({record.for_rows(kRows), trial.inputs.from(0)}, trial.results);
      CHECK(trial.take(status) == trial.naive(row_frames(kRows, 0), false));
    }
  }
}

TEST_CASE("sliding and releasing give the pool's blocks back") {
  for (const Case& test : all_cases()) {
    INFO(test.name, " of ", Type(test.type).name());
    Trial trial(test, 4, false);
    const std::vector<FrameRange> frames = row_frames(7, 2);
    const auto used_after = [&](int passes) {
      REQUIRE(trial.by_sliding(frames, passes));
      for (int i = 0; i < passes; ++i) {
        trial.results.clear();
        REQUIRE(trial.over_frames(frames, true));
      }
      return trial.memory.used();
    };
    const size_t warm = used_after(5);
    CHECK(used_after(30) == warm);
  }
}

TEST_CASE("each failed allocation is reported") {
  for (const Case& test : all_cases()) {
    INFO(test.name, " of ", Type(test.type).name());
    const std::vector<FrameRange> frames = row_frames(20, 1);
    for (int way = 0; way < 4; ++way) {
      for (size_t failing = 0;; ++failing) {
        Trial trial(test, 5, false);
        trial.allocator.failing = failing;
        Status status;
        if (way == 0) status = trial.by_sliding(frames);
        if (way == 1) status = trial.over_frames(frames, true);
        if (way == 2) status = trial.from_scratch(frames, false);
        if (way == 3) status = trial.from_parts(*trial.moving.aggregate, std::span(frames).last(2));
        if (trial.allocator.requests <= failing) break;
        REQUIRE_FALSE(status);
        CHECK(status.error().code() == ErrorCode::kMemory);
      }
    }
  }
}

TEST_CASE("each failed allocation of an aggregate that keeps its rows is reported") {
  for (const Case& test :
       {Case{"median"}, Case{"string_agg", TypeId::kText}, Case{"arg_max", TypeId::kText, 2}}) {
    const std::vector<FrameRange> frames = row_frames(40, 1);
    bool refused = true;
    for (size_t failing = 0; refused; ++failing) {
      Trial trial(test, 5, false);
      trial.allocator.failing = failing;
      Status status = trial.by_sliding(frames);
      if (status) status = trial.over_frames(frames, true);
      refused = trial.allocator.requests > failing;
      CHECK((refused ? !status && status.error().code() == ErrorCode::kMemory : status.has_value()));
    }
  }
}

}  // namespace
}  // namespace freshet
