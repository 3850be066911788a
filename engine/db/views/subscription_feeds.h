#pragma once

#include "view/subscription_feed.h"
#include "view/view_set.h"

namespace freshet {

class Database;

// The feeds that a database's subscriptions read. Under the writing lock, and not the other.
class FeedSet {
 public:
  struct Source {
    Feed feed;
    // Set if it is a query's, which has one subscriber and no history.
    View* query = nullptr;
    // It lasts until one of these is dropped or replaced.
    std::vector<std::shared_ptr<Relation>> named;
  };

  FeedSet(Database& database, ViewSet& views) : database_(database), views_(views) {}

  bool empty() const { return sources_.empty(); }
  // Null if it has not joined one, or that has gone.
  Source* source_of(const Inbox& inbox) const;
  Standing standing_of(const Source& source) const {
    return standing_of(*source.feed.relation(), source.query);
  }

  // A table's or a listed view's.
  Source& join(Inbox& inbox, const std::shared_ptr<Relation>& relation, size_t history_bytes);
  // A new one, for a view that has been started.
  Source& join(Inbox& inbox, std::unique_ptr<View> query);
  void leave(Inbox& inbox);

  // The wave has been published.
  void deliver(const Wave& wave);
  // Resets or ends the subscriptions to what a change of definitions has replaced or dropped.
  void after_alter();

 private:
  Standing standing_of(const Relation& relation, const View* query) const;
  bool is_seeding(const View* view) const;
  Source& add(Source source);
  void remove(const Source& source);

  Database& database_;
  ViewSet& views_;
  std::vector<std::unique_ptr<Source>> sources_;
};

}  // namespace freshet
