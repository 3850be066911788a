#include "system.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace bench {
namespace {

[[noreturn]] void throw_system_error(int code, const std::string& what) {
  throw std::system_error(code, std::generic_category(), what);
}

int wait_for(pid_t child) {
  int status = 0;
  if (waitpid(child, &status, 0) < 0) throw_system_error(errno, "cannot wait for a process");
  return status;
}

}  // namespace

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "freshet-bench-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_system_error(errno, "cannot create " + name);
  root_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

uint64_t bytes_in(const std::string& directory) {
  uint64_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(directory)) bytes += file.file_size();
  return bytes;
}

std::optional<int> run_program(std::vector<std::string> arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  std::fflush(stdout);
  pid_t child = 0;
  const int code = posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(), environ);
  if (code == ENOENT) return std::nullopt;
  if (code != 0) throw_system_error(code, "cannot run " + arguments[0]);
  const int status = wait_for(child);
  if (!WIFEXITED(status)) throw std::runtime_error(arguments[0] + " was ended by a signal");
  return WEXITSTATUS(status);
}

void run_until_crash(const std::function<void()>& work) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child < 0) throw_system_error(errno, "cannot start a process");
  if (child == 0) {
    try {
      work();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "error: %s\n", error.what());
    }
    _exit(1);
  }
  const int status = wait_for(child);
  if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
    throw std::runtime_error("the writer failed before its crash");
}

void crash() {
  std::raise(SIGKILL);
  std::abort();
}

void ask_for_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, memory, bytes) != nullptr) madvise(memory, bytes / page * page, MADV_HUGEPAGE);
#endif
}

void warm_free_memory(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map memory");
  ask_for_huge_pages(memory, bytes);
  std::memset(memory, 1, bytes);
  munmap(memory, bytes);
}

// getrusage() would include the peak of the process that started this one.
std::optional<uint64_t> peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (uint64_t kilobytes = 0; word == "VmHWM:" && status >> kilobytes) return kilobytes * 1024;
  }
  return std::nullopt;
}

}  // namespace bench
