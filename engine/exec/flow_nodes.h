// The kinds of node. Each keeps a reference to the context and to its inputs, and copies the rest.
#pragma once

#include "exec/flow.h"

namespace freshet {

using FlowPtr = std::unique_ptr<Flow>;

// Makes the flow of an ExchangeStep.
class Exchange {
 public:
  virtual ~Exchange() = default;
  virtual FlowPtr make_flow(FlowContext& context, Flow& input, Flow& inbox) const = 0;
};

std::unique_ptr<Stored> make_source(size_t index, const RowShape& shape);
// Holds a writer's output.
std::unique_ptr<Stored> make_holder(FlowContext& context, Writer& writer);

// The input's identity must be one column, which becomes the row id.
std::unique_ptr<Writer> make_table_writer(FlowContext& context, Flow& input,
                                          std::optional<size_t> time_column, bool is_output);
std::unique_ptr<Writer> make_window_writer(FlowContext& context, Stored& input, WindowStagePlan plan);

// The bounds may depend on the clock.
FlowPtr make_scan_flow(FlowContext& context, Stored& input, std::vector<size_t> columns,
                       std::vector<TimeBound> bounds);
// For a plan that reads no table.
FlowPtr make_constant_flow(FlowContext& context, const Plan& plan);
FlowPtr make_filter_flow(FlowContext& context, Flow& input, const Expression& condition);
FlowPtr make_projection_flow(FlowContext& context, Flow& input, std::span<const Expression> expressions);
FlowPtr make_unnest_flow(FlowContext& context, Flow& input, const Expression& array);

// An input of a union, whose identity of one column becomes `id * factor + offset`.
struct UnionInput {
  Flow* flow;
  int64_t factor;
  int64_t offset;
};
FlowPtr make_union_flow(FlowContext& context, std::vector<UnionInput> inputs);

// Gives each row an identity of one column, and a new one when the field `time` changes.
FlowPtr make_numbering_flow(FlowContext& context, Flow& input, std::optional<size_t> time);

// `bucket` is the key that never falls as the stored rows' time grows, if one is.
FlowPtr make_group_flow(FlowContext& context, Flow& input, const GroupStep& step,
                        std::optional<size_t> bucket);

// Removes the expired rows of a key when a new one comes.
FlowPtr make_reload_flow(FlowContext& context, Flow& input, std::span<const Expression> keys);

struct JoinedRows {
  // Whether a left row has one match at most, and so lends the pair its identity.
  bool is_unique;
  // The sources that they come from.
  std::vector<size_t> sources;
  // Whether a new row of that side takes the place of expired ones with its key. Such a side must have one
  // row for a key, or lose them all at once.
  bool reloads_left = false;
  bool reloads_right = false;
};
// For any kind but kAsof.
FlowPtr make_join_flow(FlowContext& context, Flow& left, Flow& right, const JoinStep& step,
                       const JoinedRows& right_plan);

// Keeps the rows whose column `value` comes before the one field of the one row of `threshold`. NULLs sort
// last.
FlowPtr make_threshold_flow(FlowContext& context, Flow& input, Flow& threshold, const SortKey& value,
                            bool inclusive);

// The keys of its order are columns. If `peer_keys` is not 0, rows that tie in that many of them share a
// place.
struct TopFlowPlan {
  TopStep step;
  size_t peer_keys = 0;
  // Whether peers take one place together, as with dense_rank().
  bool dense = false;
  // Whether the first key is the stored rows' time.
  bool by_time = false;
};
FlowPtr make_top_flow(FlowContext& context, Flow& input, TopFlowPlan plan);

// For windows that suit a WindowOrder, and are ordered by columns. Gives the input's first so many fields,
// and then the calls.
FlowPtr make_ordered_windows_flow(FlowContext& context, Flow& input, size_t fields,
                                  std::span<const Window> windows, std::span<const SortKey> ties);

// Runs a sort and then a window or a limit, as a query would, over each partition that has changed.
FlowPtr make_recomputing_flow(FlowContext& context, Flow& input, std::span<const Expression> partition,
                              const SortStep& sort, const Plan::Step& step);

// Its rows must go straight into a table.
FlowPtr make_stream_group_flow(FlowContext& context, Flow& input, const StreamGroupStep& step);
FlowPtr make_table_join_flow(FlowContext& context, Flow& left, Flow& right, const StreamJoinStep& step,
                             std::vector<Type> types);
FlowPtr make_stream_join_flow(FlowContext& context, Flow& left, Flow& right, const StreamJoinStep& step,
                              std::vector<Type> types);
FlowPtr make_change_records_flow(FlowContext& context, Flow& input, const ChangeRecordsStep& step);
FlowPtr make_append_flow(FlowContext& context, std::vector<Flow*> inputs, const AppendStep& step);

}  // namespace freshet
