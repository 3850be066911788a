// Valid schemas, views of every kind, writes, steps of the clock and reopenings, from the property tests'
// generators, whose models are the judge. The first byte chooses the generator, the next two its seed, and
// the rest steer its choices.
#include <cstdio>
#include <cstdlib>

#include "property/random.h"
#include "property/rewriting.h"
#include "property/rollups.h"
#include "property/streams.h"
#include "property/view_chains.h"

namespace property {
namespace {

std::optional<Failure> play_kind(uint8_t kind, uint64_t seed) {
  RewriteCounts counts;
  switch (kind % 7) {
    case 0: return play(random_scenario(seed, Scale::kTiny));
    case 1: return play_view_chains(seed, Scale::kSmall);
    case 2: return play_subscriptions(seed, Scale::kSmall);
    case 3: return play_refreshes(seed);
    case 4: return play_rollups(seed, Scale::kSmall);
    case 5: return play_streams(seed, Scale::kSmall);
    default: return play_rewriting(seed, counts);
  }
}

}  // namespace
}  // namespace property

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 3) return -1;
  property::Random::steer({data + 3, size - 3});
  if (const auto failure = property::play_kind(data[0], data[1] + (data[2] * 256U))) {
    std::fprintf(stderr, "%s\nfinding: %s\n", failure->script.c_str(), failure->reason.c_str());
    std::abort();
  }
  return 0;
}
