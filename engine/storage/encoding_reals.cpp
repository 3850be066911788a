// Most doubles began as something shorter: a decimal, or a float that was printed. Each form below turns
// such a double into an integer and back, by operations that IEEE 754 defines to the last bit.
// A double that does not come back the same is stored as an exception.
#include <array>
#include <cfloat>
#include <cmath>

#include "base/simd.h"
#include "storage/encoding_streams.h"

namespace freshet::encoding {
namespace {

static_assert(FLT_EVAL_METHOD == 0, "excess precision would make files differ between platforms");

constexpr unsigned kMostPlaces = 18;
// All of these are exact.
constexpr std::array<double, 23> kExactTens = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                               1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

// integer / 10^places, perhaps rounded to a float.
template <class Precision>
struct DecimalForm {
  // Adding this leaves a number's nearest integer, plus 2^51, in the 52 low bits. Unlike a cast, that is
  // defined for every double and has vector instructions everywhere.
  static constexpr double kShifter = 0x1.8p52;
  static constexpr uint64_t kFraction = (uint64_t{1} << 52) - 1;
  static constexpr uint64_t kBias = uint64_t{1} << 51;

  explicit DecimalForm(unsigned places) : scale(kExactTens[places]) {}

  uint64_t to_integer(double value) const {
    return (std::bit_cast<uint64_t>((value * scale) + kShifter) & kFraction) - kBias;
  }
  double to_real(uint64_t integer) const {
    const uint64_t shifted = ((integer + kBias) & kFraction) | std::bit_cast<uint64_t>(0x1p52);
    return static_cast<Precision>((std::bit_cast<double>(shifted) - kShifter) / scale);
  }

  double scale;
};

// A float printed with some decimal places, and parsed as a double.
struct PrintedFloatForm {
  // The sign goes last, so that numbers of both signs are close together.
  static uint64_t to_integer(double value) {
    return std::abs(value) <= FLT_MAX ? std::rotl(std::bit_cast<uint32_t>(static_cast<float>(value)), 1) : 0;
  }
  double to_real(uint64_t integer) const {
    const double value = std::bit_cast<float>(std::rotr(static_cast<uint32_t>(integer), 1));
    if (!cut) return std::nearbyint(value * kExactTens[places]) / kExactTens[places];
    // Printers that cut digits off do not count the zeros that follow the point.
    unsigned zeros = 0;
    for (const double bound : {1e-1, 1e-2, 1e-3}) zeros += std::abs(value) < bound ? 1 : 0;
    return std::trunc(value * kExactTens[places + zeros]) / kExactTens[places + zeros];
  }

  unsigned places;
  bool cut;
};

struct RealPlan {
  Scheme scheme = Scheme::kIntegers;
  unsigned places = 0;
};

template <class Visitor>
auto visit_real_form(RealPlan plan, Visitor visitor) {
  if (plan.scheme == Scheme::kDecimal) return visitor(DecimalForm<double>(plan.places));
  if (plan.scheme == Scheme::kDecimalFloat) return visitor(DecimalForm<float>(plan.places));
  return visitor(PrintedFloatForm{plan.places, plan.scheme == Scheme::kCutFloat});
}

// Gives each double's integer, and in `errors` a word that is 0 if the integer restores it.
// Returns whether all of them do.
bool reals_to_integers(RealPlan plan, Words values, uint64_t* integers, uint64_t* errors) {
  return visit_real_form(plan, [=](auto form) {
    return vectorised([=] {
      uint64_t any_error = 0;
      for (size_t i = 0; i < values.size(); ++i) {
        const uint64_t bits = values[i];
        const uint64_t integer = form.to_integer(std::bit_cast<double>(bits));
        const uint64_t error = std::bit_cast<uint64_t>(form.to_real(integer)) ^ bits;
        integers[i] = integer;
        errors[i] = error;
        any_error |= error;
      }
      return any_error == 0;
    });
  });
}

constexpr size_t kSampledReals = 32;
constexpr double kExceptionBits = 80;

// The bits for each value that a plan needs for a sample.
struct RealCost {
  double integers = 64;
  double exceptions = kExceptionBits;
};

RealCost cost_of_reals(RealPlan plan, Words sample) {
  std::array<uint64_t, kSampledReals> integers;
  std::array<uint64_t, kSampledReals> errors;
  constexpr size_t kStep = 8;
  size_t hits = 0;
  for (size_t first = 0; first < sample.size(); first += kStep) {
    const size_t end = std::min(first + kStep, sample.size());
    reals_to_integers(plan, sample.slice(first, end - first), &integers[first], &errors[first]);
    for (size_t i = first; i < end; ++i) {
      if (errors[i] == 0) integers[hits++] = integers[i];
    }
    if (hits * 2 < end) return {};
  }
  return {static_cast<double>(frame_shape(words_at(integers.data(), hits)).width),
          kExceptionBits * static_cast<double>(sample.size() - hits) / static_cast<double>(sample.size())};
}

RealPlan plan_reals(Words values, bool floats) {
  const IntegerPlan as_bits = plan_integers(values);
  RealPlan best = {as_bits.scheme == Scheme::kPlain ? Scheme::kPlain : Scheme::kIntegers};
  if (as_bits.scheme == Scheme::kConstant) return best;

  std::array<uint64_t, kSampledReals> taken{};
  const Words sample = words_at(taken.data(), std::min(values.size(), kSampledReals));
  for (size_t i = 0; i < sample.size(); ++i)
    taken[i] = values[sample_position(i, values.size() / sample.size())];

  // Runs and repeats survive in any form, so forms are compared by their width alone.
  double least = frame_shape(sample).width;
  const auto consider = [&](Scheme scheme, unsigned fewest_places) {
    for (unsigned places = fewest_places; places <= kMostPlaces; ++places) {
      const RealCost cost = cost_of_reals({scheme, places}, sample);
      if (cost.integers + cost.exceptions < least && cost.exceptions <= as_bits.bits / 2) {
        least = cost.integers + cost.exceptions;
        best = {scheme, places};
      }
      if (cost.exceptions == 0) return;
    }
  };
  consider(floats ? Scheme::kDecimalFloat : Scheme::kDecimal, 0);
  // A printed float is slower to restore, and seldom needs fewer bits than its fraction has.
  if (!floats && least > FLT_MANT_DIG) {
    consider(Scheme::kRoundedFloat, 6);
    consider(Scheme::kCutFloat, 6);
  }
  return best;
}

bool write_real_form(RealPlan plan, Words values, Buffer<char>& out) {
  Buffer<uint64_t> integers(out.memory());
  Buffer<uint64_t> positions(out.memory());
  Buffer<uint64_t> exceptions(out.memory());
  if (!integers.resize(values.size())) return false;
  std::array<uint64_t, kFrameValues> errors;
  for (size_t first = 0; first < values.size(); first += kFrameValues) {
    const Words frame = values.slice(first, std::min(kFrameValues, values.size() - first));
    if (reals_to_integers(plan, frame, &integers[first], errors.data())) continue;
    // An exception takes a neighbour's integer, which widens no frame and breaks no run.
    size_t sound = 0;
    while (sound + 1 < frame.size() && errors[sound] != 0) ++sound;
    uint64_t neighbour = errors[sound] == 0 ? integers[first + sound] : 0;
    for (size_t i = 0; i < frame.size(); ++i) {
      if (errors[i] == 0) {
        neighbour = integers[first + i];
        continue;
      }
      integers[first + i] = neighbour;
      if (!positions.push(first + i) || !exceptions.push(frame[i])) return false;
    }
  }
  return out.push(static_cast<char>(plan.places)) && write_integers(words_of(integers), out) &&
         write_count(positions.size(), out) &&
         (positions.empty() ||
          (write_integers(words_of(positions), out) && write_integers(words_of(exceptions), out)));
}

bool read_exceptions(ByteReader& in, WordSlots values, Memory& memory) {
  const auto count = static_cast<size_t>(in.varint(values.size()));
  if (count == 0) return in.ok();
  Buffer<uint64_t> positions(memory);
  Buffer<uint64_t> exceptions(memory);
  if (!read_integers(in, count, positions) || !read_integers(in, count, exceptions)) return false;
  for (size_t i = 0; i < count; ++i) {
    if (!in.require(positions[i] < values.size())) return false;
    values.set(static_cast<size_t>(positions[i]), exceptions[i]);
  }
  return true;
}

}  // namespace

bool write_reals(Words values, bool floats, Buffer<char>& out) {
  const RealPlan plan = plan_reals(values, floats);
  if (plan.scheme != Scheme::kPlain) {
    const size_t start = out.size();
    if (!write_scheme(plan.scheme, out)) return false;
    if (!(plan.scheme == Scheme::kIntegers ? write_integers(values, out)
                                           : write_real_form(plan, values, out))) {
      return false;
    }
    if (out.size() - start <= values.bytes().size()) return true;
    out.truncate(start);  // the sample misled
  }
  return write_scheme(Scheme::kPlain, out) && out.append(values.bytes());
}

bool read_reals(ByteReader& in, Scheme scheme, WordSlots values, Memory& memory) {
  if (scheme == Scheme::kIntegers) return read_integers(in, values, memory);
  const RealPlan plan = {scheme, in.fixed<uint8_t>()};
  if (!in.require(scheme >= Scheme::kDecimal && scheme <= Scheme::kCutFloat && plan.places <= kMostPlaces) ||
      !read_integers(in, values, memory)) {
    return false;
  }
  visit_real_form(plan, [values](auto form) {
    vectorised([values, form] {
      for (size_t i = 0; i < values.size(); ++i)
        values.set(i, std::bit_cast<uint64_t>(form.to_real(values[i])));
    });
  });
  return read_exceptions(in, values, memory);
}

}  // namespace freshet::encoding
