// Expected values that are not plain to see come from Python's fractions.
#include <doctest/doctest.h>

#include <limits>
#include <random>
#include <vector>

#include "base/exact_product.h"

namespace freshet {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kLargest = std::numeric_limits<double>::max();

struct Sums {
  ExactSum of(const std::vector<double>& terms) {
    ExactSum sum;
    for (const double term : terms) REQUIRE(sum.add(term, pool));
    return sum;
  }

  void check_every_order(std::vector<double> terms, double expected) {
    std::ranges::sort(terms);
    do {
      CHECK(std::bit_cast<uint64_t>(of(terms).value()) == std::bit_cast<uint64_t>(expected));
    } while (std::ranges::next_permutation(terms).found);
  }

  ScaledReal comoment(const std::vector<double>& x, const std::vector<double>& y) {
    ExactProductSum products;
    for (size_t i = 0; i < x.size(); ++i) REQUIRE(products.add(x[i], y[i], pool));
    return products.comoment(x.size(), of(x), of(y));
  }

  Memory memory;
  Pool pool{memory};
};

TEST_CASE_FIXTURE(Sums, "a sum is rounded once, in any order") {
  check_every_order(std::vector(10, 0.1), 1);
  check_every_order({0.1, 0.2, 0.3}, 0.6);
  check_every_order({0.1, 0.2, -0.3}, 2.7755575615628914e-17);
  check_every_order({1e100, 1, -1e100, 1e-100, -1}, 1e-100);
  check_every_order({-0.0, -0.0}, 0.0);
  check_every_order({-1e300, -1, -1e-300, 1e300, 1, 1e-300}, 0.0);
}

TEST_CASE_FIXTURE(Sums, "a tie goes to even unless a far term breaks it") {
  check_every_order({0x1p53, 1}, 0x1p53);
  check_every_order({0x1p53, 1, 0x1p-1074}, 0x1p53 + 2);
  check_every_order({0x1p53, 3}, 0x1p53 + 4);
  check_every_order({-0x1p53, -3, 0x1p-1074}, -0x1p53 - 2);
}

TEST_CASE_FIXTURE(Sums, "only the result can overflow or be subnormal") {
  check_every_order({1e308, 1e308, -1e308}, 1e308);
  check_every_order({kLargest, 0x1p970}, kInfinity);
  check_every_order({kLargest, 0x1p970, -0x1p-1074}, kLargest);
  check_every_order({0x1p-1074, 0x1p-1073, 1, -1, 1e200, -1e200}, 0x3p-1074);
  CHECK(of({kLargest, kLargest, kLargest}).mean(3) == kLargest);
  CHECK(of({kLargest, 0x1p969, 0x1p969}).mean(4) == 0x1p1022);
}

TEST_CASE_FIXTURE(Sums, "NaN and infinities can be taken back") {
  ExactSum sum = of({1.5, kInfinity, -kInfinity, kNaN});
  REQUIRE(sum.subtract(kNaN, pool));
  CHECK(std::isnan(sum.value()));
  REQUIRE(sum.subtract(kInfinity, pool));
  CHECK(sum.mean(2) == -kInfinity);
  REQUIRE(sum.subtract(-kInfinity, pool));
  CHECK(sum.pair().high == 1.5);
}

TEST_CASE_FIXTURE(Sums, "a sum is a pair again once a spike has left") {
  ExactSum sum = of({0.1, 1000.7, 1e300});
  CHECK(std::isnan(sum.pair().high));
  REQUIRE(sum.subtract(1e300, pool));
  CHECK(sum.pair().high == 0.1 + 1000.7);
}

TEST_CASE_FIXTURE(Sums, "terms of any size cancel exactly") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<double> terms(20);
    for (double& term : terms) term = std::bit_cast<double>(random());
    ExactSum sum = of({0.3});
    REQUIRE(sum.merge(of(terms), pool));
    std::ranges::shuffle(terms, random);
    for (const double term : terms) REQUIRE(sum.subtract(term, pool));
    CHECK(sum.value() == 0.3);
  }
}

TEST_CASE("prices need no memory") {
  Memory none(default_allocator(), 0);
  Pool pool(none);
  ExactSum sum;
  ExactProductSum squares;
  std::mt19937 random(1);
  bool quick = true;
  for (int i = 0; i < 100000; ++i) {
    const double price = static_cast<double>(5000 + (random() % 50000)) / 100;
    quick = quick && sum.add(price, pool) && squares.add(price, price, pool);
  }
  CHECK(quick);
  CHECK_FALSE(sum.add(1e300, pool));
}

TEST_CASE("an integer sum may pass through overflow") {
  IntegerSum sum;
  sum.add(INT64_MIN);
  CHECK(sum.value() == INT64_MIN);
  sum.add(INT64_MIN);
  CHECK_FALSE(sum.value());
  CHECK(sum.real() == -0x1p64);
  sum.subtract(2049);
  CHECK(sum.real() == -0x1p64 - 4096);
  sum.subtract(INT64_MIN);
  sum.subtract(0);
  sum.add(INT64_MAX);
  CHECK(sum.value() == -2050);
}

TEST_CASE_FIXTURE(Sums, "a comoment is exact at any scale") {
  const std::vector prices{101.37, 101.41, 101.29, 101.33, 101.52};
  CHECK(comoment(prices, prices).value() == 0.1555999999999881);
  CHECK(comoment({0.1, 0.1, 0.1}, {0.1, 0.1, 0.1}).value() == 0);
  CHECK(comoment({1e15, 1e15 + 0.125}, {1e15 + 0.125, 1e15}).value() == -0x1p-6);
  CHECK(comoment({0x1p1023, 0}, {0x1p1023, 0}).root().value() == 0x1p1023);
  CHECK(comoment({0x1p-1074, 0}, {0x1p-1074, 0}).root().value() == 0x1p-1074);
  CHECK(std::isnan(comoment({1, 2}, {1, kInfinity}).value()));
}

// Scaling by a power of two changes no bit, but forces the slow path.
TEST_CASE_FIXTURE(Sums, "the quick comoment agrees with the slow one") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::vector<double> x(2 + (random() % 9));
    for (double& value : x) value = 1.1 + std::ldexp(static_cast<double>(random()), -20 - (round % 64));
    std::vector<double> scaled = x;
    for (double& value : scaled) value *= 0x1p600;
    const ScaledReal slow = comoment(scaled, scaled);
    CHECK(comoment(x, x).value() == std::ldexp(slow.fraction, slow.exponent - 1200));
  }
}

TEST_CASE_FIXTURE(Sums, "a saved sum holds every bit of its terms, however far apart they are") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 4000; ++round) {
    std::vector<double> terms;
    const int base = static_cast<int>(random() % 2000) - 1090;
    for (int i = 0; i < 3; ++i) {
      const auto significand = static_cast<double>(static_cast<int64_t>(random()) >> (11 + (round % 53)));
      terms.push_back(std::ldexp(significand, base + static_cast<int>(random() % 60)));
    }
    Buffer<char> bytes(memory);
    ByteWriter writer(bytes);
    of(terms).save(writer);
    ByteReader reader({bytes.data(), bytes.size()});
    ExactSum loaded;
    REQUIRE((loaded.load(reader, pool) && reader.ok() && reader.rest().empty()));
    for (const double term : terms) REQUIRE(loaded.subtract(term, pool));
    CHECK(loaded.value() == 0);
  }
}

}  // namespace
}  // namespace freshet
