#pragma once

#include "task/reshaper.h"
#include "task/topology.h"

namespace freshet {

// Turns the changes of a relation into records of a topic.
class Publisher {
 public:
  // All but the count must outlive it.
  Publisher(const Outlet& outlet, uint32_t partitions, const Relation& relation, Outbox& outbox);

  const Relation& relation() const { return relation_; }
  // With the relation as the delta has left it. Tombstones come first.
  Status publish(const Delta& delta);
  Status send(const Batch& rows, bool are_tombstones);

 private:
  Status send_tombstones(const Delta& delta);

  const Outlet& outlet_;
  uint32_t partitions_;
  const Relation& relation_;
  Outbox& outbox_;
  Reshaper reshaper_;
  RecordCodec codec_;
  Column marks_;
};

}  // namespace freshet
