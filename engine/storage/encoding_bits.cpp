#include "storage/encoding_bits.h"

#include <array>
#include <numeric>

#include "base/simd.h"

namespace freshet::encoding {
namespace {

// The most bits that one unaligned word holds wherever in a byte they start. Wider frames use whole words.
constexpr unsigned kWidestPacking = 56;

// Divides by multiplying with the inverse modulo 2^64, which is exact for multiples of the divisor and
// maps everything else above the greatest quotient.
class ExactDivisor {
 public:
  explicit ExactDivisor(uint64_t divisor)
      : twos_(std::countr_zero(divisor)), inverse_(divisor >> twos_), greatest_(UINT64_MAX / divisor) {
    const uint64_t odd = inverse_;
    // Each of Newton's steps doubles the correct bits, of which there are three at first.
    for (int i = 0; i < 5; ++i) inverse_ *= 2 - (odd * inverse_);
  }

  uint64_t quotient(uint64_t multiple) const { return std::rotr(multiple * inverse_, twos_); }
  bool divides(uint64_t value) const { return quotient(value) <= greatest_; }

 private:
  int twos_;
  uint64_t inverse_;
  uint64_t greatest_;
};

// The greatest divisor of `step` that divides every value's distance from `base`.
uint64_t common_step(Words values, uint64_t base, uint64_t step) {
  for (size_t i = 0; step != 1;) {
    const ExactDivisor divisor(step);
    while (i < values.size() && divisor.divides(values[i] - base)) ++i;
    if (i == values.size()) break;
    step = std::gcd(step, values[i] - base);
  }
  return step;
}

// Writes up to 8 bytes past the packed bits.
void pack_bits(Words values, uint64_t base, unsigned width, char* out) {
  uint64_t pending = 0;
  unsigned filled = 0;
  const auto put = [&](uint64_t bits, unsigned count) {
    pending |= bits << filled;
    filled += count;
    std::memcpy(out, &pending, 8);
    out += filled / 8;
    pending >>= filled & ~7U;
    filled %= 8;
  };
  // Each put waits for the one before, so narrow values are joined first.
  const auto pair_at = [&](size_t at) { return (values[at] - base) | ((values[at + 1] - base) << width); };
  size_t i = 0;
  if (4 * width <= kWidestPacking) {
    for (; i + 4 <= values.size(); i += 4) put(pair_at(i) | (pair_at(i + 2) << (2 * width)), 4 * width);
  } else if (2 * width <= kWidestPacking) {
    for (; i + 2 <= values.size(); i += 2) put(pair_at(i), 2 * width);
  }
  for (; i < values.size(); ++i) put(values[i] - base, width);
}

// Reads up to 8 bytes past the packed bits.
void unpack_bits(const char* bits, FrameShape shape, WordSlots values) {
  const uint64_t mask = UINT64_MAX >> (64 - shape.width);
  const auto word_at = [](const char* at) { return words_at(at, 1)[0]; };
  const size_t whole = values.size() / 4 * 4;
  // Every eighth value starts at the same bit of a byte, so two passes of four lanes need no other shifts.
  for (size_t first = 0; first < 8; first += 4) {
    vectorised([=] {
      const auto bit = [=](size_t lane) { return (first + lane) * shape.width; };
      const FourWords shifts{bit(0) % 8, bit(1) % 8, bit(2) % 8, bit(3) % 8};
      for (size_t i = first; i < whole; i += 8) {
        const char* at = bits + (i / 8 * shape.width);
        FourWords four{word_at(at + (bit(0) / 8)), word_at(at + (bit(1) / 8)), word_at(at + (bit(2) / 8)),
                       word_at(at + (bit(3) / 8))};
        four = (four >> shifts) & mask;
        if (shape.step != 1) four *= shape.step;
        four += shape.base;
        std::memcpy(values.slice(i, 4).data(), &four, sizeof four);
      }
    });
  }
  for (size_t i = whole; i < values.size(); ++i) {
    const size_t bit = i * shape.width;
    values.set(i, shape.base + (shape.step * ((word_at(bits + (bit / 8)) >> (bit % 8)) & mask)));
  }
}

size_t packed_bytes(size_t count, unsigned width) { return ((count * width) + 7) / 8; }

bool write_frame(Words values, Buffer<char>& out) {
  FrameShape shape = frame_shape(values);
  ByteWriter writer(out);
  writer.signed_varint(static_cast<int64_t>(shape.base));
  writer.fixed(static_cast<uint8_t>(shape.width));
  if (shape.width == 0) return writer.ok();
  writer.varint(shape.step);
  char* bits = out.extend(packed_bytes(values.size(), shape.width) + 8);
  if (bits == nullptr || !writer.ok()) return false;

  std::array<uint64_t, kFrameValues> quotients;
  if (shape.step != 1 || shape.width == 64) {
    const ExactDivisor divisor(shape.step);
    for (size_t i = 0; i < values.size(); ++i) quotients[i] = divisor.quotient(values[i] - shape.base);
    values = words_at(quotients.data(), values.size());
    shape.base = 0;
  }
  if (shape.width == 64) {
    std::ranges::copy(values.bytes(), bits);
  } else {
    pack_bits(values, shape.base, shape.width, bits);
  }
  out.truncate(out.size() - 8);
  return true;
}

bool read_frame(ByteReader& in, WordSlots values) {
  FrameShape shape;
  shape.base = static_cast<uint64_t>(in.signed_varint());
  shape.width = in.fixed<uint8_t>();
  if (shape.width == 0) {
    for (size_t i = 0; i < values.size(); ++i) values.set(i, shape.base);
    return in.ok();
  }
  shape.step = in.varint();
  const std::string_view bits = in.raw(packed_bytes(values.size(), shape.width));
  if (!in.require(shape.width <= kWidestPacking || shape.width == 64)) return false;

  std::array<char, (kFrameValues + 1) * 8> padded;
  const bool near_end = in.rest().size() < 8;
  if (near_end) std::fill_n(std::ranges::copy(bits, padded.data()).out, 8, '\0');
  unpack_bits(near_end ? padded.data() : bits.data(), shape, values);
  return true;
}

}  // namespace

FrameShape frame_shape(Words values) {
  const auto [least, greatest] = vectorised([values] {
    auto lowest = static_cast<int64_t>(values[values.size() - 1]);
    int64_t highest = lowest;
    // In pairs, to halve the chain of comparisons that wait for each other.
    for (size_t i = 0, half = values.size() / 2; i < half; ++i) {
      const auto a = static_cast<int64_t>(values[i]);
      const auto b = static_cast<int64_t>(values[half + i]);
      lowest = std::min({a, b, lowest});
      highest = std::max({a, b, highest});
    }
    return std::pair(lowest, highest);
  });
  const auto base = static_cast<uint64_t>(least);
  const uint64_t range = static_cast<uint64_t>(greatest) - base;
  if (range == 0) return {base, 1, 0};
  const uint64_t step = common_step(values, base, range);
  const auto width = static_cast<unsigned>(std::bit_width(range / step));
  return {base, step, width > kWidestPacking ? 64 : width};
}

bool write_frames(Words values, Buffer<char>& out) {
  for (size_t first = 0; first < values.size(); first += kFrameValues) {
    if (!write_frame(values.slice(first, std::min(kFrameValues, values.size() - first)), out)) return false;
  }
  return true;
}

bool read_frames(ByteReader& in, WordSlots values) {
  for (size_t first = 0; first < values.size(); first += kFrameValues) {
    if (!read_frame(in, values.slice(first, std::min(kFrameValues, values.size() - first)))) return false;
  }
  return true;
}

}  // namespace freshet::encoding
