#include "db/writing/appender.h"

#include "column/decimal.h"

namespace freshet {
namespace {

std::vector<Type> staged_types(const Relation& table) {
  std::vector<Type> types = types_of(table.fields);
  std::ranges::transform(types, types.begin(), value_type);
  return types;
}

std::vector<Field> needed_columns(const Relation& table) {
  std::vector<Field> fields = table.fields;
  if (table.stream && table.stream->has_records()) fields.resize(table.stream->visible);
  return fields;
}

}  // namespace

Result<std::unique_ptr<Appender>> Appender::open(std::shared_ptr<Session> session, std::string_view table) {
  Database& database = session->database();
  const Database::Lock lock = database.lock_for_publishing();
  TRY_ASSIGN(const auto relation, insertable_table(database.catalog(), {.name = {std::string(table)}}));
  TRY(session->access().check(Permission::kInsert, *relation));
  return std::make_unique<Appender>(std::move(session), relation);
}

Appender::Appender(std::shared_ptr<Session> session, const std::shared_ptr<Relation>& table)
    : session_(std::move(session)),
      runtime_(session_->database().memory()),
      writer_(*session_, runtime_, table),
      columns_(needed_columns(*table)),
      staged_(runtime_.memory, staged_types(*table)),
      to_staged_(table->fields.size()),
      to_stored_(table->fields.size()),
      vectors_(table->fields.size()),
      arrow_(runtime_.memory, writer_.target_columns()) {}

void Appender::take(Status status) {
  if (!status && !row_error_ && next_ < staged_.width()) {
    Error& error = status.error();
    const std::string column = concat("column ", excerpt(writer_.table().fields[next_].name));
    row_error_ = error.code() == ErrorCode::kConstraint ? std::move(error) : std::move(error).within(column);
  }
  ++next_;
}

Result<Vector> Appender::convert(std::optional<Conversion>& conversion, const Vector& values, size_t rows,
                                 const Type& to) {
  if (!conversion || conversion->from != values.type->id()) {
    TRY_ASSIGN(Converter converter, Converter::bind(runtime_.memory, *values.type, to));
    conversion.emplace(Conversion{values.type->id(), std::move(converter)});
  }
  return conversion->converter.convert(values, rows);
}

Status Appender::convert_next(const Vector& value) {
  if (next_ >= staged_.width()) return {};
  TRY_ASSIGN(const Vector converted, convert(to_staged_[next_], value, 1, staged_[next_].type()));
  return store_next(converted);
}

void Appender::append_uint64(uint64_t value) {
  const int64_t held = hold_uint64(value);
  take(convert_next({&uint64_, &held}));
}

Status Appender::store_next(const Vector& value) {
  if (value.is_null(0) && !writer_.table().rules[next_].takes_null())
    return null_violation(writer_.table(), next_);
  TRY_ALLOC(staged_[next_].append(value, 1));
  return {};
}

void Appender::append_null() {
  take(next_ < staged_.width() ? store_next(Value(staged_[next_].type()).vector()) : Status());
}

void Appender::append_default() {
  if (next_ >= staged_.width() || !writer_.table().rules[next_].default_value) {
    append_null();
    return;
  }
  runtime_.environment = session_->start_statement();
  take(writer_.default_values(next_, 1).and_then([&](const Vector& value) { return store_next(value); }));
}

// A record's ROWTIME may follow its columns.
void Appender::complete_record() {
  const Relation& table = writer_.table();
  const size_t tail = staged_.width() - kRecordTail;
  if (next_ != table.stream->visible && next_ != tail + 1) return;
  for (; next_ < staged_.width(); ++next_) {
    if (!staged_[next_].push_nulls(1) && !row_error_) row_error_ = out_of_memory();
  }
}

Status Appender::end_row() {
  const StreamInfo* stream = writer_.table().stream.get();
  if (stream != nullptr && stream->has_records()) complete_record();
  const size_t given = std::exchange(next_, 0);
  if (given == staged_.width() && !row_error_) [[likely]] {
    staged_.set_rows(staged_.rows() + 1);
    return {};
  }
  staged_.truncate(staged_.rows());
  if (row_error_) return *std::exchange(row_error_, std::nullopt);
  return fail(ErrorCode::kMisuse, "the row has ", given, " values for ",
              stream != nullptr ? stream->visible : staged_.width(), " columns");
}

template <class Writes>
Status Appender::commit(const Writes& writes) {
  return session_->write(WriteKind::kRows, "appending to", writer_.table().name, [&]() -> Status {
    if (!writer_.table().dropped) TRY(session_->access().check(Permission::kInsert, writer_.table()));
    return writer_.transact(writes).map([](uint64_t) {});
  });
}

Status Appender::flush() {
  if (next_ != 0) return fail(ErrorCode::kMisuse, "the current row has not been ended");
  if (staged_.rows() == 0) return {};
  session_->forget_interrupt();
  if (writer_.table().engine) runtime_.environment = session_->start_statement();

  const auto write = [&]() -> Status {
    for (size_t i = 0; i < vectors_.size(); ++i) {
      const Type& stored = writer_.table().fields[i].type;
      vectors_[i] = staged_[i].vector();
      if (stored.id() != TypeId::kSymbol) continue;
      TRY_ASSIGN(vectors_[i], convert(to_stored_[i], vectors_[i], staged_.rows(), stored));
    }
    return writer_.insert(Batch{vectors_, staged_.rows()}, true);
  };
  TRY(commit(write));
  staged_.clear();
  return {};
}

void Appender::discard() {
  staged_.clear();
  next_ = 0;
  row_error_.reset();
}

Status Appender::append_arrow(const ArrowSchema& schema, const ArrowArray& array) {
  TRY(arrow_.open(schema, array));
  TRY(flush());
  runtime_.environment = session_->start_statement();

  const auto write = [&]() -> Status {
    for (int64_t left = array.length; left > 0;) {
      TRY(check_interrupt(session_->interrupt()));
      TRY_ASSIGN(const TargetBatch rows, arrow_.next());
      TRY(writer_.insert(rows, std::cmp_equal(rows.batch.rows, array.length)));
      left -= static_cast<int64_t>(rows.batch.rows);
    }
    return {};
  };
  return commit(write);
}

}  // namespace freshet
