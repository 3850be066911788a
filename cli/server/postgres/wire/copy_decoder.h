// Splits the data of a COPY FROM STDIN into rows of texts for the engine.
#pragma once

#include <functional>

#include "server/postgres/wire/copy_options.h"

namespace freshet::cli::postgres {

class CopyDecoder {
 public:
  // Gives the next bytes, which last until the next call; none at the end.
  using Source = std::function<std::string_view()>;

  struct Field {
    std::string text;
    bool is_null = false;
  };

  // The options and the columns must outlive it.
  CopyDecoder(const CopyOptions& options, std::span<const Column> columns, size_t most_row_bytes,
              Source source);

  // A field for each column, valid until the next call; none at the end. Throws a SqlError that names the
  // row.
  std::span<const Field> next();

 private:
  static constexpr int kEnd = -1;

  int peek();
  int take();
  bool accept(char byte);
  // Whether the byte, which has been taken, ends a line. Takes the rest of a CRLF.
  bool ends_line(int byte);
  void take_bytes(size_t count, std::string& into);
  template <class T>
  T take_integer();

  void read_start();
  bool read_row();
  bool read_binary_row();
  // Each says whether the row goes on.
  bool read_text_field(Field& field);
  bool read_csv_field(Field& field, size_t column);
  void read_quoted(std::string& text);
  char read_escape();
  void convert(Field& field, const Column& column);

  const CopyOptions& options_;
  std::span<const Column> columns_;
  size_t most_row_bytes_;
  Source source_;
  std::string_view unread_;
  size_t row_bytes_ = 0;
  uint64_t rows_ = 0;
  bool is_in_header_ = false;
  std::vector<Field> fields_;
  // The last field as it was written, if that could be NULL or the end of the data.
  std::string written_;
  std::string converted_;
};

}  // namespace freshet::cli::postgres
