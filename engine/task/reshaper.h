#pragma once

#include "catalog/relation.h"

namespace freshet {

// Gives a relation's rows in other columns, which match by name. A SYMBOL becomes text. Of the columns that
// the relation lacks, a BIGINT at `time_field` is each row's time in milliseconds, and any other is NULL.
class Reshaper {
 public:
  Reshaper(Memory& memory, const Relation& from, std::span<const Field> to, size_t time_field);

  // `time` is for rows that have none. The caller may change the list, which lasts until the next call.
  Result<std::vector<Vector>*> reshape(const Batch& rows, int64_t time);

 private:
  Status fill(size_t column, const Batch& rows, int64_t time);

  std::vector<std::optional<size_t>> sources_;
  std::optional<size_t> time_source_;
  size_t time_field_;
  Chunk made_;
  std::vector<Vector> vectors_;
};

}  // namespace freshet
