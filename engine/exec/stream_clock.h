// Stream time, and the few other numbers that an operator on records keeps.
#pragma once

#include "exec/flow.h"
#include "exec/state_pages.h"

namespace freshet {

class SavedNumbers {
 public:
  // The numbers must outlive it.
  SavedNumbers(Memory& memory, std::vector<int64_t*> numbers)
      : numbers_(std::move(numbers)), saved_(numbers_.size()), pages_(memory, 0) {}
  StatePart state_part();

 private:
  std::vector<int64_t*> numbers_;
  std::vector<int64_t> saved_;
  StatePages pages_;
};

// The greatest ROWTIME that an operator has seen. Once no record has come for the idle timeout, it runs on
// with the clock, as from the last one.
class StreamClock {
 public:
  StreamClock(FlowContext& context, int64_t idle_millis)
      : context_(context), idle_millis_(idle_millis), saved_(context.runtime.memory, numbers()) {}

  // Negative before the first record.
  int64_t time() const { return time_; }
  void see(int64_t time) {
    seen_ = std::max(seen_, time);
    time_ = std::max(time_, std::min(time, limit_));
  }
  // After some records, with the arrival of the last.
  void note_arrival(int64_t arrival) {
    arrival_ = std::max(arrival_, arrival);
    time_at_arrival_ = time_;
  }
  int64_t arrival() const { return arrival_; }
  void count_late() { ++late_; }

  // At the end of each round.
  void follow(const Round& round);
  // As FlowNode::next_change(), for work that is due at that stream time, or never for INT64_MAX.
  int64_t next_change(int64_t due, std::optional<int64_t> until) const;
  StatePart state_part();

 private:
  std::vector<int64_t*> numbers();
  void report_late() {
    context_.counts.late += static_cast<uint64_t>(late_ - std::exchange(reported_, late_));
  }

  FlowContext& context_;
  int64_t idle_millis_;
  int64_t time_ = -1;
  int64_t time_at_arrival_ = -1;
  int64_t arrival_ = 0;
  int64_t late_ = 0;
  int64_t reported_ = 0;
  // The context's limit as of the last round, and what the time would be without one.
  int64_t limit_ = context_.time_limit.value_or(INT64_MAX);
  int64_t seen_ = -1;
  SavedNumbers saved_;
};

// Slots, by the stream time at which each is due.
class DueSlots {
 public:
  explicit DueSlots(Memory& memory) : heap_(memory) {}

  int64_t first_due() const { return heap_.empty() ? INT64_MAX : heap_[0].due; }
  [[nodiscard]] bool push(int64_t due, uint32_t slot) {
    if (!heap_.push({due, slot})) return false;
    std::ranges::push_heap(heap_, std::greater());
    return true;
  }
  // Of two that are due together, the lower comes first.
  uint32_t pop() {
    std::ranges::pop_heap(heap_, std::greater());
    const uint32_t slot = heap_.back().slot;
    heap_.truncate(heap_.size() - 1);
    return slot;
  }
  void release() { heap_.release(); }

 private:
  struct Entry {
    int64_t due;
    uint32_t slot;
    auto operator<=>(const Entry& other) const = default;
  };

  Buffer<Entry> heap_;
};

// The part, with something more to do once it has been loaded.
StatePart after_loading(StatePart part, std::function<Status()> action);

}  // namespace freshet
