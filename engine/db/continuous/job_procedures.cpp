// TimescaleDB's functions for refreshes, policies and jobs.
#include "db/continuous/chunks.h"
#include "db/continuous/policies.h"
#include "db/statements/procedure.h"
#include "view/timescale_options.h"

namespace freshet {
namespace {

constexpr int32_t kNoJob = -1;

ValueRows job_id(int32_t id) { return {{Value::integer(id, TypeId::kInt32)}}; }
ValueRows no_result() { return {{Value(TypeId::kText)}}; }

Status check_own_transaction(const Execution& run, std::string_view procedure) {
  if (run.session.transaction() == nullptr) return {};
  return fail(ErrorCode::kInvalid, procedure, "() cannot run inside a transaction block")
      .with_hint("it commits as it goes: end the transaction first");
}

Status read_batching(const Arguments& arguments, RefreshOptions& options) {
  for (const auto& [name, limit] : {std::pair("buckets_per_batch", &options.buckets_per_batch),
                                    std::pair("max_batches_per_execution", &options.most_batches)}) {
    int32_t count = 0;
    TRY(arguments.read(name, count));
    if (count != 0) *limit = count;
  }
  return arguments.read("refresh_newest_first", options.newest_first);
}

Result<ValueRows> refresh_continuous_aggregate(Execution& run, const Arguments& arguments) {
  TRY(check_own_transaction(run, "refresh_continuous_aggregate"));
  Database::Lock lock = run.database.lock_for_writing();
  TRY_ASSIGN(const auto view, arguments.relation("continuous_aggregate", run.database.catalog()));
  TRY_ASSIGN(Rollup * rollup, rollup_of(run.database, *view));
  TRY_ASSIGN(auto start, time_bound(*view, arguments["window_start"], run.runtime.environment.now));
  TRY_ASSIGN(auto end, time_bound(*view, arguments["window_end"], run.runtime.environment.now));
  if (start.value_or(INT64_MIN) >= end.value_or(INT64_MAX))
    return fail(ErrorCode::kInvalid, "invalid refresh window")
        .with_hint("the start of the window must be before the end");
  if (start == INT64_MIN) start.reset();
  if (end == INT64_MAX) end.reset();
  RefreshOptions options;
  TRY(arguments.read("force", options.force));
  if (arguments.has("options")) run.session.notify("options have no effect on a refresh");
  Refresh refresh(run.database, *rollup, start, end, options, run.runtime.environment.now);
  lock.unlock();
  if (!refresh.has_whole_bucket())
    return fail(ErrorCode::kInvalid, "refresh window too small")
        .with_hint("it must cover at least one whole bucket");
  TRY(run_task(run, refresh));
  if (refresh.batches() == 0)
    run.session.notify(concat("continuous aggregate ", quote(view->name, '"'), " is already up-to-date"));
  return no_result();
}

Status check_schedule(Database& database, const Job& job) {
  if (!is_positive(job.period)) return fail(ErrorCode::kInvalid, "schedule_interval must be positive");
  if (!is_positive(job.retry_period)) return fail(ErrorCode::kInvalid, "retry_period must be positive");
  if (job.fixed_schedule && job.period.months != 0 && (job.period.days != 0 || job.period.micros != 0))
    return fail(ErrorCode::kInvalid, "month intervals cannot have day or time component on a fixed schedule");
  if (!is_positive(job.max_runtime) &&
      (job.max_runtime.months | job.max_runtime.days | job.max_runtime.micros) != 0)
    return fail(ErrorCode::kInvalid, "max_runtime must not be negative");
  if (job.max_retries < -1) return fail(ErrorCode::kInvalid, "max_retries must be -1, for no limit, or more");
  if (!job.zone.empty()) TRY(database.zones().find(job.zone));
  return {};
}

// It has no config yet.
Result<Job> new_job(Execution& run, const Arguments& arguments, JobKind kind, const Relation& target) {
  constexpr std::array<std::string_view, 3> kNames{"Refresh Continuous Aggregate", "Retention",
                                                   "Columnstore"};
  Job job{.id = run.database.scheduler().last_id() + 1,
          .kind = kind,
          .hypertable_id = target.hypertable->id,
          .period = {.days = 1}};
  job.name = concat(kNames[static_cast<size_t>(kind)], " Policy [", job.id, ']');
  TRY(arguments.read("schedule_interval", job.period));
  TRY(arguments.read_time("initial_start", job.initial_start));
  TRY(arguments.read("timezone", job.zone));
  job.retry_period = kind == JobKind::kRefresh ? job.period : Interval{.micros = 5 * kMicrosPerMinute};
  job.fixed_schedule = job.initial_start.has_value();
  job.next_start = job.initial_start.value_or(run.runtime.environment.now);
  TRY(check_schedule(run.database, job));
  return job;
}

std::vector<const Job*> jobs_on(const Database& database, const Relation& target, JobKind kind) {
  std::vector<const Job*> jobs;
  for (const auto& [id, job] : database.scheduler().jobs()) {
    if (job.kind == kind && job.hypertable_id == target.hypertable->id) jobs.push_back(&job);
  }
  return jobs;
}

std::string policy_name(JobKind kind) {
  constexpr std::array<std::string_view, 3> kNames{"continuous aggregate", "retention", "compression"};
  return concat(kNames[static_cast<size_t>(kind)], " policy");
}

// Fails with kExists if its relation has the same policy already.
Status check_policy(Database& database, const Job& job) {
  TRY_ASSIGN(const Policy policy, Policy::of(database, job));
  const std::shared_ptr<Relation> target = database.catalog().find_hypertable(job.hypertable_id);
  for (const Job* other : jobs_on(database, *target, job.kind)) {
    if (other->id == job.id) continue;
    TRY_ASSIGN(const Policy existing, Policy::of(database, *other));
    const TimeRange own = policy.reach();
    if (own.first == existing.reach().first && own.last == existing.reach().last)
      return fail(ErrorCode::kExists, policy_name(job.kind), " already exists for ", quote(target->name, '"'))
          .with_hint(concat("it is job ", other->id, "; if_not_exists => true leaves it as it is"));
    if (const TimeRange shared = overlap(own, existing.reach()); shared.first < shared.last)
      return fail(ErrorCode::kInvalid,
                  "refresh interval overlaps with an existing continuous aggregate policy on ",
                  quote(target->name, '"'));
  }
  return {};
}

Result<ValueRows> add_policy(Execution& run, const Arguments& arguments, Job job, const Policy& policy) {
  bool if_not_exists = false;
  TRY(arguments.read("if_not_exists", if_not_exists));
  job.config = policy.config(job);
  if (Status checked = check_policy(run.database, job); !checked) {
    if (!if_not_exists || checked.error().code() != ErrorCode::kExists) return std::move(checked.error());
    run.session.notify(concat(checked.error().message(), ", skipping"));
    return job_id(kNoJob);
  }
  const int32_t id = job.id;
  TRY(run.database.store_job(std::move(job)));
  return job_id(id);
}

Result<ValueRows> add_refresh_policy(Execution& run, const Arguments& arguments) {
  TRY_ASSIGN(const auto view, arguments.relation("continuous_aggregate", run.database.catalog()));
  TRY(rollup_of(run.database, *view));
  TRY(arguments.get("schedule_interval", TypeId::kInterval));
  Policy policy;
  for (const auto& [name, offset] :
       {std::pair("start_offset", &policy.start_offset), std::pair("end_offset", &policy.end_offset)}) {
    TRY_ASSIGN(*offset, arguments.has(name) ? length_for(*view, arguments[name]) : Value());
  }
  TRY(read_batching(arguments, policy.refresh));
  if (arguments.has("include_tiered_data"))
    run.session.notify("include_tiered_data has no effect: there are no tiers");
  TRY_ASSIGN(Job job, new_job(run, arguments, JobKind::kRefresh, *view));
  return add_policy(run, arguments, std::move(job), policy);
}

Result<ValueRows> add_age_policy(Execution& run, const Arguments& arguments, JobKind kind,
                                 std::string_view relation, std::string_view age) {
  TRY_ASSIGN(const auto target, arguments.hypertable(relation, run.database.catalog()));
  if (arguments.has("created_before") || arguments.has("drop_created_before"))
    return fail(ErrorCode::kUnsupported, "chunks have no time of creation").with_hint(concat("use ", age));
  if (!arguments.has(age)) return fail(ErrorCode::kInvalid, "a ", policy_name(kind), " needs ", age);
  Policy policy;
  TRY_ASSIGN(policy.age, length_for(*target, arguments[age]));
  if (kind == JobKind::kCompression) run.binding.notices.emplace(kCompressionNotice);
  TRY_ASSIGN(Job job, new_job(run, arguments, kind, *target));
  return add_policy(run, arguments, std::move(job), policy);
}

Result<ValueRows> remove_policy(Execution& run, const Arguments& arguments, JobKind kind,
                                std::string_view relation) {
  TRY_ASSIGN(const auto target, arguments.hypertable(relation, run.database.catalog()));
  if (kind == JobKind::kRefresh) TRY(rollup_of(run.database, *target));
  bool if_exists = false;
  TRY(arguments.read("if_not_exists", if_exists));
  TRY(arguments.read("if_exists", if_exists));
  const std::vector<const Job*> jobs = jobs_on(run.database, *target, kind);
  if (jobs.empty())
    TRY(run.excuse_missing(
        fail(ErrorCode::kNotFound, policy_name(kind), " not found for ", quote(target->name, '"')),
        if_exists));
  for (const Job* job : jobs) TRY(run.database.remove_job(*job));
  return kind == JobKind::kCompression ? ValueRows{{Value::boolean(!jobs.empty())}} : no_result();
}

Result<const Job*> job_named(const Execution& run, const Arguments& arguments) {
  TRY_ASSIGN(const Value id, arguments.get("job_id", TypeId::kInt64));
  if (const Job* job = run.database.scheduler().find(id.as_integer());
      job != nullptr && job->kind != JobKind::kView)
    return job;
  return fail(ErrorCode::kNotFound, "job ", id.as_integer(), " not found");
}

Status change_schedule(Execution& run, const Arguments& arguments, Job& job) {
  TRY(arguments.read("schedule_interval", job.period));
  TRY(arguments.read_time("initial_start", job.initial_start));
  TRY(arguments.read("timezone", job.zone));
  job.fixed_schedule = job.fixed_schedule || arguments.has("initial_start");
  TRY(arguments.read("fixed_schedule", job.fixed_schedule));
  TRY(arguments.read("retry_period", job.retry_period));
  TRY(arguments.read("max_runtime", job.max_runtime));
  TRY(arguments.read("max_retries", job.max_retries));
  TRY(check_schedule(run.database, job));
  const int64_t now = run.runtime.environment.now;
  if (job.fixed_schedule && !job.initial_start) job.initial_start = now;
  if (job.fixed_schedule &&
      (arguments.has("initial_start") || arguments.has("fixed_schedule") || arguments.has("timezone"))) {
    job.next_start = job.next_slot(now, run.database.zones());
  } else if (job.last_finish && arguments.has("schedule_interval")) {
    job.next_start = job.next_slot(*job.last_finish, run.database.zones());
  }
  std::optional<int64_t> next_start;
  TRY(arguments.read_time("next_start", next_start));
  job.next_start = next_start.value_or(job.next_start);
  return {};
}

Result<ValueRows> alter_job(Execution& run, const Arguments& arguments) {
  bool if_exists = false;
  TRY(arguments.read("if_exists", if_exists));
  const Result<const Job*> found = job_named(run, arguments);
  if (!found) return run.excuse_missing(found.error(), if_exists).map([] { return ValueRows(); });
  if (arguments.has("check_config"))
    return fail(ErrorCode::kUnsupported,
                "check_config is not supported: there are no functions of a user's own");
  Job job = **found;
  TRY(change_schedule(run, arguments, job));
  TRY(arguments.read("scheduled", job.scheduled));
  TRY(arguments.read("config", job.config));
  TRY(arguments.read("job_name", job.name));
  if (job.scheduled && !(*found)->scheduled) job.failures_in_a_row = 0;
  TRY(check_policy(run.database, job));
  TRY(run.database.store_job(job));
  return ValueRows{
      {Value::integer(job.id, TypeId::kInt32), Value::interval(job.period), Value::interval(job.max_runtime),
       Value::integer(job.max_retries, TypeId::kInt32), Value::interval(job.retry_period),
       Value::boolean(job.scheduled), Value::text(job.config, TypeId::kJson),
       Value::integer(job.next_start, TypeId::kTimestamp), Value(TypeId::kText),
       Value::boolean(job.fixed_schedule),
       job.initial_start ? Value::integer(*job.initial_start, TypeId::kTimestamp) : Value(TypeId::kTimestamp),
       job.zone.empty() ? Value(TypeId::kText) : Value::text(job.zone), Value::text(job.name)}};
}

std::vector<Field> altered_job_fields() {
  using enum TypeId;
  return {{"job_id", kInt32},
          {"schedule_interval", kInterval},
          {"max_runtime", kInterval},
          {"max_retries", kInt32},
          {"retry_period", kInterval},
          {"scheduled", kBoolean},
          {"config", kJson},
          {"next_start", kTimestamp},
          {"check_config", kText},
          {"fixed_schedule", kBoolean},
          {"initial_start", kTimestamp},
          {"timezone", kText},
          {"application_name", kText}};
}

Result<ValueRows> delete_job(Execution& run, const Arguments& arguments) {
  TRY_ASSIGN(const Job* job, job_named(run, arguments));
  TRY(run.database.remove_job(*job));
  return no_result();
}

// As in TimescaleDB, this leaves the job's schedule and statistics as they are.
Result<ValueRows> run_job(Execution& run, const Arguments& arguments) {
  TRY(check_own_transaction(run, "run_job"));
  Database::Lock lock = run.database.lock_for_writing();
  TRY_ASSIGN(const Job* job, job_named(run, arguments));
  TRY_ASSIGN(const auto task, start_job(run.database, *job, run.runtime.environment.now));
  lock.unlock();
  TRY(run_task(run, *task));
  return no_result();
}

}  // namespace

std::vector<Procedure> job_procedures() {
  const std::vector<Field> id{{"", TypeId::kInt32}};
  const std::vector<Field> none{{"", TypeId::kText}};
  const std::vector<Field> found{{"", TypeId::kBoolean}};
  constexpr WriteKind kWrites = WriteKind::kDefinition;
  const auto remove_compression = [](Execution& run, const Arguments& arguments) {
    return remove_policy(run, arguments, JobKind::kCompression, "hypertable");
  };
  return {
      {"refresh_continuous_aggregate", "continuous_aggregate window_start window_end force options", 3,
       std::nullopt, none, refresh_continuous_aggregate, Permission::kRefreshMaterializedView},
      {"add_continuous_aggregate_policy",
       "continuous_aggregate start_offset end_offset schedule_interval if_not_exists initial_start timezone "
       "include_tiered_data buckets_per_batch max_batches_per_execution refresh_newest_first",
       4, kWrites, id, add_refresh_policy},
      {"remove_continuous_aggregate_policy", "continuous_aggregate if_not_exists if_exists", 1, kWrites, none,
       [](Execution& run, const Arguments& arguments) {
         return remove_policy(run, arguments, JobKind::kRefresh, "continuous_aggregate");
       }},
      {"add_retention_policy",
       "relation drop_after if_not_exists schedule_interval initial_start timezone drop_created_before", 1,
       kWrites, id,
       [](Execution& run, const Arguments& arguments) {
         return add_age_policy(run, arguments, JobKind::kRetention, "relation", "drop_after");
       }},
      {"remove_retention_policy", "relation if_exists", 1, kWrites, none,
       [](Execution& run, const Arguments& arguments) {
         return remove_policy(run, arguments, JobKind::kRetention, "relation");
       }},
      {"add_compression_policy",
       "hypertable compress_after if_not_exists schedule_interval initial_start timezone created_before", 1,
       kWrites, id,
       [](Execution& run, const Arguments& arguments) {
         return add_age_policy(run, arguments, JobKind::kCompression, "hypertable", "compress_after");
       }},
      {"add_columnstore_policy",
       "hypertable after if_not_exists schedule_interval initial_start timezone created_before", 1, kWrites,
       id,
       [](Execution& run, const Arguments& arguments) {
         return add_age_policy(run, arguments, JobKind::kCompression, "hypertable", "after");
       }},
      {"remove_compression_policy", "hypertable if_exists", 1, kWrites, found, remove_compression},
      {"remove_columnstore_policy", "hypertable if_exists", 1, kWrites, found, remove_compression},
      {"alter_job",
       "job_id schedule_interval max_runtime max_retries retry_period scheduled config next_start if_exists "
       "check_config fixed_schedule initial_start timezone job_name",
       1, kWrites, altered_job_fields(), alter_job},
      {"delete_job", "job_id", 1, kWrites, none, delete_job},
      {"run_job", "job_id", 1, std::nullopt, none, run_job},
  };
}

}  // namespace freshet
