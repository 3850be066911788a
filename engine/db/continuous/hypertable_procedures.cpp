// TimescaleDB's functions for hypertables and their chunks.
#include "db/continuous/chunks.h"
#include "db/statements/procedure.h"
#include "view/timescale_options.h"

namespace freshet {
namespace {

std::string chunk_interval_option(const Value& width) {
  std::string text;
  append_text(text, width.vector(), 0);
  return concat("tsdb.chunk_interval = ", quote(text, '\''));
}

void excuse(Execution& run, const Arguments& arguments, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (arguments.has(name))
      run.session.notify(concat(name, " has no effect: rows are stored in order of time alone"));
  }
}

// Gives the table, and whether it was made a hypertable now.
Result<std::pair<std::shared_ptr<Relation>, bool>> convert_table(Execution& run, const Arguments& arguments,
                                                                 std::string_view column,
                                                                 std::string_view width) {
  TRY_ASSIGN(const auto table, arguments.relation("relation", run.database.catalog()));
  bool if_not_exists = false;
  bool migrates = false;
  TRY(arguments.read("if_not_exists", if_not_exists));
  TRY(arguments.read("migrate_data", migrates));
  const std::string name = quote(table->name, '"');
  if (!table->target.empty()) return fail(ErrorCode::kInvalid, name, " is a view, not a table");
  if (table->hypertable && if_not_exists) {
    run.session.notify(concat("table ", name, " is already a hypertable, skipping"));
    return std::pair(table, false);
  }
  if (!table->hypertable && table->rows.rows() != 0 && !migrates)
    return fail(ErrorCode::kInvalid, "table ", name, " is not empty")
        .with_hint("migrate_data => true takes its rows along");
  if (arguments.has("partition_func") || arguments.has("time_partitioning_func") ||
      (column == "column_name" && arguments.has("number_partitions")))
    return fail(ErrorCode::kUnsupported,
                "a hypertable is partitioned by ranges of a column, not by a hash or a function");
  TRY_ASSIGN(const Value time, arguments.get(column, TypeId::kText));
  TRY(run_own_definition(
      run.session, run.environment_at_start,
      concat("ALTER TABLE ", name,
             " SET (tsdb.hypertable, tsdb.partition_column = ", quote(time.as_text(), '\''),
             arguments.has(width) ? ", " + chunk_interval_option(arguments[width]) : "", ")")));
  excuse(run, arguments,
         {"partitioning_column", "associated_schema_name", "associated_table_prefix",
          "create_default_indexes", "chunk_target_size", "chunk_sizing_func"});
  return std::pair(run.database.catalog().find(table->name), true);
}

Value id_of(const Relation& table) { return Value::integer(table.hypertable->id, TypeId::kInt32); }

Result<ValueRows> create_hypertable(Execution& run, const Arguments& arguments) {
  TRY_ASSIGN(const auto made, convert_table(run, arguments, "time_column_name", "chunk_time_interval"));
  return ValueRows{{id_of(*made.first), Value::text("public"), Value::text(made.first->name),
                    Value::boolean(made.second)}};
}

Result<ValueRows> create_hypertable_by_range(Execution& run, const Arguments& arguments) {
  TRY_ASSIGN(const auto made, convert_table(run, arguments, "column_name", "partition_interval"));
  return ValueRows{{id_of(*made.first), Value::boolean(made.second)}};
}

ValueRows nothing() { return {{Value(TypeId::kText)}}; }

Result<ValueRows> set_chunk_time_interval(Execution& run, const Arguments& arguments) {
  TRY_ASSIGN(const auto table, arguments.hypertable("hypertable", run.database.catalog()));
  TRY_ASSIGN(const Value width, arguments.get("chunk_time_interval", TypeId::kText));
  const std::string rest = concat(quote(table->name, '"'), " SET (", chunk_interval_option(width), ")");
  TRY(run_own_definition(run.session, run.environment_at_start,
                         (table->rollup ? "ALTER VIEW " : "ALTER TABLE ") + rest));
  return nothing();
}

Result<ValueRows> add_dimension(Execution& run, const Arguments& arguments) {
  TRY_ASSIGN(const auto table, arguments.hypertable("hypertable", run.database.catalog()));
  TRY_ASSIGN(const Value column, arguments.get("column_name", TypeId::kText));
  TRY(table->column({std::string(column.as_text())}));
  run.session.notify("add_dimension() has no effect: rows are stored in order of time alone");
  return ValueRows{{Value(TypeId::kInt32), Value::boolean(false)}};
}

Result<ValueRows> set_integer_now_func(Execution& run, const Arguments& arguments) {
  TRY_ASSIGN(const auto table, arguments.hypertable("hypertable", run.database.catalog()));
  if (!table->time_scale().is_integer())
    return fail(ErrorCode::kInvalid, "custom time function not supported: the time of ",
                quote(table->name, '"'), " is not an integer");
  run.session.notify(
      "set_integer_now_func() has no effect: now is the greatest time that the hypertable has seen");
  return nothing();
}

Result<ValueRows> name_chunks(Execution& run, const Arguments& arguments, bool drops) {
  TRY_ASSIGN(const auto table, arguments.hypertable("relation", run.database.catalog()));
  if (arguments.has("created_before") || arguments.has("created_after"))
    return fail(ErrorCode::kUnsupported, "chunks have no time of creation")
        .with_hint("use older_than and newer_than");
  TRY_ASSIGN(const auto start, time_bound(*table, arguments["newer_than"], run.runtime.environment.now));
  TRY_ASSIGN(const auto end, time_bound(*table, arguments["older_than"], run.runtime.environment.now));
  if (start && end && *start >= *end)
    return fail(ErrorCode::kInvalid, "invalid time range: older_than must be later than newer_than");
  if (drops && !start && !end)
    return fail(ErrorCode::kInvalid, "invalid time range for dropping chunks")
        .with_hint("give older_than or newer_than");
  const TimeRange range = whole_chunks(*table, start, end);
  TRY_ASSIGN(const std::vector<TimeRange> chunks, list_chunks(*table, range));
  if (drops) TRY(run.check_no_transaction("drop_chunks()"));
  if (drops) TRY(drop_chunks(run.database, *table, range, run.runtime.environment.now));
  ValueRows rows;
  for (const TimeRange& chunk : chunks)
    rows.push_back({Value::text(concat(kChunkSchema, '.', chunk_name(*table, chunk)))});
  return rows;
}

Result<ValueRows> compress_chunk(Execution& run, const Arguments& arguments) {
  TRY_ASSIGN(const Value chunk, arguments.get("chunk", TypeId::kText));
  if (chunk.as_text().find("_hyper_") == std::string_view::npos)
    return fail(ErrorCode::kNotFound, excerpt(chunk.as_text()), " is not a chunk")
        .with_hint("show_chunks() lists them");
  run.binding.notices.emplace(kCompressionNotice);
  return ValueRows{{chunk}};
}

Result<ValueRows> approximate_row_count(Execution& run, const Arguments& arguments) {
  TRY_ASSIGN(const auto table, arguments.relation("relation", run.database.catalog()));
  return ValueRows{{Value::integer(static_cast<int64_t>(table->rows.rows()))}};
}

}  // namespace

std::vector<Procedure> hypertable_procedures() {
  const Field text{"", TypeId::kText};
  const Field id{"hypertable_id", TypeId::kInt32};
  const Field created{"created", TypeId::kBoolean};
  const std::vector<Field> dimension{{"dimension_id", TypeId::kInt32}, created};
  constexpr WriteKind kDefines = WriteKind::kDefinition;
  constexpr WriteKind kReads = WriteKind::kUpkeep;
  return {
      {"create_hypertable",
       "relation time_column_name partitioning_column number_partitions associated_schema_name "
       "associated_table_prefix chunk_time_interval "
       "create_default_indexes if_not_exists partitioning_func migrate_data chunk_target_size "
       "chunk_sizing_func time_partitioning_func",
       2,
       kDefines,
       {id, {"schema_name", TypeId::kText}, {"table_name", TypeId::kText}, created},
       create_hypertable},
      {"create_hypertable",
       "relation dimension create_default_indexes if_not_exists migrate_data",
       2,
       kDefines,
       {id, created},
       create_hypertable_by_range},
      {"set_chunk_time_interval",
       "hypertable chunk_time_interval dimension_name",
       2,
       kDefines,
       {text},
       set_chunk_time_interval},
      {"add_dimension",
       "hypertable column_name number_partitions chunk_time_interval partitioning_func if_not_exists", 2,
       kReads, dimension, add_dimension},
      {"add_dimension", "hypertable dimension if_not_exists", 2, kReads, dimension, add_dimension},
      {"set_integer_now_func",
       "hypertable integer_now_func replace_if_exists",
       2,
       kReads,
       {text},
       set_integer_now_func},
      {"show_chunks",
       "relation older_than newer_than created_before created_after",
       1,
       kReads,
       {text},
       [](Execution& run, const Arguments& arguments) { return name_chunks(run, arguments, false); },
       Permission::kSelect,
       true},
      {"drop_chunks",
       "relation older_than newer_than verbose created_before created_after",
       1,
       kDefines,
       {text},
       [](Execution& run, const Arguments& arguments) { return name_chunks(run, arguments, true); },
       Permission::kDropPartition,
       true},
      {"compress_chunk", "chunk if_not_compressed recompress", 1, std::nullopt, {text}, compress_chunk},
      {"decompress_chunk", "chunk if_compressed", 1, std::nullopt, {text}, compress_chunk},
      {"convert_to_columnstore",
       "chunk if_not_columnstore recompress",
       1,
       std::nullopt,
       {text},
       compress_chunk},
      {"convert_to_rowstore", "chunk if_columnstore", 1, std::nullopt, {text}, compress_chunk},
      {"approximate_row_count",
       "relation",
       1,
       kReads,
       {{"", TypeId::kInt64}},
       approximate_row_count,
       Permission::kSelect},
  };
}

}  // namespace freshet
