#include "exec/group_table.h"

#include <numeric>

namespace freshet {
namespace {

constexpr char kSavedGroupVersion = 1;

Error damaged_group() {
  return fail(ErrorCode::kCorrupt, "the saved state of a group is damaged, or of a newer format");
}

}  // namespace

GroupTable::GroupTable(Runtime& runtime, const GroupStep& step)
    : runtime_(runtime),
      step_(step),
      ids_(runtime.memory),
      spare_state_(runtime.memory),
      keys_(runtime.memory, types_of(step.keys)),
      blobs_(runtime.memory, TypeId::kBlob) {
  for (const StatefulExpression& call : step.aggregates) {
    calls_.push_back({call, record_bytes_, Evaluator(runtime, call.inputs),
                      Column(runtime.memory, call.function.result), nullptr});
    record_bytes_ += call.function.aggregate->state_bytes();
  }
}

KeyedStates& GroupTable::states() {
  if (states_) return *states_;
  for (Running& call : calls_) {
    if (call.bound.distinct)
      call.sightings = std::make_unique<FirstSightings>(runtime_.memory, types_of(call.bound.inputs));
  }
  states_ = std::make_unique<KeyedStates>(runtime_, step_.keys, record_bytes_);
  return *states_;
}

void GroupTable::clear() {
  states_.reset();
  for (Running& call : calls_) call.sightings.reset();
}

Status GroupTable::add(const Batch& rows) {
  KeyedStates& groups = states();
  TRY_ASSIGN(const Selection ids, groups.intern(rows));
  char** records = nullptr;
  for (Running& call : calls_) {
    TRY_ASSIGN(Batch arguments, call.inputs.evaluate(rows));
    Selection targets = ids;
    if (call.sightings) TRY(call.sightings->narrow(arguments, targets));
    if (records == nullptr || call.sightings) {
      TRY_ASSIGN(records, groups.records(targets));
    }
    TRY(located(
        call.aggregate().add({records, call.offset, arguments.rows, groups.pool()}, arguments.columns),
        call.bound.span));
    if (call.sightings) records = nullptr;
  }
  return {};
}

Status GroupTable::add_saved(const Batch& groups) {
  size_t known = size();
  TRY_ASSIGN(const Selection ids,
             states().intern_values({groups.columns.first(step_.keys.size()), groups.rows}));
  if (has_null(groups.columns.back(), groups.rows)) return damaged_group();
  for (size_t row = 0; row < groups.rows; ++row) {
    const bool is_new = ids[row] == known;
    known += is_new ? 1 : 0;
    TRY(load(ids[row], groups.columns.back().text(row), is_new));
  }
  return {};
}

Status GroupTable::absorb(GroupTable& later, const InterruptFlag& interrupt) {
  if (!states_) states_ = std::move(later.states_);
  for (size_t first = 0; first < later.size(); first += kBatchRows) {
    TRY(check_interrupt(interrupt));
    TRY_ALLOC(ids_.resize(std::min(kBatchRows, later.size() - first)));
    std::iota(ids_.begin(), ids_.end(), static_cast<uint32_t>(first));
    TRY_ASSIGN(char** sources, later.states_->records(ids_));
    TRY_ASSIGN(const Selection ids, states_->intern_values(later.states_->keys().keys(first, ids_.size())));
    TRY_ASSIGN(char** targets, states_->records(ids));
    for (const Running& call : calls_) {
      TRY(call.aggregate().merge({targets, call.offset, ids.size(), states_->pool()},
                                 {sources, call.offset, ids.size(), later.states_->pool()}));
    }
  }
  return {};
}

Status GroupTable::load(uint32_t group, std::string_view bytes, bool is_new) {
  if (!bytes.starts_with(kSavedGroupVersion)) return damaged_group();
  bytes.remove_prefix(1);
  for (Running& call : calls_) {
    if (call.sightings) {
      TRY(load_arguments(call, group, bytes));
    } else {
      TRY(is_new ? call.aggregate().deserialize(bytes, states_->record(group) + call.offset, states_->pool())
                 : merge_state(call, group, bytes));
    }
  }
  return bytes.empty() ? Status() : damaged_group();
}

Status GroupTable::merge_state(const Running& call, uint32_t group, std::string_view& bytes) {
  spare_state_.clear();
  TRY_ALLOC(spare_state_.resize((call.aggregate().state_bytes() / sizeof(uint64_t)) + 1, 0));
  char* spare = reinterpret_cast<char*>(spare_state_.data());
  char* record = states_->record(group);
  const States source{&spare, 0, 1, states_->pool()};
  TRY(call.aggregate().deserialize(bytes, spare, source.pool));
  TRY(call.aggregate().merge({&record, call.offset, 1, source.pool}, source));
  call.aggregate().release(source);
  return {};
}

Status GroupTable::load_arguments(Running& call, uint32_t group, std::string_view& bytes) {
  while (true) {
    TRY_ASSIGN(Batch arguments, call.sightings->read_saved(bytes));
    if (arguments.rows == 0) return {};
    ids_.clear();
    TRY_ALLOC(ids_.resize(arguments.rows, group));
    Selection targets = ids_;
    TRY(call.sightings->narrow(arguments, targets));
    TRY_ASSIGN(char** records, states_->records(targets));
    TRY(call.aggregate().add({records, call.offset, arguments.rows, states_->pool()}, arguments.columns));
  }
}

Status GroupTable::give_keys(Selection groups) {
  keys_.clear();
  // Groups that are given in their own order need no copy.
  const bool is_stretch =
      std::ranges::is_sorted(groups) && groups.back() - groups.front() + 1 == groups.size();
  if (!is_stretch) TRY_ALLOC(keys_.append(keys(), groups));
  const Batch given = is_stretch ? states_->keys().keys(groups.front(), groups.size()) : keys_.batch();
  output_.assign(given.columns.begin(), given.columns.end());
  return {};
}

Result<Batch> GroupTable::finish(Selection groups) {
  TRY(give_keys(groups));
  TRY_ASSIGN(char** records, states_->records(groups));
  for (Running& call : calls_) {
    call.results.clear();
    TRY(located(call.aggregate().finish({records, call.offset, groups.size(), states_->pool()}, call.results),
                call.bound.span));
    output_.push_back(call.results.vector());
  }
  return Batch{output_, groups.size()};
}

// A DISTINCT aggregate is saved as its arguments, since more rows may repeat them.
Result<Batch> GroupTable::save(Selection groups, size_t most_bytes) {
  blobs_.clear();
  Buffer<char> bytes(runtime_.memory);
  for (size_t total = 0; blobs_.size() < groups.size() && total <= most_bytes; total += bytes.size()) {
    const uint32_t group = groups[blobs_.size()];
    bytes.clear();
    TRY_ALLOC(bytes.push(kSavedGroupVersion));
    for (const Running& call : calls_)
      TRY(call.sightings ? call.sightings->save(group, bytes)
                         : call.aggregate().serialize(states_->record(group) + call.offset, bytes));
    TRY_ALLOC(blobs_.push(std::string_view(bytes.data(), bytes.size())));
  }
  TRY(give_keys(groups.first(blobs_.size())));
  output_.push_back(blobs_.vector());
  return Batch{output_, blobs_.size()};
}

}  // namespace freshet
