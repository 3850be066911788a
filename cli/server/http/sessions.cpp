#include "server/http/sessions.h"

#include "server/http/message.h"
#include "text.h"

namespace freshet::cli {
namespace {

constexpr std::chrono::milliseconds kPatrolInterval{100};
// Well within the time for which a writer waits for another's transaction.
constexpr std::chrono::seconds kTimeToReconnect{1};
constexpr std::chrono::minutes kLifeWithoutClient{10};
// A reply may reach its client just before its session is free.
constexpr std::chrono::seconds kTimeToBeFreed{1};
constexpr size_t kSessionsPerConnection = 2;
constexpr size_t kSubscriptionsPerSession = 16;

bool is_in_transaction(const Session& session) { return freshet_in_transaction(session.connection()) != 0; }
bool holds_anything(const Session& session) {
  return is_in_transaction(session) || session.has_subscriptions();
}

}  // namespace

Sessions::Sessions(Server& server) : server_(server), thread_([this] { patrol(); }) {}

Sessions::~Sessions() {
  {
    const Lock lock(mutex_);
    is_ending_ = true;
  }
  opened_.notify_one();
  thread_.join();
}

Sessions::Lease Sessions::temporary(const std::string& user) const {
  return std::make_shared<Session>(server_.logins.connect(user),
                                   SubscriptionLimits{kSubscriptionsPerSession, server_.limits.buffer_bytes});
}

void Sessions::open(const std::string& user, const std::string& id, const Channel& client) {
  Lease session = temporary(user);
  const Lock lock(mutex_);
  if (entries_.contains({to_lower(user), id})) return;
  if (entries_.size() >= kSessionsPerConnection * server_.limits.connections) {
    const auto evictable_since = [](const Entries::value_type& named) {
      const Entry& entry = named.second;
      const bool is_kept = entry.is_busy || entry.client != nullptr || holds_anything(*entry.session);
      return is_kept ? Clock::time_point::max() : entry.idle_since;
    };
    const auto oldest = std::ranges::min_element(entries_, {}, evictable_since);
    if (evictable_since(*oldest) == Clock::time_point::max())
      throw Refusal(503, "TOO_MANY_SESSIONS", "the server has as many sessions as it may", "close one");
    entries_.erase(oldest);
  }
  Entry& entry = entries_[{to_lower(user), id}] = {.session = std::move(session), .idle_since = Clock::now()};
  assign(entry, client);
  opened_.notify_one();
}

Sessions::Lease Sessions::lease(const std::string& user, const std::string& id, const Channel& client) {
  Lock lock(mutex_);
  Entry& entry = await_free(lock, user, id)->second;
  const auto is_held_by_client = [&](const Entries::value_type& named) {
    const Entry& other = named.second;
    return &other != &entry && other.client == &client && !other.is_busy && holds_anything(*other.session);
  };
  if (std::cmp_greater_equal(std::ranges::count_if(entries_, is_held_by_client), kSessionsPerConnection))
    throw Refusal(503, "TOO_MANY_SESSIONS",
                  "this connection already has two sessions with a transaction or subscriptions",
                  "end one, or use another connection");
  assign(entry, client);
  if (!entry.loss.empty())
    throw Refusal(409, "SESSION_RESET", std::exchange(entry.loss, {}), "this statement was not run");
  if (!is_in_transaction(*entry.session)) entry.held_up = {};
  entry.is_busy = true;
  lock.unlock();
  return {entry.session.get(), [this, &entry](Session*) {
            const Lock freeing(mutex_);
            entry.is_busy = false;
            entry.idle_since = Clock::now();
            freed_.notify_all();
          }};
}

void Sessions::close(const std::string& user, const std::string& id) {
  Lock lock(mutex_);
  const auto closed = entries_.extract(await_free(lock, user, id));
  lock.unlock();  // a rollback may have to wait
}

bool Sessions::has_one_of(const Channel& client) const {
  const Lock lock(mutex_);
  return std::ranges::any_of(entries_, [&](const auto& named) { return named.second.client == &client; });
}

void Sessions::client_has_left(const Channel& client) {
  const Lock lock(mutex_);
  for (auto& [name, entry] : entries_) {
    if (entry.client != &client) continue;
    entry.client = nullptr;
    entry.idle_since = Clock::now();
  }
}

Sessions::Entries::iterator Sessions::await_free(Lock& lock, const std::string& user, const std::string& id) {
  Entries::iterator found;
  const bool is_settled = freed_.wait_for(lock, kTimeToBeFreed, [&] {
    found = entries_.find({to_lower(user), id});
    return found == entries_.end() || !found->second.is_busy;
  });
  if (!is_settled) throw Refusal(409, "SESSION_BUSY", "the session is running another request");
  if (found == entries_.end())
    throw Refusal(404, "NOT_FOUND", "there is no such session",
                  "it has expired, or the server has restarted");
  return found;
}

// A pooled connection may serve any number of sessions, and keeps alive only those that need it.
void Sessions::assign(Entry& entry, const Channel& client) {
  for (auto& [name, other] : entries_) {
    if (other.client == &client && !other.is_busy && !holds_anything(*other.session)) other.client = nullptr;
  }
  entry.client = &client;
}

// Called once in each round.
std::string Sessions::due_loss(Entry& entry) const {
  if (entry.is_busy) return "";
  const Clock::duration idle = Clock::now() - entry.idle_since;
  if (entry.client == nullptr && idle >= kTimeToReconnect && holds_anything(*entry.session))
    return "the session's connection closed, which rolled back any transaction and ended its subscriptions";
  if (!is_in_transaction(*entry.session)) return "";
  if (freshet_holds_up_writers(entry.session->connection()) != 0) entry.held_up += kPatrolInterval;
  if (entry.held_up >= server_.limits.idle_writer)
    return "the transaction was rolled back, as it kept other writers waiting past --idle-writer-timeout";
  if (idle >= server_.limits.idle_transaction)
    return "the transaction was rolled back, as it was idle past --idle-transaction-timeout";
  return "";
}

void Sessions::patrol() {
  Lock lock(mutex_);
  while (!is_ending_) {
    opened_.wait(lock, [this] { return is_ending_ || !entries_.empty(); });
    opened_.wait_for(lock, kPatrolInterval, [this] { return is_ending_; });
    for (auto& [name, entry] : entries_) {
      std::string loss = due_loss(entry);
      if (loss.empty()) continue;
      const bool has_client = entry.client != nullptr;
      entry.loss = std::move(loss);
      entry.is_busy = true;
      lock.unlock();
      if (is_in_transaction(*entry.session))
        freshet_execute(entry.session->connection(), "ROLLBACK", FRESHET_TERMINATED, nullptr);
      if (!has_client) entry.session->end_subscriptions();
      lock.lock();
      entry.is_busy = false;
      freed_.notify_all();
    }
    std::erase_if(entries_, [](const auto& named) {
      const Entry& entry = named.second;
      return !entry.is_busy && entry.client == nullptr &&
             Clock::now() - entry.idle_since >= kLifeWithoutClient;
    });
  }
}

}  // namespace freshet::cli
