#include "exec/group_states.h"

#include "base/simd.h"

namespace freshet {
namespace {

constexpr int kPageKeyBits = 9;
// Each aggregate takes so many rows in turn, while their records are in the processor's nearest cache.
constexpr size_t kBlockRows = 128;

// How a stored group holds the aggregates that cannot retract.
enum class StoredForm : uint8_t { kValues, kCompact, kCompactAndFrozen };

}  // namespace

size_t GroupStates::bytes_of(const StatefulExpression& call) {
  const StatefulFunction& function = call.function;
  return std::max(function.aggregate->state_bytes(),
                  function.retracting ? function.retracting->state_bytes() : 0);
}

// A view may give both a result and the state that it comes from.
std::optional<size_t> GroupStates::earlier_twin(const GroupStep& step, size_t call) {
  const StatefulExpression& own = step.aggregates[call];
  if (!own.function.aggregate->can_retract() || own.function.prefers_retracting) return std::nullopt;
  for (size_t i = 0; i < call; ++i) {
    const StatefulExpression& other = step.aggregates[i];
    if (other.function.aggregate->state_keeper() == own.function.aggregate->state_keeper() &&
        !other.function.prefers_retracting && other.inputs == own.inputs)
      return i;
  }
  return std::nullopt;
}

size_t GroupStates::record_bytes(const GroupStep& step) {
  size_t bytes = sizeof(Header);
  for (size_t i = 0; i < step.aggregates.size(); ++i)
    bytes += earlier_twin(step, i) ? 0 : bytes_of(step.aggregates[i]);
  return bytes;
}

GroupStates::GroupStates(Runtime& runtime, const GroupStep& step, bool compact)
    : groups_(runtime, step.keys, record_bytes(step)),
      frozen_(runtime.memory, record_bytes(step)),
      frozen_records_(runtime.memory),
      pages_(runtime.memory, kPageKeyBits) {
  size_t offset = sizeof(Header);
  for (const StatefulExpression& call : step.aggregates) {
    const std::optional<size_t> twin = earlier_twin(step, calls_.size());
    calls_.push_back({call,
                      twin ? calls_[*twin].offset : offset,
                      Evaluator(runtime, call.inputs),
                      nullptr,
                      twin.has_value(),
                      {}});
    if (call.function.prefers_retracting)
      calls_.back().bound.function.aggregate = call.function.retracting.get();
    offset += twin ? 0 : bytes_of(call);
  }
  choose_aggregates(compact);
}

void GroupStates::choose_aggregates(bool compact) {
  has_compact_states_ = compact && !std::ranges::all_of(calls_, &Running::is_plain);
  for (Running& call : calls_)
    call.aggregate =
        compact || call.is_plain() ? call.bound.function.aggregate : call.bound.function.retracting.get();
}

Status GroupStates::add_to(char* const* records, const Batch& rows, bool plain_too, bool counts_rows) {
  const auto takes_rows = [&](const Running& call) {
    return !call.is_twin && (plain_too || !call.is_plain());
  };
  for (Running& call : calls_) {
    if (!takes_rows(call)) continue;
    TRY_ASSIGN(call.arguments, call.inputs.evaluate(rows));
  }
  const size_t last_byte = frozen_.record_bytes() - 1;
  for (size_t first = 0; first < rows.rows; first += kBlockRows) {
    const size_t count = std::min(kBlockRows, rows.rows - first);
    for (char* record : std::span(records + first, counts_rows ? count : 0)) {
      ++reinterpret_cast<Header*>(record)->rows;
      prefetch(record + (last_byte / 2));
      prefetch(record + last_byte);
    }
    for (const Running& call : calls_) {
      if (takes_rows(call))
        TRY(call.aggregate->add({records + first, call.offset, count, groups_.pool()},
                                slice(call.arguments, first, count, block_).columns));
    }
  }
  return {};
}

Status GroupStates::add(const Batch& rows, Selection keys) {
  TRY_ASSIGN(char** records, groups_.records(keys));
  return add_to(records, rows, true, true);
}

Status GroupStates::add_again(const Batch& rows, Selection keys) {
  TRY_ASSIGN(char** records, groups_.records(keys));
  return add_to(records, rows, false, false);
}

Status GroupStates::retract(const Batch& rows, Selection keys, uint8_t* lost) {
  TRY_ASSIGN(char** records, groups_.records(keys));
  for (size_t row = 0; row < rows.rows; ++row) --reinterpret_cast<Header*>(records[row])->rows;
  for (Running& call : calls_) {
    if (call.is_twin) continue;
    TRY_ASSIGN(const Batch arguments, call.inputs.evaluate(rows));
    TRY(call.aggregate->try_retract({records, call.offset, rows.rows, groups_.pool()}, arguments.columns,
                                    lost));
  }
  return {};
}

Status GroupStates::extend_frozen(size_t keys) {
  TRY_ALLOC(frozen_.extend_to(keys));
  frozen_keys_ = std::max(frozen_keys_, keys);
  return {};
}

Status GroupStates::freeze(const Batch& rows, Selection keys) {
  if (!has_compact_states_) return {};
  TRY(extend_frozen(size_t{std::ranges::max(keys)} + 1));
  TRY_ALLOC(frozen_records_.resize(rows.rows));
  for (size_t row = 0; row < rows.rows; ++row) frozen_records_[row] = frozen_[keys[row]];
  pages_.touch(keys);
  return add_to(frozen_records_.data(), rows, false, true);
}

Status GroupStates::rewind(Selection keys) {
  for (const uint32_t key : keys) {
    char* record = groups_.record(key);
    char* frozen = key < frozen_keys_ ? frozen_[key] : nullptr;
    for (const Running& call : calls_) {
      if (call.is_plain()) continue;
      const States state{&record, call.offset, 1, groups_.pool()};
      call.aggregate->release(state);
      if (frozen != nullptr) TRY(call.aggregate->merge(state, {&frozen, call.offset, 1, groups_.pool()}));
    }
  }
  return {};
}

Status GroupStates::keep_values() {
  for (uint32_t key = 0; key < groups_.keys().size(); ++key) TRY(rewind({&key, 1}));
  choose_aggregates(false);
  pages_.forget();
  return {};
}

Status GroupStates::finish(Selection keys, Chunk& output) {
  const Batch all = groups_.keys().keys(0, groups_.keys().size());
  size_t column = 0;
  for (const Vector& values : all.columns) TRY_ALLOC(output[column++].append(values, keys));
  TRY_ASSIGN(char** records, groups_.records(keys));
  for (const Running& call : calls_)
    TRY(call.aggregate->finish({records, call.offset, keys.size(), groups_.pool()}, output[column++]));
  return {};
}

void GroupStates::reset(Selection keys) {
  std::array<char*, 2 * kBlockRows> records;  // NOLINT(cppcoreguidelines-pro-type-member-init): written first
  for (size_t first = 0; first < keys.size(); first += kBlockRows) {
    size_t count = 0;
    for (const uint32_t key : keys.subspan(first, std::min(kBlockRows, keys.size() - first))) {
      records[count++] = groups_.record(key);
      if (key < frozen_keys_) records[count++] = frozen_[key];
    }
    for (char* record : std::span(records).first(count)) *reinterpret_cast<Header*>(record) = {};
    for (const Running& call : calls_) {
      if (!call.is_twin) call.aggregate->release({records.data(), call.offset, count, groups_.pool()});
    }
  }
  pages_.touch(keys);
}

Status GroupStates::retain(Selection kept, Selection forgotten, size_t expected) {
  if (!groups_.pool().is_empty()) reset(forgotten);
  frozen_keys_ = static_cast<size_t>(std::ranges::lower_bound(kept, frozen_keys_) - kept.begin());
  frozen_.retain(kept.first(frozen_keys_));
  pages_.forget();
  return groups_.retain(kept, expected);
}

Status GroupStates::save(uint32_t key, Buffer<char>& bytes) {
  const bool is_frozen = key < frozen_keys_ && reinterpret_cast<Header*>(frozen_[key])->rows != 0;
  StoredForm form = has_compact_states_ ? StoredForm::kCompact : StoredForm::kValues;
  if (is_frozen) form = StoredForm::kCompactAndFrozen;
  ByteWriter writer(bytes);
  writer.varint(static_cast<uint64_t>(form));
  writer.signed_varint(header(key).rows);
  writer.signed_varint(header(key).id);
  TRY_ALLOC(writer.ok());
  for (const Running& call : calls_) {
    TRY(call.aggregate->serialize(groups_.record(key) + call.offset, bytes));
    if (is_frozen && !call.is_plain()) TRY(call.aggregate->serialize(frozen_[key] + call.offset, bytes));
  }
  return {};
}

Status GroupStates::load(uint32_t key, ByteReader& reader) {
  const auto form =
      static_cast<StoredForm>(reader.varint(static_cast<uint64_t>(StoredForm::kCompactAndFrozen)));
  if (key == 0 && form == StoredForm::kValues) choose_aggregates(false);
  header(key) = {reader.signed_varint(0, INT64_MAX / 2), reader.signed_varint(0)};
  if (!reader.require((form != StoredForm::kValues) == has_compact_states_)) return damaged_page();
  const bool is_frozen = form == StoredForm::kCompactAndFrozen;
  if (is_frozen) {
    TRY(extend_frozen(size_t{key} + 1));
    reinterpret_cast<Header*>(frozen_[key])->rows = 1;
  }
  std::string_view bytes = reader.rest();
  char* record = groups_.record(key);
  for (const Running& call : calls_) {
    if (call.is_twin) call.aggregate->release({&record, call.offset, 1, groups_.pool()});
    Status status = call.aggregate->deserialize(bytes, record + call.offset, groups_.pool());
    if (status && is_frozen && !call.is_plain())
      status = call.aggregate->deserialize(bytes, frozen_[key] + call.offset, groups_.pool());
    if (!status)
      return status.error().code() == ErrorCode::kData ? damaged_page() : std::move(status.error());
  }
  reader = ByteReader(bytes);
  return {};
}

StatePart GroupStates::state_part() {
  return {
      [this](DataFiles& files) {
        return pages_.save(files, groups_.keys().size(), [&](size_t first, size_t end, Buffer<char>& bytes) {
          return encode_keyed(groups_, first, end, bytes, [&](uint32_t key) { return save(key, bytes); });
        });
      },
      [this](std::span<const Block> pages, const Round& /*round*/) {
        return pages_.load(pages, [&](std::string_view bytes, size_t most) {
          return decode_keyed(groups_, bytes, most, std::bind_front(&GroupStates::load, this));
        });
      }};
}

}  // namespace freshet
