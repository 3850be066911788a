#include "db/continuous/policies.h"

#include "db/continuous/chunks.h"
#include "function/json.h"

namespace freshet {
namespace {

std::string_view age_key(JobKind kind) {
  return kind == JobKind::kRetention ? "drop_after" : "compress_after";
}

// The members of a JSON object, as text. Those that are null are left out.
class Config {
 public:
  static Result<Config> parse(Memory& memory, std::string_view json) {
    std::vector<std::pair<std::string, std::string_view>> members;
    JsonReader reader(memory);
    TRY(reader.read(json,
                    [&](std::string_view key, std::string_view value) { members.emplace_back(key, value); }));
    if (!trim(json).starts_with('{')) return fail(ErrorCode::kInvalid, "a job's config is a JSON object");
    Config config;
    for (const auto& [key, value] : members) {
      TRY_ASSIGN(const auto text, reader.as_text(value));
      config.members_[key] = text ? Value::text(*text) : Value();
    }
    return config;
  }

  Result<Value> length(std::string_view key, const Relation& hypertable, bool may_be_null) const {
    const auto found = members_.find(key);
    if (found == members_.end() || (found->second.is_null() && !may_be_null))
      return fail(ErrorCode::kInvalid, "could not find ", key, " in config for job");
    return found->second.is_null() ? Value() : length_for(hypertable, found->second);
  }

  Result<Value> setting(std::string_view key, const Value& usual) const {
    const auto found = members_.find(key);
    return found == members_.end() || found->second.is_null() ? usual
                                                              : cast_value(found->second, usual.type());
  }

  // 0 stands for no limit.
  Result<std::optional<int64_t>> limit(std::string_view key) const {
    TRY_ASSIGN(const Value count, setting(key, Value::integer(0, TypeId::kInt32)));
    if (count.as_integer() < 0) return fail(ErrorCode::kInvalid, key, " must not be negative");
    return count.as_integer() == 0 ? std::nullopt : std::optional(count.as_integer());
  }

 private:
  std::map<std::string, Value, std::less<>> members_;
};

int64_t approximate_length(const Value& length) {
  return length.type().is_integer() ? length.as_integer() : approximate_micros(length.as_interval());
}

Status read_refresh(const Config& config, const Relation& view, Policy& policy) {
  TRY_ASSIGN(policy.start_offset, config.length("start_offset", view, true));
  TRY_ASSIGN(policy.end_offset, config.length("end_offset", view, true));
  TRY_ASSIGN(policy.refresh.buckets_per_batch, config.limit("buckets_per_batch"));
  TRY_ASSIGN(policy.refresh.most_batches, config.limit("max_batches_per_execution"));
  // Where batches are counted, they have the size that TimescaleDB gives them.
  if (policy.refresh.most_batches && !policy.refresh.buckets_per_batch) policy.refresh.buckets_per_batch = 10;
  TRY_ASSIGN(const Value newest_first, config.setting("refresh_newest_first", Value::boolean(true)));
  policy.refresh.newest_first = newest_first.as_boolean();
  const int64_t width = approximate_length(view.rollup->width());
  if (saturated_sum(saturated_sum(policy.reach().first, width), width) <= policy.reach().last) return {};
  return fail(ErrorCode::kInvalid, "policy refresh window too small")
      .with_hint("the start and end offsets must cover at least two buckets");
}

class OneStep final : public Task {
 public:
  explicit OneStep(std::function<Status()> work) : work_(std::move(work)) {}

  Result<bool> step(const InterruptFlag* /*interrupt*/) override {
    TRY(work_ ? work_() : Status());
    return true;
  }

 private:
  std::function<Status()> work_;
};

// It waits in a pause, and for a transaction that has written to its table.
bool must_policy_wait(const Database& database, const Job& job) {
  const std::shared_ptr<Relation> relation = database.catalog().find_hypertable(job.hypertable_id);
  if (!relation) return false;
  const View* view = database.views().of(*relation);
  if (view != nullptr && (view->progress().paused || view->progress().error)) return true;
  return job.kind == JobKind::kRetention &&
         (relation->staged || database.views().is_being_seeded_from(*relation));
}

Status finish_policy(Database& database, Job job, Task* /*task*/, int64_t start, Status outcome) {
  job.finish_run(start, std::max(start, database.now()), outcome, database.zones());
  const std::shared_ptr<Relation> target = database.catalog().find_hypertable(job.hypertable_id);
  if (!outcome)
    database.notify(target ? target->name : "",
                    concat("job ", job.id, " failed: ", std::move(outcome).error().message()));
  return database.store_job(std::move(job));
}

}  // namespace

const JobRules kPolicyRules{
    [](const Database& /*database*/, const Job& job) { return job.scheduled ? job.next_start : INT64_MAX; },
    must_policy_wait, start_job, finish_policy};

Result<Policy> Policy::of(Database& database, const Job& job) {
  const std::shared_ptr<Relation> relation = database.catalog().find_hypertable(job.hypertable_id);
  if (!relation) return fail(ErrorCode::kNotFound, "the hypertable of job ", job.id, " does not exist");
  TRY_ASSIGN(const Config config, Config::parse(database.memory(), job.config));
  TRY_ASSIGN(const Value id,
             config.setting(job.kind == JobKind::kRefresh ? "mat_hypertable_id" : "hypertable_id",
                            Value::integer(job.hypertable_id)));
  if (id.as_integer() != job.hypertable_id)
    return fail(ErrorCode::kInvalid, "a job cannot move to another hypertable");
  Policy policy;
  if (job.kind == JobKind::kRefresh) {
    TRY(rollup_of(database, *relation));
    TRY(read_refresh(config, *relation, policy));
  } else {
    TRY_ASSIGN(policy.age, config.length(age_key(job.kind), *relation, false));
  }
  return policy;
}

std::string Policy::config(const Job& job) const {
  std::string json;
  const auto add = [&](std::string_view key, const Value& value) {
    json += concat(json.empty() ? "{\"" : ", \"", key, "\": ");
    append_json(json, value.vector(), 0);
  };
  if (job.kind == JobKind::kRefresh) {
    add("end_offset", end_offset);
    add("start_offset", start_offset);
    if (refresh.buckets_per_batch) add("buckets_per_batch", Value::integer(*refresh.buckets_per_batch));
    if (refresh.most_batches) add("max_batches_per_execution", Value::integer(*refresh.most_batches));
    if (!refresh.newest_first) add("refresh_newest_first", Value::boolean(false));
  } else {
    add(age_key(job.kind), age);
  }
  add(job.kind == JobKind::kRefresh ? "mat_hypertable_id" : "hypertable_id",
      Value::integer(job.hypertable_id));
  return json + '}';
}

TimeRange Policy::reach() const {
  return {end_offset.is_null() ? INT64_MIN : approximate_length(end_offset),
          start_offset.is_null() ? INT64_MAX : approximate_length(start_offset)};
}

std::string_view procedure_name(JobKind kind) {
  constexpr std::array<std::string_view, 3> kNames{"policy_refresh_continuous_aggregate", "policy_retention",
                                                   "policy_compression"};
  return kNames[static_cast<size_t>(kind)];
}

Result<std::unique_ptr<Task>> start_job(Database& database, const Job& job, int64_t now) {
  TRY_ASSIGN(const Policy policy, Policy::of(database, job));
  const std::shared_ptr<Relation> relation = database.catalog().find_hypertable(job.hypertable_id);
  const auto before_now = [&](const Value& length) {
    return length.is_null() ? std::nullopt : time_before_now(*relation, length, now);
  };
  const bool has_now =
      before_now(relation->time_scale().is_integer() ? Value::integer(0) : Value::interval({})).has_value();
  if (!has_now || job.kind == JobKind::kCompression) return std::make_unique<OneStep>(nullptr);
  if (job.kind == JobKind::kRefresh) {
    return std::make_unique<Refresh>(database, **rollup_of(database, *relation),
                                     before_now(policy.start_offset), before_now(policy.end_offset),
                                     policy.refresh, now);
  }
  return std::make_unique<OneStep>(
      [&database, relation, now,
       old = whole_chunks(*relation, std::nullopt, before_now(policy.age))]() -> Status {
        if (relation->dropped || relation->staged)
          return fail(ErrorCode::kBusy, "table ", excerpt(relation->name), " is being changed");
        return drop_chunks(database, *relation, old, now);
      });
}

}  // namespace freshet
