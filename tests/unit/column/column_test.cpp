#include "column/column.h"

#include <doctest/doctest.h>

#include <array>

#include "column/compare.h"
#include "column/dictionary.h"
#include "column/value.h"

namespace freshet {
namespace {

TEST_CASE("a column has NULL flags only once it has a NULL") {
  Memory memory;
  Column column(memory, TypeId::kInt64);
  REQUIRE(column.push(int64_t{4}));
  CHECK(column.vector().nulls == nullptr);
  REQUIRE(column.push_nulls(1));
  REQUIRE(column.push(int64_t{6}));
  CHECK_FALSE(column.vector().is_null(0));
  CHECK(column.vector().skip(1).is_null(0));
  CHECK(Value::at(column.vector(), 2) == Value::integer(6));
  column.clear();
  CHECK(column.vector().nulls == nullptr);
}

TEST_CASE("gathered and scattered text is copied") {
  Memory memory;
  Column target(memory, TypeId::kText);
  {
    Column source(memory, TypeId::kText);
    REQUIRE(source.push(std::string_view("a")));
    REQUIRE(source.push_nulls(1));
    REQUIRE(source.push(std::string_view("c")));
    REQUIRE(target.append(source.vector(), std::array<uint32_t, 3>{2, 1, 1}));
    REQUIRE(target.scatter(source.vector(), std::array<uint32_t, 1>{2}));
  }
  CHECK(Value::at(target.vector(), 0) == Value::text("c"));
  CHECK(target.vector().is_null(1));
  CHECK(Value::at(target.vector(), 2) == Value::text("a"));
}

TEST_CASE("a chunk takes all of a batch or nothing") {
  Memory memory(default_allocator(), 1000);
  Chunk chunk(memory, std::array<Type, 2>{TypeId::kInt64, TypeId::kText});
  const Value number = Value::integer(1);
  const Value text = Value::text(std::string(2000, 'x'));
  const std::array vectors{number.vector(), text.vector()};
  CHECK_FALSE(chunk.append(Batch{vectors, 1}));
  CHECK(chunk.rows() == 0);
  CHECK(chunk[0].size() == 0);
  CHECK(chunk[1].size() == 0);
}

TEST_CASE("a dictionary gives each text one code, and can forget the latest") {
  Memory memory;
  Dictionary dictionary(memory);
  for (uint32_t i = 1; i <= 100; ++i) CHECK(dictionary.intern(concat("s", i)) == i);
  CHECK(dictionary.intern("s40") == 40);
  CHECK(dictionary.text(64) == "s64");
  dictionary.truncate(11);
  CHECK(dictionary.intern("s40") == 11);
}

TEST_CASE("a dictionary tells apart texts of any length that differ in one byte, or only in length") {
  std::vector<std::string> texts;
  for (size_t size = 0; size <= 20; ++size) {
    texts.emplace_back(size, '\0');
    for (size_t place = 0; place < size; ++place) {
      for (const char other : {'\x01', '\x80', '\xff'}) texts.emplace_back(size, '\0')[place] = other;
    }
  }
  Memory memory;
  Dictionary dictionary(memory);
  for (const uint32_t known : {1U, 200U}) {
    dictionary.truncate(known);
    CHECK(dictionary.find(texts[known - 1]) == Dictionary::kNullCode);
    // Each is a copy that does not last.
    for (size_t i = 0; i < texts.size(); ++i) REQUIRE(dictionary.intern(std::string(texts[i])) == i + 1);
    for (uint32_t i = 0; i < texts.size(); ++i) {
      REQUIRE(dictionary.find(texts[i]) == i + 1);
      REQUIRE(dictionary.text(i + 1) == texts[i]);
    }
  }
}

TEST_CASE("values that compare equal need not be identical") {
  const auto check_tie = [](const Value& a, const Value& b) {
    CHECK(compare(a.vector(), 0, b.vector(), 0) == 0);
    CHECK_FALSE(identical(a.vector(), 0, b.vector(), 0));
  };
  check_tie(Value::real(0.0), Value::real(-0.0));
  check_tie(Value::interval({.months = 1}), Value::interval({.days = 31, .micros = -kMicrosPerDay}));
}

TEST_CASE("NaN follows the numbers, and NULL follows NaN") {
  const Value nan = Value::real(std::nan(""));
  CHECK(compare(Value::real(HUGE_VAL).vector(), 0, nan.vector(), 0) < 0);
  CHECK(compare(nan.vector(), 0, nan.vector(), 0) == 0);
  CHECK(compare(nan.vector(), 0, Value(TypeId::kFloat64).vector(), 0) < 0);
}

}  // namespace
}  // namespace freshet
