#include "db/streams/record_stamps.h"

#include "db/tables/table_definition.h"
#include "db/writing/table_writer.h"
#include "exec/row_filter.h"
#include "plan/views/stream_binder.h"

namespace freshet {
namespace {

constexpr int64_t kLatestRowTime = kMaxTimestamp / kMicrosPerMilli;
// Without MAX_AHEAD, a row that is further ahead of the clock is only reported.
constexpr int64_t kSuspectMillisAhead = kMicrosPerDay / kMicrosPerMilli;

template <class T>
bool push_or_null(Column& column, const std::optional<T>& value) {
  return value ? column.push(*value) : column.push_nulls(1);
}

}  // namespace

RecordCodec::RecordCodec(Memory& memory, const Relation& relation)
    : relation_(relation),
      key_(memory, relation.stream->key_format, relation.fields, relation.stream->key),
      value_(memory, relation.stream->value_format, relation.fields,
             relation.stream->value_columns(relation.fields)) {}

RawRecord RecordCodec::encode(const Batch& rows, size_t row) {
  const bool is_tombstone = rows.columns[relation_.fields.size() - 2].values<uint8_t>()[row] != 0;
  RawRecord record{key_.encode(rows, row), is_tombstone ? std::nullopt : value_.encode(rows, row)};
  const ast::StreamWindow::Kind window = relation_.stream->window;
  if (window == ast::StreamWindow::Kind::kNone) return record;
  // As Kafka Streams has it, the key ends with a session's end, and then with any window's start.
  windowed_key_ = record.key.value_or("");
  for (const std::string_view bound : {kWindowEnd, kWindowStart}) {
    if (bound == kWindowStart || window == ast::StreamWindow::Kind::kSession)
      append_big_endian(windowed_key_, rows.columns[*relation_.find_column(bound)].values<uint64_t>()[row],
                        sizeof(int64_t));
  }
  return {windowed_key_, record.value};
}

Status RecordCodec::decode(const RawRecord& record, int64_t time, Chunk& rows) {
  const size_t tail = rows.width() - kRecordTail;
  Status status =
      key_.decode(record.key, rows).map_error([](Error error) { return std::move(error).within("the key"); });
  if (status) status = value_.decode(record.value, rows);
  if (status && !(rows[tail].push(time) && rows[tail + 1].push(static_cast<uint8_t>(record.value ? 0 : 1)) &&
                  rows[tail + 2].push(int64_t{0})))
    status = out_of_memory();
  status ? rows.set_rows(rows.rows() + 1) : rows.truncate(rows.rows());
  return status;
}

std::vector<Field> record_error_fields() {
  return {{"source", TypeId::kText},   {"topic", TypeId::kText}, {"record_offset", TypeId::kInt64},
          {"key", TypeId::kBlob},      {"value", TypeId::kBlob}, {"reason", TypeId::kText},
          {"time", TypeId::kTimestamp}};
}

std::shared_ptr<Relation> make_error_table(ColumnStore& store) {
  auto errors = make_table(store, std::string(kRecordErrors), record_error_fields(), std::nullopt,
                           ast::PartitionUnit::kNone);
  errors->stream = std::make_shared<const StreamInfo>(
      StreamInfo{.role = StreamInfo::Role::kErrors, .visible = errors->fields.size()});
  return errors;
}

RecordStamps::RecordStamps(Session& session, Runtime& runtime, const Relation& table)
    : session_(session),
      runtime_(runtime),
      table_(table),
      info_(*table.stream),
      time_field_(table.fields.size() - kRecordTail),
      tail_(runtime.memory, types_of(std::span(table.fields).last(kRecordTail))),
      kept_(runtime.memory),
      picked_(runtime.memory, types_of(table.fields)),
      rejects_(runtime.memory, types_of(record_error_fields())) {}

Status RecordStamps::begin() {
  Database& database = session_.database();
  if (!column_time_ && !info_.time_column.empty()) {
    BindContext context{database.catalog(), database.zones(), runtime_};
    TRY_ASSIGN(const Expression time, bind_row_time(context, table_.fields, info_));
    column_time_.emplace(runtime_, time);
  }
  now_ = database.now();
  arrival_ = database.topics().next_arrival();
  latest_ = info_.max_ahead == 0 ? kLatestRowTime
                                 : std::min(kLatestRowTime, (now_ / kMicrosPerMilli) + info_.max_ahead);
  if (has_rejects()) rejects_.release();
  return {};
}

// It is -1 where the TIMESTAMP column gives none.
Result<Vector> RecordStamps::times_of(const Batch& given, const uint8_t* tombstones) {
  const Vector& own = given.columns[time_field_];
  if (!column_time_ && own.nulls == nullptr) return own;
  TRY_ASSIGN(const Batch read, column_time_ ? column_time_->evaluate(given) : Batch{});
  if (column_time_ && read.columns[0].nulls == nullptr) return read.columns[0];
  auto* times = tail_[0].extend<int64_t>(given.rows);
  TRY_ALLOC(times);
  for (size_t row = 0; row < given.rows; ++row) {
    if (column_time_ && !read.columns[0].is_null(row)) {
      times[row] = read.columns[0].values<int64_t>()[row];
    } else if (column_time_ && tombstones[row] == 0) {
      times[row] = -1;
    } else {
      times[row] = own.is_null(row) ? now_ / kMicrosPerMilli : own.values<int64_t>()[row];
    }
  }
  return tail_[0].vector();
}

Result<Batch> RecordStamps::stamp(const Batch& given) {
  tail_.clear();
  auto* tombstones = tail_[1].extend<uint8_t>(given.rows);
  auto* arrivals = tail_[2].extend<int64_t>(given.rows);
  TRY_ALLOC(tombstones != nullptr && arrivals != nullptr);
  const Vector marks = given.columns[time_field_ + 1];
  for (size_t row = 0, rows = given.rows; row < rows; ++row)
    tombstones[row] = marks.is_null(row) ? 0 : marks.values<uint8_t>()[row];
  std::fill_n(arrivals, given.rows, arrival_);
  TRY_ASSIGN(const Vector times, times_of(given, tombstones));
  vectors_.assign(given.columns.begin(), given.columns.begin() + static_cast<ptrdiff_t>(time_field_));
  vectors_.insert(vectors_.end(), {times, tail_[1].vector(), tail_[2].vector()});
  const Batch rows{vectors_, given.rows};

  // A negative time counts as very late here.
  const uint64_t greatest = std::ranges::max(std::span(times.values<uint64_t>(), rows.rows));
  const auto lacks_value = [&](size_t column) { return has_null(rows.columns[column], rows.rows); };
  if (std::cmp_greater(greatest, latest_) ||
      (info_.role == StreamInfo::Role::kRecords && std::ranges::any_of(info_.key, lacks_value)))
    return without_faulty(rows);
  if (info_.max_ahead == 0 && info_.role != StreamInfo::Role::kRecords &&
      static_cast<int64_t>(greatest) > (now_ / kMicrosPerMilli) + kSuspectMillisAhead)
    session_.database().notify(granted_name(table_),
                               concat("a record of topic ", excerpt(info_.topic),
                                      " is over a day ahead of the clock, and closes the windows before it; "
                                      "MAX_AHEAD keeps such records out"));
  return rows;
}

std::string_view RecordStamps::fault_of(const Batch& rows, size_t row) const {
  const int64_t time = rows.columns[time_field_].values<int64_t>()[row];
  if (time < 0 || time > kLatestRowTime) return "its timestamp is missing, cannot be read or is out of range";
  if (time > latest_) return "its timestamp is further ahead of the clock than MAX_AHEAD allows";
  const auto is_null = [&](size_t column) { return rows.columns[column].is_null(row); };
  return info_.role == StreamInfo::Role::kRecords && std::ranges::all_of(info_.key, is_null)
             ? "its key is NULL"
             : "";
}

Result<Batch> RecordStamps::without_faulty(const Batch& rows) {
  RecordCodec codec(runtime_.memory, table_);
  kept_.clear();
  for (uint32_t row = 0; row < rows.rows; ++row) {
    const std::string_view fault = fault_of(rows, row);
    if (fault.empty()) TRY_ALLOC(kept_.push(row));
    if (!fault.empty()) TRY(reject(codec.encode(rows, row), std::nullopt, fault));
  }
  return pick_rows(rows, kept_, picked_);
}

Status RecordStamps::reject(const RawRecord& record, std::optional<int64_t> offset, std::string_view reason) {
  TRY_ALLOC(rejects_[0].push(owner_name(table_.name, info_.role)) &&
            rejects_[1].push(std::string_view(info_.topic)) && push_or_null(rejects_[2], offset) &&
            push_or_null(rejects_[3], record.key) && push_or_null(rejects_[4], record.value) &&
            rejects_[5].push(reason) && rejects_[6].push(now_));
  rejects_.set_rows(rejects_.rows() + 1);
  return {};
}

Status RecordStamps::store_rejects() {
  TableWriter writer(session_, runtime_, session_.database().catalog().find(kRecordErrors));
  TRY(writer.transact([&] { return writer.insert(rejects_.batch()); }));
  session_.database().notify(granted_name(table_),
                             concat(excerpt(owner_name(table_.name, info_.role)), " skips ", rejects_.rows(),
                                    rejects_.rows() == 1 ? " record" : " records", ", which ", kRecordErrors,
                                    " keeps; the first because ", rejects_[5].vector().text(0)));
  rejects_.release();
  return {};
}

}  // namespace freshet
