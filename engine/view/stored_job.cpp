#include "view/stored_job.h"

#include "time/calendar.h"

namespace freshet {
namespace {

static_assert(static_cast<int>(stored::JobKind::MAX) == static_cast<int>(JobKind::kView));

stored::Length stored_length(const Interval& length) { return {length.months, length.days, length.micros}; }
Interval loaded_length(const stored::Length* length) {
  return {length->months(), length->days(), length->micros()};
}

flatbuffers::Offset<stored::ViewRuns> save_runs(flatbuffers::FlatBufferBuilder& builder,
                                                const ViewRuns& runs) {
  const RunCounts& counts = runs.counts;
  return stored::CreateViewRuns(
      builder, runs.version, runs.slot, runs.requests, runs.served, runs.last_success_start, counts.read_rows,
      counts.read_bytes, counts.total_rows, counts.written_rows, counts.written_bytes, runs.seen_commit,
      runs.written_commit, runs.first_missed_id, runs.next_to_send, runs.next_to_read);
}

ViewRuns load_runs(const stored::ViewRuns& stored) {
  return {stored.version(),
          stored.slot(),
          stored.requests(),
          stored.served(),
          stored.last_success_start(),
          {stored.read_rows(), stored.read_bytes(), stored.total_rows(), stored.written_rows(),
           stored.written_bytes()},
          stored.seen_commit(),
          stored.written_commit(),
          stored.first_missed_id(),
          stored.next_to_send(),
          stored.next_to_read()};
}

}  // namespace

flatbuffers::Offset<stored::Job> save_job(flatbuffers::FlatBufferBuilder& builder, const Job& job) {
  const auto name = builder.CreateString(job.name);
  const auto config = builder.CreateString(job.config);
  const auto zone = builder.CreateString(job.zone);
  const auto error = builder.CreateString(job.last_error);
  const std::array lengths{stored_length(job.period), stored_length(job.max_runtime),
                           stored_length(job.retry_period)};
  const auto view = job.kind == JobKind::kView ? save_runs(builder, job.view) : 0;
  return stored::CreateJob(builder, job.id, static_cast<stored::JobKind>(job.kind), name, job.hypertable_id,
                           config, lengths.data(), job.scheduled, job.fixed_schedule, job.initial_start, zone,
                           &lengths[1], job.max_retries, &lengths[2], job.next_start, job.last_start,
                           job.last_finish, job.last_success, job.successes, job.failures,
                           job.failures_in_a_row, error, view);
}

std::optional<Job> load_job(const stored::Job& stored) {
  Job job{stored.id(),
          static_cast<JobKind>(stored.kind()),
          stored.name()->str(),
          stored.hypertable_id(),
          stored.config()->str(),
          loaded_length(stored.period()),
          stored.scheduled(),
          stored.fixed_schedule(),
          stored.initial_start(),
          flatbuffers::GetString(stored.zone()),
          loaded_length(stored.max_runtime()),
          stored.max_retries(),
          loaded_length(stored.retry_period()),
          stored.next_start(),
          stored.last_start(),
          stored.last_finish(),
          stored.last_success(),
          stored.successes(),
          stored.failures(),
          stored.failures_in_a_row(),
          flatbuffers::GetString(stored.last_error())};
  const auto is_time = [](std::optional<int64_t> time) { return is_valid_timestamp(time.value_or(0)); };
  const auto is_count = [](int64_t count) { return count >= 0 && count < INT64_MAX / 4; };
  if (stored.view() != nullptr) job.view = load_runs(*stored.view());
  const bool suits_kind =
      job.kind == JobKind::kView
          ? job.id < 0 && job.id > INT32_MIN / 2 && is_time(job.view.slot) &&
                is_time(job.view.last_success_start)
          : job.id > 0 && job.id < INT32_MAX && is_positive(job.period) && is_positive(job.retry_period);
  const bool is_sound =
      stored.kind() <= stored::JobKind::MAX && suits_kind &&
      std::ranges::all_of(std::array{job.initial_start, std::optional(job.next_start), job.last_start,
                                     job.last_finish, job.last_success},
                          is_time) &&
      std::ranges::all_of(std::array{job.successes, job.failures, job.failures_in_a_row}, is_count);
  return is_sound ? std::optional(std::move(job)) : std::nullopt;
}

}  // namespace freshet
