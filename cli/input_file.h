// Reading files and standard input.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace freshet::cli {

class InputFile {
 public:
  // "-" is standard input.
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& name() const { return name_; }

  // 0 unless it is a regular file.
  uint64_t size() const;

  // Waits for some bytes, and returns how many it stored; 0 at the end.
  size_t read(std::span<char> buffer);

  // Whether read() would return at once, after waiting this long at most.
  bool ready_within(int milliseconds) const;

 private:
  std::string name_;
  int descriptor_;
};

// The first line of a file. Throws if that is empty.
std::string read_password(const std::string& path);

// Whether standard input can be read, after waiting this long at most.
bool input_ready_within(int milliseconds);

}  // namespace freshet::cli
