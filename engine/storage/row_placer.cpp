#include "storage/row_placer.h"

#include <numeric>

#include "base/simd.h"

namespace freshet {
namespace {

bool is_in_order(const Positions& positions) {
  for (size_t row = 1; row < positions.rows; ++row) {
    if (positions[row] < positions[row - 1]) return false;
  }
  return true;
}

bool never_falls(const int64_t* times, size_t rows) {
  return vectorised([=] {
    int64_t signs = 0;  // timestamps are far too small for a difference to overflow
    for (size_t row = 1; row < rows; ++row) signs |= times[row] - times[row - 1];
    return signs >= 0;
  });
}

}  // namespace

RowPlacer::RowPlacer(Memory& memory, RowShape shape, std::vector<size_t> dedup_key)
    : shape_(std::move(shape)),
      ids_(memory, TypeId::kInt64),
      selection_(memory),
      sorted_(memory, shape_.types),
      matcher_(memory, shape_, std::move(dedup_key), nullptr, true),
      replaced_(memory, shape_),
      winners_(memory, shape_.types) {}

Result<Batch> RowPlacer::number(const Batch& values, int64_t& next_id) {
  ids_.clear();
  auto* ids = ids_.extend<int64_t>(values.rows);
  TRY_ALLOC(ids);
  std::iota(ids, ids + values.rows, next_id);
  next_id += static_cast<int64_t>(values.rows);
  const Batch rows = with_ids(values);
  const int64_t* times = shape_.positions(rows).times;
  if (times == nullptr || never_falls(times, rows.rows)) return rows;
  // Ties keep their order, which is that of their ids.
  return sorted_by(std::array{SortColumn{rows.columns[*shape_.time_column], {}}}, rows);
}

Result<Change> RowPlacer::update(const Batch& old_rows, const Batch& values, int64_t& next_id) {
  ids_.clear();
  TRY_ALLOC(ids_.append(old_rows.columns[shape_.id_column()], old_rows.rows));
  const Batch rows = with_ids(values);
  const Positions before = shape_.positions(old_rows);
  const Positions after = shape_.positions(rows);
  for (size_t row = 0; row < rows.rows; ++row) {
    if (before[row].time != after[row].time) ids_.values<int64_t>()[row] = next_id++;
  }
  TRY_ASSIGN(const Batch sorted, in_order(rows));
  return Change{old_rows, sorted};
}

Batch RowPlacer::with_ids(const Batch& values) {
  vectors_.assign(values.columns.begin(), values.columns.end());
  vectors_.push_back(ids_.vector());
  return {vectors_, values.rows};
}

Result<Batch> RowPlacer::in_order(const Batch& rows) {
  if (is_in_order(shape_.positions(rows))) return rows;
  const std::array<SortColumn, 2> order{
      {{rows.columns[shape_.time_column.value_or(shape_.id_column())], {}}, {rows.columns.back(), {}}}};
  return sorted_by(order, rows);
}

Result<Batch> RowPlacer::sorted_by(std::span<const SortColumn> order, const Batch& rows) {
  sorted_.clear();
  TRY_ALLOC(sort_rows(order, rows.rows, false, selection_) && sorted_.append(rows, selection_));
  return sorted_.batch();
}

Result<Change> RowPlacer::deduplicate(const RowSet& table, const Batch& rows) {
  const std::array versions{&table};
  replaced_.forget_wanted();
  TRY(matcher_.take(rows, versions, replaced_));
  const Selection keys = matcher_.row_keys();
  TRY_ALLOC(selection_.resize(matcher_.key_count()));
  for (uint32_t row = 0; row < rows.rows; ++row) selection_[keys[row]] = row;
  winners_.clear();
  TRY_ALLOC(winners_.append(rows, selection_));
  auto* ids = winners_[shape_.id_column()].values<int64_t>();
  for (size_t row = rows.rows; row-- > 0;) ids[keys[row]] = rows.columns.back().values<int64_t>()[row];

  TRY_ASSIGN(const Batch replaced, replaced_.fetch(table));
  TRY_ASSIGN(const Selection replaced_keys, matcher_.match(replaced, versions));
  for (size_t i = 0; i < replaced.rows; ++i)
    ids[replaced_keys[i]] = replaced.columns.back().values<int64_t>()[i];
  TRY_ASSIGN(const Batch added, in_order(winners_.batch()));
  return Change{replaced, added};
}

}  // namespace freshet
