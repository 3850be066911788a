// Opening subscriptions, and waiting for their events.
#include <chrono>
#include <condition_variable>

#include "db/views/subscription.h"
#include "result_handle.h"

struct freshet_subscription {  // NOLINT(readability-identifier-naming)
  using Clock = std::chrono::steady_clock;

  void ring() {
    const std::scoped_lock lock(mutex);
    has_rung = true;
    bell.notify_one();
  }

  // False if the deadline came first.
  bool wait([[maybe_unused]] std::optional<Clock::time_point> deadline) {
#ifndef __EMSCRIPTEN__
    std::unique_lock lock(mutex);
    while (!has_rung && (!deadline || Clock::now() < *deadline)) {
      if (deadline) {
        bell.wait_until(lock, *deadline);
      } else {
        bell.wait(lock);
      }
    }
#endif
    return std::exchange(has_rung, false);
  }

  freshet::InterruptFlag interrupted = false;
  // Set while a close from a callback waits.
  std::atomic<bool> is_closed = false;
  std::mutex mutex;
  std::condition_variable bell;
  bool has_rung = false;
  // Last, so that the writer has stopped ringing before the rest goes.
  std::unique_ptr<freshet::Subscription> subscription;
};

namespace freshet {
namespace {

static_assert(static_cast<int>(EventKind::kSnapshot) == FRESHET_EVENT_SNAPSHOT &&
              static_cast<int>(EventKind::kStatus) == FRESHET_EVENT_STATUS);

Result<std::unique_ptr<freshet_subscription>> subscribe_with(const Statement& statement,
                                                             const freshet_subscribe_options* given) {
  TRY_ASSIGN(const freshet_subscribe_options options, read_sized(given));
  if (options.flags != 0)
    return fail(ErrorCode::kUnsupported, "the options have a flag that this version lacks");
  auto handle = std::make_unique<freshet_subscription>();
  const auto size_of = [](uint64_t bytes) {
    return static_cast<size_t>(std::min<uint64_t>(bytes, SIZE_MAX));
  };
  SubscriptionOptions settings{.queue_bytes = size_of(options.queue_bytes),
                               .history_bytes = size_of(options.history_bytes)};
  if (options.from_commit != 0) settings.from_commit = options.from_commit;
  settings.wake = [waiter = handle.get(), options] {
    waiter->ring();
    if (options.wake != nullptr && !waiter->is_closed) call_host(options.wake, options.context);
  };
  TRY_ASSIGN(handle->subscription, Subscription::open(statement, std::move(settings)));
  return handle;
}

Result<std::optional<Delivery>> await_delivery(freshet_subscription& handle, int32_t timeout_ms) {
  std::optional<freshet_subscription::Clock::time_point> deadline;
  if (timeout_ms > 0) deadline = freshet_subscription::Clock::now() + std::chrono::milliseconds(timeout_ms);
  do {
    TRY(check_interrupt(handle.interrupted));
    TRY_ASSIGN(std::optional<Delivery> delivery, handle.subscription->poll(handle.interrupted));
    if (delivery) return delivery;
  } while (timeout_ms != 0 && handle.wait(deadline));
  return std::nullopt;
}

}  // namespace
}  // namespace freshet

using freshet::is_unusable;
using freshet::report;
using freshet::report_misuse;

int freshet_is_subscription(const freshet_statement* statement) {
  return statement != nullptr &&
                 std::holds_alternative<freshet::ast::Subscribe>(statement->statement->tree().node)
             ? 1
             : 0;
}

freshet_status freshet_subscribe(freshet_statement* statement, const freshet_subscribe_options* options,
                                 freshet_subscription** subscription, freshet_error** error) {
  const freshet::AbiCall call;
  if (subscription != nullptr) *subscription = nullptr;
  if (is_unusable(statement) || subscription == nullptr)
    return report_misuse("statement and subscription", error);
  auto handle = freshet::subscribe_with(*statement->statement, options);
  if (!handle) return report(handle.error(), error, statement->statement->text());
  *subscription = handle->release();
  return FRESHET_OK;
}

freshet_status freshet_poll(freshet_subscription* subscription, int32_t timeout_ms, freshet_result** event,
                            freshet_error** error) {
  const freshet::AbiCall call;
  if (event != nullptr) *event = nullptr;
  if (is_unusable(subscription) || event == nullptr) return report_misuse("subscription and event", error);
  const std::shared_ptr<freshet::Statement>& statement = subscription->subscription->statement();
  auto polled = freshet::await_delivery(*subscription, timeout_ms);
  if (!polled) {
    const std::scoped_lock lock(subscription->mutex);
    if (polled.error().code() == freshet::ErrorCode::kInterrupted) subscription->interrupted = false;
    return report(polled.error(), error, statement->text());
  }
  if (!*polled) return FRESHET_OK;
  freshet::Delivery& delivery = **polled;
  freshet_result& result = *(*event = new freshet_result(statement, std::move(delivery.execution)));
  result.event = static_cast<freshet_event>(delivery.event.kind);
  if (result.event != FRESHET_EVENT_SNAPSHOT)
    result.changes.emplace(result.execution->database.memory(), delivery.event);
  result.message = std::move(delivery.event.message);
  return FRESHET_OK;
}

freshet_event freshet_result_event(const freshet_result* result) {
  return result == nullptr ? FRESHET_EVENT_NONE : result->event;
}

const char* freshet_result_message(const freshet_result* result) {
  return result == nullptr ? "" : result->message.c_str();
}

void freshet_subscription_interrupt(freshet_subscription* subscription) {
  if (subscription == nullptr) return;
  // Under the lock, so that the poll which sees it cannot close the subscription before this is done.
  const std::scoped_lock lock(subscription->mutex);
  subscription->interrupted = true;
  subscription->has_rung = true;
  subscription->bell.notify_one();
}

void freshet_subscription_close(freshet_subscription* subscription) {
  if (subscription != nullptr) subscription->is_closed = true;
  freshet::close_handle(subscription);
}
