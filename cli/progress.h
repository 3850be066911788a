#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace freshet::cli {

// A line on the terminal that says how much of a file has been read. It appears only if that takes a while,
// and never where standard error is a file or a pipe.
class Progress {
 public:
  // `total_bytes` is 0 if it is not known.
  Progress(std::string name, uint64_t total_bytes);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void advance(uint64_t bytes);
  // Takes the line away, for other text to be written. It comes back with the next advance.
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  std::string name_;
  uint64_t total_bytes_;
  uint64_t bytes_ = 0;
  Clock::time_point next_showing_;
  bool is_shown_ = false;
};

}  // namespace freshet::cli
