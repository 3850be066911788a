#include "server/postgres/cancellation.h"

#include "server/crypto.h"
#include "server/postgres/wire/bytes.h"

namespace freshet::cli::postgres {

void Cancellations::request(CancelRequest key) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_process_.find(key.process);
  if (found == by_process_.end() || found->second->key_.secret != key.secret) return;
  Cancellation& target = *found->second;
  const std::scoped_lock busy(target.mutex_);
  if (!target.is_busy_) return;
  target.is_requested_ = true;
  freshet_interrupt_all(target.connection_);
  target.signal_.raise();
}

Cancellation::Cancellation(Cancellations& all, freshet_connection* connection)
    : all_(all), connection_(connection) {
  key_.secret = ByteReader(random_bytes(sizeof key_.secret), kIoError, "key").integer<int32_t>();
  const std::scoped_lock lock(all_.mutex_);
  do {
    key_.process = all_.last_process_ = (all_.last_process_ % INT32_MAX) + 1;
  } while (!all_.by_process_.emplace(key_.process, this).second);
}

Cancellation::~Cancellation() {
  const std::scoped_lock lock(all_.mutex_);
  all_.by_process_.erase(key_.process);
}

Cancellation::Scope::Scope(Cancellation& cancellation) : cancellation_(cancellation) {
  const std::scoped_lock lock(cancellation_.mutex_);
  cancellation_.is_busy_ = true;
}

Cancellation::Scope::~Scope() {
  const std::scoped_lock lock(cancellation_.mutex_);
  cancellation_.is_busy_ = false;
  if (cancellation_.is_requested_.exchange(false)) cancellation_.signal_.clear();
  freshet_clear_interrupt(cancellation_.connection_);
}

}  // namespace freshet::cli::postgres
