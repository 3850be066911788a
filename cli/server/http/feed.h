// A subscription whose events go to a client.
#pragma once

#include "server/http/call.h"

namespace freshet::cli {

class Feed {
 public:
  // Gathers the text of a reply, and sends it when there is enough.
  class Output {
   public:
    explicit Output(const Sink& sink) : sink_(sink) {}
    // To be called after each row.
    void send_if_full();
    void send();

    std::string text;

   private:
    const Sink& sink_;
  };

  enum class Ending { kByListener, kStopped, kClientGone, kDraining };

  // Subscribes with a statement of the call's session, and leaves that. Throws Failure.
  Feed(Call& call, const Statement& statement, uint64_t from_commit);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed() { --subscribers_; }

  // Gives each event to `listen`, until that returns false. When there is no event for a while it sends
  // `heartbeat`, for the sake of proxies. Throws Failure.
  Ending run(Output& output, std::string_view heartbeat, const std::function<bool(freshet_result*)>& listen);
  // Any thread may call it.
  void stop();

  // What subscribing gave.
  std::vector<std::string> notices;

 private:
  Channel& client_;
  Metric& subscribers_;
  Signal has_news_;
  std::atomic<bool> is_stopped_ = false;
  Subscription subscription_;
};

// The columns of an event before those that were subscribed to.
inline constexpr size_t kWeightColumn = 1;
inline constexpr size_t kEventColumns = 2;

}  // namespace freshet::cli
