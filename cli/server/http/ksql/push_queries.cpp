#include "server/http/ksql/push_queries.h"

#include "text.h"

namespace freshet::cli {

void PushQueries::add(const std::string& id, const std::string& user, const std::shared_ptr<Feed>& feed) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(queries_, [](const auto& named) { return named.second.feed.expired(); });
  queries_[id] = {user, feed};
}

bool PushQueries::close(const std::string& id, const std::string& user) {
  std::unique_lock lock(mutex_);
  const auto found = queries_.find(id);
  if (found == queries_.end() ||
      (!same_ignoring_case(user, found->second.user) && !same_ignoring_case(user, kAdmin)))
    return false;
  const std::shared_ptr<Feed> feed = found->second.feed.lock();
  queries_.erase(found);
  lock.unlock();
  if (feed) feed->stop();
  return feed != nullptr;
}

}  // namespace freshet::cli
