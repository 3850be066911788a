#include "io.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "display.h"
#include "failure.h"

namespace freshet::cli {
namespace {

std::atomic<const Interruptible*> interruptible = nullptr;
std::atomic<bool> interrupted = false;

void on_interrupt(int /*signal*/) {
  interrupted = true;
  if (const Interruptible* target = interruptible) target->interrupt();
}

bool wait_for(int descriptor, int16_t event, int milliseconds) {
  pollfd wanted = {descriptor, event, 0};
  return poll(&wanted, 1, milliseconds) > 0;
}

// After a failed read or write: whether to try again. Another process may have made the stream non-blocking.
bool can_retry(int descriptor, int16_t event) {
  if (errno != EAGAIN) return errno == EINTR;
  wait_for(descriptor, event, -1);
  return true;
}

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(descriptor, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(count);
    } else if (!can_retry(descriptor, POLLOUT)) {
      return false;
    }
  }
  return true;
}

class StandardStreams final : public Printer {
 public:
  void output(std::string_view text) override { write_output(text); }
  void message(std::string_view text) override { write_message(text); }
};

}  // namespace

void write_output(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw system_failure("write the output");
}

void write_message(std::string_view text) { write_all(STDERR_FILENO, text); }

void Printer::notice(std::string_view text) { message("notice: " + printable_lines(text) + "\n"); }

Printer& standard_streams() {
  static StandardStreams streams;
  return streams;
}

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "<stdin>" : path),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw system_failure("open '" + name_ + "'");
}

uint64_t InputFile::size() const {
  struct stat status{};
  return fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) ? static_cast<uint64_t>(status.st_size)
                                                                     : 0;
}

InputFile::~InputFile() { close(descriptor_); }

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

InterruptScope::InterruptScope(const Interruptible* target) {
  interruptible = target;
  struct sigaction action{};  // without SA_RESTART, so that waits end
  action.sa_handler = on_interrupt;
  sigaction(SIGINT, &action, nullptr);
}

InterruptScope::~InterruptScope() {
  std::signal(SIGINT, SIG_DFL);
  interruptible = nullptr;
  interrupted = false;
}

bool take_interrupt() { return interrupted && interrupted.exchange(false); }

bool is_interrupted() { return interrupted; }

bool input_ready_within(int milliseconds) { return wait_for(STDIN_FILENO, POLLIN, milliseconds); }

}  // namespace freshet::cli
