// What the readers of files and of Arrow are asked for, and what they give.
#pragma once

#include <string>

#include "column/vector.h"

namespace freshet {

// A column of the table that rows are read for. Reading for a SYMBOL column adds to its dictionary, so only
// the writer may do it.
struct TargetColumn {
  std::string name;
  Type type;
  bool not_null = false;
  // Whether the caller has a value for rows that leave the column out. Without one, leaving out a
  // NOT NULL column is an error.
  bool has_default = false;
};

// Rows in the target's columns and types, valid until the reader is next called. No rows means the end.
struct TargetBatch {
  Batch batch;
  // For each column, a byte a row: 1 where the input left the column out, so that the row holds a NULL in
  // place of the default. Null if no row did.
  std::span<const uint8_t* const> omitted;
};

}  // namespace freshet
