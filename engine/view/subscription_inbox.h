#pragma once

#include <mutex>

#include "view/subscription_event.h"

namespace freshet {

// One subscriber's bounded queue. The writer fills it and never waits for the subscriber: events that do not
// fit give way to a reset, and no more are taken until it is opened again.
class Inbox {
 public:
  // `wake` is called by the writer, when something comes after take() has found nothing.
  Inbox(Memory& memory, size_t limit, std::function<void()> wake)
      : limit_(limit), wake_(std::move(wake)), queue_(memory) {}

  size_t limit() const { return limit_; }

  // Under the writing lock.

  bool is_open() const { return is_open_; }
  // Starts afresh with these events, which do not count against the limit. False if there is no memory.
  [[nodiscard]] bool open(std::span<const Event> backlog);
  void post(const Event& event);
  // These come after the events that are waiting.
  void reset(std::string reason);
  void end(Error error);

  // For the subscriber, with no lock of the database's. Nothing if no event is waiting.
  Result<std::optional<Event>> take();
  // If a reset or the end is due, drops the events that come before it, and gives true.
  bool skip_to_break();

 private:
  void wake(std::unique_lock<std::mutex> lock);

  const size_t limit_;
  const std::function<void()> wake_;
  bool is_open_ = false;

  std::mutex mutex_;  // guards the rest
  EventQueue queue_;
  size_t backlog_bytes_ = 0;
  std::optional<std::string> reset_;
  std::optional<Error> error_;
  bool wants_waking_ = false;
};

}  // namespace freshet
