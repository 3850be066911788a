#include "db/streams/topics.h"

#include "db/access/authorization.h"
#include "db/writing/table_writer.h"
#include "plan/views/stream_binder.h"
#include "view/stream_definition.h"

namespace freshet {
namespace {

using Role = StreamInfo::Role;

// The columns of a topic's table.
constexpr size_t kKeyColumn = 0;
constexpr size_t kValueColumn = 1;
constexpr size_t kTimeColumn = 2;

int64_t end_id(const RowSet& rows) { return rows.rows() == 0 ? 1 : rows.segments().back()->last().id + 1; }

const RowSet& rows_in(const Session& session, const Relation& relation) {
  const StagedTable* staged = session.staged(relation);
  return staged != nullptr ? staged->rows : relation.rows;
}

int64_t next_id_in(const Session& session, const Relation& table) {
  const StagedTable* staged = session.staged(table);
  return staged != nullptr ? staged->next_row_id : table.next_row_id;
}

// Passes the rows from the id `first` up to `end`. Records are in the order of their ids.
Status read_records(const RowSet& rows, int64_t first, int64_t end,
                    const std::function<Status(const Batch&)>& take) {
  const auto segments = rows.segments();
  SegmentReader reader;
  std::vector<Vector> vectors;
  for (auto segment = std::ranges::lower_bound(segments, first, {},
                                               [](const Ref<Segment>& some) { return some->last().id; });
       segment != segments.end() && (*segment)->first().id < end; ++segment) {
    TRY_ASSIGN(const Batch all, reader.read(**segment));
    const std::span ids(all.columns.back().values<int64_t>(), all.rows);
    const auto from = static_cast<size_t>(std::ranges::lower_bound(ids, first) - ids.begin());
    const auto to = static_cast<size_t>(std::ranges::lower_bound(ids, end) - ids.begin());
    if (from < to) TRY(take(slice(all, from, to - from, vectors)));
  }
  return {};
}

std::optional<std::string_view> bytes_at(const Vector& column, size_t row) {
  return column.is_null(row) ? std::nullopt : std::optional(column.text(row));
}

// Writes batches of keys, values and timestamps to a topic.
class TopicWriter {
 public:
  TopicWriter(Session& session, std::shared_ptr<Relation> topic)
      : database_(session.database()),
        runtime_(database_.memory()),
        writer_(session, runtime_, std::move(topic)),
        stamps_(runtime_.memory, std::array<Type, 2>{TypeId::kInt64, TypeId::kTimestamp}) {}

  Result<uint64_t> transact(const std::function<Status()>& writes) { return writer_.transact(writes); }

  Status write(const Batch& records) {
    stamps_.clear();
    auto* times = stamps_[0].extend<int64_t>(records.rows);
    auto* arrivals = stamps_[1].extend<int64_t>(records.rows);
    TRY_ALLOC(times != nullptr && arrivals != nullptr);
    const Vector& given = records.columns[kTimeColumn];
    const int64_t now = database_.now() / kMicrosPerMilli;
    for (size_t row = 0; row < records.rows; ++row)
      times[row] = given.is_null(row) ? now : given.values<int64_t>()[row];
    std::fill_n(arrivals, records.rows, database_.topics().next_arrival());
    const std::array columns{records.columns[kKeyColumn], records.columns[kValueColumn], stamps_[0].vector(),
                             stamps_[1].vector()};
    return writer_.insert(Batch{columns, records.rows});
  }

 private:
  Database& database_;
  Runtime runtime_;
  TableWriter writer_;
  Chunk stamps_;
};

Status send_rows(Session& session, const Relation& relation, int64_t first_id,
                 const std::shared_ptr<Relation>& topic) {
  Memory& memory = session.database().memory();
  RecordCodec codec(memory, relation);
  Chunk parts(memory, std::array<Type, 2>{TypeId::kBlob, TypeId::kBlob});
  TopicWriter writer(session, topic);
  const auto send = [&](const Batch& rows) -> Status {
    parts.clear();
    for (size_t row = 0; row < rows.rows; ++row) {
      const auto [key, value] = codec.encode(rows, row);
      TRY_ALLOC((key ? parts[0].push(*key) : parts[0].push_nulls(1)) &&
                (value ? parts[1].push(*value) : parts[1].push_nulls(1)));
    }
    const std::array columns{parts[0].vector(), parts[1].vector(),
                             rows.columns[relation.fields.size() - kRecordTail]};
    return writer.write({columns, rows.rows});
  };
  const RowSet rows = rows_in(session, relation);
  return writer.transact([&] { return read_records(rows, first_id, INT64_MAX, send); }).map([](uint64_t) {});
}

// The ranges are of ids, and leave out their ends.
Status decode_records(Session& session, const RowSet& topic,
                      std::span<const std::pair<int64_t, int64_t>> ranges,
                      const std::shared_ptr<Relation>& table) {
  Runtime runtime(session.database().memory());
  RecordCodec codec(runtime.memory, *table);
  Chunk rows(runtime.memory, types_of(table->fields));
  TableWriter writer(session, runtime, table);
  const auto decode = [&](const Batch& records) -> Status {
    rows.clear();
    for (size_t row = 0; row < records.rows; ++row) {
      const RawRecord record{bytes_at(records.columns[kKeyColumn], row),
                             bytes_at(records.columns[kValueColumn], row)};
      Status decoded = codec.decode(record, records.columns[kTimeColumn].values<int64_t>()[row], rows);
      if (decoded) continue;
      if (decoded.error().code() == ErrorCode::kMemory) return decoded;
      TRY(writer.stamps().reject(record, records.columns.back().values<int64_t>()[row] - 1,
                                 decoded.error().message()));
    }
    return writer.insert(rows.batch());
  };
  const auto decode_all = [&]() -> Status {
    for (const auto& [first, end] : ranges) TRY(read_records(topic, first, end, decode));
    return {};
  };
  return writer.transact(decode_all).map([](uint64_t) {});
}

// Passes a query's records from an id on, in the columns of a stream.
Status read_as(const Relation& result, int64_t first_id, const Relation& stream,
               const std::function<Status(const Batch&)>& take) {
  Chunk nulls(result.rows.memory(), types_of(stream.fields));
  std::vector<Vector> columns(nulls.width());
  return read_records(result.rows, first_id, INT64_MAX, [&](const Batch& rows) -> Status {
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::optional<size_t> source = result.find_column(stream.fields[i].name);
      if (!source && nulls[i].size() < rows.rows) TRY_ALLOC(nulls[i].push_nulls(rows.rows - nulls[i].size()));
      columns[i] = source ? rows.columns[*source] : nulls[i].vector();
    }
    return take({columns, rows.rows});
  });
}

// Merges the runs of records that end at these rows. Each keeps its own order.
Status insert_by_time(TableWriter& writer, Chunk& records, const std::vector<size_t>& ends) {
  const int64_t* times = records[records.width() - kRecordTail].values<int64_t>();
  std::vector<size_t> next{0};
  next.insert(next.end(), ends.begin(), ends.end() - 1);
  Buffer<uint32_t> order(records[0].memory());
  Chunk merged(order.memory(), types_of(writer.table().fields));
  for (size_t left = records.rows(); left != 0;) {
    size_t best = ends.size();
    for (size_t run = 0; run < ends.size(); ++run) {
      if (next[run] < ends[run] && (best == ends.size() || times[next[run]] < times[next[best]])) best = run;
    }
    TRY_ALLOC(order.push(static_cast<uint32_t>(next[best]++)));
    if (--left != 0 && order.size() < kBatchRows) continue;
    TRY_ALLOC(merged.append(records.batch(), order));
    TRY(writer.insert(merged.batch()));
    merged.clear();
    order.clear();
  }
  return {};
}

bool reads_topic(const Relation& member) { return member.kind == ast::ObjectKind::kTable; }

}  // namespace

bool is_topic_member(const Relation& relation) {
  return relation.has_role(Role::kStream) || relation.has_role(Role::kRecords) ||
         relation.has_role(Role::kChanges);
}

std::shared_ptr<Relation> make_topic_table(ColumnStore& store, const std::string& topic, int64_t retention) {
  std::vector<Field> fields{{"key", TypeId::kBlob},
                            {"value", TypeId::kBlob},
                            {"timestamp", TypeId::kInt64},
                            {std::string(kArrived), TypeId::kTimestamp}};
  return make_record_table(
      store, topic_table_name(topic), std::move(fields),
      {.role = Role::kTopic, .topic = topic, .visible = kTimeColumn + 1, .retention = retention});
}

std::vector<const Relation*> users_of_topic(const Catalog& catalog, std::string_view topic) {
  std::vector<const Relation*> users;
  for (const auto& [name, relation] : catalog.streams()) {
    if (relation->stream->is_listed() && relation->stream->topic == topic) users.push_back(relation.get());
  }
  return users;
}

Status check_topic_name(std::string_view topic) {
  if (!topic.empty() && is_valid_utf8(topic) &&
      topic.find_first_of(std::string_view("^\0", 2)) == std::string_view::npos)
    return {};
  return fail(ErrorCode::kInvalid, "invalid topic name ", excerpt(topic));
}

void Topics::refresh() {
  const Catalog& catalog = database_.catalog();
  if (std::exchange(catalog_version_, catalog.version()) == catalog.version()) return;
  last_arrival_ = std::max(last_arrival_, latest_arrival(catalog));
  topics_.clear();
  inserts_.clear();
  for (const auto& [name, relation] : catalog.streams()) {
    if (relation->has_role(Role::kTopic)) topics_[relation->stream->topic].records = relation;
    last_arrival_ = std::max(last_arrival_, relation->stream->started);
    const Job* job = database_.scheduler().find_for_view(name);
    if (job == nullptr) continue;
    (is_topic_member(*relation) ? topics_[relation->stream->topic].members : inserts_)
        .push_back({relation, job->id});
  }
  std::erase_if(topics_, [](const auto& topic) { return !topic.second.records; });
}

int64_t Topics::next_arrival() {
  refresh();
  if (held_arrival_) return last_arrival_ = std::max(last_arrival_, *held_arrival_);
  return last_arrival_ = std::min(std::max(last_arrival_ + 1, database_.now()), kMaxTimestamp);
}

bool Topics::has_unsent(const Member& member) const {
  return end_id(member.relation->rows) > database_.scheduler().find(member.job)->view.next_to_send;
}

bool Topics::has_work(const Topic& topic) const {
  return std::ranges::any_of(topic.members, [&](const Member& member) {
    const bool is_open = topic.records->next_row_id != 1 || topic.members.size() > 1 ||
                         member.relation->has_role(Role::kChanges);
    return is_open && (has_unsent(member) || (reads_topic(*member.relation) &&
                                              database_.scheduler().find(member.job)->view.next_to_read <
                                                  topic.records->next_row_id));
  });
}

// The queries form no cycle, so this ends.
Status Topics::pump() {
  refresh();
  if ((inserts_.empty() && topics_.empty()) || database_.has_writing_transaction() ||
      database_.catalog().splitter)
    return {};
  std::optional<Session> own;
  const auto session = [&]() -> Session& { return own ? *own : own.emplace(database_); };
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (const Member& query : inserts_) {
      if (!has_unsent(query)) continue;
      TRY(session().atomically([&] { return deliver(*own, query); }));
      has_moved = true;
    }
    for (const auto& [name, topic] : topics_) {
      if (!has_work(topic)) continue;
      TRY(sync(session(), name));
      has_moved = true;
    }
  }
  return {};
}

Status Topics::sync(Session& session, std::string_view topic) {
  refresh();
  // A copy, as a write may bring the lists up to date.
  const Topic found = topics_.find(topic)->second;
  return session.atomically([&] { return exchange(session, found); });
}

// All send first. So whatever rows a reader has afterwards are in the topic.
Status Topics::exchange(Session& session, const Topic& topic) {
  Transaction& transaction = *session.transaction();
  std::vector<Job> jobs;
  std::vector<int64_t> starts;
  for (const auto& [relation, id] : topic.members) {
    Job& job = jobs.emplace_back(*(transaction.staged_job(id) != nullptr ? transaction.staged_job(id)
                                                                         : database_.scheduler().find(id)));
    starts.push_back(next_id_in(session, *topic.records));
    const int64_t end = end_id(rows_in(session, *relation));
    if (end <= job.view.next_to_send) continue;
    TRY(send_rows(session, *relation, std::exchange(job.view.next_to_send, end), topic.records));
    transaction.stage(job);
  }
  const int64_t end = starts.emplace_back(next_id_in(session, *topic.records));
  for (size_t i = 0; i < jobs.size(); ++i) {
    const std::shared_ptr<Relation>& relation = topic.members[i].relation;
    ViewRuns& places = jobs[i].view;
    if (!reads_topic(*relation) || places.next_to_read == end) continue;
    const std::array others{std::pair(places.next_to_read, starts[i]), std::pair(starts[i + 1], end)};
    TRY(decode_records(session, RowSet(rows_in(session, *topic.records)), others, relation));
    places.next_to_read = end;
    places.next_to_send = next_id_in(session, *relation);
    transaction.stage(std::move(jobs[i]));
  }
  return {};
}

// With all the other queries that insert into the same stream. If there are several, their records are merged
// by time, as they would be had each come in a commit of its own.
Status Topics::deliver(Session& session, const Member& query) {
  const std::string& subject = query.relation->stream->subject;
  TRY_ASSIGN(const auto stream, insertable_table(database_.catalog(), {.name = {subject}}));
  std::vector<Member> writers;
  std::ranges::copy_if(inserts_, std::back_inserter(writers), [&](const Member& other) {
    return same_name(other.relation->stream->subject, subject) && has_unsent(other);
  });
  Runtime runtime(database_.memory());
  Chunk held(runtime.memory, types_of(stream->fields));
  std::vector<size_t> ends;
  TableWriter writer(session, runtime, stream);
  const auto take = [&](const Batch& rows) -> Status {
    if (writers.size() == 1) return writer.insert(rows);
    TRY_ALLOC(held.append(rows));
    return {};
  };
  TRY(writer.transact([&]() -> Status {
    for (const Member& member : writers) {
      TRY(read_as(*member.relation, database_.scheduler().find(member.job)->view.next_to_send, *stream,
                  take));
      ends.push_back(held.rows());
    }
    return insert_by_time(writer, held, ends);
  }));
  for (const Member& member : writers) {
    Job job = *database_.scheduler().find(member.job);
    job.view.next_to_send = end_id(member.relation->rows);
    session.transaction()->stage(std::move(job));
  }
  return {};
}

Result<uint64_t> Topics::produce(Session& session, std::string_view topic, const RecordSource& next) {
  std::shared_ptr<Relation> records = database_.catalog().find(topic_table_name(topic));
  if (!records)
    return fail(ErrorCode::kNotFound, "topic does not exist: ", excerpt(topic))
        .with_hint("CREATE STREAM or CREATE TABLE makes the one that it names");
  TRY(authorize_topic(database_.catalog(), session.access(), Permission::kInsert, topic));
  uint64_t count = 0;
  TRY(session.atomically([&]() -> Status {
    TRY(sync(session, topic));
    TopicWriter writer(session, std::move(records));
    TRY_ASSIGN(count, writer.transact([&]() -> Status {
      while (true) {
        TRY_ASSIGN(const Batch batch, next());
        if (batch.rows == 0) return {};
        TRY(writer.write(batch));
      }
    }));
    return sync(session, topic);
  }));
  return count;
}

}  // namespace freshet
