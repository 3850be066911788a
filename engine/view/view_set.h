#pragma once

#include "view/table_view.h"
#include "view/teamwork.h"

namespace freshet {

// New versions of views, built beside the old ones and swapped in together.
struct Replacement {
  // The statement, to be run again if the database closes first.
  std::string sql;
  // What it names. The other views read that.
  std::shared_ptr<Relation> relation;
  // Then a paused view stays paused.
  bool is_rebuild = false;
  std::vector<std::unique_ptr<View>> views;
  // Those that had stopped before, and stay so. Any other that stops spoils the replacement.
  std::set<const View*> excused;

  // Null if none has.
  const View* failed_view() const;
};

// A database's maintained views, each after all that it reads. It changes under both of the database's locks.
class ViewSet {
 public:
  explicit ViewSet(ColumnStore& store) : store_(store) {}

  std::span<const std::unique_ptr<View>> listed() const { return listed_; }
  // Those of them that write to a table.
  std::span<TableView* const> writers() const { return writers_; }
  // Those of them whose rows time alone may change.
  std::span<View* const> timed() const { return timed_; }
  // Null unless one is being built.
  const Replacement* replacement() const { return replacement_ ? &*replacement_ : nullptr; }
  // Those that keep the queries of subscriptions. They are not in the catalog or stored, and nothing reads
  // them.
  std::span<const std::unique_ptr<View>> queries() const { return queries_; }
  // Those that are listed, then any others.
  std::span<View* const> all() const { return all_; }

  // Those of all() that read the relation, directly or not. For the writer, until the set changes.
  std::span<View* const> downstream(const Relation& relation) const;
  // The same for a wave. It may give more.
  std::span<View* const> downstream(const Wave& wave) const {
    return wave.in_place ? downstream(*wave.entries()[0].relation) : all();
  }
  // The view, and the listed ones that it reads, directly or not.
  std::set<const View*> with_upstream(const View& view) const;
  // Null unless the relation is a listed view's output.
  View* of(const Relation& relation) const;
  // The listed views that have it as a source.
  std::vector<View*> over(const Relation& relation) const;
  // The first with rows to seed, or null.
  View* seeding() const;
  bool is_being_seeded_from(const Relation& relation) const;
  // Whether each run of a view replaces the table's rows. Those may come back, so none ever just expires.
  bool replaces(const Relation& table) const;

  void add(std::unique_ptr<View> view);
  // Does nothing unless the relation is a listed view's output.
  void remove(const Relation& relation);
  void begin_replacement(Replacement replacement);
  Replacement end_replacement();
  void add_query(std::unique_ptr<View> view);
  std::unique_ptr<View> remove_query(const View& view);

  // Lets each view follow the wave, which grows on the way. For the writer.
  void propagate(Wave& wave) const;

 private:
  void count(const View& view, bool joins);
  std::span<View* const> find_downstream(const Relation& relation) const;

  ColumnStore& store_;
  std::vector<std::unique_ptr<View>> listed_;
  std::optional<Replacement> replacement_;
  std::vector<std::unique_ptr<View>> queries_;
  std::vector<View*> all_;
  std::vector<TableView*> writers_;
  std::vector<View*> timed_;
  std::unordered_map<const Relation*, View*> by_output_;
  // What downstream() has found.
  mutable std::unordered_map<const Relation*, std::vector<View*>> downstream_;
  mutable std::pair<const Relation*, std::span<View* const>> last_found_;
};

}  // namespace freshet
