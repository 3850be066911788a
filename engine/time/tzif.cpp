// The file format of time zones, RFC 8536.
#include <algorithm>

#include "time/zone.h"

namespace freshet {
namespace {

constexpr size_t kHeaderBytes = 44;
constexpr size_t kTypeBytes = 6;
// Far outside the valid years, yet safe to count in microseconds.
constexpr int64_t kRemoteSeconds = int64_t{1} << 40;

Error damaged(std::string_view reason) { return fail(ErrorCode::kData, "damaged time zone data: ", reason); }

uint64_t read_unsigned(std::string_view bytes, size_t at, size_t width) {
  uint64_t value = 0;
  for (size_t i = 0; i < width; ++i) value = (value << 8U) | static_cast<uint8_t>(bytes[at + i]);
  return value;
}

int64_t read_signed(std::string_view bytes, size_t at, size_t width) {
  const uint64_t value = read_unsigned(bytes, at, width);
  return width == 4 ? static_cast<int32_t>(value) : static_cast<int64_t>(value);
}

// The parts of a header and its data that tell offsets.
struct Block {
  bool has_successor;
  bool has_leap_seconds;
  size_t time_bytes;
  std::string_view times;
  std::string_view type_indexes;
  std::string_view types;
  std::string_view rest;
};

Result<Block> read_block(std::string_view bytes, size_t time_bytes) {
  if (bytes.size() < kHeaderBytes || !bytes.starts_with("TZif")) return damaged("no TZif header");
  const auto count = [&](size_t index) { return read_unsigned(bytes, 20 + (4 * index), 4); };
  const uint64_t leap_seconds = count(2);
  const uint64_t transitions = count(3);
  const uint64_t types = count(4);
  const uint64_t unused = count(0) + count(1) + (leap_seconds * (time_bytes + 4)) + count(5);
  if ((transitions * (time_bytes + 1)) + (types * kTypeBytes) + unused > bytes.size() - kHeaderBytes) {
    return damaged("it is cut short");
  }
  std::string_view rest = bytes.substr(kHeaderBytes);
  const auto take = [&](uint64_t size) {
    const std::string_view taken = rest.substr(0, static_cast<size_t>(size));
    rest.remove_prefix(taken.size());
    return taken;
  };
  return Block{.has_successor = bytes[4] != 0,
               .has_leap_seconds = leap_seconds != 0,
               .time_bytes = time_bytes,
               .times = take(transitions * time_bytes),
               .type_indexes = take(transitions),
               .types = take(types * kTypeBytes),
               .rest = rest.substr(static_cast<size_t>(unused))};
}

Result<int64_t> offset_of_type(const Block& block, size_t index) {
  if (index >= block.types.size() / kTypeBytes) return damaged("a time type is missing");
  const int64_t offset = read_signed(block.types, index * kTypeBytes, 4) * kMicrosPerSecond;
  if (offset <= -kZoneOffsetBound || offset >= kZoneOffsetBound) return damaged("an offset is too large");
  return offset;
}

Result<std::optional<ZoneRule>> read_footer(std::string_view bytes) {
  const size_t end = bytes.find('\n', 1);
  if (!bytes.starts_with('\n') || end == std::string_view::npos) return damaged("no footer");
  const std::optional<ZoneRule> rule = ZoneRule::parse(bytes.substr(1, end - 1));
  if (!rule && end > 1) return damaged("its rule is malformed");
  return rule;
}

}  // namespace

Result<Zone> Zone::from_tzif(std::string_view bytes) {
  Zone zone;
  TRY_ASSIGN(Block block, read_block(bytes, 4));
  if (block.has_successor) {
    TRY_ASSIGN(block, read_block(block.rest, 8));
    TRY_ASSIGN(zone.rule_, read_footer(block.rest));
  }
  if (block.has_leap_seconds) {
    return fail(ErrorCode::kUnsupported, "time zones that count leap seconds are not supported");
  }
  TRY_ASSIGN(zone.first_offset_, offset_of_type(block, 0));
  int64_t previous = 0;
  for (size_t i = 0; i < block.type_indexes.size(); ++i) {
    const int64_t seconds = read_signed(block.times, i * block.time_bytes, block.time_bytes);
    if (i > 0 && seconds <= previous) return damaged("its transitions are out of order");
    previous = seconds;
    TRY_ASSIGN(const int64_t offset, offset_of_type(block, static_cast<uint8_t>(block.type_indexes[i])));
    zone.transitions_.push_back(
        {std::clamp(seconds, -kRemoteSeconds, kRemoteSeconds) * kMicrosPerSecond, offset});
  }
  return zone;
}

}  // namespace freshet
