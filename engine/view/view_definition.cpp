#include "view/view_definition.h"

#include "plan/building.h"
#include "plan/optimizer/optimizer.h"
#include "plan/queries/query_binder.h"
#include "plan/uniqueness.h"
#include "plan/views/maintainable.h"
#include "plan/views/rollup_plan.h"
#include "time/arithmetic.h"
#include "time/format.h"
#include "time/parse.h"
#include "view/job.h"
#include "view/live_definition.h"
#include "view/rollup_definition.h"
#include "view/stream_definition.h"
#include "view/table_view.h"
#include "view/timescale_options.h"

namespace freshet {
namespace {

void list_sources(const Plan& plan, std::vector<std::shared_ptr<Relation>>& sources) {
  const auto* scan = plan.as<ScanStep>();
  if (scan != nullptr && std::ranges::count(sources, scan->relation) == 0) sources.push_back(scan->relation);
  for (const Plan& input : plan.inputs) list_sources(input, sources);
}

// The query's ORDER BY as far as it is in the output, and whether that is all of it.
bool find_order(const Plan& plan, Relation& output) {
  output.order.clear();
  std::vector<Expression> fields = plan.columns();
  const Plan* node = &plan;
  for (; node->as<ProjectStep>() != nullptr || node->as<LimitStep>() != nullptr; node = node->inputs.data()) {
    for (Expression& field : fields) {
      if (node->as<ProjectStep>() != nullptr && field.is_column())
        field = node->as<ProjectStep>()->expressions[field.index];
    }
  }
  const auto* sort = node->as<SortStep>();
  for (size_t i = 0; sort != nullptr && i < sort->keys.size(); ++i) {
    const auto field = std::ranges::find(fields, sort->keys[i].expression);
    if (field == fields.end()) return false;
    output.order.emplace_back(static_cast<size_t>(field - fields.begin()), sort->keys[i].direction);
  }
  return true;
}

// The fields that tell the rows apart, with none to spare, if there are such.
std::vector<UniqueKey> find_key(const Plan& plan) {
  std::vector<Expression> columns = plan.columns();
  if (!is_unique_on(plan, columns)) return {};
  for (size_t i = columns.size(); i-- > 0;) {
    std::vector<Expression> fewer = columns;
    fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
    if (is_unique_on(plan, fewer)) columns = std::move(fewer);
  }
  UniqueKey key{.primary = true};
  for (const Expression& column : columns) key.columns.push_back(column.index);
  return {key};
}

// In microseconds, of the last grouping by time_bucket(); 0 if there is none.
int64_t bucket_width(Plan& plan) {
  int64_t width = 0;
  has_node(plan, [&](const Expression& node) {
    if (node.name == "time_bucket" && node.arguments[0].is_constant() &&
        node.arguments[0].type.id() == TypeId::kInterval)
      width = approximate_micros(node.arguments[0].value.as_interval());
    return width != 0;
  });
  return width;
}

// That of the index which a pipe query reads.
std::optional<Interval> inherited_retention(const BindContext& context) {
  const TimeToLive ttl = context.pipe_source ? context.pipe_source->ttl : TimeToLive();
  if (ttl.count == 0) return std::nullopt;
  return multiply_interval(length_of(ttl.unit), static_cast<double>(ttl.count))
      .map([](Interval length) { return std::optional(length); })
      .value_or(std::nullopt);
}

// Gives it its sources, its plan and its output's columns, which have their names in `plan`.
Status plan_materialized(BindContext& context, ViewDefinition& view, Plan plan, ColumnStore& store) {
  Relation& output = *view.output;
  view.summary = view.is_private || view.lacks_summary ? nullptr : summarise(plan);
  output.fields = plan.fields;
  if (output.query->is_pipe) view.retention_delay = std::max<int64_t>(bucket_width(plan) - 1, 0);
  if (!find_order(plan, output) && !output.query->is_pipe)
    context.notices.emplace(
        "the view's rows are not read in the order of its ORDER BY, which uses what is not among its "
        "columns");
  if (view.continuous) return plan_continuous(context, view, std::move(plan), store);
  optimize(plan, Purpose::kMaintenance);
  TRY(check_maintainable(plan));
  output.keys = find_key(plan);
  return adopt_plan(context, view, std::move(plan), store);
}

// A pipe query's view has its index's retention unless it is given one, and none if its rows have no time.
void settle_pipe_retention(BindContext& context, ViewDefinition& view, const Plan& plan, ColumnStore& store) {
  const bool was_given = view.retention.has_value();
  if (!was_given) view.retention = inherited_retention(context);
  if (!view.retention) return;
  ViewDefinition trial = view;
  trial.output = std::make_shared<Relation>(*view.output);
  BindContext quiet{context.catalog, context.zones, context.runtime};
  if (plan_materialized(quiet, trial, plan, store)) return;
  view.retention.reset();
  if (was_given)
    context.notices.emplace(
        "the retention has no effect, as the view's rows have no time; group by time_bucket(_time, \"1h\") "
        "to give them one");
}

// 'name' ("a", "b")
std::string name_and_columns(const Relation& view) {
  std::string names;
  for (const Field& field : view.shown_fields())
    names += concat(names.empty() ? "" : ", ", quote(field.name, '"'));
  return concat(quote(view.name, '\''), " (", names, ")");
}

}  // namespace

std::shared_ptr<Relation> make_view_relation(std::string name, ast::ObjectKind kind, ast::QueryPtr query,
                                             std::string_view query_sql) {
  auto view = std::make_shared<Relation>();
  view->name = std::move(name);
  view->kind = kind;
  view->query = std::move(query);
  view->query_sql = query_sql;
  return view;
}

std::string view_heading(const Relation& view) { return "CREATE VIEW " + name_and_columns(view); }

Result<Interval> parse_retention(const ast::Expr& value) {
  if (value.kind == ast::ExprKind::kCast && value.type()->name == "interval")
    return parse_retention(value.arguments[0]);
  if (value.kind != ast::ExprKind::kString)
    return fail(ErrorCode::kInvalid, "retention is a length of time in quotes, such as '90d'").at(value.span);
  TRY_ASSIGN(const Interval length, located(parse_interval(value.text), value.span));
  if (is_positive(length)) return length;
  return fail(ErrorCode::kInvalid, "retention must be positive").at(value.span);
}

Status adopt_plan(BindContext& context, ViewDefinition& view, Plan plan, ColumnStore& store) {
  Relation& output = *view.output;
  lower_for_maintenance(plan);
  if (context.catalog.splitter) TRY(context.catalog.splitter(context.catalog, output, plan));
  view.sources.clear();
  list_sources(plan, view.sources);
  TRY_ASSIGN(const auto trial, Dataflow::plan(context.runtime.memory, store, plan, view.sources,
                                              {.needs_time = view.retention.has_value()}));
  context.notices.insert(trial->facts().notices.begin(), trial->facts().notices.end());
  output.time_column = trial->facts().time_column;
  output.has_arrival = trial->facts().has_arrival;
  view.ranks_across_time = trial->facts().ranks_across_time;
  view.reads_clock = trial->facts().reads_clock;
  if (view.retention && (!output.time_column || output.time_scale().is_integer())) {
    return fail(ErrorCode::kInvalid, "a view with a retention needs a time for each row")
        .with_hint("select a table's designated timestamp, or group by a bucket of time");
  }
  output.rows = RowSet(store, output.shape());
  // Errors while it runs have no statement to point into.
  plan.move_to({});
  view.plan = std::move(plan);
  return {};
}

int64_t ViewDefinition::start_time() const {
  if (!live || !live->start_time) return INT64_MIN;
  const TimeScale scale = output->time_scale();
  const int64_t tick = scale.tick_from(*live->start_time);
  const bool has_nanos = scale.is_nanos() && live->start_from.kind == ast::StartFrom::Kind::kTimestamp;
  return has_nanos ? parse_timestamp_ns(live->start_from.timestamp).value_or(tick) : tick;
}

std::string ViewDefinition::heading() const {
  if (live) return live_heading(*this);
  if (target) return table_view_heading(*this);
  return concat("CREATE MATERIALIZED VIEW ", name_and_columns(*output),
                continuous
                    ? concat(" WITH (timescaledb.continuous, timescaledb.materialized_only = ",
                             continuous->materialized_only ? "true" : "false", chunk_options(*output), ")")
                    : "",
                retention ? concat(" WITH (retention = '", format_interval(*retention), "')") : "");
}

Result<std::unique_ptr<Dataflow>> ViewDefinition::make_dataflow(Memory& memory, bool has_frozen_rows) const {
  return Dataflow::plan(memory, output->rows.store(), plan, sources,
                        {live.has_value(), has_frozen_rows, retention.has_value()});
}

Result<ViewDefinition> unplanned_definition(const ast::CreateView& statement, std::string_view text) {
  ViewDefinition view{make_view_relation(statement.name.name.text, ast::ObjectKind::kMaterializedView,
                                         statement.query, text_at(text, statement.query_text))};
  TRY_ASSIGN(view.continuous, continuous_clauses(statement));
  if (view.continuous) view.output->query = with_bucket_column(statement.query);
  for (const auto& [name, value] : statement.options) {
    if (view.continuous || timescale_option(name) == "continuous") continue;
    if (name.text != "retention")
      return fail(ErrorCode::kUnsupported, "unknown option ", excerpt(name.text))
          .at(name.span)
          .with_hint("the options are retention and timescaledb.continuous");
    if (view.retention) return fail(ErrorCode::kInvalid, "retention is given twice").at(name.span);
    TRY_ASSIGN(view.retention, parse_retention(value));
  }
  return view;
}

Result<ViewDefinition> define_materialized_view(BindContext& context, const ast::CreateView& statement,
                                                std::string_view text, ColumnStore& store) {
  TRY_ASSIGN(ViewDefinition view, unplanned_definition(statement, text));
  view.output->dialect = context.dialect;
  context.requires_fields = !statement.is_private;
  TRY_ASSIGN(Plan plan, bind_query(context, *view.output->query));
  view.reads = context.relations_read;
  for (const Field& field : plan.fields) view.output->query_columns.push_back(field.name);
  TRY(rename_fields(plan, statement.columns));
  TRY(check_stored_fields(plan.fields, statement.query_text));
  if (plan.fields.back().name.starts_with(kHiddenColumnPrefix))
    return fail(ErrorCode::kInvalid, "a view's column names cannot start with ", kHiddenColumnPrefix)
        .at(statement.query_text);
  view.is_private = statement.is_private;
  if (statement.query->is_pipe) settle_pipe_retention(context, view, plan, store);
  if (Status planned = plan_materialized(context, view, std::move(plan), store); !planned) {
    Error error = std::move(planned.error()).at(statement.query_text);
    if (!view.continuous) return error;
    ast::CreateView plain = statement;
    plain.options.clear();
    if (!define_materialized_view(context, plain, text, store)) return error;
    return std::move(error).with_hint(
        "without timescaledb.continuous, CREATE MATERIALIZED VIEW keeps this query up to date on every "
        "commit");
  }
  if (view.output->query != statement.query)
    context.notices.insert(concat("the time bucket is not selected, so it is added as the column ",
                                  excerpt(view.output->shown_fields().back().name)));
  if (statement.has_storage_hints)
    context.notices.emplace(
        "WITH BASE, TIMESTAMP and PARTITION BY have no effect: a view follows all its sources, and takes its "
        "time from its query");
  if (view.continuous) {
    TRY_ASSIGN(view.output->hypertable, rollup_hypertable(context, *view.output->rollup, statement.options));
  } else if (!statement.with_data) {
    context.notices.emplace("WITH NO DATA has no effect: a materialized view is always up to date");
  }
  return view;
}

Result<Plan> bind_defined_query(BindContext& context, const ViewDefinition& view) {
  context.requires_fields = true;
  TRY_ASSIGN(Plan plan, bind_view_query(context, *view.output));
  if (view.live) return plan;
  TRY_ASSIGN(plan, keep_defined_columns(*view.output, std::move(plan)));
  for (size_t i = 0; i < plan.fields.size(); ++i) plan.fields[i].name = view.output->fields[i].name;
  return plan;
}

Result<ViewDefinition> redefine(BindContext& context, const ViewDefinition& old) {
  ViewDefinition view = old;
  view.output = std::make_shared<Relation>(*old.output);
  view.output->warning.clear();
  view.output->followers = 0;
  view.output->rollups = 0;
  // Whatever there was to say was said when it was made.
  BindContext quiet{context.catalog, context.zones, context.runtime};
  const Status planned =
      view.output->stream ? plan_stream_view(quiet, view, old.output->rows.store())
      : view.live         ? plan_live_view(quiet, view, {})
                          : bind_defined_query(quiet, view).and_then([&](Plan plan) {
                      return plan_materialized(quiet, view, std::move(plan), old.output->rows.store());
                    });
  view.reads = std::move(quiet.relations_read);
  if (planned) return view;
  return fail(planned.error().code(), planned.error().message()).with_hint(planned.error().hint());
}

Result<ViewDefinition> redefine_stored(BindContext& context, ViewDefinition stored) {
  for (const bool lacks_summary : {false, true}) {
    stored.lacks_summary = lacks_summary;
    TRY_ASSIGN(ViewDefinition view, redefine(context, stored));
    if (view.output->fields == stored.output->fields &&
        view.output->time_column == stored.output->time_column)
      return view;
  }
  return fail(ErrorCode::kInvalid, "its query now gives other columns");
}

std::vector<std::vector<size_t>> columns_read(const Plan& plan, const Relation& relation) {
  std::vector<std::vector<size_t>> lists;
  if (const auto* scan = plan.as<ScanStep>(); scan != nullptr && scan->relation.get() == &relation)
    lists.push_back(scan->columns);
  for (const Plan& input : plan.inputs)
    std::ranges::move(columns_read(input, relation), std::back_inserter(lists));
  return lists;
}

void apply_view_order(Plan& plan) {
  if (plan.as<ProjectStep>() != nullptr || plan.as<FilterStep>() != nullptr ||
      plan.as<LimitStep>() != nullptr) {
    apply_view_order(plan.inputs[0]);
    if (!plan.inputs[0].time_column) plan.time_column.reset();
  } else if (const auto* scan = plan.as<ScanStep>(); scan != nullptr && !scan->relation->order.empty()) {
    SortStep sort;
    for (const auto& [column, direction] : scan->relation->order)
      sort.keys.push_back({Expression::column(column, plan.fields[column].type), direction});
    plan = Plan::over(std::move(plan), std::move(sort));
    plan.time_column.reset();
  }
}

}  // namespace freshet
