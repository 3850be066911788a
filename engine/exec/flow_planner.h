// Chooses the nodes for each step of a plan. flow_planner.cpp has most steps, and flow_planner_windows.cpp
// those that work on stored rows: windows and ASOF joins.
#pragma once

#include "exec/dataflow.h"
#include "exec/flow_nodes.h"
#include "plan/views/threshold.h"

namespace freshet {

class FlowPlanner {
 public:
  FlowPlanner(Dataflow& dataflow, std::span<const std::shared_ptr<Relation>> sources)
      : dataflow_(dataflow), context_(dataflow.context_), facts_(dataflow.facts_), sources_(sources) {}

  Status plan(const Plan& plan, FlowForm form);

 private:
  // What is known of some rows.
  struct Lineage {
    // A field that is never NULL, and never changes while a row keeps its identity.
    std::optional<size_t> time;
    // Whether the identity is the one column by which settle_ties() orders the rows.
    bool in_arrival_order = false;
    // The sources whose rows bear only on output of their own time, or earlier.
    std::set<size_t> sources;
  };

  struct Stream : Lineage {
    Flow* flow = nullptr;
  };

  // A plan's rows as expressions over stored ones, or over a stage of windows that is still to be written.
  struct Reading : Lineage {
    Stored* from = nullptr;
    int64_t start_time = INT64_MIN;
    std::optional<Expression> filter;
    std::vector<Window> windows;
    // Over the stored columns, with the id, and then the windows' calls.
    std::vector<Expression> fields;
  };

  // Says that only rows whose `field` is at most `count` are wanted.
  struct RankLimit {
    size_t field;
    uint64_t count;
  };

  template <class Node>
  Node* keep(std::unique_ptr<Node> node, std::string_view kind);
  Stream& add(Stream& stream, FlowPtr flow, std::string_view kind);
  void remember(Lineage& rows);
  void choose_time(Stream& stream);
  Stored* source_of(const ScanStep& scan, Lineage& rows);
  Stored* hold(Writer* writer);
  Writer* write(Stream stream, bool is_output);

  Result<Stream> stream(const Plan& plan, std::optional<RankLimit> limit = std::nullopt);
  Result<Stream> stream_filter(const Plan& plan);
  Result<Stream> stream_union(const Plan& plan);
  Result<Stream> stream_group(const Plan& plan);
  Result<Stream> stream_join(const Plan& plan);
  Result<Stream> stream_threshold(Threshold threshold);
  Result<Stream> stream_limit(const Plan& plan);
  Result<Stream> stream_records(const Plan& plan);
  void project(Stream& stream, std::span<const Expression> expressions);
  void keep_fields(Stream& stream, size_t count);
  void keep_top(Stream& stream, TopFlowPlan top);
  void keep_moving(Stream& stream, const Expression& value, std::vector<TimeBound> bounds);
  void number(Stream& stream, std::optional<size_t> time = std::nullopt);

  Result<Stream> stream_windows(const Plan& plan, std::optional<RankLimit> limit);
  Result<Stream> sort_for_windows(const Plan& plan, std::optional<RankLimit> limit);
  void keep_ranked(Stream& stream, const Window& window, const SortStep& ties, RankLimit limit);
  void order_by_columns(Stream& stream, std::span<SortKey> keys);
  Result<Stream> stream_asof(const Plan& plan);
  Result<Stream> asof_side(const Plan& plan, bool is_left);
  static bool is_streamed(const Plan& windows);
  static bool ends_in_streamed_windows(const Plan& plan);
  static bool is_read_in_place(const Plan& plan);
  Result<Reading> read(const Plan& plan);
  Reading read_stream(Stream stream);
  Writer* write_windows(const Reading& reading);
  Reading held(const Reading& reading);
  Stream stream_of(const Reading& reading);

  Dataflow& dataflow_;
  FlowContext& context_;
  FlowFacts& facts_;
  std::span<const std::shared_ptr<Relation>> sources_;
  bool needs_time_ = false;
};

template <class Node>
Node* FlowPlanner::keep(std::unique_ptr<Node> node, std::string_view kind) {
  if (!kind.empty()) facts_.signature = hash_word(facts_.signature, hash_bytes(kind));
  Node* kept = node.get();
  dataflow_.nodes_.push_back(std::move(node));
  return kept;
}

// Whether it reads that relation, or else any.
inline bool reads_tables(const Plan& plan, const Relation* relation = nullptr) {
  if (const auto* scan = plan.as<ScanStep>()) return relation == nullptr || scan->relation.get() == relation;
  return std::ranges::any_of(plan.inputs,
                             [relation](const Plan& input) { return reads_tables(input, relation); });
}

// The first of the expressions that is this column.
inline std::optional<size_t> place_of_column(std::span<const Expression> expressions,
                                             std::optional<size_t> column) {
  for (size_t i = 0; i < expressions.size(); ++i) {
    if (expressions[i].is_column() && expressions[i].index == column) return i;
  }
  return std::nullopt;
}

inline std::vector<Expression> columns_of_types(std::span<const Type> types) {
  std::vector<Expression> columns;
  for (const Type& type : types) columns.push_back(Expression::column(columns.size(), type));
  return columns;
}

}  // namespace freshet
