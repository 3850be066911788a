#include "task/publisher.h"

#include "column/key_table.h"
#include "exec/row_filter.h"

namespace freshet {
namespace {

Status for_each_side(const Delta& delta, const RowSet& after, Batch Change::* side,
                     const std::function<Status(const Batch&)>& take) {
  for (ChangeFeed feed(delta, after);;) {
    TRY_ASSIGN(const Change* change, feed.next());
    if (change == nullptr) return {};
    if ((change->*side).rows != 0) TRY(take(change->*side));
  }
}

size_t bytes_of_bounds(ast::StreamWindow::Kind window) {
  if (window == ast::StreamWindow::Kind::kNone) return 0;
  return (window == ast::StreamWindow::Kind::kSession ? 2 : 1) * sizeof(int64_t);
}

}  // namespace

Publisher::Publisher(const Outlet& outlet, uint32_t partitions, const Relation& relation, Outbox& outbox)
    : outlet_(outlet),
      partitions_(partitions),
      relation_(relation),
      outbox_(outbox),
      reshaper_(relation.rows.memory(), relation, outlet.records->fields,
                outlet.records->fields.size() - kRecordTail),
      codec_(relation.rows.memory(), *outlet.records),
      marks_(relation.rows.memory(), TypeId::kBoolean) {}

Status Publisher::publish(const Delta& delta) {
  if (outlet_.is_table) TRY(send_tombstones(delta));
  return for_each_side(delta, relation_.rows, &Change::added,
                       [this](const Batch& rows) { return send(rows, false); });
}

Status Publisher::send_tombstones(const Delta& delta) {
  const RowSet& after = relation_.rows;
  const std::vector<size_t> key = outlet_.records->stream->whole_key(outlet_.records->fields);
  std::vector<Vector> vectors;
  const auto key_of = [&](const Batch& rows) -> std::span<const Vector> {
    vectors.clear();
    for (const size_t column : key) vectors.push_back(rows.columns[column]);
    return vectors;
  };
  KeyTable staying(after.memory(), after.shape().types_at(key));
  TRY(for_each_side(delta, after, &Change::added, [&](const Batch& rows) {
    return staying.intern(key_of(rows), rows.rows).map([](Selection) {});
  }));
  Buffer<uint32_t> chosen(after.memory());
  Chunk picked(after.memory(), after.shape().types);
  return for_each_side(delta, after, &Change::removed, [&](const Batch& rows) -> Status {
    TRY_ASSIGN(const Selection keys, staying.find(key_of(rows), rows.rows));
    TRY_ALLOC(select_where(rows.rows, chosen, [&](size_t row) { return keys[row] == KeyTable::kAbsent; }));
    if (chosen.empty()) return {};
    TRY_ASSIGN(const Batch gone, pick_rows(rows, chosen, picked));
    return send(gone, true);
  });
}

Status Publisher::send(const Batch& rows, bool are_tombstones) {
  TRY_ASSIGN(std::vector<Vector> * columns, reshaper_.reshape(rows, outbox_.step_time()));
  const size_t tail = columns->size() - kRecordTail;
  if (!relation_.stream || !relation_.stream->has_records()) {
    marks_.clear();
    TRY_ALLOC(marks_.append_repeated(Value::boolean(are_tombstones).vector(), 0, rows.rows));
    (*columns)[tail + 1] = marks_.vector();
  }
  // As in Kafka Streams, all the windows of a key share a partition.
  const size_t bounds = bytes_of_bounds(outlet_.records->stream->window);
  for (size_t row = 0; row < rows.rows; ++row) {
    RawRecord record = codec_.encode({*columns, rows.rows}, row);
    // A compacted topic takes no record without a key, and one without a value would delete the row.
    if (outlet_.is_table) record.key = record.key.value_or("");
    if (outlet_.is_table && !are_tombstones && outlet_.records->stream->value_format.wraps)
      record.value = record.value.value_or("{}");
    const int32_t partition = record.key
                                  ? static_cast<int32_t>(partition_of_key(
                                        record.key->substr(0, record.key->size() - bounds), partitions_))
                                  : -1;
    TRY(outbox_.add(outlet_.topic, partition, record, (*columns)[tail].values<int64_t>()[row]));
  }
  return {};
}

}  // namespace freshet
