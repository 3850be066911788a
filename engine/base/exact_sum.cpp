#include "base/exact_sum.h"

#include <limits>
#include <new>

namespace freshet {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

enum Special : uint8_t { kNaNs, kPositiveInfinities, kNegativeInfinities };

Special special_of(double term) {
  if (std::isnan(term)) return kNaNs;
  return term > 0 ? kPositiveInfinities : kNegativeInfinities;
}

// Whether the number, rounded, and what that leaves over are both doubles.
bool fits_pair(const ExactNumber& number) {
  if (number.digits.empty()) return true;
  const int lowest = number.lowest_bit();
  const int highest = number.highest_bit();
  return highest - lowest < 2 * 53 && lowest >= -1074 && highest < 1023;
}

// The count of digits, doubled twice, with a bit for the sign and a bit for specials; then what there is.
void save_number(const ExactNumber& number, bool has_specials, ByteWriter& writer) {
  writer.varint((number.digits.size() << 2) | (number.negative ? 2 : 0) | (has_specials ? 1 : 0));
  writer.signed_varint(number.place);
  char* room = writer.extend(number.digits.size_bytes());
  for (size_t i = 0; room != nullptr && i < number.digits.size(); ++i)
    std::memcpy(room + (i * sizeof(uint32_t)), &number.digits[i], sizeof(uint32_t));
}

}  // namespace

// Followed by its digits.
struct ExactSum::Spill {
  Specials specials;
  uint16_t capacity;
  uint16_t size;
  int16_t place;
  bool negative;

  static size_t bytes_for(size_t digits) { return sizeof(Spill) + (digits * sizeof(uint32_t)); }
  uint32_t* digits() { return reinterpret_cast<uint32_t*>(this + 1); }
  ExactNumber number() { return {{digits(), size}, place, negative}; }
};

bool ExactSum::add(const ExactNumber& term, Pool& pool) {
  ExactAccumulator accumulator;
  add_to(accumulator);
  accumulator.add(term);
  return store(accumulator, specials(), pool);
}

bool ExactSum::merge(const ExactSum& other, Pool& pool, int sign) {
  if (other.spill_ == nullptr) {
    const RealPair terms = other.pair();
    return add(sign * terms.high, pool) && add(sign * terms.low, pool);
  }
  ExactAccumulator accumulator;
  add_to(accumulator);
  accumulator.add(sign < 0 ? -other.spill_->number() : other.spill_->number());
  Specials counts = specials();
  for (size_t i = 0; i < counts.size(); ++i)
    counts[i] += static_cast<uint64_t>(sign) * other.spill_->specials[i];
  return store(accumulator, counts, pool);
}

void ExactSum::release(Pool& pool) {
  if (spill_ != nullptr) pool.release(spill_, Spill::bytes_for(spill_->capacity));
  *this = {};
}

bool ExactSum::is_finite() const { return specials() == Specials{}; }

void ExactSum::add_to(ExactAccumulator& accumulator) const {
  if (spill_ != nullptr) {
    accumulator.add(spill_->number());
  } else {
    accumulator.add(high_);
    accumulator.add(low_);
  }
}

void ExactSum::save(ByteWriter& writer) const {
  if (const RealPair sum = two_sum(high_, low_); std::isfinite(sum.low)) {
    if (const std::optional<ExactDigits> digits = ExactDigits::of_sum(sum.high, sum.low)) {
      save_number(digits->number(), false, writer);
      return;
    }
  }
  ExactAccumulator accumulator;
  add_to(accumulator);
  save_number(accumulator.total(), !is_finite(), writer);
  if (is_finite()) return;
  for (const uint64_t count : specials()) writer.varint(count);
}

bool ExactSum::load(ByteReader& reader, Pool& pool) {
  constexpr int kLowest = ExactAccumulator::kLowestPlace;
  std::array<uint32_t, ExactAccumulator::kPlaces> room;
  const uint64_t header = reader.varint((room.size() << 2) | 3);
  const std::span digits = std::span(room).first(static_cast<size_t>(header >> 2));
  const int64_t place =
      reader.signed_varint(kLowest, kLowest + static_cast<int>(room.size() - digits.size()));
  for (uint32_t& digit : digits) digit = reader.fixed<uint32_t>();
  Specials counts{};
  if ((header & 1) != 0) {
    for (uint64_t& count : counts) count = reader.varint();
  }
  if (!reader.ok()) return true;
  ExactAccumulator accumulator;
  accumulator.add(ExactNumber::trimmed(digits, static_cast<int>(place), (header & 2) != 0));
  return store(accumulator, counts, pool);
}

bool ExactSum::add_slowly(double term, int sign, Pool& pool) {
  if (spill_ == nullptr && add_by_renormalising(sign * term)) return true;
  if (std::isfinite(term)) return add(ExactDigits(sign * term).number(), pool);
  ExactAccumulator accumulator;
  add_to(accumulator);
  Specials counts = specials();
  counts[special_of(term)] += static_cast<uint64_t>(sign);
  return store(accumulator, counts, pool);
}

// The low part drifts up as it collects errors. Folding it into the high part may make room for a third.
bool ExactSum::add_by_renormalising(double term) {
  const RealPair upper = two_sum(high_, term);
  const RealPair lower = two_sum(low_, upper.low);
  const RealPair folded = two_sum(upper.high, lower.high);
  const RealPair rest = two_sum(folded.low, lower.low);
  if (rest.low != 0) return false;
  set_pair(folded.high, rest.high);
  return true;
}

// Becomes the accumulator's total, or stays as it is if there is no memory.
bool ExactSum::store(ExactAccumulator& accumulator, const Specials& specials, Pool& pool) {
  const ExactNumber number = accumulator.total();
  if (specials == Specials{} && fits_pair(number)) {
    const double high = number.rounded().value();
    accumulator.add(-high);
    release(pool);
    set_pair(high, accumulator.total().rounded().value());
    return true;
  }
  if (spill_ == nullptr || spill_->capacity < number.digits.size()) {
    const size_t capacity = (number.digits.size() + 8) / 8 * 8;
    void* block = pool.allocate(Spill::bytes_for(capacity));
    if (block == nullptr) return false;
    release(pool);
    set_pair(kNaN, kNaN);
    spill_ = new (block) Spill{.specials = {}, .capacity = static_cast<uint16_t>(capacity)};
  }
  spill_->specials = specials;
  spill_->size = static_cast<uint16_t>(number.digits.size());
  spill_->place = static_cast<int16_t>(number.place);
  spill_->negative = number.negative;
  std::ranges::copy(number.digits, spill_->digits());
  return true;
}

ExactSum::Specials ExactSum::specials() const { return spill_ == nullptr ? Specials{} : spill_->specials; }

// A sum of doubles that is subnormal has too few bits to round, so scaling this never rounds again.
ScaledReal ExactSum::rounded() const {
  const Specials counts = specials();
  const bool positive = counts[kPositiveInfinities] != 0;
  const bool negative = counts[kNegativeInfinities] != 0;
  if (counts[kNaNs] != 0 || (positive && negative)) return {kNaN};
  if (positive || negative) return {positive ? kInfinity : -kInfinity};
  if (spill_ != nullptr) return spill_->number().rounded();
  ExactAccumulator accumulator;
  add_to(accumulator);
  return accumulator.total().rounded();
}

double ExactSum::mean_slowly(double count) const {
  const ScaledReal sum = rounded();
  const double plain = sum.value();
  return std::isinf(plain) ? sum.over(count).value() : plain / count;
}

}  // namespace freshet
