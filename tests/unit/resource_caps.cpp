// Ends a test program that runs away. Processor time is counted, so a busy machine makes no difference.
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace {

// An emulator or a sanitizer needs about a quarter of it.
constexpr rlim_t kMostProcessorSeconds = 60;

void cap(int resource, rlim_t most) {
  rlimit limit{};
  const bool is_known = getrlimit(resource, &limit) == 0;
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  if (is_known && setrlimit(resource, &limit) == 0) return;
  std::perror("cannot cap the tests' resources");
  std::abort();
}

[[gnu::constructor]] void cap_resources() {
  cap(RLIMIT_CPU, kMostProcessorSeconds);
#ifndef FRESHET_SANITIZED
  cap(RLIMIT_AS, rlim_t{1} << 30);
#endif
}

}  // namespace

#ifdef FRESHET_SANITIZED
// The sanitizer reserves terabytes of addresses, and holds freed blocks back.
// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
extern "C" const char* __asan_default_options() { return "hard_rss_limit_mb=2048"; }
#endif
