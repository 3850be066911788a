#include "native_host.h"

#include <dirent.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "native_host_files.h"
#include "page_allocator.h"

namespace freshet {
namespace {

// The sanitizer must see each block, and WebAssembly has no pages to map or give back.
#if defined(__EMSCRIPTEN__) || defined(FRESHET_SANITIZED)
constexpr bool kCarvePages = false;
#else
constexpr bool kCarvePages = true;
#endif

// Real zone files take a few kilobytes.
constexpr off_t kLargestZoneFile = 1 << 20;

class SystemClock final : public Clock {
 public:
  int64_t now() override {
    timespec time{};
    clock_gettime(CLOCK_REALTIME, &time);
    return (int64_t{time.tv_sec} * 1'000'000) + (time.tv_nsec / 1'000);
  }
};

class ThreadSleeper final : public Sleeper {
 public:
  void sleep(int64_t micros) override {
    const timespec length{static_cast<time_t>(micros / 1'000'000),
                          static_cast<long>(micros % 1'000'000 * 1'000)};
    nanosleep(&length, nullptr);
  }
};

// The path of the folder's entry that has this name, in any case if none has it exactly.
std::string entry_path(const std::string& folder, std::string_view name) {
  std::string path = concat(folder, "/", name);
  struct stat file{};
  if (stat(path.c_str(), &file) == 0) return path;
  DIR* entries = opendir(folder.c_str());
  if (entries == nullptr) return path;
  while (const dirent* entry = readdir(entries)) {
    if (same_name(entry->d_name, name)) path = concat(folder, "/", entry->d_name);
  }
  closedir(entries);
  return path;
}

std::string path_in_any_case(const std::string& folder, std::string_view name) {
  const size_t slash = name.find('/');
  if (slash == std::string_view::npos) return entry_path(folder, name);
  return path_in_any_case(entry_path(folder, name.substr(0, slash)), name.substr(slash + 1));
}

class ZoneFolder final : public ZoneData {
 public:
  explicit ZoneFolder(std::string folder) : folder_(std::move(folder)) {}

  Result<std::string> read(std::string_view name) override {
    const std::string path = path_in_any_case(folder_, name);
    struct stat file{};
    if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || file.st_size > kLargestZoneFile) {
      return unknown(name);
    }
    TRY_ASSIGN(const auto input, PosixFiles().open(path));
    std::string bytes;
    std::array<char, 4096> buffer{};
    while (true) {
      TRY_ASSIGN(const size_t count, input->read(buffer));
      if (count == 0) break;
      bytes.append(buffer.data(), count);
    }
    // The folder also holds tables, such as leapseconds.
    if (!bytes.starts_with("TZif")) return unknown(name);
    return bytes;
  }

 private:
  Error unknown(std::string_view name) const {
    Error error = fail(ErrorCode::kNotFound, "unknown time zone ", excerpt(name));
    struct stat file{};
    if (stat(concat(folder_, "/UTC").c_str(), &file) == 0) return error;
    return std::move(error).with_hint(
        concat("there are no zones in ", folder_, "; install tzdata or set TZDIR"));
  }

  std::string folder_;
};

const char* zone_folder() {
  const char* chosen = std::getenv("TZDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/usr/share/zoneinfo";
}

}  // namespace

Host native_host() {
  Host host;
  if constexpr (kCarvePages) host.allocator = std::make_unique<PageAllocator>();
  host.clock = std::make_unique<SystemClock>();
  if constexpr (kHasThreads) host.sleeper = std::make_unique<ThreadSleeper>();
  host.zones = std::make_unique<ZoneFolder>(zone_folder());
  host.files = std::make_unique<PosixFiles>();
  return host;
}

}  // namespace freshet
