#include "server/http/call.h"

#include <sys/socket.h>

#include "text.h"

namespace freshet::cli {
namespace {

// For a statement that was stopped to say so.
constexpr std::chrono::seconds kTimeToExplain{1};

struct EngineFault {
  freshet_status status;
  int http_status;
  const char* code;
};

// Any other is the fault of the statement.
constexpr auto kEngineFaults = std::to_array<EngineFault>({
    {FRESHET_EXISTS, 409, "ALREADY_EXISTS"},
    {FRESHET_DATA, 400, "VALIDATION_ERROR"},
    {FRESHET_CONSTRAINT, 409, "CONSTRAINT_VIOLATION"},
    {FRESHET_MEMORY, 503, "OUT_OF_MEMORY"},
    {FRESHET_IO, 500, "STORAGE_ERROR"},
    {FRESHET_CORRUPT, 500, "STORAGE_ERROR"},
    {FRESHET_INTERRUPTED, 503, "INTERRUPTED"},
    {FRESHET_BUSY, 503, "BUSY"},
    {FRESHET_DENIED, 403, "FORBIDDEN"},
});

Refusal refusal_for(const Failure& failure, int http_status, const char* code) {
  Refusal refusal(http_status, code, failure.what(), failure.hint);
  refusal.status = failure.status;
  refusal.offset = failure.offset;
  refusal.length = failure.length;
  return refusal;
}

}  // namespace

std::string& Call::body() {
  if (!body_) body_ = request.read_body();
  return *body_;
}

JsonView Call::json_body() {
  const std::string_view text = without_byte_order_mark(body());
  try {
    return JsonView::parse(text);
  } catch (const Failure& failure) {
    throw Refusal(400, "INVALID_JSON", failure.what());
  }
}

void Call::join_session(const std::string& id) {
  session_ = sessions.lease(user, id, client);
  has_joined_ = true;
}

Session& Call::session() {
  if (!session_) session_ = sessions.temporary(user);
  if (watch_) return *session_;
  watch_.emplace(server.watchdog, session_->connection(), client, time_limit);
  client.set_deadline(watch_->deadline() + kTimeToExplain);
  if (!has_joined_) return *session_;
  // A transaction may keep others waiting for a client that does not take its rows.
  client.while_waiting([this, held_up = Clock::duration()](Clock::duration waited) mutable {
    if (freshet_holds_up_writers(session_->connection()) != 0) held_up += waited;
    if (held_up >= server.limits.idle_writer) shutdown(client.socket(), SHUT_RDWR);
  });
  return *session_;
}

void Call::leave_session() {
  client.while_waiting({});
  watch_.reset();
  session_.reset();
  client.set_deadline(std::nullopt);
}

void Call::check_no_transaction_is_lost() {
  if (!has_joined_ && freshet_in_transaction(session().connection()) != 0)
    throw Failure(std::string(kAbandonedTransaction), "end it in the same request, or use a session");
}

Refusal Call::explain(const Failure& failure) const {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&failure)) return *refusal;
  if (failure.status == FRESHET_INTERRUPTED && watch_ && watch_->cause() != Watch::Cause::kNone) {
    return watch_->cause() == Watch::Cause::kTimeout
               ? refusal_for(watch_->failure(), 504, "STATEMENT_TIMEOUT")
               : refusal_for(watch_->failure(), 503, "INTERRUPTED");
  }
  const auto* fault = std::ranges::find(kEngineFaults, failure.status, &EngineFault::status);
  return fault == kEngineFaults.end() ? refusal_for(failure, 400, "INVALID_QUERY")
                                      : refusal_for(failure, fault->http_status, fault->code);
}

std::vector<std::string> Call::take_notices() {
  std::vector<std::string> notices = std::exchange(notices_, {});
  while (const char* notice = session_ ? freshet_next_notice(session_->connection()) : nullptr)
    notices.emplace_back(notice);
  return notices;
}

}  // namespace freshet::cli
