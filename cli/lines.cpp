#include "lines.h"

#include <algorithm>
#include <vector>

#include "failure.h"
#include "input_file.h"
#include "progress.h"
#include "text.h"

namespace freshet::cli {
namespace {

constexpr size_t kBytesPerRead = size_t{1} << 20;
// As for the rows of the files that the engine reads.
constexpr size_t kLongestLineBytes = size_t{32} << 20;

}  // namespace

void split_lines(std::string_view text, std::vector<std::string_view>& lines, size_t most) {
  lines.clear();
  const bool has_returns = text.find('\r') != std::string_view::npos;
  while (!text.empty() && lines.size() < most) {
    std::string_view line = text.substr(0, has_returns ? text.find_first_of("\r\n") : text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    if (line.find_first_not_of(" \t") != std::string_view::npos) lines.push_back(line);
  }
}

void check_is_text(const std::string& name, std::string_view start) {
  const auto has_zeros_from = [start](size_t first) {
    return start.size() >= 4 && start[first] == 0 && start[first + 2] == 0 && start[1 - first] != 0;
  };
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") || has_zeros_from(0) ||
      has_zeros_from(1))
    throw Failure(name + " is in UTF-16", "save it as UTF-8");
  if (start.starts_with("\x1f\x8b"))
    throw Failure(name + " is compressed with gzip", "pipe it through zcat, and give - as the file");
}

void read_lines(const std::string& path, const std::function<void(std::span<const std::string_view>)>& take) {
  InputFile input(path);
  Progress progress(input.name(), input.size());
  std::string waiting;
  std::vector<std::string_view> lines;
  for (bool has_more = true, is_first = true; has_more; is_first = false) {
    const size_t held = waiting.size();
    waiting.resize(held + kBytesPerRead);
    size_t size = held;
    do {
      const size_t count = input.read({waiting.data() + size, waiting.size() - size});
      has_more = count != 0;
      size += count;
    } while (has_more && size < waiting.size() && input.ready_within(0));
    waiting.resize(size);
    if (is_first) check_is_text(input.name(), waiting);
    // What was held has no line break.
    const std::string_view fresh = std::string_view(waiting).substr(held);
    if (held + std::min(fresh.find_first_of("\r\n"), fresh.size()) > kLongestLineBytes)
      throw Failure(input.name() + " has a line that is longer than 32 MB",
                    "give each event or record a line of its own");
    const size_t in_fresh = fresh.find_last_of("\r\n") + 1;
    const size_t whole = !has_more ? size : in_fresh != 0 ? held + in_fresh : 0;
    split_lines(std::string_view(waiting).substr(0, whole), lines);
    take(lines);
    progress.advance(size - held);
    waiting.erase(0, whole);
  }
}

}  // namespace freshet::cli
