// One request, with all that a route needs to answer it.
#pragma once

#include "server/http/message.h"
#include "server/http/sessions.h"

namespace freshet::cli {

class PushQueries;

// It lives until the last of its reply has been sent. Everything here throws Failure.
class Call {
 public:
  Call(Server& shared, Sessions& all_sessions, PushQueries& queries, Channel& channel, Request& asked)
      : server(shared), sessions(all_sessions), push_queries(queries), client(channel), request(asked) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { leave_session(); }

  // The body, which must be JSON. The view lasts as long as the call.
  JsonView json_body();
  // All of it has been read before a route is called, so that no statement waits for the client.
  std::string& body();

  // Makes session() that one.
  void join_session(const std::string& id);
  // The user's connection. The time limit of the call's statements starts at the first use.
  Session& session();
  // For a reply that goes on without statements: lifts the time limit, and frees the session.
  void leave_session();
  // Refuses a transaction that the end of the call would silently roll back.
  void check_no_transaction_is_lost();

  // Gives the reason for an interruption, in place of the engine's failure.
  Refusal explain(const Failure& failure) const;
  void notify(std::string notice) { notices_.push_back(std::move(notice)); }
  // Takes those of the call and of its session.
  std::vector<std::string> take_notices();
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  Server& server;
  Sessions& sessions;
  PushQueries& push_queries;
  Channel& client;
  Request& request;
  std::string user;
  // The variable part of the route's path.
  std::string name;
  // The client's own, which can only shorten the server's.
  std::optional<std::chrono::milliseconds> time_limit;

 private:
  Clock::time_point start_ = Clock::now();
  std::optional<std::string> body_;
  std::vector<std::string> notices_;
  Sessions::Lease session_;
  bool has_joined_ = false;
  std::optional<Watch> watch_;
};

}  // namespace freshet::cli
