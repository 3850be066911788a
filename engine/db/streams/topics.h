// Moving records between topics and the relations that share them.
#pragma once

#include "catalog/catalog.h"

namespace freshet {

class Database;
class Session;

// A topic is a table of raw records. Each relation on it sends its own rows there, and a declared one reads
// all others. Their jobs say how far each has come, and are stored with the rows, so every record is moved
// once.
//
// Rows are not encoded until the topic is *open*: until it is shared, read or produced to.
// Under the writing lock.
class Topics {
 public:
  // A batch of keys, values and timestamps, of which any may be NULL; no rows at the end.
  using RecordSource = std::function<Result<Batch>()>;

  explicit Topics(Database& database) : database_(database) {}

  // Later than that of any record so far.
  int64_t next_arrival();
  // While there is one, all records arrive together, and no earlier than that.
  void hold_arrival(std::optional<int64_t> arrival) { held_arrival_ = arrival; }
  // Moves all that is waiting for an open topic, or for the stream of a persistent INSERT.
  Status pump();
  // Opens the topic, if there are rows to send, and brings it and its readers up to date.
  Status sync(Session& session, std::string_view topic);
  // Gives the number of records.
  Result<uint64_t> produce(Session& session, std::string_view topic, const RecordSource& next);

 private:
  struct Member {
    std::shared_ptr<Relation> relation;
    int32_t job = 0;
  };
  struct Topic {
    std::shared_ptr<Relation> records;
    std::vector<Member> members;
  };

  void refresh();
  bool has_unsent(const Member& member) const;
  bool has_work(const Topic& topic) const;
  Status exchange(Session& session, const Topic& topic);
  Status deliver(Session& session, const Member& query);

  Database& database_;
  int64_t last_arrival_ = 0;
  std::optional<int64_t> held_arrival_;
  uint64_t catalog_version_ = 0;  // of the rest
  std::map<std::string, Topic, std::less<>> topics_;
  std::vector<Member> inserts_;
};

// Whether it sends its rows to its topic.
bool is_topic_member(const Relation& relation);
std::shared_ptr<Relation> make_topic_table(ColumnStore& store, const std::string& topic, int64_t retention);
// The streams and tables that are on it, without their helpers.
std::vector<const Relation*> users_of_topic(const Catalog& catalog, std::string_view topic);

Status check_topic_name(std::string_view topic);

}  // namespace freshet
