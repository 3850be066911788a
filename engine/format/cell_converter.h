#pragma once

#include <functional>

#include "format/cells.h"
#include "format/converter.h"
#include "format/notation.h"
#include "format/target.h"

namespace freshet {

// Turns cells into a target's vectors, a column at a time.
class CellConverter {
 public:
  static constexpr size_t kUnused = SIZE_MAX;

  // Told of each bad cell's row, column and cause, in the order of the file. Success drops the row.
  using Reject = std::function<Status(size_t row, size_t column, const Error& cause)>;

  explicit CellConverter(Memory& memory) : kept_(memory), omitted_flags_(memory), zeros_(memory) {}

  // `places` has the target column, or kUnused, of each column of cells.
  // With `notations`, one for each of those, a value may be written in other ways than a cast takes.
  Status bind(std::vector<TargetColumn> target, std::span<const size_t> places,
              std::span<const Notation> notations = {});

  Result<TargetBatch> convert(Cells& cells, const Reject& reject);

 private:
  struct Source {
    size_t column;
    size_t place;
    Converter converter;
    std::optional<Notation> notation;
    // Set for good once a cast has not been enough.
    bool standardises = false;
    Vector texts;
    bool has_bad_cell = false;
  };

  Result<bool> cast_column(Source& source, Cells& cells);
  Result<bool> convert_fallible(Cells& cells);
  Status check_cell(Source& source, const Cells& cells, size_t row);
  Status drop_bad_rows(Cells& cells, const Reject& reject);
  Status mark_omitted(const Cells& cells);

  std::vector<TargetColumn> target_;
  std::vector<Source> sources_;
  std::vector<size_t> absent_;  // target columns without a source
  std::vector<Vector> vectors_;
  std::vector<const uint8_t*> omitted_;
  Buffer<uint32_t> kept_;
  Buffer<uint8_t> omitted_flags_;
  Buffer<Interval> zeros_;
};

}  // namespace freshet
