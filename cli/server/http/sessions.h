// Sessions that last from one HTTP request to the next.
#pragma once

#include <map>
#include <memory>

#include "server/server.h"
#include "session.h"

namespace freshet::cli {

// A session belongs to one user, and serves one request at a time. Its transaction and its subscriptions cost
// other clients something, so they last only while the connection that used it last is open, or another soon
// takes over.
//
// Any thread may use this. Everything here throws Failure.
class Sessions {
 public:
  // The session is free again when its last copy goes.
  using Lease = std::shared_ptr<Session>;

  explicit Sessions(Server& server);
  Sessions(const Sessions&) = delete;
  Sessions& operator=(const Sessions&) = delete;
  ~Sessions();

  // One that lasts only as long as its lease.
  Lease temporary(const std::string& user) const;
  // Does nothing if it is open.
  void open(const std::string& user, const std::string& id, const Channel& client);
  // If the session has lost its transaction or its subscriptions, this fails once, to say so.
  Lease lease(const std::string& user, const std::string& id, const Channel& client);
  void close(const std::string& user, const std::string& id);

  bool has_one_of(const Channel& client) const;
  void client_has_left(const Channel& client);

 private:
  struct Entry {
    Lease session;
    const Channel* client = nullptr;
    bool is_busy = false;
    // When its last request ended, or its client left.
    Clock::time_point idle_since;
    // For how long its idle transaction has kept other writers waiting.
    Clock::duration held_up{};
    // What the next request is to be told.
    std::string loss;
  };
  using Entries = std::map<std::pair<std::string, std::string>, Entry>;
  using Lock = std::unique_lock<std::mutex>;

  Entries::iterator await_free(Lock& lock, const std::string& user, const std::string& id);
  void assign(Entry& entry, const Channel& client);
  void patrol();
  std::string due_loss(Entry& entry) const;

  Server& server_;
  mutable std::mutex mutex_;
  std::condition_variable freed_;
  std::condition_variable opened_;
  Entries entries_;
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace freshet::cli
