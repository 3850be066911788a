#include "view/view_check.h"

#include "plan/building.h"
#include "plan/optimizer/optimizer.h"
#include "view/stream_definition.h"
#include "view/table_view.h"
#include "view/window_check.h"

namespace freshet {
namespace {

// Compares two plans as bags of rows. Its first reading sums the rows' hashes into slots, so that the second
// need hold only the rows of slots that differ.
class BagCheck final : public ViewCheck {
 public:
  // Rows whose time is among `left_out` do not count.
  BagCheck(Runtime& runtime, const Plan& stored, const Plan& query, TimeSet left_out,
           const InterruptFlag& interrupt)
      : time_column_(left_out.empty() ? std::nullopt : stored.leftmost_scan().relation->time_column),
        left_out_(std::move(left_out)),
        prints_(runtime.memory),
        chosen_(runtime.memory),
        picked_(runtime.memory, types_of(stored.fields)),
        rows_(runtime.memory, types_of(stored.fields)),
        surplus_(runtime.memory) {
    for (const Plan* plan : {&stored, &query, &stored, &query})
      readings_.emplace_back(std::make_unique<Pipeline>(runtime, *plan, interrupt))->open();
  }

  Result<std::optional<uint64_t>> count_differences() override {
    std::vector<uint64_t> sums(kSlots);
    TRY(read_both(0, [&](const Batch& rows, int64_t sign) -> Status {
      for (size_t row = 0; row < rows.rows; ++row) {
        if (counts(rows, row))
          sums[prints_[row] % kSlots] += static_cast<uint64_t>(sign) * hash_word(1, prints_[row]);
      }
      return {};
    }));
    if (std::ranges::count(sums, 0) == kSlots) return 0;
    TRY(read_both(2, [&](const Batch& rows, int64_t sign) -> Status {
      TRY_ALLOC(select_where(rows.rows, chosen_, [&](size_t row) {
        return counts(rows, row) && sums[prints_[row] % kSlots] != 0;
      }));
      TRY_ASSIGN(const Batch suspects, pick_rows(rows, chosen_, picked_));
      TRY_ASSIGN(const Selection ids, rows_.intern(suspects.columns, suspects.rows));
      TRY_ALLOC(surplus_.resize(rows_.size(), 0));
      for (const uint32_t id : ids) surplus_[id] += sign;
      return {};
    }));
    // A wrong row is one too many and one too few.
    std::array<uint64_t, 2> unmatched{};
    for (const int64_t surplus : surplus_)
      unmatched[surplus < 0 ? 1 : 0] += static_cast<uint64_t>(std::abs(surplus));
    return std::max(unmatched[0], unmatched[1]);
  }

 private:
  static constexpr size_t kSlots = 4096;

  bool counts(const Batch& rows, size_t row) const {
    if (!time_column_) return true;
    const int64_t time = rows.columns[*time_column_].values<int64_t>()[row];
    return !left_out_.contains({time, time});
  }

  Status read_both(size_t first, const std::function<Status(const Batch&, int64_t sign)>& take) {
    for (const size_t side : {first, first + 1}) {
      while (true) {
        TRY_ASSIGN(const Batch rows, readings_[side]->next());
        if (rows.rows == 0) break;
        TRY_ALLOC(prints_.resize(rows.rows));
        fingerprint_keys(rows.columns, rows.rows, prints_.data());
        TRY(take(rows, side == first ? 1 : -1));
      }
      readings_[side]->close();
    }
    return {};
  }

  std::optional<size_t> time_column_;
  TimeSet left_out_;
  std::vector<std::unique_ptr<Pipeline>> readings_;
  Buffer<uint64_t> prints_;
  Buffer<uint32_t> chosen_;
  Chunk picked_;
  KeyTable rows_;
  Buffer<int64_t> surplus_;
};

class NoCheck final : public ViewCheck {
 public:
  Result<std::optional<uint64_t>> count_differences() override { return std::nullopt; }
};

// The buckets that are not meant to be what the query gives now.
TimeSet unchecked_buckets(const RollupState& state) {
  TimeSet buckets = state.dropped;
  if (state.materialized_only) buckets.add(state.invalid);
  if (state.history.rows() != 0)
    buckets.add({state.history.segments().front()->first().time, state.history.newest_time()});
  return buckets;
}

// Only a table that each run replaces, and that stores rows as they come, can equal the query.
Result<std::unique_ptr<ViewCheck>> check_target(BindContext& context, const View& view,
                                                const InterruptFlag& interrupt) {
  const auto& schedule = view.definition().target->schedule;
  const std::shared_ptr<Relation> table = context.catalog.find(view.output().target);
  if (!schedule || schedule->appends() || !table->keeps_inserted_rows()) return std::make_unique<NoCheck>();
  TRY_ASSIGN(Plan query, bind_view_query(context, view.definition()));
  TRY_ASSIGN(const std::vector<size_t> columns, match_columns(query, *table));
  std::vector<Expression> given = query.columns();
  std::vector<Expression> held;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Type& type = table->fields[columns[i]].type;
    TRY_ASSIGN(given[i], convert(context, std::move(given[i]), value_type(type), CastContext::kAssignment));
    TRY_ASSIGN(held.emplace_back(), convert(context, Expression::column(columns[i], type), value_type(type)));
  }
  query = Plan::project(std::move(query), std::move(given));
  if (const auto time = std::ranges::find(columns, table->time_column);
      table->has_row_ttl() && time != columns.end()) {
    const Expression given_time = column_at(query, static_cast<size_t>(time - columns.begin()));
    const Value first = Value::integer(table->first_live(context.runtime.environment.now), given_time.type);
    add_filter(query, list_of(operator_call(">=", list_of(given_time, Expression::constant(first)))));
  }
  optimize(query);
  query.move_to({});
  return std::make_unique<BagCheck>(context.runtime, Plan::project(Plan::scan(table), std::move(held)), query,
                                    TimeSet(), interrupt);
}

// A view has the rows that its tables still store.
void include_expired(Plan& plan) {
  if (auto* scan = plan.as<ScanStep>()) scan->with_expired = true;
  for (Plan& input : plan.inputs) include_expired(input);
}

Result<std::unique_ptr<ViewCheck>> check_stream(BindContext& context, const View& view,
                                                const InterruptFlag& interrupt) {
  BindContext quiet{context.catalog, context.zones, context.runtime};
  TRY_ASSIGN(std::optional<Plan> query, plain_query_of(quiet, view.definition()));
  const ViewBounds& bounds = view.report().bounds;
  if (!query || bounds.has_expired_rows() || bounds.floor != INT64_MIN) return std::make_unique<NoCheck>();
  Plan stored = Plan::scan(view.definition().output);
  for (Plan* plan : {&stored, &*query}) {
    if (view.output().stream->has_records()) keep_leading(*plan, plan->fields.size() - 1);
    optimize(*plan);
    plan->move_to({});
    include_expired(*plan);
  }
  return std::make_unique<BagCheck>(context.runtime, stored, *query, TimeSet(), interrupt);
}

}  // namespace

Result<std::unique_ptr<ViewCheck>> ViewCheck::open(BindContext& context, const View& view,
                                                   const InterruptFlag& interrupt) {
  if (view.definition().target) return check_target(context, view, interrupt);
  for (const auto& source : view.sources()) {
    if (source->dropped)
      return fail(ErrorCode::kNotFound, "base table does not exist: ", excerpt(source->name));
  }
  if (view.output().stream) return check_stream(context, view, interrupt);
  // A view that has stopped may have no plan.
  TRY_ASSIGN(const ViewDefinition current, redefine(context, view.definition()));
  if (current.sources != view.definition().sources || current.output->fields != view.output().fields)
    return fail(ErrorCode::kInvalid, "the query of view ", excerpt(view.output().name),
                " now reads another table, or gives other columns");
  const ViewBounds& bounds = view.report().bounds;
  if (!current.continuous) context.runtime.environment.now = bounds.clock;
  const Plan stored = Plan::scan_shown(view.definition().output);
  if (current.live)
    return make_window_check(context.runtime, stored, current.plan, bounds.expired[0], interrupt);

  BindContext quiet{context.catalog, context.zones, context.runtime};
  TRY_ASSIGN(Plan query, bind_defined_query(quiet, current));
  optimize(query);
  query.move_to({});
  include_expired(query);
  if (const auto& state = view.output().rollup_state)
    return std::make_unique<BagCheck>(context.runtime, stored, query, unchecked_buckets(*state), interrupt);
  int64_t from = std::max(bounds.floor, bounds.frozen_before);
  if (from == INT64_MIN && bounds.has_expired_rows() && is_window_chain(query))
    return make_window_check(context.runtime, stored, query, bounds.expired[0], interrupt);
  TRY_ASSIGN(const auto dataflow, current.make_dataflow(context.runtime.memory));
  for (size_t i = 0; i < bounds.expired.size(); ++i) {
    if (bounds.expired[i].empty()) continue;
    if (dataflow->facts().remembered_sources.contains(i)) return std::make_unique<NoCheck>();
    from = std::max(
        from, view.output().time_scale().tick_from(bounds.expired[i].end(), view.sources()[i]->time_scale()));
  }
  return std::make_unique<BagCheck>(context.runtime, stored, query,
                                    from == INT64_MIN ? TimeSet() : TimeSet({.last = from - 1}), interrupt);
}

}  // namespace freshet
