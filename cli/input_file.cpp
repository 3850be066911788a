#include "input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "failure.h"
#include "waiting.h"

namespace freshet::cli {

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "<stdin>" : path),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw system_failure("open '" + name_ + "'");
}

InputFile::~InputFile() { close(descriptor_); }

uint64_t InputFile::size() const {
  struct stat status{};
  return fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) ? static_cast<uint64_t>(status.st_size)
                                                                     : 0;
}

size_t InputFile::read(std::span<char> buffer) {
  while (true) {
    const ssize_t count = ::read(descriptor_, buffer.data(), buffer.size());
    if (count >= 0) return count;
    if (!can_retry(descriptor_, POLLIN)) throw system_failure("read '" + name_ + "'");
  }
}

bool InputFile::ready_within(int milliseconds) const { return wait_for(descriptor_, POLLIN, milliseconds); }

std::string read_password(const std::string& path) {
  InputFile input(path);
  std::string password;
  for (char byte = 0; input.read({&byte, 1}) != 0 && byte != '\n' && byte != '\r';) password += byte;
  if (password.empty()) throw Failure("there is no password on the first line of '" + input.name() + "'");
  return password;
}

bool input_ready_within(int milliseconds) { return wait_for(STDIN_FILENO, POLLIN, milliseconds); }

}  // namespace freshet::cli
