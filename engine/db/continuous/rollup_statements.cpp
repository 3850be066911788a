#include "db/continuous/rollup_statements.h"

#include "view/timescale_options.h"

namespace freshet {
namespace {

using ViewVerb = ast::AlterView::Action;

Status check_running(const Rollup& rollup) {
  if (!rollup.is_halted()) return {};
  return fail(ErrorCode::kInvalid, rollup.output().warning).with_hint("ALTER VIEW ... RESUME comes first");
}

Status set_options(Execution& run, Rollup& rollup, std::span<const ast::Option> options) {
  Relation& output = rollup.output();
  Hypertable hypertable = *output.hypertable;
  bool materialized_only = rollup.state().materialized_only;
  for (const ast::Option& option : options) {
    if (timescale_option(option.name) == "continuous")
      return fail(ErrorCode::kUnsupported, "cannot disable continuous aggregates").at(option.name.span);
    if (timescale_option(option.name) != "materialized_only") {
      TRY(apply_chunk_option(run.binding, option, output.time_scale(), hypertable));
      continue;
    }
    TRY(check_running(rollup));
    TRY_ASSIGN(const Value value, option_value(option, TypeId::kBoolean));
    materialized_only = value.as_boolean();
  }
  TRY(run.change_view(rollup, [&] { return rollup.set_materialized_only(materialized_only); }));
  run.database.redefine([&] { output.hypertable = hypertable; });
  return {};
}

// A rebuild computes valid buckets too.
Status recompute(Execution& run, Rollup& rollup, bool rebuilds) {
  if (!rebuilds) TRY(check_running(rollup));
  TimeSet buckets = rollup.state().invalid;
  if (rebuilds) {
    buckets = TimeSet(TimeRange{});
    buckets.remove(rollup.state().dropped);
  }
  TRY_ASSIGN(Rollup::Version version,
             rollup.refreshed(buckets, run.runtime.environment.now, &run.session.interrupt()));
  return run.change_view(rollup, [&] {
    rollup.adopt(std::move(version));
    if (rebuilds) rollup.count_version();
    return rebuilds ? rollup.resume() : Status();
  });
}

}  // namespace

Status alter_rollup(Execution& run, Rollup& rollup, const ast::AlterView& statement) {
  if (statement.action == ViewVerb::kSetOptions) return set_options(run, rollup, statement.options);
  if (!pauses(statement) && !resumes(statement))
    return recompute(run, rollup, statement.action == ViewVerb::kRebuild);
  if (pauses(statement)) TRY(run.database.make_current(rollup.output(), &run.session.interrupt()));
  return run.change_view(rollup, [&] { return rollup.set_paused(pauses(statement)); });
}

Status truncate_rollup(Execution& run, Rollup& rollup) {
  TRY(check_running(rollup));
  run.rows_changed = rollup.state().stored.rows();
  return run.change_view(rollup, [&] {
    rollup.forget_stored_rows();
    return Status();
  });
}

}  // namespace freshet
