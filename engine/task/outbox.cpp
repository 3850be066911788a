#include "task/outbox.h"

#include "base/bytes.h"

namespace freshet {

// MurmurHash2, with Kafka's seed.
uint32_t partition_of_key(std::string_view key, uint32_t partitions) {
  constexpr uint32_t kSeed = 0x9747b28c;
  constexpr uint32_t kFactor = 0x5bd1e995;
  uint32_t hash = kSeed ^ static_cast<uint32_t>(key.size());
  ByteReader reader(key);
  while (reader.rest().size() >= sizeof(uint32_t)) {
    const uint32_t word = reader.fixed<uint32_t>() * kFactor;
    hash = (hash * kFactor) ^ ((word ^ (word >> 24U)) * kFactor);
  }
  const std::string_view tail = reader.rest();
  for (size_t i = 0; i < tail.size(); ++i) hash ^= uint32_t{static_cast<uint8_t>(tail[i])} << (8 * i);
  if (!tail.empty()) hash *= kFactor;
  hash = (hash ^ (hash >> 13U)) * kFactor;
  return ((hash ^ (hash >> 15U)) & uint32_t{INT32_MAX}) % partitions;
}

void Outbox::start_step(int64_t time) {
  bytes_.clear();
  records_.clear();
  step_time_ = time;
}

Status Outbox::add(uint32_t topic, int32_t partition, RawRecord record, int64_t timestamp) {
  for (std::optional<std::string_view>* part : {&record.key, &record.value}) {
    if (!*part) continue;
    char* copy = bytes_.allocate((*part)->size());
    TRY_ALLOC(copy);
    *part = {copy, (*part)->copy(copy, (*part)->size())};
  }
  TRY_ALLOC(records_.push({record, timestamp, 0, topic, partition}));
  return {};
}

}  // namespace freshet
