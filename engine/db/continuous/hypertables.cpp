#include "db/continuous/hypertables.h"

#include "db/writing/table_writer.h"
#include "view/timescale_options.h"

namespace freshet {
namespace {

int64_t usual_chunk_width(const Type& time) {
  switch (time.id()) {
    case TypeId::kInt8:
    case TypeId::kInt16: return 10'000;
    case TypeId::kInt32: return 100'000;
    case TypeId::kInt64: return 1'000'000;
    default: return TimeScale(time).tick_from(7 * kMicrosPerDay);
  }
}

Result<size_t> partition_column(const Relation& table, const ast::Option* option) {
  if (option != nullptr) {
    TRY_ASSIGN(const Value name, option_value(*option, TypeId::kText));
    return table.column({std::string(name.as_text()), option->value.span});
  }
  const auto first = std::ranges::find(table.fields, Type(TypeId::kTimestamp), &Field::type);
  if (table.time_column || first != table.fields.end())
    return table.time_column.value_or(static_cast<size_t>(first - table.fields.begin()));
  return fail(ErrorCode::kInvalid, "partition column could not be determined")
      .with_hint("name it with tsdb.partition_column");
}

Status make_hypertable(const Catalog& catalog, Relation& table, size_t column) {
  if (table.engine) return fail(ErrorCode::kInvalid, "a table with an ENGINE cannot be a hypertable");
  const auto& [name, type] = table.fields[column];
  if (!TimeScale::can_count(type) || TimeScale(type).is_nanos()) {
    return fail(ErrorCode::kInvalid, "invalid type for dimension ", quote(name, '"'), ": ", type.name())
        .with_hint("use an integer, a timestamp in microseconds, or a date");
  }
  if (table.time_column && table.time_column != column)
    return fail(ErrorCode::kInvalid, "table ", quote(table.name, '"'),
                " has another designated timestamp: ", quote(table.fields[*table.time_column].name, '"'));
  table.hypertable = {catalog.unused_hypertable_id(), usual_chunk_width(type)};
  const bool is_in_order = std::exchange(table.time_column, column).has_value();
  TRY(check_hypertable_keys(table));
  if (is_in_order) return {};
  for (UniqueKey& key : table.keys) key.index.reset();
  table.rules[column].not_null = true;
  TRY_ASSIGN(table.rows, in_time_order(table, table.rows));
  return {};
}

}  // namespace

Result<RowSet> in_time_order(const Relation& table, const RowSet& old) {
  RowSet sorted(old.store(), table.shape());
  RowPlacer placer(old.memory(), table.shape(), {});
  SortedRuns runs;
  SegmentReader reader;
  for (const Ref<Segment>& segment : old.segments()) {
    TRY_ASSIGN(const Batch rows, reader.read(*segment));
    TRY(check_rules(table, rows));
    TRY_ASSIGN(const Batch ordered, placer.in_order(rows));
    TRY(runs.add(sorted, ordered));
    old.store().spill();
  }
  TRY(runs.drain([&](const Batch& rows) { return sorted.edit({}, rows); }));
  return sorted;
}

Status check_hypertable_keys(const Relation& table) {
  const auto has_time = [&](const UniqueKey& key) {
    return std::ranges::count(key.columns, table.time_column) != 0;
  };
  if (!table.hypertable || std::ranges::all_of(table.keys, has_time)) return {};
  return fail(ErrorCode::kInvalid, "cannot create a unique index without the column ",
              quote(table.fields[*table.time_column].name, '"'), " (used in partitioning)");
}

Status apply_table_options(BindContext& context, Relation& table, std::span<const ast::Option> options) {
  const ast::Option* column = nullptr;
  std::vector<const ast::Option*> others;
  bool converts = false;
  for (const ast::Option& option : options) {
    const std::string_view name = timescale_option(option.name);
    if (name == "hypertable") {
      TRY_ASSIGN(const Value value, option_value(option, TypeId::kBoolean));
      converts = value.as_boolean();
    } else if (name == "partition_column" || name == "partitioning_column") {
      column = &option;
    } else {
      others.push_back(&option);
    }
  }
  if (table.hypertable && (converts || column != nullptr))
    return fail(ErrorCode::kExists, "table ", quote(table.name, '"'), " is already a hypertable");
  if (converts) {
    TRY_ASSIGN(const size_t time, partition_column(table, column));
    TRY(make_hypertable(context.catalog, table, time));
  } else if (column != nullptr) {
    others.push_back(column);
  }
  for (const ast::Option* option : others) {
    if (!table.hypertable && !timescale_option(option->name).empty())
      return fail(ErrorCode::kInvalid, "table ", quote(table.name, '"'), " is not a hypertable")
          .at(option->name.span);
    Hypertable unused;
    TRY(apply_chunk_option(context, *option, table.time_scale(),
                           table.hypertable ? *table.hypertable : unused));
  }
  return {};
}

std::string hypertable_options(const Relation& table) {
  return concat("(tsdb.hypertable, tsdb.partition_column = ",
                quote(table.fields[*table.time_column].name, '\''), chunk_options(table), ")");
}

}  // namespace freshet
