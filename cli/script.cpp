#include "script.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

#include "failure.h"
#include "input_file.h"
#include "output.h"
#include "source.h"
#include "text.h"

namespace freshet::cli {
namespace {

constexpr size_t kReadBytes = size_t{64} << 10;
// Roughly how fast the end of a statement is searched for.
constexpr size_t kScannedBytesPerMillisecond = 100'000;

void print_time(std::chrono::duration<double, std::milli> elapsed) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "time: %.3f ms\n", elapsed.count());
  write_message(text.data());
}

// Holds the part of a script that has been read but has not run.
class Script {
 public:
  Script(const Endpoint& endpoint, std::string name, std::string text = {})
      : endpoint_(endpoint), name_(std::move(name)), text_(std::move(text)) {}

  // Returns false at the end of the input. An unfinished statement is searched again from its start, so to
  // keep the time linear this reads on until the text has doubled, or the input stalls for as long as a
  // search takes.
  bool read_more(InputFile& input) {
    const size_t enough = 2 * text_.size();
    std::array<char, kReadBytes> buffer;
    do {
      const size_t count = input.read(buffer);
      if (count == 0) return false;
      text_.append(buffer.data(), count);
    } while (text_.size() < enough &&
             input.ready_within(static_cast<int>(text_.size() / kScannedBytesPerMillisecond)));
    return true;
  }

  // Runs the statements that have their semicolon and, at the end of the input, the one that has none.
  void run(bool at_end) {
    const bool at_start = origin_.line == 1 && origin_.column == 1;
    if (at_start && text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
    size_t done = 0;
    while (const size_t length = freshet_statement_length(text_.data() + done, text_.size() - done)) {
      run_statement(done, length);
      done += length;
    }
    if (at_end) run_statement(done, text_.size() - done);
    origin_ = origin_.after(std::string_view(text_).substr(0, done));
    text_.erase(0, done);
  }

 private:
  void run_statement(size_t start, size_t length) const {
    const std::string_view text = text_;
    const std::string_view sql = text.substr(start, length);
    if (blank_length(sql) == sql.size()) return;
    try {
      const auto started = std::chrono::steady_clock::now();
      endpoint_.execute(sql);
      if (endpoint_.show_time) print_time(std::chrono::steady_clock::now() - started);
    } catch (Failure& failure) {
      // A failure with no position is put at the statement's first word.
      const size_t offset = start + std::min(failure.offset.value_or(blank_length(sql)), length);
      point_at(failure, name_, text, offset, origin_);
      throw;
    }
  }

  const Endpoint& endpoint_;
  std::string name_;
  std::string text_;
  Position origin_;  // where text_ starts
};

}  // namespace

void run_text(const Endpoint& endpoint, const std::string& name, std::string text) {
  Script(endpoint, name, std::move(text)).run(/*at_end=*/true);
}

void run_file(const Endpoint& endpoint, const std::string& path) {
  InputFile input(path);
  Script script(endpoint, input.name());
  while (script.read_more(input)) script.run(/*at_end=*/false);
  script.run(/*at_end=*/true);
}

}  // namespace freshet::cli
