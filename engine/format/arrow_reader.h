// Reading Arrow record batches into a table's types.
#pragma once

#include <vector>

#include "base/buffer.h"
#include "format/arrow_abi.h"
#include "format/target.h"

namespace freshet {

class ArrowColumn;

// The columns of a struct schema, each with the type that holds its values. Dictionary-encoded text is TEXT.
Result<std::vector<Field>> arrow_fields(const ArrowSchema& schema);

// Keep one for as long as the target stays the same: while the schema does too, it allocates nothing.
class ArrowReader {
 public:
  ArrowReader(Memory& memory, std::vector<TargetColumn> target);
  ArrowReader(const ArrowReader&) = delete;
  ArrowReader& operator=(const ArrowReader&) = delete;
  ~ArrowReader();

  // Starts on a struct array, which is borrowed until the last batch has been used. Columns match by name;
  // one that the target lacks is kNotFound. Malformed structs are kMisuse.
  Status open(const ArrowSchema& schema, const ArrowArray& array);

  // The next kLargestWrite rows or fewer, converted as INSERT does. Vectors may point into the array.
  // A NULL in a NOT NULL column is kConstraint.
  Result<TargetBatch> next();

 private:
  bool is_bound_to(const ArrowSchema& schema) const;
  Status bind(const ArrowSchema& schema);
  Status fill_omitted(size_t rows);

  std::vector<TargetColumn> target_;
  bool bound_ = false;
  std::vector<ArrowColumn> columns_;  // in the schema's order
  std::vector<size_t> places_;        // of each of those in the target
  std::vector<size_t> absent_;        // target columns that the schema lacks
  std::vector<Vector> vectors_;
  std::vector<const uint8_t*> omitted_;
  // What omitted columns point at.
  Buffer<uint8_t> ones_;
  Buffer<Interval> zeros_;
  const ArrowArray* array_ = nullptr;
  size_t done_ = 0;
};

}  // namespace freshet
