// Waiting for a file or a stream.
#pragma once

#include <poll.h>

#include <cerrno>
#include <cstdint>

namespace freshet::cli {

inline bool wait_for(int descriptor, int16_t event, int milliseconds) {
  pollfd wanted = {descriptor, event, 0};
  return poll(&wanted, 1, milliseconds) > 0;
}

// After a failed read or write: whether to try again. Another process may have made the stream non-blocking.
inline bool can_retry(int descriptor, int16_t event) {
  if (errno != EAGAIN) return errno == EINTR;
  wait_for(descriptor, event, -1);
  return true;
}

}  // namespace freshet::cli
