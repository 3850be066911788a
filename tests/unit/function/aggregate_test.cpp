// Expected values that are not plain to see come from Python's fractions.
#include <cmath>

#include "aggregate_fixture.h"
#include "column/dictionary.h"

namespace freshet {
namespace {

Result<Values> try_aggregate(std::string_view name, const std::vector<Values>& inputs) {
  std::vector<Argument> arguments;
  arguments.reserve(inputs.size());
  for (const Values& values : inputs) arguments.push_back({values.front().type()});
  TRY_ASSIGN(const StatefulFunction function, bind_aggregate({name, arguments}));
  Memory memory;
  Pool pool(memory);
  Record record(function.aggregate->state_bytes(), pool);
  Column results(memory, function.result);
  TRY(function.aggregate->add(record.for_rows(inputs[0].size()), Inputs(inputs).from(0)));
  TRY(function.aggregate->finish(record.for_rows(1), results));
  return values_in(results);
}

template <class... Columns>
Values aggregate(std::string_view name, const Columns&... inputs) {
  const Result<Values> result = try_aggregate(name, {inputs...});
  REQUIRE(result);
  return *result;
}

TEST_CASE("sums skip NULLs and are exact") {
  for (const char* name : {"sum", "ksum", "nsum"}) {
    CHECK(aggregate(name, reals({0.1, kNull, 0.2, 0.3})) == reals({0.6}));
  }
  CHECK(aggregate("mean", reals({1e308, kNull, 1e308})) == reals({1e308}));
  CHECK(aggregate("sum", reals({kNull})) == reals({kNull}));
  CHECK(aggregate("count", reals({kNull, NAN, 1})) == integers({2}));
  CHECK(aggregate("sum", reals({std::bit_cast<double>(UINT64_MAX)})) == reals({NAN}));
}

TEST_CASE("only the result of an integer sum can overflow") {
  CHECK(aggregate("sum", integers({INT64_MAX, INT64_MAX, INT64_MIN})) == integers({INT64_MAX - 1}));
  CHECK(try_aggregate("sum", {integers({INT64_MAX, 1})}).error().code() == ErrorCode::kOverflow);
  CHECK(aggregate("avg", integers({INT64_MAX, INT64_MAX})) == reals({0x1p63}));
  CHECK(aggregate("avg", integers({INT64_MAX, 1 - INT64_MAX})) == reals({0.5}));
}

TEST_CASE("the variance family") {
  const Values x = reals({101.37, 101.41, 101.29, kNull, 101.33, 101.52});
  const Values y = reals({3.5, 1.25, 9, 100, 7.75, 0.5});
  CHECK(aggregate("var_pop", x) == reals({0.006223999999999524}));
  CHECK(aggregate("var_samp", x) == reals({0.0077799999999994054}));
  CHECK(aggregate("variance", x) == reals({0.0077799999999994054}));
  CHECK(aggregate("stddev_pop", x) == reals({0.07889233169326107}));
  CHECK(aggregate("stddev_samp", x) == reals({0.08820430828479642}));
  CHECK(aggregate("stddev", x) == reals({0.08820430828479642}));
  CHECK(aggregate("covar_pop", y, x) == reals({-0.24259999999999096}));
  CHECK(aggregate("covar_samp", x, y) == reals({-0.3032499999999887}));
  CHECK(aggregate("corr", x, y) == reals({-0.9003546937265451}));
}

TEST_CASE("the variance family at its edges") {
  CHECK(aggregate("var_pop", reals({0.1})) == reals({0}));
  CHECK(aggregate("var_samp", reals({0.1})) == reals({kNull}));
  CHECK(aggregate("stddev", reals({0.1, 0.1, 0.1})) == reals({0}));
  CHECK(aggregate("stddev", reals({1, INFINITY})) == reals({NAN}));
  CHECK(aggregate("stddev_pop", reals({1e308, -1e308})) == reals({1e308}));
  CHECK(aggregate("var_pop", reals({1e308, -1e308})) == reals({INFINITY}));
  CHECK(aggregate("corr", reals({1, 2}), reals({0.1, 0.1})) == reals({kNull}));
  CHECK(aggregate("corr", reals({0x1p1000, 0}), reals({0, 0x1p-1000})) == reals({-1}));
}

TEST_CASE("min and max break ties the same way in either order") {
  const Value month = Value::interval({.months = 1});
  const Value days = Value::interval({.days = 30});
  for (const Values& pair : {reals({-0.0, 0.0}), reals({INFINITY, NAN}), Values{days, month}}) {
    for (const Values& input : {pair, Values{pair[1], pair[0]}}) {
      CHECK(aggregate("min", input) == Values{pair[0]});
      CHECK(aggregate("max", input) == Values{pair[1]});
    }
  }
}

TEST_CASE("binding chooses types") {
  Memory memory;
  const Type symbol = Type::symbol(std::make_shared<Dictionary>(memory));
  CHECK(bound("sum", {{TypeId::kInt16}}).result == TypeId::kInt64);
  CHECK(bound("sum", {{TypeId::kFloat32}}).result == TypeId::kFloat64);
  CHECK(bound("sum", {{TypeId::kText, nullptr, true}}).parameters[0] == TypeId::kFloat64);
  CHECK(bound("every", {{TypeId::kNull}}).parameters[0] == TypeId::kBoolean);
  CHECK(bound("min", {{TypeId::kDate}}).result == TypeId::kDate);
  CHECK(bound("max", {{symbol}}).parameters[0] == TypeId::kText);
  CHECK(bound("count", {{symbol}}).parameters[0] == symbol);
}

TEST_CASE("binding refuses what is not an aggregate call") {
  const auto error = [](std::string_view name, const std::vector<Argument>& arguments, bool ignore = false) {
    const auto function = bind_aggregate({name, arguments, ignore});
    REQUIRE_FALSE(function);
    return function.error();
  };
  CHECK(error("stdev", {}).code() == ErrorCode::kNotFound);
  CHECK(error("stdev", {}).hint() == "did you mean 'stddev'?");
  CHECK(error("sum", {{TypeId::kText}}).message() == "sum() takes a number, not TEXT");
  CHECK(error("corr", {{TypeId::kInt64}}).message() == "corr() takes 2 arguments, not 1");
  CHECK(error("sum", {{TypeId::kInt64}}, true).message() == "sum() does not take IGNORE NULLS");
  CHECK(error("rank", {}).message() == "rank() is a window function, and needs an OVER clause");
  CHECK(is_aggregate("corr"));
  CHECK_FALSE(is_aggregate("first_value"));
}

TEST_CASE("states are small") {
  const StatefulFunction sum = bound("sum", {{TypeId::kFloat64}}, true);
  CHECK(sum.aggregate->state_bytes() == 32);
  CHECK(sum.function->window_state_bytes() <= 56);
  CHECK(bound("count", {}, true).function->window_state_bytes() == 8);
  CHECK(bound("max", {{TypeId::kFloat64}}).function->window_state_bytes() == 16);
}

TEST_CASE("a stored sum stays readable") {
  // Version 1; three rows; two digits, negative; from place -1; -2.5.
  std::string_view bytes("\x01\x03\x0a\x01\0\0\0\x80\x02\0\0\0", 12);
  const StatefulFunction sum = bound("sum", {{TypeId::kFloat64}});
  Memory memory;
  Pool pool(memory);
  Record record(sum.aggregate->state_bytes(), pool);
  Column results(memory, sum.result);
  REQUIRE(sum.aggregate->deserialize(bytes, record.state(), pool));
  REQUIRE(sum.aggregate->finish(record.for_rows(1), results));
  CHECK(values_in(results) == reals({-2.5}));
}

}  // namespace
}  // namespace freshet
