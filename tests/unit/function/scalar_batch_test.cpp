// What shows only over several rows or calls: caches, NULLs and constants.
#include <set>

#include "function/anchor.h"
#include "function/scalar_support.h"

namespace freshet::scalar_test {
namespace {

using enum TypeId;

struct Fixture {
  Memory memory;
  SystemZones data;
  ZoneCache zones{&data};

  ScalarFunction bind(std::string_view name, const std::vector<Argument>& arguments) {
    return bind_scalar(name, arguments, zones).value();
  }

  std::string apply(std::string_view name, const Column& a, const Column& b) {
    const ScalarFunction function = bind(name, {{a.type()}, {b.type()}});
    return run(function.kernel, {a.vector(), b.vector()}, a.size(), function.result);
  }
};

TEST_CASE_FIXTURE(Fixture, "what stands under a NULL causes no error") {
  Column a = column_of(memory, kInt64, {"NULL", "3"});
  a.values<int64_t>()[0] = INT64_MIN;
  const Column b = column_of(memory, kInt64, {"-1", "2"});
  CHECK(apply("+", a, b) == "BIGINT NULL,5");
  CHECK(apply("*", a, b) == "BIGINT NULL,6");
  CHECK(apply("/", a, b) == "BIGINT NULL,1");
  CHECK(run(bind_cast(kInt64, kInt8, CastContext::kAssignment).value(), {a.vector()}, 2, kInt8) ==
        "TINYINT NULL,3");
  CHECK(run(bind_daily_anchor("00:00", "", zones).value(), {a.vector()}, 2, kTimestamp) ==
        "TIMESTAMP NULL,1970-01-01T00:00:00.000000Z");
}

TEST_CASE_FIXTURE(Fixture, "units, patterns and zones may vary by row") {
  const Column times =
      column_of(memory, kTimestamp, {"2025-07-09 01:00", "2025-07-09 01:00", "2025-01-09 01:00"});
  CHECK(apply("timestamp_floor", column_of(memory, kText, {"d", "M", "M"}), times) ==
        "TIMESTAMP 2025-07-09T00:00:00.000000Z,2025-07-01T00:00:00.000000Z,2025-01-01T00:00:00.000000Z");
  CHECK(apply("to_timezone", times, column_of(memory, kText, {"UTC", "Europe/Rome", "Europe/Rome"})) ==
        "TIMESTAMP 2025-07-09T01:00:00.000000Z,2025-07-09T03:00:00.000000Z,2025-01-09T02:00:00.000000Z");
  CHECK(apply("like", column_of(memory, kText, {"ab", "ab", "ab"}),
              column_of(memory, kText, {"a%", "NULL", "b%"})) == "BOOLEAN true,NULL,false");
  const Value unit = Value::text("eon");
  CHECK_FALSE(
      bind_scalar("date_trunc", std::vector<Argument>{{kText, &unit}, {kTimestamp}}, zones).has_value());
}

TEST_CASE_FIXTURE(Fixture, "a FLOAT equals the constant that it was stored from") {
  const Value tenth = Value::real(0.1);
  const Value stored = literal("FLOAT 0.1");
  const auto compare = [&](std::string_view name, const Value* constant) {
    return run(bind(name, {{kFloat32}, {kFloat64, constant}}).kernel, {stored.vector(), tenth.vector()}, 1,
               kBoolean);
  };
  CHECK(compare("=", &tenth) == "BOOLEAN true");
  CHECK(compare(">", &tenth) == "BOOLEAN false");
  CHECK(compare(">", nullptr) == "BOOLEAN true");
}

TEST_CASE_FIXTURE(Fixture, "a symbol compares with a constant while its codes change") {
  const Type symbol = Type::symbol(std::make_shared<Dictionary>(memory));
  const Value wanted = Value::text("a");
  const ScalarFunction equal = bind("=", {{symbol}, {kText, &wanted, true}});
  CHECK(equal.parameters[0].id() == kSymbol);
  CHECK(bind("<", {{symbol}, {kText, &wanted, true}}).parameters[0].id() == kText);
  const Column constants = column_of(memory, kText, {"a", "a", "a"});
  const auto compare = [&](const std::vector<std::string_view>& rows) {
    symbol.dictionary().truncate(1);
    return run(equal.kernel, {column_of(memory, symbol, rows).vector(), constants.vector()}, 3, kBoolean);
  };
  CHECK(compare({"b", "c", "a"}) == "BOOLEAN false,false,true");
  CHECK(compare({"a", "NULL", "a"}) == "BOOLEAN true,NULL,true");
  CHECK(compare({"b", "b", "c"}) == "BOOLEAN false,false,false");
}

TEST_CASE_FIXTURE(Fixture, "a daily anchor follows rows that go back in time") {
  const Column times = column_of(memory, kTimestamp, {"2025-03-09 13:30", "2025-03-09 13:29"});
  CHECK(run(bind_daily_anchor("09:30", "America/New_York", zones).value(), {times.vector()}, 2, kTimestamp) ==
        "TIMESTAMP 2025-03-09T13:30:00.000000Z,2025-03-08T14:30:00.000000Z");
  for (const std::string_view time : {"24:00", "9:30", "09:60", "09:30:00", ""})
    CHECK_FALSE(bind_daily_anchor(time, "", zones).has_value());
}

TEST_CASE_FIXTURE(Fixture, "the host is asked once, and only for safe names") {
  for (const std::string_view name : {"", "../UTC", "/UTC", "Europe/", "Europe//Rome", "a b"})
    CHECK_FALSE(zones.find(name).has_value());
  CHECK(zones.find("utc").has_value());
  CHECK(data.reads == 0);
  CHECK(zones.find("Europe/Rome").value().get() == zones.find("Europe/Rome").value().get());
  CHECK(data.reads == 1);
  ZoneCache bare(nullptr);
  CHECK(bare.find("+02:00").has_value());
  CHECK(bare.find("Europe/Rome").error().code() == ErrorCode::kNotFound);
}

TEST_CASE_FIXTURE(Fixture, "random integers cover their range and no more") {
  const ScalarFunction function = bind("rnd_int", {{kInt32}, {kInt32}});
  CHECK(function.volatility == Volatility::kVolatile);
  CHECK(bind("now", {}).volatility == Volatility::kStable);
  const std::vector<int64_t> least(200, -1);
  const std::vector<int64_t> most(200, 1);
  const std::vector<Vector> arguments = {{&function.result, least.data()}, {&function.result, most.data()}};
  Column result(memory, kInt32);
  Environment environment;
  REQUIRE(function.kernel({arguments, 200, result, environment}).has_value());
  CHECK(std::set(result.values<int64_t>(), result.values<int64_t>() + 200) == std::set<int64_t>{-1, 0, 1});
}

TEST_CASE_FIXTURE(Fixture, "every listed name is known") {
  for (const std::string_view name : scalar_names()) {
    const Result<ScalarFunction> function = bind_scalar(name, {}, zones);
    CHECK((function || function.error().code() == ErrorCode::kInvalid));
  }
}

}  // namespace
}  // namespace freshet::scalar_test
