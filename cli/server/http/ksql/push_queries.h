// The push queries that are running, so that another request can close one.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "server/http/feed.h"

namespace freshet::cli {

// Any thread may use it.
class PushQueries {
 public:
  // The query is listed for as long as its feed lives.
  void add(const std::string& id, const std::string& user, const std::shared_ptr<Feed>& feed);
  // False unless there is such a query, and it is the user's or the user is admin.
  bool close(const std::string& id, const std::string& user);

 private:
  struct Query {
    std::string user;
    std::weak_ptr<Feed> feed;
  };

  std::mutex mutex_;
  std::map<std::string, Query> queries_;
};

}  // namespace freshet::cli
