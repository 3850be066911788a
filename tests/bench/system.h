// Files, processes and pages of memory. A failure throws.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

// A new directory under TMPDIR, which goes with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(std::string_view name) const { return root_ / name; }

 private:
  std::filesystem::path root_;
};

// The lengths of a directory's files.
uint64_t bytes_in(const std::string& directory);

// The exit status of the Python scripts where the package that they import is missing.
inline constexpr int kNoPackage = 3;

// Gives the exit status, or nothing if there is no such program.
std::optional<int> run_program(std::vector<std::string> arguments);

// Runs `work` in a copy of this process. It must end by calling crash().
void run_until_crash(const std::function<void()>& work);
[[noreturn]] void crash();

// Does nothing where the system has no transparent huge pages.
void ask_for_huge_pages(void* memory, size_t bytes);

// Touches so much memory and gives it back. A virtual machine's host may take away memory that stays free,
// after which using it costs several times as much, at random. This makes the next pages ones that it has not
// taken.
void warm_free_memory(size_t bytes);

// The most bytes that this program has had in RAM, if the system tells.
std::optional<uint64_t> peak_resident_bytes();

}  // namespace bench
