#include "server/http/feed.h"

#include "database.h"
#include "server/http/row_reply.h"

namespace freshet::cli {
namespace {

constexpr std::chrono::milliseconds kHeartbeatInterval{15'000};
// So that a feed which never runs dry still notices the end of its client, or of the server.
constexpr size_t kEventsPerTurn = 256;

}  // namespace

void Feed::Output::send_if_full() {
  if (text.size() >= kPieceOfReply) send();
}

void Feed::Output::send() {
  sink_(text);
  text.clear();
}

Feed::Feed(Call& call, const Statement& statement, uint64_t from_commit)
    : client_(call.client),
      subscribers_(
          call.server.metrics.series("freshet_http_subscribers", "Event streams and push queries.")) {
  subscription_ = subscribe(statement.get(), {.from_commit = from_commit,
                                              .queue_bytes = call.server.limits.buffer_bytes,
                                              .context = &has_news_,
                                              .wake = Signal::raise_at});
  notices = call.take_notices();
  call.leave_session();
  ++subscribers_;
}

Feed::Ending Feed::run(Output& output, std::string_view heartbeat,
                       const std::function<bool(freshet_result*)>& listen) {
  while (true) {
    has_news_.clear();
    if (is_stopped_) return Ending::kStopped;
    size_t events = 0;
    for (; events < kEventsPerTurn; ++events) {
      freshet_result* polled = nullptr;
      call(freshet_poll, subscription_.get(), 0, &polled);
      const Result event(polled);
      if (!event) break;
      if (!listen(event.get())) return Ending::kByListener;
    }
    output.send();
    const bool has_more = events == kEventsPerTurn;
    const Channel::Wait outcome =
        client_.await(has_more ? std::chrono::milliseconds() : kHeartbeatInterval, &has_news_);
    if (outcome == Channel::Wait::kDraining) return Ending::kDraining;
    if (outcome == Channel::Wait::kInput) return Ending::kClientGone;
    if (outcome == Channel::Wait::kTimeout && !has_more) output.text += heartbeat;
  }
}

void Feed::stop() {
  is_stopped_ = true;
  has_news_.raise();
}

}  // namespace freshet::cli
