#pragma once

#include "base/pool.h"
#include "base/records.h"
#include "column/key_table.h"
#include "function/evaluator.h"

namespace freshet {

// A record of state for each key, as grouping and windows need.
class KeyedStates {
 public:
  KeyedStates(Runtime& runtime, std::span<const Expression> keys, size_t record_bytes)
      : expressions_(runtime, keys),
        key_types_(types_of(keys)),
        table_(runtime.memory, key_types_),
        records_(runtime.memory, record_bytes),
        pool_(runtime.memory),
        row_records_(runtime.memory) {}

  Memory& memory() const { return row_records_.memory(); }
  std::span<const Type> key_types() const { return key_types_; }
  KeyTable& keys() { return table_; }
  Pool& pool() { return pool_; }
  char* record(uint32_t id) const { return records_[id]; }

  // Each row's key id; a new key gets an empty record. Valid until the next call.
  Result<Selection> intern(const Batch& input) {
    TRY_ASSIGN(const Batch keys, expressions_.evaluate(input));
    return intern_values(keys);
  }

  // The same for keys that are already computed.
  Result<Selection> intern_values(const Batch& keys) {
    TRY_ASSIGN(const Selection ids, table_.intern(keys.columns, keys.rows));
    TRY_ALLOC(records_.extend_to(table_.size()));
    return ids;
  }

  // Each row's key id, or KeyTable::kAbsent.
  Result<Selection> find(const Batch& input) {
    TRY_ASSIGN(const Batch keys, expressions_.evaluate(input));
    return table_.find(keys.columns, keys.rows);
  }

  // The records of these ids. Valid until the next call.
  Result<char**> records(Selection ids) {
    TRY_ALLOC(row_records_.resize(ids.size()));
    char** records = row_records_.data();
    for (size_t i = 0; i < ids.size(); ++i) records[i] = records_[ids[i]];
    return records;
  }

  // Forgets all keys but these, which are in order, and numbers them from 0. The others' records must hold
  // nothing from the pool. It leaves room for so many keys in all.
  Status retain(Selection kept, size_t expected) {
    Chunk keys(memory(), key_types_);
    TRY_ALLOC(keys.append(table_.keys(0, table_.size()), kept));
    table_ = KeyTable(memory(), key_types_);
    TRY_ALLOC(table_.reserve(expected));
    for (size_t first = 0; first < kept.size(); first += kBatchRows) {
      const Batch some = keys.batch(first, std::min(kBatchRows, kept.size() - first));
      TRY(table_.intern(some.columns, some.rows));
    }
    records_.retain(kept);
    return {};
  }

 private:
  Evaluator expressions_;
  std::vector<Type> key_types_;
  KeyTable table_;
  Records records_;
  Pool pool_;
  Buffer<char*> row_records_;
};

}  // namespace freshet
