#include "view/live_definition.h"

#include "plan/expressions/durations.h"
#include "plan/optimizer/optimizer.h"
#include "plan/queries/query_binder.h"
#include "time/format.h"
#include "time/parse.h"
#include "view/live_rules.h"

namespace freshet {
namespace {

constexpr int64_t kShortestFlush = 100 * kMicrosPerMilli;

std::string short_text(const ast::Duration& duration) {
  return concat(duration.count, duration.unit == ast::TimeUnit::kMillisecond
                                    ? "ms"
                                    : ast::unit_name(duration.unit).substr(0, 1));
}

std::optional<Interval> retention_from(const std::optional<ast::Duration>& ttl) {
  if (!ttl || ttl->count == 0) return std::nullopt;
  return parse_interval(concat(ttl->count, ' ', ast::unit_name(ttl->unit))).value_or(Interval());
}

// A TTL has only one unit.
std::string ttl_clause(const Interval& length) {
  if (length.months != 0) return concat(" TTL ", length.months, " MONTHS");
  return length.days != 0 ? concat(" TTL ", length.days, " DAYS")
                          : concat(" TTL ", length.micros / kMicrosPerHour, " HOURS");
}

Status check_clauses(const ast::CreateLiveView& statement, const LiveSettings& settings) {
  const auto refuse = [](Span span, const auto&... parts) {
    return fail(ErrorCode::kInvalid, "live view ", parts...).at(span);
  };
  if (!settings.enabled)
    return fail(ErrorCode::kUnsupported, "live views are disabled")
        .with_hint("SET cairo.live.view.enabled = true");
  if (settings.workers == 0)
    return refuse({}, "refresh is disabled, set live.view.refresh.worker.count to a positive value");
  const std::string limit =
      concat("cairo.live.view.in.memory.max (", format_interval({.micros = settings.in_memory_max}), ")");
  const int64_t flush = micros_of(statement.flush_every);
  if (flush < kShortestFlush) return refuse(statement.flush_every.span, "FLUSH EVERY must be at least 100ms");
  if (flush > settings.in_memory_max)
    return refuse(statement.flush_every.span, "FLUSH EVERY must be at most ", limit);
  if (const auto& in_memory = statement.in_memory) {
    if (micros_of(*in_memory) < flush)
      return refuse(in_memory->span, "IN MEMORY must be at least FLUSH EVERY");
    if (micros_of(*in_memory) > settings.in_memory_max)
      return refuse(in_memory->span, "IN MEMORY must be at most ", limit);
  }
  if (statement.partition_by && statement.partition_by->unit == ast::PartitionUnit::kNone) {
    return refuse(statement.partition_by->span, "PARTITION BY NONE is not supported");
  }
  return {};
}

}  // namespace

int64_t micros_of(const ast::Duration& duration) {
  return micros_in(duration.count, duration.unit, duration.span).value_or(INT64_MAX);
}

Status plan_live_view(BindContext& context, ViewDefinition& view, Span query_text) {
  Relation& output = *view.output;
  TRY_ASSIGN(const auto base, check_live_syntax(*output.query, context.catalog));
  view.sources = {base};
  view.reads = {fold_name(base->name)};
  TRY_ASSIGN(view.plan, bind_view_query(context, output));
  TRY(check_live_plan(view.plan, *base));
  TRY(check_stored_fields(view.plan.fields, query_text));
  optimize(view.plan);
  // Errors while it runs have no statement to point into.
  view.plan.move_to({});

  output.fields = view.plan.fields;
  output.time_column = output.find_column(base->fields[*base->time_column].name);
  if (view.live->start_time) view.plan.leftmost_scan().start_at(view.start_time());
  if (output.partition_by == ast::PartitionUnit::kNone) output.partition_by = base->partition_by;
  output.rows = RowSet(base->rows.store(), output.shape());
  return {};
}

std::string live_heading(const ViewDefinition& view) {
  const LiveClauses& live = *view.live;
  std::string start = quote(live.start_from.timestamp, '\'');
  if (live.start_from.kind != ast::StartFrom::Kind::kTimestamp) start = live.start_time ? "NOW" : "BEGINNING";
  return concat("CREATE LIVE VIEW ", quote(view.output->name, '\''), " FLUSH EVERY ",
                short_text(live.flush_every), " IN MEMORY ", short_text(live.in_memory), " PARTITION BY ",
                partition_name(view.output->partition_by), view.retention ? ttl_clause(*view.retention) : "",
                " START FROM ", start);
}

ViewDefinition unplanned_definition(const ast::CreateLiveView& statement, std::string_view text) {
  auto output = make_view_relation(statement.name.name.text, ast::ObjectKind::kLiveView, statement.query,
                                   text_at(text, statement.query_text));
  if (statement.partition_by) output->partition_by = statement.partition_by->unit;
  return {.output = std::move(output),
          .live = LiveClauses{statement.flush_every, statement.in_memory.value_or(statement.flush_every),
                              statement.start_from},
          .retention = retention_from(statement.ttl)};
}

Result<ViewDefinition> define_live_view(BindContext& context, const ast::CreateLiveView& statement,
                                        std::string_view text, const LiveSettings& settings) {
  TRY(check_clauses(statement, settings));
  ViewDefinition view = unplanned_definition(statement, text);
  view.output->dialect = context.dialect;
  LiveClauses& live = *view.live;
  if (live.start_from.kind == ast::StartFrom::Kind::kNow) live.start_time = context.runtime.environment.now;
  if (live.start_from.kind == ast::StartFrom::Kind::kTimestamp) {
    TRY_ASSIGN(live.start_time, located(parse_timestamp(live.start_from.timestamp), live.start_from.span));
  }
  TRY(plan_live_view(context, view, statement.query_text));
  return view;
}

}  // namespace freshet
