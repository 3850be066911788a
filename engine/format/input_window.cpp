#include "format/input_window.h"

#include <algorithm>
#include <cstring>

namespace freshet {
namespace {

constexpr size_t kFirstWindowBytes = size_t{256} << 10;
// With room for a line break, and a byte to show that it is whole.
constexpr size_t kWidestWindowBytes = kLongestRowBytes + 3 + Unread::kPadding;

}  // namespace

bool Unread::take_line(std::string_view& taken) {
  if (at == end) return false;
  const char* stop = at;
  while (*stop != '\n' && *stop != '\r') ++stop;
  const char* next = stop + (*stop == '\r' && stop[1] == '\n' ? 2 : 1);
  if (next > end && !last) return false;
  taken = {at, static_cast<size_t>(stop - at)};
  at = std::min(next, end);
  ++line;
  return true;
}

uint64_t count_line_breaks(std::string_view text) {
  uint64_t breaks = 0;
  char previous = 0;
  for (const char c : text) {
    if (c == '\r' || (c == '\n' && previous != '\r')) ++breaks;
    previous = c;
  }
  return breaks;
}

Status InputWindow::read_more() {
  if (unread_.last) return {};
  size_t filled = unread_.text().size();
  if (filled != 0) std::memmove(bytes_.data(), unread_.at, filled);
  unread_.at = bytes_.data();
  unread_.end = unread_.at + filled;
  if (filled >= bytes_.size() / 2)
    TRY_ALLOC(bytes_.resize(std::clamp(bytes_.size() * 2, kFirstWindowBytes, kWidestWindowBytes)));

  const size_t room = bytes_.size() - Unread::kPadding;
  while (filled < room && !unread_.last) {
    TRY_ASSIGN(const size_t count, input_.read({bytes_.data() + filled, room - filled}));
    if (count > room - filled)
      return fail(ErrorCode::kMisuse, "the input gave more bytes than were asked for");
    filled += count;
    unread_.last = count == 0;
  }
  std::memset(bytes_.data() + filled, '\n', Unread::kPadding);
  unread_.at = bytes_.data();
  unread_.end = unread_.at + filled;
  return {};
}

}  // namespace freshet
