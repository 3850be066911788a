// SELECT, and the other statements that are a query.
#include "db/execution.h"
#include "db/statements/procedure.h"
#include "plan/queries/query_binder.h"

namespace freshet {
namespace {

Status bind_if_stale(Execution& run, const ast::Query& statement) {
  if (run.bound_version == run.database.catalog().version() && run.was_open_to_views == run.may_use_views())
    return {};
  run.binding.partial_reads.clear();
  TRY_ASSIGN(Plan plan, bind_query(run.binding, statement));
  apply_view_order(plan);
  TRY(run.use_views(plan));
  run.fields = plan.fields;
  run.prepare(std::move(plan));
  return {};
}

}  // namespace

Status execute(Execution& run, const ast::Query& statement) {
  if (run.bound_version == 0 && calls_procedure(statement)) return run_procedures(run, statement);
  Database::Lock lock = run.database.lock_for_publishing();
  TRY(bind_if_stale(run, statement));
  // A reader does not wait for the writer, and scans if that is at work.
  if (run.lacks_index()) {
    lock.unlock();
    if (const Database::Lock writing = run.database.try_lock_for_writing()) run.build_indexes();
    lock.lock();
    TRY(bind_if_stale(run, statement));
  }
  return run.open();
}

}  // namespace freshet
