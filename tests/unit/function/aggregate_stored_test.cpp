// A stored state carries on as the original would, and a damaged one is refused or harmless.
#include "aggregate_trial.h"

namespace freshet {
namespace {

// A changed byte may well give another valid state, which must then be usable.
void check_damage(Trial& trial, const Aggregate& aggregate) {
  Record record(aggregate.state_bytes(), trial.pool);
  Buffer<char> buffer(trial.memory);
  REQUIRE(trial.add(aggregate, record, 0, 12));
  REQUIRE(aggregate.serialize(record.state(), buffer));
  for (size_t at = 0; at < buffer.size(); ++at) {
    aggregate.release(record.for_rows(1));
    std::string_view bytes(buffer.data(), at);
    Status status = aggregate.deserialize(bytes, record.state(), trial.pool);
    REQUIRE_FALSE(status);
    CHECK(status.error().code() == ErrorCode::kData);
    std::string changed(buffer.data(), buffer.size());
    changed[at] = static_cast<char>(static_cast<uint8_t>(changed[at]) ^ (1 + (trial.random() % 255)));
    bytes = changed;
    status = aggregate.deserialize(bytes, record.state(), trial.pool);
    if (at == 0) CHECK_FALSE(status);
    if (status) status = trial.add(aggregate, record, 0, 3);
    if (status) status = aggregate.finish(record.for_rows(1), trial.results);
    CHECK((status || status.error().code() != ErrorCode::kMemory));
  }
}

TEST_CASE("damaged stored states are refused or harmless") {
  for (const Case& test : all_cases()) {
    INFO(test.name, " of ", Type(test.type).name());
    Trial trial(test, 6, false);
    check_damage(trial, *trial.growing.aggregate);
    check_damage(trial, *trial.moving.aggregate);
  }
}

// A function that follows a trial's rows, and goes round them again when they run out.
struct Follower {
  // Any moves are those of ROWS BETWEEN `from` PRECEDING AND `to` PRECEDING.
  Follower(Trial& source, const StatefulFunction& chosen,
           std::optional<std::pair<uint32_t, uint32_t>> ends = {})
      : trial(source),
        function(*chosen.function),
        frame(std::move(ends)),
        arguments(chosen.inputs.size()),
        results(source.memory, chosen.result) {}

  Status step() {
    std::vector<Vector> vectors = trial.inputs.from(rows % kRows);
    while (vectors.size() > arguments) vectors.pop_back();
    const int64_t order = (int64_t{rows / 3} * 700) - 5000;
    FrameMove move{};
    if (frame) move = {rows >= frame->second ? 1U : 0U, rows > frame->first ? 1U : 0U};
    ++rows;
    return function.advance({record.for_rows(1), vectors, &order, nullptr, frame ? &move : nullptr}, results);
  }

  std::string save() {
    Buffer<char> buffer(trial.memory);
    ByteWriter writer(buffer);
    function.save_window_state(record.state(), writer);
    REQUIRE(writer.ok());
    return {buffer.data(), buffer.size()};
  }

  // Whether the bytes were accepted.
  bool load(std::string_view bytes) {
    function.release_window_state(record.state(), trial.pool);
    ByteReader reader(bytes);
    REQUIRE(function.load_window_state(record.state(), reader, trial.pool));
    return reader.ok() && reader.rest().empty() && function.window_state_fits(record.state(), held());
  }

  FrameRows held() const {
    if (!frame) return {};
    const uint32_t waiting = std::min(rows, frame->second);
    return {std::min(rows, frame->first + 1) - waiting, waiting};
  }

  Trial& trial;
  const WindowFunction& function;
  std::optional<std::pair<uint32_t, uint32_t>> frame;
  size_t arguments;
  Column results;
  Record record{function.window_state_bytes(), trial.pool};
  uint32_t rows = 0;
};

void check_restoring(Trial& trial, const StatefulFunction& function, uint32_t rows,
                     std::optional<std::pair<uint32_t, uint32_t>> frame = {}) {
  Follower plain(trial, function, frame);
  Follower restored(trial, function, frame);
  while (plain.rows < rows) {
    if (plain.rows == 0 || trial.random() % 8 == 0) REQUIRE(restored.load(restored.save()));
    REQUIRE(plain.step());
    REQUIRE(restored.step());
  }
  CHECK(values_in(restored.results) == values_in(plain.results));

  const std::string bytes = plain.save();
  for (size_t at = 0; at < bytes.size(); at += 1 + (bytes.size() / 64)) {
    restored.rows = rows;
    restored.function.release_window_state(restored.record.state(), trial.pool);
    ByteReader cut(std::string_view(bytes).substr(0, at));
    CHECK(restored.function.load_window_state(restored.record.state(), cut, trial.pool));
    CHECK_FALSE(cut.ok());
    // A changed byte may give another valid state, which must then be usable.
    std::string changed = bytes;
    changed[at] = static_cast<char>(static_cast<uint8_t>(changed[at]) ^ (1 + (trial.random() % 255)));
    if (!restored.load(changed)) continue;
    CHECK(at != 0);
    for (int i = 0; i < 10; ++i) {
      const Status status = restored.step();
      CHECK((status || status.error().code() == ErrorCode::kOverflow));
    }
  }
}

TEST_CASE("an aggregate's window state is restored, and damage is refused or harmless") {
  for (const Case& test : all_cases()) {
    for (uint32_t seed = 0; seed < 2; ++seed) {
      INFO(test.name, " of ", Type(test.type).name(), ", seed ", seed);
      Trial trial(test, seed, seed == 0);
      check_restoring(trial, trial.growing, kRows);
      check_restoring(trial, trial.moving, kRows, {{5, seed * 2}});
      check_restoring(trial, trial.moving, 400, {{300, seed * 140}});
    }
  }
}

TEST_CASE("the states of ranks, lag and moving averages are restored") {
  using enum TypeId;
  for (const TypeId type : {kBoolean, kInt64, kFloat64, kText, kInterval}) {
    Trial trial({"min", type}, 7, false);
    for (const int64_t distance : {0, 1, 5, 150}) {
      INFO("lag of ", Type(type).name(), " by ", distance);
      const Value offset = Value::integer(distance);
      for (const bool ignore_nulls : {false, true})
        check_restoring(trial, bound("lag", {{type}, constant(offset)}, false, ignore_nulls), 250);
    }
  }
  Trial trial({"corr", kFloat64, 2}, 8, true);
  for (const char* name : {"row_number", "rank", "dense_rank"}) check_restoring(trial, bound(name, {}), 100);
  for (const char* kind : {"period", "millisecond"}) {
    const Value name = Value::text(kind);
    const Value amount = Value::real(3);
    std::vector<Argument> arguments{{kFloat64}, constant(name), constant(amount)};
    check_restoring(trial, bound("avg", arguments), 100);
    arguments.push_back({kFloat64});
    check_restoring(trial, bound("avg", arguments), 100);
  }
}

TEST_CASE("the window states of aggregates that keep their rows are restored") {
  using enum TypeId;
  const Value half = Value::real(0.5);
  const std::vector<Case> cases{
      {"median"},          {"median", kInterval},           {"mode", kText},     {"string_agg", kText, 2},
      {"last", kText, 2},  {"arg_min", kFloat64, 2},        {"bit_and", kInt64}, {"regr_slope", kFloat64, 2},
      {"approx_quantile"}, {"approx_count_distinct", kText}};
  for (const Case& test : cases) {
    INFO(test.name, " of ", Type(test.type).name());
    Trial trial({"first", test.type, 2}, 11, false);
    std::vector<Argument> arguments(test.inputs, {test.type});
    if (test.name == "approx_quantile") arguments.push_back(constant(half));
    check_restoring(trial, bound(test.name, arguments), 150);
    check_restoring(trial, bound(test.name, arguments, true), 150, {{120, 3}});
  }
}

TEST_CASE("a window state does not fit a frame with other rows") {
  for (const char* name : {"sum", "max"}) {
    Trial trial({name}, 9, true);
    Follower follower(trial, trial.moving, {{5, 2}});
    while (follower.rows < 10) REQUIRE(follower.step());
    CHECK(follower.function.window_state_fits(follower.record.state(), {4, 2}));
    CHECK_FALSE(follower.function.window_state_fits(follower.record.state(), {5, 2}));
    CHECK_FALSE(follower.function.window_state_fits(follower.record.state(), {4, 3}));
  }
}

TEST_CASE("loading a window state tells lack of memory from damage") {
  for (const Case& test : all_cases()) {
    INFO(test.name, " of ", Type(test.type).name());
    Trial trial(test, 10, false);
    Follower follower(trial, trial.moving, {{300, 100}});
    while (follower.rows < 350) REQUIRE(follower.step());
    const std::string bytes = follower.save();
    bool refused = true;
    for (size_t failing = 0; refused; ++failing) {
      Pool pool(trial.memory);
      Record record(follower.function.window_state_bytes(), pool);
      ByteReader reader(bytes);
      trial.allocator.failing = trial.allocator.requests + failing;
      const bool loaded = follower.function.load_window_state(record.state(), reader, pool);
      refused = trial.allocator.requests > trial.allocator.failing;
      CHECK(loaded != refused);
      CHECK(reader.ok());
      follower.function.release_window_state(record.state(), pool);
    }
  }
}

}  // namespace
}  // namespace freshet
