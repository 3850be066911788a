#pragma once

#include <map>

#include "db/database.h"
#include "exec/row_source.h"

namespace freshet {

// How large a table's dictionaries were at some moment.
class SymbolMark {
 public:
  explicit SymbolMark(const Relation& table);

  void move_to_now();
  // Forgets the symbols that have been added since.
  void take_back() const;

 private:
  std::vector<std::pair<Dictionary*, uint32_t>> sizes_;
};

// A table as an open transaction has it.
struct StagedTable {
  std::shared_ptr<Relation> table;
  RowSet rows;
  int64_t next_row_id = 0;
  uint64_t rows_written = 0;
  SymbolMark symbols;  // before the first write
};

// What a connection has read and written since BEGIN. Until it writes, it reads the commit that its first
// query saw. From then on it is the only writer, so it reads the last commit, with its own writes.
class Transaction final : public RowSource {
 public:
  explicit Transaction(Database& database) : database_(database) {}

  // READ COMMITTED: each statement then reads the last commit, from the start.
  void set_reads_last_commit(bool reads) { reads_last_commit_ = reads; }
  // Whether it sees just what a statement outside it would.
  bool sees_last_commit() const { return reads_last_commit_ && !snapshot_ && !is_writer_; }
  bool is_writer() const { return is_writer_; }
  bool has_writes() const { return !staged_.empty(); }

  // Under either lock.

  // Comes before rows_of(), for all that a statement reads. Gives the commit that it will see.
  Result<uint64_t> start_reading(std::span<const std::shared_ptr<Relation>> relations);
  const RowSet& rows_of(const Relation& relation) const override;
  const RowSet& committed_rows_of(const Relation& relation) const override;
  std::shared_ptr<const RollupState> rollup_state_of(const Relation& relation) const override;
  bool is_indexed(const Relation& relation) const override;
  // A table with staged writes that a maintained view follows, or null.
  const Relation* staged_source_of(const Relation& view) const;
  // While a copy of this lives, a rollback keeps the symbols that rows already read may point at.
  std::shared_ptr<const void> lease() const { return lease_; }

  // Under the writing lock.

  // Fails if something that it has read has changed since, as its writes might then rest on what is gone.
  Status check_reads_are_current() const;
  void set_writer(bool is_writer) { is_writer_ = is_writer; }
  void drop_snapshot() { snapshot_.reset(); }

  // Null if it has not written to the table.
  const StagedTable* find(const Relation& table) const;
  // All or nothing. `symbols` are as they were before the edit.
  Status stage(const std::shared_ptr<Relation>& table, TableEdit edit, const SymbolMark& symbols);
  // It is stored with the commit, in place of any with its id.
  void stage(Job job);
  // Null unless one with that id is staged.
  const Job* staged_job(int32_t id) const;
  // Gives a staged table other rows, which may have the ids of committed ones.
  void restage(const Relation& table, RowSet rows);
  // After a failure, the writes are still staged.
  Status commit();
  void roll_back();

  // These need no lock unless it is the writer.

  Status add_savepoint(std::string name);
  // Forgets the later savepoints. Then it either undoes the writes since this one, or forgets that too.
  Status return_to(const ast::Name& savepoint, bool undoes);

 private:
  struct Seen {
    std::shared_ptr<Relation> relation;
    RowSet rows;
    std::shared_ptr<const RollupState> rollup_state;
    bool was_read = false;
  };
  struct Snapshot {
    uint64_t commit = 0;
    std::map<const Relation*, Seen> relations;
  };

  struct Savepoint {
    std::string name;
    std::vector<StagedTable> staged;
    std::vector<Job> jobs;
  };

  // Null if it reads the last commit.
  const Seen* seen(const Relation& relation) const;
  void unstage();

  Database& database_;
  bool reads_last_commit_ = false;
  bool is_writer_ = false;
  std::optional<Snapshot> snapshot_;
  std::vector<StagedTable> staged_;
  std::vector<Job> jobs_;
  std::vector<Savepoint> savepoints_;
  std::shared_ptr<const void> lease_ = std::make_shared<char>();
};

}  // namespace freshet
