#include "db/writer_seat.h"

namespace freshet {

Status WriterSeat::wait(std::unique_lock<std::mutex>& lock, bool to_take, int64_t most_micros,
                        const InterruptFlag& interrupt) {
  constexpr int64_t kFirstNapMicros = 50;
  constexpr int64_t kLongestNapMicros = 2000;
  if (!taken_ && (!to_take || waiting_.empty())) return {};
  const uint64_t ticket = waiting_.emplace_back(++last_ticket_);
  waiters_ = waiting_.size();
  const auto must_wait = [&] { return taken_ || (to_take && waiting_.front() != ticket); };
  for (int64_t waited = 0; sleeper_ != nullptr && waited < most_micros && must_wait() && !interrupt;) {
    const int64_t nap = std::clamp(waited / 4, kFirstNapMicros, kLongestNapMicros);
    lock.unlock();
    sleeper_->sleep(nap);
    lock.lock();
    waited += nap;
  }
  std::erase(waiting_, ticket);
  waiters_ = waiting_.size();
  if (!taken_) return {};
  TRY(check_interrupt(interrupt));
  return fail(ErrorCode::kBusy, "the database is busy: another connection has a transaction that writes")
      .with_hint("try again once it has committed or rolled back; SET busy_timeout says how long to wait");
}

}  // namespace freshet
