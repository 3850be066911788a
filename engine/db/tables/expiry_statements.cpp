// DROP PARTITION and TRUNCATE.
#include <charconv>

#include "db/continuous/rollup_statements.h"
#include "db/tables/partition_ttl.h"
#include "plan/expressions/expression_binder.h"

#include "time/parse.h"

namespace freshet {
namespace {

using Unit = ast::PartitionUnit;

// '2026-W02'. The first week of a year is the one with 4 January.
std::optional<int64_t> iso_week(std::string_view name) {
  const Result<int64_t> january = parse_timestamp(concat(name.substr(0, 4), "-01-04"));
  int64_t week = 0;
  const bool has_number =
      std::from_chars(name.data() + 6, name.data() + name.size(), week).ptr == name.data() + name.size();
  if (!january || name.substr(4, 2) != "-W" || !has_number || week < 1 || week > 53) return std::nullopt;
  return *january + ((week - 1) * 7 * kMicrosPerDay);
}

// A time within the partition.
Result<int64_t> partition_named(std::string_view name, Unit unit) {
  struct Form {
    std::string_view example;
    std::string_view completion;
  };
  static constexpr std::array<Form, 6> kForms{{{},
                                               {"2026-01-31T23", ":00"},
                                               {"2026-01-31", ""},
                                               {"2026-W05", ""},
                                               {"2026-01", "-01"},
                                               {"2026", "-01-01"}}};
  const Form& form = kForms[static_cast<size_t>(unit)];
  if (name.size() == form.example.size()) {
    if (const auto week = unit == Unit::kWeek ? iso_week(name) : std::nullopt;
        week && is_valid_timestamp(*week))
      return *week;
    if (const Result<int64_t> time = parse_timestamp(concat(name, form.completion));
        time && unit != Unit::kWeek)
      return *time;
  }
  return fail(ErrorCode::kInvalid, excerpt(name), " is not the name of a partition")
      .with_hint(concat("this table's are named like '", form.example, "'"));
}

TimeRange range_of(const Period& partition) { return {partition.start, partition.end - 1}; }

Result<std::vector<TimeRange>> listed_partitions(Execution& run, const Relation& table,
                                                 std::span<const ast::Expr> names) {
  std::vector<TimeRange> ranges;
  for (const ast::Expr& expr : names) {
    TRY_ASSIGN(Expression bound, bind_standalone(run.binding, expr, "LIST"));
    TRY_ASSIGN(bound, convert(run.binding, std::move(bound), TypeId::kText));
    TRY_ASSIGN(const Value name, evaluate_once(run.runtime, bound));
    TRY_ASSIGN(const int64_t time, located(partition_named(name.as_text(), table.partition_by), expr.span));
    TRY_ASSIGN(const auto rows, table.rows.times_within(range_of(table.rows.shape().partition_at(time))));
    if (rows) {
      ranges.push_back(*rows);
    } else {
      run.session.notify(concat("the partition ", excerpt(name.as_text()), " has no rows"));
    }
  }
  std::ranges::sort(ranges, {}, &TimeRange::first);
  return ranges;
}

// The condition is asked of each partition's start.
Result<std::vector<TimeRange>> matching_partitions(Execution& run, const Relation& table,
                                                   const ast::Expr& where) {
  const Scope scope{table.name, table.fields, table.time_column};
  TRY_ASSIGN(Expression condition,
             ExpressionBinder(run.binding, scope, {.name = "WHERE"}).bind_condition(where));
  if (const Expression* other = condition.find(
          [&](const Expression& node) { return node.is_column() && node.index != table.time_column; })) {
    return fail(ErrorCode::kInvalid, "partitions are chosen by the designated timestamp alone, not by ",
                excerpt(table.fields[other->index].name))
        .at(other->span);
  }
  condition.renumber_columns(std::vector<size_t>(table.fields.size(), 0));
  Evaluator evaluator(run.runtime, condition);
  std::vector<TimeRange> ranges;
  bool took_previous = false;
  for (int64_t from = INT64_MIN;;) {
    TRY_ASSIGN(const auto rest, table.rows.times_within({.first = from}));
    if (!rest) return ranges;
    const Period partition = table.rows.shape().partition_at(table.time_scale().micros_at(rest->first));
    from = partition.end;
    const Value start = Value::integer(std::max(partition.start, kMinTimestamp), table.time_scale().type());
    TRY_ASSIGN(const Selection chosen, evaluator.select({std::array{start.vector()}, 1}));
    const bool joins_previous = std::exchange(took_previous, !chosen.empty());
    if (chosen.empty()) continue;
    TRY_ASSIGN(const auto rows, table.rows.times_within(range_of(partition)));
    if (!joins_previous) ranges.push_back(*rows);
    ranges.back().last = rows->last;
  }
}

}  // namespace

Status drop_partitions(Execution& run, Relation& table, const ast::AlterTable& statement) {
  TRY(run.check_no_transaction("DROP PARTITION"));
  TRY(check_partitioned(table, "DROP PARTITION", statement.table.span));
  TRY_ASSIGN(const std::vector<TimeRange> ranges,
             statement.action == ast::AlterTable::Action::kDropPartitionList
                 ? listed_partitions(run, table, statement.expressions)
                 : matching_partitions(run, table, statement.expressions[0]));
  if (ranges.empty()) return {};
  const uint64_t before = table.rows.rows();
  TRY(run.database.expire(table, ranges, run.runtime.environment.now));
  run.rows_changed = before - table.rows.rows();
  return {};
}

Status execute(Execution& run, const ast::Truncate& statement) {
  TRY(run.check_no_transaction("TRUNCATE"));
  if (const auto view = run.database.catalog().get(statement.table); view && (*view)->rollup)
    return truncate_rollup(run, *Rollup::of(run.database.views().of(**view)));
  const auto table = writable_table(run.database.catalog(), statement.table);
  if (!table) return run.excuse_missing(table.error(), statement.if_exists);
  const RowSet& rows = (*table)->rows;
  run.rows_changed = rows.rows();
  if (rows.rows() == 0) return {};
  TRY(run.database.expire(**table, std::array{TimeRange{.last = rows.newest_time()}},
                          run.runtime.environment.now));
  trim_indexes(**table);
  if (run.database.views().replaces(**table)) return {};
  for (const View* view : run.database.views().over(**table)) {
    if (!view->definition().live && (!view->definition().continuous || view->sources()[0] == *table))
      run.session.notify(concat("view ", excerpt(view->output().name),
                                " keeps what the rows gave it; DELETE would take them back"));
  }
  return {};
}

}  // namespace freshet
