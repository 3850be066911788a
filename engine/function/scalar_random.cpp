// Random values for test data, with QuestDB's names. They are not fit for secrets.
#include "function/scalar_registry.h"

namespace freshet {
namespace {

using Text = std::string_view;

constexpr int64_t kLongestRandomText = 1 << 20;

// SplitMix64.
uint64_t next_random(uint64_t& state) {
  state += 0x9E3779B97F4A7C15U;
  uint64_t bits = (state ^ (state >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

// Both ends are included, and every value is equally likely.
int64_t random_between(uint64_t& state, int64_t least, int64_t most) {
  const uint64_t span = static_cast<uint64_t>(most) - static_cast<uint64_t>(least);
  if (span == 0) return least;
  const int unused_bits = std::countl_zero(span);
  uint64_t distance = 0;
  do {
    distance = next_random(state) >> unused_bits;
  } while (distance > span);
  return static_cast<int64_t>(static_cast<uint64_t>(least) + distance);
}

// One value in `rate` is NULL; none if it is 0.
Result<bool> draws_null(std::optional<int64_t> rate, Environment& environment) {
  if (rate.value_or(0) < 0) return fail(ErrorCode::kData, "the rate of NULLs cannot be negative");
  return rate.value_or(0) > 0 && random_between(environment.random_state, 1, rate.value_or(0)) == 1;
}

double random_fraction(Environment& environment) {
  return static_cast<double>(next_random(environment.random_state) >> 11U) * 0x1p-53;
}
uint8_t random_boolean(Environment& environment) {
  return static_cast<uint8_t>(next_random(environment.random_state) >> 63U);
}
int64_t random_int(Environment& environment) {
  return random_between(environment.random_state, INT32_MIN, INT32_MAX);
}
int64_t random_long(Environment& environment) {
  return static_cast<int64_t>(next_random(environment.random_state));
}

Result<std::optional<double>> random_fraction_or_null(int64_t null_rate, Environment& environment) {
  TRY_ASSIGN(const bool is_null, draws_null(null_rate, environment));
  if (is_null) return std::nullopt;
  return random_fraction(environment);
}

Result<std::optional<int64_t>> random_integer(int64_t least, int64_t most, std::optional<int64_t> null_rate,
                                              Environment& environment) {
  if (least > most) return fail(ErrorCode::kData, "there is no number from ", least, " to ", most);
  TRY_ASSIGN(const bool is_null, draws_null(null_rate, environment));
  if (is_null) return std::nullopt;
  return random_between(environment.random_state, least, most);
}

// One of `count` words of capital letters; each is made afresh from its number.
Result<std::optional<Text>> random_word(int64_t count, int64_t shortest, int64_t longest, int64_t null_rate,
                                        Environment& environment, Column& result) {
  if (count < 1) return fail(ErrorCode::kData, "cannot choose among ", count, " words");
  if (shortest < 0 || shortest > longest || longest > kLongestRandomText) {
    return fail(ErrorCode::kData, "cannot make random text of ", shortest, " to ", longest, " characters");
  }
  TRY_ASSIGN(const bool is_null, draws_null(null_rate, environment));
  if (is_null) return std::nullopt;
  auto word = static_cast<uint64_t>(random_between(environment.random_state, 1, count));
  const auto size = static_cast<size_t>(random_between(word, shortest, longest));
  char* letters = result.allocate_text(size);
  TRY_ALLOC(letters);
  for (size_t i = 0; i < size; ++i) letters[i] = static_cast<char>(random_between(word, 'A', 'Z'));
  return Text(letters, size);
}

Result<std::optional<Text>> random_text(int64_t shortest, int64_t longest, int64_t null_rate,
                                        Environment& environment, Column& result) {
  return random_word(INT64_MAX, shortest, longest, null_rate, environment, result);
}

// One of the arguments, which may be NULL.
Status random_choice(const Call& call) {
  const auto last = static_cast<int64_t>(call.arguments.size()) - 1;
  return fill_rows({{}, call.rows, call.result, call.environment}, [&](size_t row) {
    const Vector& chosen =
        call.arguments[static_cast<size_t>(random_between(call.environment.random_state, 0, last))];
    return chosen.is_null(row) ? std::nullopt : std::optional(chosen.text(row));
  });
}

// Version 4.
Result<Text> random_uuid(Environment& environment, Column& result) {
  std::array<char, kUuidBytes> bytes{};
  uint64_t bits = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    bits = i % 8 == 0 ? next_random(environment.random_state) : bits >> 8U;
    bytes[i] = static_cast<char>(bits);
  }
  bytes[6] = static_cast<char>((bytes[6] & 0x0f) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3f) | 0x80);
  return keep_text(result, {bytes.data(), bytes.size()});
}

using enum Slot;
using enum Arity;
using enum Volatility;

constexpr auto kRandomOverloads = std::to_array<Overload>({
    {"random", {}, kDouble, each_row<random_fraction>, kExact, kVolatile},
    {"rnd_double", {}, kDouble, each_row<random_fraction>, kExact, kVolatile},
    {"rnd_double", {kBigint}, kDouble, each_row<random_fraction_or_null>, kExact, kVolatile},
    {"gen_random_uuid", {}, kUuid, each_row<random_uuid>, kExact, kVolatile},
    {"rnd_boolean", {}, kBoolean, each_row<random_boolean>, kExact, kVolatile},
    {"rnd_int", {}, kInt, each_row<random_int>, kExact, kVolatile},
    {"rnd_int", {kInt, kInt, kBigint}, kInt, each_row<random_integer>, kLastOptional, kVolatile},
    {"rnd_long", {}, kBigint, each_row<random_long>, kExact, kVolatile},
    {"rnd_long", {kBigint, kBigint, kBigint}, kBigint, each_row<random_integer>, kLastOptional, kVolatile},
    {"rnd_str", {kText}, kText, random_choice, kLastRepeats, kVolatile},
    {"rnd_str", {kBigint, kBigint, kBigint}, kText, each_row<random_text>, kExact, kVolatile},
    {"rnd_str", {kBigint, kBigint, kBigint, kBigint}, kText, each_row<random_word>, kExact, kVolatile},
});

}  // namespace

std::span<const Overload> random_functions() { return kRandomOverloads; }

}  // namespace freshet
