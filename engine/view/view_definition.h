// A maintained view's statement, checked and planned.
#pragma once

#include "exec/dataflow.h"
#include "plan/expressions/typing.h"
#include "plan/views/summary.h"
#include "view/refresh_schedule.h"

namespace freshet {

struct LiveClauses {
  ast::Duration flush_every;
  ast::Duration in_memory;
  ast::StartFrom start_from;
  // The timestamp that START FROM stands for; none for BEGINNING.
  std::optional<int64_t> start_time;
};

struct ContinuousClauses {
  bool materialized_only = false;
  bool with_data = true;
};

// For a view that writes to a table, whose name its output has.
struct TargetClauses {
  // Without one, it is insert-triggered.
  std::optional<RefreshSchedule> schedule;
  // The folded name of the table whose inserts trigger it.
  std::string trigger;
  // Then the table goes with it, and was made with these columns and this engine.
  bool has_own_table = false;
  std::string table_sql;
};

struct ViewDefinition {
  // With no rows yet. It has the query.
  std::shared_ptr<Relation> output;
  // The tables and maintained views that it reads, each once.
  std::vector<std::shared_ptr<Relation>> sources;
  // Every relation that it names, through plain views too.
  std::set<std::string> reads;
  std::optional<LiveClauses> live;
  // For a continuous aggregate, whose output has its RollupPlan.
  std::optional<ContinuousClauses> continuous;
  std::optional<TargetClauses> target;
  std::vector<ast::Name> inserted_columns;  // of a persistent INSERT
  std::optional<Interval> retention;
  // How long after its time a row's retention starts to count: a pipe query's bucket lasts to its end.
  int64_t retention_delay = 0;
  bool is_private = false;  // as in ast::CreateView
  // Null unless it groups the rows of one table.
  std::shared_ptr<const ViewSummary> summary;
  // It was stored without the hidden columns that a summary takes, and so has none.
  bool lacks_summary = false;
  // As in FlowFacts.
  bool ranks_across_time = false;
  bool reads_clock = false;
  // Ready for a dataflow. A live view's is a projection of windows over a scan, perhaps filtered.
  Plan plan;

  // Earlier rows do not count.
  // In the ticks of its table.
  int64_t start_time() const;
  // The statement that makes this view, up to its AS.
  std::string heading() const;
  Result<std::unique_ptr<Dataflow>> make_dataflow(Memory& memory, bool has_frozen_rows = false) const;
};

// A view of any kind, with no columns yet. The query may be null.
std::shared_ptr<Relation> make_view_relation(std::string name, ast::ObjectKind kind, ast::QueryPtr query,
                                             std::string_view query_sql);

// The statement that makes a plain view, up to its AS.
std::string view_heading(const Relation& view);

// `text` is what the statement's spans point into. It does not look whether the name is free.
Result<ViewDefinition> define_materialized_view(BindContext& context, const ast::CreateView& statement,
                                                std::string_view text, ColumnStore& store);

// What the statement says on its own: there are no sources and no plan, and the output has no columns yet.
Result<ViewDefinition> unplanned_definition(const ast::CreateView& statement, std::string_view text);

// The value of the option retention.
Result<Interval> parse_retention(const ast::Expr& value);

// Gives it an optimised plan that can be maintained, the sources of that, and an output with no rows.
Status adopt_plan(BindContext& context, ViewDefinition& view, Plan plan, ColumnStore& store);
// The same view over the catalog as it is now, with a new output. An error points nowhere.
Result<ViewDefinition> redefine(BindContext& context, const ViewDefinition& old);
// The same for one that has been read from a manifest, whose columns must stay as they are.
Result<ViewDefinition> redefine_stored(BindContext& context, ViewDefinition stored);

// The view's query over the catalog as it is now, not yet optimised.
Result<Plan> bind_defined_query(BindContext& context, const ViewDefinition& view);

// The columns that each scan of a relation reads.
std::vector<std::vector<size_t>> columns_read(const Plan& plan, const Relation& relation);

// Makes a query that only filters, projects and limits a view give its rows in the order of the view's ORDER
// BY.
void apply_view_order(Plan& plan);

}  // namespace freshet
