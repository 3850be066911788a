// Giving rows away as Arrow record batches.
#pragma once

#include "column/vector.h"
#include "format/arrow_abi.h"

namespace freshet {

// Both fill `out` only on success, with memory from malloc that the receiver releases whenever it likes.

// A struct with a nullable child for each field.
Status export_arrow_schema(std::span<const Field> fields, ArrowSchema& out);

// A struct array with a child for each of the batch's columns.
Status export_arrow_array(const Batch& batch, ArrowArray& out);

}  // namespace freshet
