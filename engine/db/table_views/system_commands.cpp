// SYSTEM, and ALTER VIEW for views that write to a table. They only change jobs, so they are logged as those.
#include "db/access/authorization.h"
#include "db/table_views/refresh_job.h"
#include "db/table_views/table_view_statements.h"

namespace freshet {
namespace {

using Command = ast::System::Action;

Result<Job> refreshable_job(const Database& database, const ast::QualifiedName& name) {
  TRY_ASSIGN(const auto relation, database.catalog().get(name));
  const TableView* view = TableView::of(database.views().of(*relation));
  if (view != nullptr && view->clauses().schedule) return *database.scheduler().find_for_view(relation->name);
  return fail(ErrorCode::kInvalid, excerpt(relation->name), " is not a refreshable materialized view")
      .at(name.span);
}

Status steer(Database& database, Job job, Command command) {
  if (command == Command::kCancel) return database.scheduler().cancel(job.id);
  const int32_t id = job.id;
  const bool was_scheduled = job.scheduled;
  if (command == Command::kRefresh) {
    ++job.view.requests;
  } else {
    job.scheduled = command == Command::kStart;
  }
  if (command == Command::kRefresh && !job.scheduled)
    database.notify(job.name,
                    concat("view ", excerpt(job.name), " is stopped, and will run once it is started"));
  if (command == Command::kRefresh || job.scheduled != was_scheduled) TRY(database.store_job(std::move(job)));
  if (command == Command::kStop) database.redefine([&] { database.scheduler().abandon(id); });
  return {};
}

Status steer_all(Database& database, const ast::System& statement) {
  if (statement.view) {
    TRY_ASSIGN(Job job, refreshable_job(database, *statement.view));
    return steer(database, std::move(job), statement.action);
  }
  for (const TableView* view : database.views().writers()) {
    if (Result<Job> job = refreshable_job(database, {.name = {view->output().name}}))
      TRY(steer(database, std::move(*job), statement.action));
  }
  return {};
}

// It does the work itself, and that of whatever is due before it, as nothing else may tick.
Status wait_for(Execution& run, const ast::QualifiedName& name) {
  Database& database = run.database;
  const int64_t start = run.runtime.environment.now;
  if (run.session.transaction() != nullptr && run.session.transaction()->is_writer())
    return fail(ErrorCode::kInvalid, "no view is refreshed while a transaction writes")
        .with_hint("COMMIT or ROLLBACK first");
  for (bool waits = true; waits; database.give_way()) {
    TRY(check_interrupt(run.interrupt()));
    const WriteKind kind = run.session.transaction() != nullptr ? WriteKind::kUpkeep : WriteKind::kDefinition;
    TRY(run.session.write(kind, "query", "SYSTEM WAIT VIEW", [&]() -> Status {
      TRY_ASSIGN(const Job job, refreshable_job(database, name));
      waits = (database.scheduler().is_running(job) || is_wanted(job, start)) &&
              database.scheduler().next_due() <= database.now();
      database.housekeeper().start_slice();
      if (waits) return database.scheduler().step(database.now());
      return job.last_error.empty() ? Status()
                                    : fail(ErrorCode::kInvalid, "Refresh failed: ", job.last_error);
    }));
  }
  return {};
}

Result<RowSet> rows_from_id(const RowSet& table, int64_t first_id) {
  RowSet rows = table.emptied();
  SegmentReader reader;
  Buffer<uint32_t> chosen(table.memory());
  Chunk picked(table.memory(), table.shape().types);
  for (const Ref<Segment>& segment : table.segments()) {
    if (!segment->column(table.shape().id_column())->may_match(">=", Value::integer(first_id))) continue;
    TRY_ASSIGN(const Batch all, reader.read(*segment));
    const Positions positions = table.shape().positions(all);
    picked.clear();
    TRY_ALLOC(select_where(all.rows, chosen, [&](size_t row) { return positions.ids[row] >= first_id; }) &&
              picked.append(all, chosen));
    if (picked.rows() != 0) TRY(rows.edit({}, picked.batch()));
  }
  return rows;
}

// The rows that it has missed are one block.
Status resume_trigger(Execution& run, const TableView& view, Job job, bool catches_up) {
  const Relation& table = *run.database.catalog().find(view.clauses().trigger);
  const bool has_stopped = view.report().status != ViewStatus::kActive;
  if (!catches_up) run.session.notify("what an insert-triggered view has written is never computed again");
  if (!has_stopped) return {};
  catches_up = catches_up && table.keeps_inserted_rows();
  if (!catches_up)
    run.session.notify(concat("view ", excerpt(job.name),
                              " goes on without the rows that were inserted while it had stopped"));
  TRY_ASSIGN(const RowSet missed,
             catches_up ? rows_from_id(table.rows, job.view.first_missed_id) : table.rows.emptied());
  job.scheduled = true;
  job.last_error.clear();
  // It commits on its own, so it has a session of its own.
  const std::shared_ptr<Session> session = run.session.sibling();
  return session->atomically([&]() -> Status {
    if (missed.rows() != 0) {
      if (Status fired = Trigger(*session, view).fire(table, missed); !fired)
        return std::move(fired.error())
            .with_hint(
                "mend or delete the rows that it fails on, or go on without any with ALTER VIEW ... REBUILD");
    }
    session->transaction()->stage(std::move(job));
    return {};
  });
}

Status pause_trigger(Database& database, const TableView& view, Job job) {
  const Relation& table = *database.catalog().find(view.clauses().trigger);
  if (!table.keeps_inserted_rows())
    return fail(ErrorCode::kUnsupported, "view ", excerpt(job.name), " would miss rows in a pause, as table ",
                excerpt(table.name), " does not keep them as they are inserted");
  if (view.report().status != ViewStatus::kActive) return {};
  job.scheduled = false;
  job.view.first_missed_id = table.next_row_id;
  return database.store_job(std::move(job));
}

}  // namespace

Status execute(Execution& run, const ast::System& statement) {
  // The log is always whole.
  if (statement.action == Command::kFlushLogs) return {};
  if (statement.action == Command::kWait) return wait_for(run, *statement.view);
  return run.session.write(WriteKind::kDefinition, "query", "SYSTEM", [&]() -> Status {
    TRY(authorize(run, statement));
    return steer_all(run.database, statement);
  });
}

Status alter_table_view(Execution& run, const TableView& view, const ast::AlterView& statement) {
  using Verb = ast::AlterView::Action;
  if (statement.action == Verb::kSetOptions)
    return fail(ErrorCode::kUnsupported, "this view has no options")
        .with_hint("ALTER TABLE ... MODIFY REFRESH sets those of a schedule");
  Job job = *run.database.scheduler().find_for_view(view.output().name);
  if (!view.clauses().schedule) {
    if (statement.action == Verb::kRefresh)
      return refreshable_job(run.database, statement.name).map([](const Job&) {});
    return pauses(statement) ? pause_trigger(run.database, view, std::move(job))
                             : resume_trigger(run, view, std::move(job), resumes(statement));
  }
  if (pauses(statement) || resumes(statement))
    return steer(run.database, std::move(job), pauses(statement) ? Command::kPause : Command::kStart);
  if (statement.action == Verb::kRebuild) {
    ++job.view.version;
    job.view.seen_commit = 0;
  }
  return steer(run.database, std::move(job), Command::kRefresh);
}

}  // namespace freshet
