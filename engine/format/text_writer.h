// Writing CSV, TSV and JSON lines that read back as the same values.
#pragma once

#include <string>
#include <vector>

#include "column/vector.h"
#include "format/text_format.h"
#include "host/host.h"

namespace freshet {

struct WriteOptions : TextOptions {
  // Puts an apostrophe before text that a spreadsheet would run as a formula. For CSV and TSV.
  bool guard_formulas = false;
};

class TextWriter {
 public:
  // `output` must outlive the writer.
  static Result<TextWriter> open(OutputStream& output, std::span<const Field> fields, WriteOptions options);

  // The batch starts with a column for each field.
  Status write(const Batch& batch);
  // Writes what is pending, and finishes the stream.
  Status finish();

 private:
  TextWriter(OutputStream& output, WriteOptions options, TextFormat format);

  Status start(std::span<const Field> fields);
  void add_delimited_row(const Batch& batch, size_t row);
  void add_cell(std::string_view text, bool guarded);
  void add_json_row(const Batch& batch, size_t row);
  Status flush();

  OutputStream* output_;
  WriteOptions options_;
  TextFormat format_;
  char delimiter_;
  size_t width_ = 0;
  std::vector<std::string> json_keys_;
  std::string pending_;
  std::string value_;
};

}  // namespace freshet
