// Reading CSV, TSV and JSON lines into a table's types.
#pragma once

#include <memory>
#include <vector>

#include "format/notation.h"
#include "format/target.h"
#include "format/text_format.h"
#include "host/host.h"

namespace freshet {

struct ReadOptions : TextOptions {
  // Drops and counts bad rows, instead of failing at the first.
  bool skip_errors = false;
  // The lines above the header, or above the first row. If unset, a title is looked for.
  std::optional<uint64_t> skipped_lines;
  // What is known of every column.
  Notation notation;
  // Those of the table that it is for, if there is one yet. They help to find the header.
  std::vector<std::string> column_names;
};

// Call bind(), and next() until it gives no rows. An error ends the reading.
class TargetReader {
 public:
  virtual ~TargetReader() = default;

  // Matches the input's columns to the target's: by name, or by position if there is no header.
  virtual Status bind(std::vector<TargetColumn> target) = 0;

  // Up to kBatchRows rows. The first bad row is an error that says where it is, and what its value is.
  virtual Result<TargetBatch> next() = 0;

  // After the last row: what the user should know of inferred types, and of skipped columns and rows.
  virtual std::vector<std::string> notices() const = 0;
};

// Memory use depends on the longest row, not on the length of the input. A bad row is kData.
class TextReader : public TargetReader {
 public:
  // Reads as far as the header. `input` must outlive the reader.
  static Result<std::unique_ptr<TextReader>> open(Memory& memory, InputStream& input, ReadOptions options);

  // Before bind(): columns for a new table, judged by the first rows, which next() still gives. SYMBOL comes
  // without a dictionary. Input that names no column is kData.
  virtual Result<std::vector<Field>> infer_fields() = 0;

  virtual uint64_t rows_skipped() const = 0;
};

}  // namespace freshet
