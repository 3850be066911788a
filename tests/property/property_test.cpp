// A view equals its query, whatever happens to the table.
//
// Each round plays the scenario of one seed. These environment variables change that:
//   FRESHET_SEED    the first round's seed
//   FRESHET_ROUNDS  the number of rounds
//   FRESHET_TRACE   if set, each statement is printed before it runs, to find the cause of a crash
#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>
#include <ostream>

#include "rewriting.h"
#include "rollups.h"
#include "scenario.h"
#include "streams.h"
#include "view_chains.h"

namespace property {
namespace {

#ifdef FRESHET_SANITIZED
constexpr uint64_t kSlowdown = 5;
#else
constexpr uint64_t kSlowdown = 1;
#endif

uint64_t setting(const char* name, uint64_t fallback) {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : std::strtoull(value, nullptr, 10);
}

void for_each_seed(uint64_t rounds, const std::function<void(uint64_t)>& test) {
  const uint64_t first = setting("FRESHET_SEED", 1);
  const uint64_t count = setting("FRESHET_ROUNDS", (rounds + kSlowdown - 1) / kSlowdown);
  for (uint64_t round = 0; round < count; ++round) {
    INFO("FRESHET_SEED=", first + round, " FRESHET_ROUNDS=1");
    test(first + round);
  }
}

// A long script goes to a file in the working directory.
std::string describe(const Failure& failure, uint64_t seed) {
  if (failure.script.size() < 20'000) return failure.reason + "\nafter:\n" + failure.script;
  const std::string path = "property_" + std::to_string(seed) + ".sql";
  std::ofstream(path) << failure.script;
  return failure.reason + "\nafter the statements in " + path;
}

void check_scenario(uint64_t seed, Scale scale) {
  const Scenario scenario = random_scenario(seed, scale);
  const std::optional<Failure> failure = play(scenario);
  const std::string report = failure ? describe(shrink(scenario, *failure), seed) : "";
  REQUIRE_MESSAGE(!failure, report);
}

// Refuses each request in turn, or under the sanitizers every few, and up to `count` in a row within its
// statement.
void check_refusals(uint64_t seed, size_t count) {
  Scenario scenario = random_scenario(seed, Scale::kTiny);
  // There is a check after the refusal, and one at the end.
  std::erase_if(scenario.steps, [](const Step& step) { return step.kind == Step::Kind::kCheck; });
  for (size_t first = 0;; first += kSlowdown) {
    INFO("refusing up to ", count, " from request ", first);
    Allocator allocator{.first_refused = first, .end_refused = first + count};
    const std::optional<Failure> failure = play(scenario, &allocator);
    const std::string report = failure ? describe(*failure, seed) : "";
    REQUIRE_MESSAGE(!failure, report);
    REQUIRE(allocator.blocks.empty());
    REQUIRE(allocator.bad_releases == 0);
    if (allocator.refusals == 0) {
      REQUIRE(first > 0);
      return;
    }
  }
}

void check_view_chains(uint64_t seed, Scale scale) {
  const std::optional<Failure> failure = play_view_chains(seed, scale);
  const std::string report = failure ? describe(*failure, seed) : "";
  REQUIRE_MESSAGE(!failure, report);
}

void check_rollups(uint64_t seed, Scale scale) {
  const std::optional<Failure> failure = play_rollups(seed, scale);
  const std::string report = failure ? describe(*failure, seed) : "";
  REQUIRE_MESSAGE(!failure, report);
}

TEST_CASE("views follow many changes to a small table" * doctest::test_suite("small")) {
  for_each_seed(240, [](uint64_t seed) { check_scenario(seed, Scale::kSmall); });
}

TEST_CASE("views follow changes to a table of many segments" * doctest::test_suite("large")) {
  for_each_seed(2, [](uint64_t seed) { check_scenario(seed, Scale::kLarge); });
}

TEST_CASE("chains of random materialized views follow small tables" * doctest::test_suite("chains")) {
  for_each_seed(150, [](uint64_t seed) { check_view_chains(seed, Scale::kSmall); });
}

TEST_CASE("chains of random materialized views follow large tables" * doctest::test_suite("large_chains")) {
  for_each_seed(3, [](uint64_t seed) { check_view_chains(seed, Scale::kLarge); });
}

TEST_CASE("views follow a table that a refreshable view replaces" * doctest::test_suite("refreshes")) {
  for_each_seed(30, [](uint64_t seed) {
    const std::optional<Failure> failure = play_refreshes(seed);
    const std::string report = failure ? describe(*failure, seed) : "";
    REQUIRE_MESSAGE(!failure, report);
  });
}

TEST_CASE("a snapshot and its events add up to the rows" * doctest::test_suite("subscriptions")) {
  for_each_seed(100, [](uint64_t seed) {
    const std::optional<Failure> failure =
        play_subscriptions(seed, seed % 100 == 0 ? Scale::kLarge : Scale::kSmall);
    const std::string report = failure ? describe(*failure, seed) : "";
    REQUIRE_MESSAGE(!failure, report);
  });
}

TEST_CASE("continuous aggregates and policies follow a small hypertable" * doctest::test_suite("rollups")) {
  for_each_seed(30, [](uint64_t seed) { check_rollups(seed, Scale::kSmall); });
}

TEST_CASE("continuous aggregates are computed in several slices" * doctest::test_suite("large_rollups")) {
  for_each_seed(1, [](uint64_t seed) { check_rollups(seed, Scale::kLarge); });
}

TEST_CASE("persistent queries count each record once" * doctest::test_suite("streams")) {
  for_each_seed(100, [](uint64_t seed) {
    const std::optional<Failure> failure = play_streams(seed, seed % 50 == 0 ? Scale::kLarge : Scale::kSmall);
    const std::string report = failure ? describe(*failure, seed) : "";
    REQUIRE_MESSAGE(!failure, report);
  });
}

TEST_CASE("a query gives the same rows whether or not a view answers it" * doctest::test_suite("rewriting")) {
  RewriteCounts counts;
  for_each_seed(60, [&](uint64_t seed) {
    const std::optional<Failure> failure = play_rewriting(seed, counts);
    const std::string report = failure ? describe(*failure, seed) : "";
    REQUIRE_MESSAGE(!failure, report);
  });
  MESSAGE(counts.rewritten, " of ", counts.queries, " queries were rewritten");
  CHECK(counts.rewritten * 3 > counts.queries);
}

TEST_CASE("one refusal of memory damages nothing" * doctest::test_suite("refusal")) {
  for_each_seed(1, [](uint64_t seed) { check_refusals(seed, 1); });
}

TEST_CASE("running out of memory damages nothing" * doctest::test_suite("memory")) {
  for_each_seed(1, [](uint64_t seed) { check_refusals(seed, 1'000'000); });
}

}  // namespace
}  // namespace property
