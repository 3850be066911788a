#include "db/continuous/timescale_catalog.h"

#include "db/continuous/chunks.h"
#include "db/continuous/policies.h"
#include "db/execution.h"
#include "db/system/described.h"
#include "time/arithmetic.h"
#include "view/timescale_options.h"

namespace freshet {
namespace {

constexpr TypeId kName = TypeId::kText;
constexpr TypeId kFlag = TypeId::kBoolean;
constexpr TypeId kId = TypeId::kInt32;
constexpr TypeId kTime = TypeId::kTimestamp;
constexpr TypeId kLength = TypeId::kInterval;
constexpr TypeId kBigint = TypeId::kInt64;

template <class Subject>
Described<Subject> always(const char* name, const Value& value) {
  return {name, value.type().id(), [value](const Subject& /*subject*/) { return value; }};
}

template <class Subject>
Described<Subject> in_public(const char* name) {
  return always<Subject>(name, Value::text("public"));
}

Value name_of(const Relation& relation) { return Value::text(relation.name); }
Value hypertable_id(const Relation& relation) { return Value::integer(relation.hypertable->id, kId); }
Value is_compressed(const Relation& relation) { return Value::boolean(relation.hypertable->compression); }
Value is_materialized_only(const Relation& view) {
  return Value::boolean(view.rollup_state->materialized_only);
}
Value time_name(const Relation& relation) { return Value::text(relation.fields[*relation.time_column].name); }
const Relation& raw_of(const Relation& view) { return *view.rollup->sources[0]; }

Value time_type_name(const Relation& relation) {
  switch (relation.time_scale().type()) {
    case TypeId::kTimestamp: return Value::text("timestamp with time zone");
    case TypeId::kDate: return Value::text("date");
    case TypeId::kInt64: return Value::text("bigint");
    case TypeId::kInt32: return Value::text("integer");
    default: return Value::text("smallint");
  }
}

// In microseconds, unless the time is an integer. At first it is the least that there is.
int64_t watermark_of(const Relation& view) {
  const TimeScale scale = view.time_scale();
  if (view.rollup_state->watermark) return scale.micros_at(*view.rollup_state->watermark);
  if (!scale.is_integer()) return kMinTimestamp;
  if (scale.type() == TypeId::kInt64) return INT64_MIN;
  return scale.type() == TypeId::kInt32 ? INT32_MIN : INT16_MIN;
}

Result<ScalarFunction> bind_watermark(const Catalog& catalog, const Access* access) {
  std::map<int64_t, int64_t> watermarks;
  for (const auto& [name, relation] : catalog.relations()) {
    if (relation->rollup && (access == nullptr || access->sees(name)))
      watermarks[relation->hypertable->id] = watermark_of(*relation);
  }
  const auto kernel = [watermarks](const Call& call) -> Status {
    for (size_t row = 0; row < call.rows; ++row) {
      const int64_t id = call.arguments[0].values<int64_t>()[row];
      const bool is_null = call.arguments[0].is_null(row);
      if (!is_null && !watermarks.contains(id))
        return fail(ErrorCode::kNotFound, "invalid materialized hypertable ID: ", id);
      TRY_ALLOC(is_null ? call.result.push_nulls(1) : call.result.push(watermarks.at(id)));
    }
    return {};
  };
  return ScalarFunction{{kId}, kBigint, kernel, Volatility::kStable};
}

// Makes a time of the microseconds of a watermark, which may lie just beyond the last there is.
ScalarFunction watermark_reader(TypeId type) {
  const auto kernel = [type](const Call& call) -> Status {
    for (size_t row = 0; row < call.rows; ++row) {
      const int64_t time = std::clamp(call.arguments[0].values<int64_t>()[row], kMinTimestamp, kMaxTimestamp);
      TRY_ALLOC(call.arguments[0].is_null(row)
                    ? call.result.push_nulls(1)
                    : call.result.push(type == kTime ? time : floor_div(time, kMicrosPerDay)));
    }
    return {};
  };
  return {{kBigint}, type, kernel};
}

void add_watermark_functions(Catalog& catalog, std::string_view schema) {
  catalog.add_system_function(concat(schema, ".cagg_watermark"),
                              [&catalog](const Access* access) { return bind_watermark(catalog, access); });
  for (const std::string_view name : {".to_timestamp", ".to_timestamp_without_timezone", ".to_date"}) {
    catalog.add_system_function(concat(schema, name),
                                [name](const Access* /*access*/) -> Result<ScalarFunction> {
                                  return watermark_reader(name == ".to_date" ? TypeId::kDate : kTime);
                                });
  }
}

std::vector<Described<Relation>> hypertable_columns() {
  return {in_public<Relation>("hypertable_schema"),
          {"hypertable_name", kName, name_of},
          always<Relation>("owner", Value(kName)),
          always<Relation>("num_dimensions", Value::integer(1, TypeId::kInt16)),
          {"num_chunks", kBigint,
           [](const Relation& table) {
             return list_chunks(table, {})
                 .map([](const auto& chunks) { return Value::integer(std::ssize(chunks)); })
                 .value_or(Value(kBigint));
           }},
          {"compression_enabled", kFlag, is_compressed},
          always<Relation>("tablespaces", Value(kName)),
          {"primary_dimension", kName, time_name},
          {"primary_dimension_type", kName, time_type_name}};
}

std::vector<Described<Relation>> dimension_columns() {
  return {in_public<Relation>("hypertable_schema"),
          {"hypertable_name", kName, name_of},
          always<Relation>("dimension_number", Value::integer(1)),
          {"column_name", kName, time_name},
          {"column_type", kName, time_type_name},
          always<Relation>("dimension_type", Value::text("Time")),
          {"time_interval", kLength,
           [](const Relation& table) {
             return table.time_scale().is_integer() ? Value(kLength) : Value::interval(chunk_interval(table));
           }},
          {"integer_interval", kBigint,
           [](const Relation& table) {
             return table.time_scale().is_integer() ? Value::integer(table.hypertable->chunk_width)
                                                    : Value(kBigint);
           }},
          always<Relation>("integer_now_func", Value(kName)),
          always<Relation>("num_partitions", Value(TypeId::kInt16))};
}

// Its rows are under its own name.
std::vector<Described<Relation>> aggregate_columns() {
  return {in_public<Relation>("hypertable_schema"),
          {"hypertable_name", kName, [](const Relation& view) { return name_of(raw_of(view)); }},
          in_public<Relation>("view_schema"),
          {"view_name", kName, name_of},
          always<Relation>("view_owner", Value(kName)),
          {"materialized_only", kFlag, is_materialized_only},
          {"compression_enabled", kFlag, is_compressed},
          in_public<Relation>("materialization_hypertable_schema"),
          {"materialization_hypertable_name", kName, name_of},
          {"view_definition", kName, [](const Relation& view) { return Value::text(view.query_sql); }},
          always<Relation>("finalized", Value::boolean(true))};
}

std::vector<Described<Relation>> catalog_aggregate_columns() {
  return {
      {"mat_hypertable_id", kId, hypertable_id},
      {"raw_hypertable_id", kId, [](const Relation& view) { return hypertable_id(raw_of(view)); }},
      {"parent_mat_hypertable_id", kId,
       [](const Relation& view) { return raw_of(view).rollup ? hypertable_id(raw_of(view)) : Value(kId); }},
      in_public<Relation>("user_view_schema"),
      {"user_view_name", kName, name_of},
      {"materialized_only", kFlag, is_materialized_only},
      always<Relation>("finalized", Value::boolean(true))};
}

struct ListedChunk {
  const Relation& table;
  TimeRange times;

  Value bound(int64_t tick, bool as_integer) const {
    if (table.time_scale().is_integer() != as_integer) return Value(as_integer ? kBigint : kTime);
    return as_integer ? Value::integer(tick)
                      : time_or_null(std::max(table.time_scale().micros_at(tick), kMinTimestamp));
  }
};

std::vector<Described<ListedChunk>> chunk_columns() {
  return {
      in_public<ListedChunk>("hypertable_schema"),
      {"hypertable_name", kName, [](const ListedChunk& chunk) { return name_of(chunk.table); }},
      always<ListedChunk>("chunk_schema", Value::text(kChunkSchema)),
      {"chunk_name", kName,
       [](const ListedChunk& chunk) { return Value::text(chunk_name(chunk.table, chunk.times)); }},
      {"primary_dimension", kName, [](const ListedChunk& chunk) { return time_name(chunk.table); }},
      {"primary_dimension_type", kName, [](const ListedChunk& chunk) { return time_type_name(chunk.table); }},
      {"range_start", kTime, [](const ListedChunk& chunk) { return chunk.bound(chunk.times.first, false); }},
      {"range_end", kTime, [](const ListedChunk& chunk) { return chunk.bound(chunk.times.last + 1, false); }},
      {"range_start_integer", kBigint,
       [](const ListedChunk& chunk) { return chunk.bound(chunk.times.first, true); }},
      {"range_end_integer", kBigint,
       [](const ListedChunk& chunk) { return chunk.bound(chunk.times.last + 1, true); }},
      {"is_compressed", kFlag, [](const ListedChunk& chunk) { return is_compressed(chunk.table); }}};
}

Value id_of_job(const Job& job) { return Value::integer(job.id, kId); }
Value next_start_of(const Job& job) { return job.scheduled ? time_or_null(job.next_start) : Value(kTime); }

Described<Job> job_target(const Catalog& catalog) {
  return {"hypertable_name", kName, [&catalog](const Job& job) {
            const std::shared_ptr<Relation> target = catalog.find_hypertable(job.hypertable_id);
            return target ? name_of(*target) : Value(kName);
          }};
}

std::vector<Described<Job>> job_columns(const Catalog& catalog) {
  return {{"job_id", kId, id_of_job},
          {"application_name", kName, [](const Job& job) { return Value::text(job.name); }},
          {"schedule_interval", kLength, [](const Job& job) { return Value::interval(job.period); }},
          {"max_runtime", kLength, [](const Job& job) { return Value::interval(job.max_runtime); }},
          {"max_retries", kId, [](const Job& job) { return Value::integer(job.max_retries, kId); }},
          {"retry_period", kLength, [](const Job& job) { return Value::interval(job.retry_period); }},
          always<Job>("proc_schema", Value::text("_timescaledb_functions")),
          {"proc_name", kName, [](const Job& job) { return Value::text(procedure_name(job.kind)); }},
          always<Job>("owner", Value(kName)),
          {"scheduled", kFlag, [](const Job& job) { return Value::boolean(job.scheduled); }},
          {"fixed_schedule", kFlag, [](const Job& job) { return Value::boolean(job.fixed_schedule); }},
          {"config", TypeId::kJson, [](const Job& job) { return Value::text(job.config, TypeId::kJson); }},
          {"next_start", kTime, next_start_of},
          {"initial_start", kTime, [](const Job& job) { return time_or_null(job.initial_start); }},
          in_public<Job>("hypertable_schema"),
          job_target(catalog),
          always<Job>("check_schema", Value(kName)),
          always<Job>("check_name", Value(kName))};
}

std::vector<Described<Job>> job_statistics_columns(const Database& database) {
  return {
      in_public<Job>("hypertable_schema"),
      job_target(database.catalog()),
      {"job_id", kId, id_of_job},
      {"last_run_started_at", kTime, [](const Job& job) { return time_or_null(job.last_start); }},
      {"last_successful_finish", kTime, [](const Job& job) { return time_or_null(job.last_success); }},
      {"last_run_status", kName,
       [](const Job& job) {
         if (!job.last_start) return Value(kName);
         return Value::text(job.last_error.empty() ? "Success" : "Failed");
       }},
      {"job_status", kName,
       [&database](const Job& job) {
         if (database.scheduler().is_running(job)) return Value::text("Running");
         return Value::text(job.scheduled ? "Scheduled" : "Paused");
       }},
      {"last_run_duration", kLength,
       [](const Job& job) {
         return job.last_start && job.last_finish
                    ? Value::interval(interval_between(*job.last_finish, *job.last_start))
                    : Value(kLength);
       }},
      {"next_start", kTime, next_start_of},
      {"total_runs", kBigint, [](const Job& job) { return Value::integer(job.successes + job.failures); }},
      {"total_successes", kBigint, [](const Job& job) { return Value::integer(job.successes); }},
      {"total_failures", kBigint, [](const Job& job) { return Value::integer(job.failures); }}};
}

std::vector<Described<Job>> job_error_columns() {
  return {{"job_id", kId, id_of_job},
          always<Job>("proc_schema", Value::text("_timescaledb_functions")),
          {"proc_name", kName, [](const Job& job) { return Value::text(procedure_name(job.kind)); }},
          {"start_time", kTime, [](const Job& job) { return time_or_null(job.last_start); }},
          {"finish_time", kTime, [](const Job& job) { return time_or_null(job.last_finish); }},
          {"err_message", kName, [](const Job& job) { return Value::text(job.last_error); }}};
}

std::vector<const Relation*> listed_hypertables(const Catalog& catalog, bool aggregates) {
  std::vector<const Relation*> listed;
  for (const auto& [name, relation] : catalog.relations()) {
    if (relation->hypertable && (relation->rollup != nullptr) == aggregates) listed.push_back(relation.get());
  }
  return listed;
}

// A chunk that cannot be read is reported by whatever reads its rows.
std::vector<std::optional<ListedChunk>> listed_chunks(const Catalog& catalog) {
  std::vector<std::optional<ListedChunk>> listed;
  for (const auto& [name, relation] : catalog.relations()) {
    if (!relation->hypertable) continue;
    for (const TimeRange& times : list_chunks(*relation, {}).value_or(std::vector<TimeRange>()))
      listed.emplace_back(ListedChunk{*relation, times});
  }
  return listed;
}

std::vector<const Job*> listed_jobs(const Database& database, bool only_failed) {
  std::vector<const Job*> listed;
  for (const auto& [id, job] : database.scheduler().jobs()) {
    if (job.kind != JobKind::kView && (!only_failed || !job.last_error.empty())) listed.push_back(&job);
  }
  return listed;
}

bool sees_hypertable(const Access& access, const Catalog& catalog, int64_t id) {
  const std::shared_ptr<Relation> relation = catalog.find_hypertable(id);
  return relation && access.sees(relation->name);
}

}  // namespace

void add_timescale_catalog(Catalog& catalog, const Database& database) {
  const auto tables = [&catalog] { return listed_hypertables(catalog, false); };
  const auto aggregates = [&catalog] { return listed_hypertables(catalog, true); };
  const auto jobs = [&database] { return listed_jobs(database, false); };
  const std::string information = "timescaledb_information.";
  const auto add = [&](SystemTable table, std::string_view subject = "hypertable_name") {
    catalog.add_system_table(std::move(table).shown_with(subject));
  };
  add(describe(information + "hypertables", hypertable_columns(), tables));
  add(describe(information + "dimensions", dimension_columns(), tables));
  add(describe(information + "chunks", chunk_columns(), [&catalog] { return listed_chunks(catalog); }));
  add(describe(information + "continuous_aggregates", aggregate_columns(), aggregates), "view_name");
  add(describe(information + "jobs", job_columns(catalog), jobs));
  add(describe(information + "job_stats", job_statistics_columns(database), jobs));
  add(describe("_timescaledb_catalog.continuous_agg", catalog_aggregate_columns(), aggregates),
      "user_view_name");
  add(describe<Relation>(
          "_timescaledb_catalog.hypertable",
          {{"id", kId, hypertable_id}, in_public<Relation>("schema_name"), {"table_name", kName, name_of}},
          [tables, aggregates] {
            std::vector<const Relation*> all = tables();
            std::ranges::copy(aggregates(), std::back_inserter(all));
            return all;
          }),
      "table_name");
  SystemTable errors = describe(information + "job_errors", job_error_columns(),
                                [&database] { return listed_jobs(database, true); });
  errors.shows = [&database](const Access& access, std::span<const Value> row) {
    return sees_hypertable(access, database.catalog(),
                           database.scheduler().find(row[0].as_integer())->hypertable_id);
  };
  catalog.add_system_table(std::move(errors));
  SystemTable watermarks = describe<Relation>(
      "_timescaledb_catalog.continuous_aggs_watermark",
      {{"mat_hypertable_id", kId, hypertable_id},
       {"watermark", kBigint, [](const Relation& view) { return Value::integer(watermark_of(view)); }}},
      aggregates);
  watermarks.shows = [&catalog](const Access& access, std::span<const Value> row) {
    return sees_hypertable(access, catalog, row[0].as_integer());
  };
  catalog.add_system_table(std::move(watermarks));
  for (const std::string_view schema : {"_timescaledb_functions", "_timescaledb_internal"})
    add_watermark_functions(catalog, schema);
}

Status execute(Execution& run, const ast::CreateExtension& statement) {
  const std::string name = fold_name(statement.name.text);
  if (std::ranges::count(kExtensions, name, &Extension::name) == 0)
    return fail(ErrorCode::kUnsupported, "extension ", quote(name, '"'), " is not available")
        .at(statement.name.span);
  run.session.notify(concat("extension ", quote(name, '"'), " is built in"));
  return {};
}

}  // namespace freshet
