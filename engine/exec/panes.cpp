#include "exec/panes.h"

namespace freshet {
namespace {

constexpr int kPaneKeyBits = 6;
constexpr size_t kLeastGonePanes = 256;

}  // namespace

std::vector<Panes::Running> Panes::calls_of(const GroupStep& step, size_t arrival) {
  std::vector<Running> calls;
  size_t offset = sizeof(Pane);
  for (const StatefulExpression& call : step.aggregates) {
    const StatefulFunction& function = call.function;
    Running& running = calls.emplace_back(Running{
        function.prefers_retracting ? function.retracting
                                    : std::shared_ptr<const Aggregate>(function.function, function.aggregate),
        offset,
        {}});
    for (const Expression& input : call.inputs)
      running.columns.push_back(input.is_column() ? input.index : arrival);
    offset += running.aggregate->state_bytes();
  }
  return calls;
}

Panes::Panes(Runtime& runtime, const StreamGroupStep& step, size_t arrival)
    : calls_(calls_of(step.group, arrival)),
      record_bytes_(calls_.back().offset + calls_.back().aggregate->state_bytes()),
      keys_(runtime, std::span(step.group.keys).first(step.key_count()), sizeof(uint64_t)),
      records_(runtime.memory, record_bytes_),
      pages_(runtime.memory, kPaneKeyBits) {}

Result<Selection> Panes::intern(const Batch& rows) {
  TRY_ALLOC(records_.extend_to(slots_));
  const size_t known = keys_.keys().size();
  TRY_ASSIGN(const Selection keys,
             keys_.intern_values({rows.columns.first(keys_.key_types().size()), rows.rows}));
  for (size_t key = known; key < keys_.keys().size(); ++key) pages_.touch(key);
  return keys;
}

uint32_t Panes::insert(uint32_t key, uint32_t newer, uint32_t older) {
  if (slots_ == UINT32_MAX || !records_.extend_to(size_t{slots_} + 1)) return kNone;
  const uint32_t slot = slots_++;
  keys_with_panes_ += newest(key) == kNone ? 1 : 0;
  (*this)[slot] = {.key = key, .older = older, .newer = newer};
  (newer == kNone ? newest(key) : (*this)[newer].older) = slot;
  if (older != kNone) (*this)[older].newer = slot;
  return slot;
}

void Panes::remove(uint32_t slot) {
  Pane& pane = (*this)[slot];
  (pane.newer == kNone ? newest(pane.key) : (*this)[pane.newer].older) = pane.older;
  if (pane.older != kNone) (*this)[pane.older].newer = pane.newer;
  keys_with_panes_ -= newest(pane.key) == kNone ? 1 : 0;
  pane.is_gone = true;
  ++gone_;
  touch(pane.key);
}

Status Panes::add(std::span<char* const> records, const Batch& rows, size_t first) {
  if (records.empty()) return {};
  for (const Running& call : calls_) {
    arguments_.clear();
    for (const size_t column : call.columns) arguments_.push_back(rows.columns[column].skip(first));
    TRY(call.aggregate->add(states_of(call, records), arguments_));
  }
  release(std::array{record(kNone)});
  return {};
}

Status Panes::merge(std::span<char* const> targets, std::span<char* const> sources) {
  for (const Running& call : calls_) {
    if (!targets.empty()) TRY(call.aggregate->merge(states_of(call, targets), states_of(call, sources)));
  }
  return {};
}

void Panes::release(std::span<char* const> records) {
  for (const Running& call : calls_) call.aggregate->release(states_of(call, records));
}

Status Panes::finish(Selection keys, std::span<char* const> records, Chunk& output, size_t first_result) {
  for (size_t i = 0; i < keys_.key_types().size(); ++i)
    TRY_ALLOC(output[i].append(keys_.keys().column(i), keys));
  for (const Running& call : calls_)
    TRY(call.aggregate->finish(states_of(call, records), output[first_result++]));
  return {};
}

bool Panes::is_sparse() {
  return gone_ + (keys_.keys().size() - keys_with_panes_) > std::max(slots_ - gone_, kLeastGonePanes);
}

Status Panes::tidy() {
  Buffer<uint32_t> kept_keys(keys_.memory());
  Buffer<uint32_t> kept(keys_.memory());
  Buffer<uint32_t> new_slots(keys_.memory());
  TRY_ALLOC(
      select_where(keys_.keys().size(), kept_keys, [&](uint32_t key) { return newest(key) != kNone; }) &&
      select_where(slots_, kept, [&](uint32_t slot) { return !(*this)[slot].is_gone; }) &&
      new_slots.resize(slots_));
  for (uint32_t slot = 0; slot < kept.size(); ++slot) new_slots[kept[slot]] = slot;
  TRY(keys_.retain(kept_keys, 0));
  records_.retain(kept);
  slots_ = static_cast<uint32_t>(kept.size());
  for (uint32_t key = 0; key < kept_keys.size(); ++key) {
    newest(key) = new_slots[newest(key)];
    for (uint32_t slot = newest(key); slot != kNone; slot = (*this)[slot].older) {
      Pane& pane = (*this)[slot];
      pane.key = key;
      pane.older = new_slots[pane.older];
      pane.newer = new_slots[pane.newer];
    }
  }
  gone_ = 0;
  pages_.forget();
  return {};
}

// From the newest on, each after a 1 or, if it has rows, a 2; then a 0.
Status Panes::save(uint32_t key, Buffer<char>& bytes) {
  ByteWriter writer(bytes);
  for (uint32_t slot = newest(key); slot != kNone; slot = (*this)[slot].older) {
    const Pane& pane = (*this)[slot];
    writer.varint(pane.has_rows ? 2 : 1);
    for (const int64_t number : {pane.start, pane.end, pane.id, pane.shown_time, pane.shown_id})
      writer.signed_varint(number);
    for (const Running& call : calls_) {
      if (pane.has_rows) TRY(call.aggregate->serialize(record(slot) + call.offset, bytes));
    }
  }
  writer.varint(0);
  TRY_ALLOC(writer.ok());
  return {};
}

Status Panes::load(uint32_t key, ByteReader& reader) {
  for (uint32_t slot = kNone;;) {
    const uint64_t mark = reader.varint(2);
    if (mark == 0) return {};
    slot = insert(key, slot, kNone);
    TRY_ALLOC(slot != kNone);
    Pane& pane = (*this)[slot];
    pane.has_rows = mark == 2;
    for (int64_t* number : {&pane.start, &pane.end, &pane.id, &pane.shown_time, &pane.shown_id})
      *number = reader.signed_varint(0, INT64_MAX / 4);
    if (!reader.ok()) return damaged_page();
    std::string_view bytes = reader.rest();
    for (const Running& call : calls_) {
      Status status = pane.has_rows
                          ? call.aggregate->deserialize(bytes, record(slot) + call.offset, keys_.pool())
                          : Status();
      if (!status)
        return status.error().code() == ErrorCode::kData ? damaged_page() : std::move(status.error());
    }
    reader = ByteReader(bytes);
  }
}

StatePart Panes::state_part() {
  return {
      [this](DataFiles& files) {
        return pages_.save(files, keys_.keys().size(), [&](size_t first, size_t end, Buffer<char>& bytes) {
          return encode_keyed(keys_, first, end, bytes, [&](uint32_t key) { return save(key, bytes); });
        });
      },
      [this](std::span<const Block> pages, const Round& /*round*/) {
        return pages_.load(pages, [&](std::string_view bytes, size_t most) {
          return decode_keyed(keys_, bytes, most, std::bind_front(&Panes::load, this));
        });
      }};
}

}  // namespace freshet
