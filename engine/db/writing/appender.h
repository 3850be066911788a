#pragma once

#include "db/session.h"
#include "db/writing/table_writer.h"
#include "format/arrow_reader.h"

namespace freshet {

// Gathers a table's rows value by value, outside any lock, and commits them together.
class Appender {
 public:
  static Result<std::unique_ptr<Appender>> open(std::shared_ptr<Session> session, std::string_view table);

  Appender(std::shared_ptr<Session> session, const std::shared_ptr<Relation>& table);

  // Those that a row needs. Null past the last.
  const Field* column(size_t index) const { return index < columns_.size() ? &columns_[index] : nullptr; }

  // Each gives the current row's next column. end_row() reports the first that failed.
  // `type` is the value's own, and T its layout.
  template <class T>
  void append(TypeId type, T value) {
    if (next_ < staged_.width() && staged_[next_].type().id() == type &&
        !staged_[next_].type().is_restricted() && staged_[next_].push(value)) [[likely]] {
      ++next_;
      return;
    }
    const Type own(type);
    take(convert_next({&own, &value}));
  }
  void append_uint64(uint64_t value);
  void append_null();
  void append_default();
  // For a value that is not valid in its own type.
  void reject(Error error) { take(std::move(error)); }

  Status end_row();
  Status flush();
  void discard();
  Status append_arrow(const ArrowSchema& schema, const ArrowArray& array);

 private:
  struct Conversion {
    TypeId from;
    Converter converter;
  };

  Status convert_next(const Vector& value);
  Status store_next(const Vector& value);
  Result<Vector> convert(std::optional<Conversion>& conversion, const Vector& values, size_t rows,
                         const Type& to);
  void take(Status status);
  void complete_record();
  template <class Writes>
  Status commit(const Writes& writes);

  std::shared_ptr<Session> session_;
  Runtime runtime_;
  TableWriter writer_;
  std::vector<Field> columns_;
  // Symbols wait as text, because only the writer may add to a dictionary.
  Chunk staged_;
  size_t next_ = 0;
  std::optional<Error> row_error_;
  // By column: from the last other type that it was given, and from its staged type to its stored one.
  std::vector<std::optional<Conversion>> to_staged_;
  std::vector<std::optional<Conversion>> to_stored_;
  std::vector<Vector> vectors_;
  ArrowReader arrow_;
  Type uint64_ = Type::unsigned_integer(64);
};

}  // namespace freshet
