#include "db/writing/table_keys.h"

#include "function/cast.h"

namespace freshet {

TableKeys::TableKeys(Memory& memory, const Relation& table, const Access& access)
    : table_(table), access_(access), fetched_(memory, table.rows.shape()), holders_(memory) {
  const RowShape& shape = table.rows.shape();
  for (const UniqueKey& key : table.keys)
    matchers_.emplace_back(memory, shape, key.columns, key.index.get(), false);
  if (!table.dedup_keys.empty()) matchers_.emplace_back(memory, shape, table.dedup_keys, nullptr, true);
}

TableKeys::Choice TableKeys::declared() const {
  Choice choice(table_.keys.size(), true);
  choice.resize(matchers_.size());
  return choice;
}

// A row whose timestamp changes moves, and the check clears its old entry out of the index.
TableKeys::Choice TableKeys::affected_by(const std::vector<bool>& columns) const {
  Choice choice;
  for (const KeyMatcher& matcher : matchers_) {
    choice.push_back((table_.time_column && columns[*table_.time_column]) ||
                     std::ranges::any_of(matcher.columns(), [&](size_t column) { return columns[column]; }));
  }
  return choice;
}

Status TableKeys::check(Versions versions, const Change& change, const Choice& choice) {
  for (size_t key = 0; key < matchers_.size() && change.added.rows != 0; ++key) {
    if (choice[key]) TRY(check(key, versions, change));
  }
  return {};
}

Status TableKeys::check(size_t key, Versions versions, const Change& change) {
  KeyMatcher& matcher = matchers_[key];
  fetched_.forget_wanted();
  TRY(matcher.take(change.added, versions, fetched_));
  holders_.clear();
  TRY_ALLOC(holders_.resize(matcher.key_count(), KeyMatcher::kAbsent));
  for (uint32_t row = 0; row < change.added.rows; ++row) {
    const uint32_t number = matcher.row_keys()[row];
    if (number != KeyMatcher::kAbsent && std::exchange(holders_[number], row) != KeyMatcher::kAbsent)
      return violation(key, change.added, row);
  }
  TRY_ASSIGN(const Batch stored, fetched_.fetch(*versions[0]));
  TRY_ASSIGN(const Selection numbers, matcher.match(stored, versions));
  const RowShape& shape = table_.rows.shape();
  const Positions added = shape.positions(change.added);
  const Positions removed = shape.positions(change.removed);
  for (size_t row = 0, next_removed = 0; row < stored.rows; ++row) {
    const uint32_t holder = numbers[row] == KeyMatcher::kAbsent ? numbers[row] : holders_[numbers[row]];
    const Position position = shape.positions(stored)[row];
    if (holder == KeyMatcher::kAbsent || added[holder] == position) continue;
    next_removed = removed.seek(position, next_removed);
    if (next_removed == removed.rows || removed[next_removed] != position)
      return violation(key, change.added, holder);
  }
  return {};
}

std::string TableKeys::describe(size_t key, const Batch& rows, size_t row) const {
  std::string names;
  std::string values;
  for (const size_t column : matchers_[key].columns()) {
    const std::string_view separator = names.empty() ? "" : ", ";
    names += concat(separator, table_.fields[column].name);
    std::string text = rows.columns[column].is_null(row) ? "NULL" : "";
    if (text.empty()) append_text(text, rows.columns[column], row);
    // Short and printable, but without the quotes.
    const std::string shown = excerpt(text);
    values += concat(separator, shown.size() == text.size() + 2 ? text : shown);
  }
  const auto is_hidden = [&](size_t column) {
    return !access_.check_column(Permission::kSelect, table_, column);
  };
  if (table_.listed && std::ranges::any_of(matchers_[key].columns(), is_hidden))
    return concat('(', names, ')');
  return concat('(', names, ")=(", values, ')');
}

Error TableKeys::violation(size_t key, const Batch& rows, size_t row) const {
  if (key == table_.keys.size()) {
    return fail(ErrorCode::kConstraint,
                "two rows would have the same DEDUP UPSERT KEYS: ", describe(key, rows, row));
  }
  return fail(ErrorCode::kConstraint, "duplicate key value violates unique constraint ",
              quote(table_.keys[key].name, '"'), ": key ", describe(key, rows, row), " already exists");
}

Status TableKeys::file(const Batch& rows) {
  for (KeyMatcher& matcher : matchers_) TRY(matcher.file(rows));
  return {};
}

void trim_indexes(const Relation& table, const RowSet* staged) {
  const uint64_t rows = table.rows.rows() + (staged != nullptr ? staged->rows() : 0);
  for (const UniqueKey& key : table.keys) {
    if (key.index) key.index->drop_if_bloated(rows);
  }
  if (table.engine && table.engine->index) table.engine->index->drop_if_bloated(rows);
}

void drop_indexes(const Relation& table) {
  for (const UniqueKey& key : table.keys) {
    if (key.index) key.index->drop();
  }
  if (table.engine && table.engine->index) table.engine->index->drop();
}

void build_index(const UniqueKey& key, Versions versions) {
  KeyPrints prints(versions[0]->memory());
  if (key.index) std::ignore = key.index->build(versions, key.columns, prints);
}

}  // namespace freshet
