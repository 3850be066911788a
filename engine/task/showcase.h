// The rows of a worker's tasks, together in the tables of one other database, where they can be queried. A
// row's id there ends in the number of its partition.
#pragma once

#include "task/topology.h"

namespace freshet {

// Makes the tables that are missing, and takes out the rows of a partition, or of all.
Status withdraw_rows(const Topology& topology, std::optional<uint32_t> partition, Session& session);

class Showcase {
 public:
  Showcase(const Topology& topology, const Catalog& own, uint32_t partition);

  // Keeps rows of the error table for the next show().
  Status add_errors(const Batch& rows);
  // One commit, or nothing. The first with rows replaces whatever the partition had there.
  Status show(Session& session, bool with_rows);

 private:
  struct Shown {
    std::shared_ptr<Relation> relation;
    // The version that the other database has.
    std::optional<RowSet> rows;
  };

  Result<RowSet> updated(const Shown& shown, const Relation& table) const;

  uint32_t partition_;
  std::vector<Shown> shown_;
  Chunk errors_;
};

}  // namespace freshet
