#include "view/subscription_inbox.h"

namespace freshet {

bool Inbox::open(std::span<const Event> backlog) {
  const std::scoped_lock lock(mutex_);
  queue_.clear();
  reset_.reset();
  error_.reset();
  is_open_ = std::ranges::all_of(backlog, [&](const Event& event) { return queue_.push(event); });
  if (!is_open_) queue_.clear();
  backlog_bytes_ = queue_.bytes();
  return is_open_;
}

void Inbox::post(const Event& event) {
  if (!is_open_) return;
  std::unique_lock lock(mutex_);
  const bool fits = queue_.bytes() - backlog_bytes_ + event.bytes() <= limit_;
  if (!fits || !queue_.push(event)) {
    if (fits) {
      reset_ = "there was no memory for its queue";
    } else if (event.bytes() > limit_) {
      reset_ = concat("commit ", event.commit, " was not passed on: its changes are larger than the queue");
    } else {
      reset_ = concat("the subscriber was too slow, and its queue of ", limit_, " bytes filled up");
    }
    is_open_ = false;
    queue_.clear();
  }
  wake(std::move(lock));
}

void Inbox::reset(std::string reason) {
  if (!std::exchange(is_open_, false)) return;
  std::unique_lock lock(mutex_);
  reset_ = std::move(reason);
  wake(std::move(lock));
}

void Inbox::end(Error error) {
  is_open_ = false;
  std::unique_lock lock(mutex_);
  if (!error_) error_ = std::move(error);
  wake(std::move(lock));
}

void Inbox::wake(std::unique_lock<std::mutex> lock) {
  const bool wanted = std::exchange(wants_waking_, false);
  lock.unlock();
  if (wanted && wake_) wake_();
}

bool Inbox::skip_to_break() {
  const std::scoped_lock lock(mutex_);
  if (!reset_ && !error_) return false;
  queue_.clear();
  backlog_bytes_ = 0;
  return true;
}

Result<std::optional<Event>> Inbox::take() {
  const std::scoped_lock lock(mutex_);
  wants_waking_ = queue_.empty() && !error_ && !reset_;
  if (!queue_.empty()) {
    Event event = queue_.pop();
    backlog_bytes_ -= std::min(backlog_bytes_, event.bytes());
    return event;
  }
  if (error_) return Error(*error_);
  if (!reset_) return std::nullopt;
  return Event{.kind = EventKind::kReset, .message = *std::exchange(reset_, std::nullopt)};
}

}  // namespace freshet
