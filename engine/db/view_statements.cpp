// The statements that make, steer and check views.
#include "db/execution.h"
#include "plan/query_binder.h"

namespace freshet {
namespace {

Result<View*> find_view(const Database& database, const ast::QualifiedName& name, ast::ObjectKind kind) {
  TRY_ASSIGN(const auto relation, database.catalog().get(name, kind));
  if (View* view = database.view_of(*relation)) return view;
  return fail(ErrorCode::kInvalid, excerpt(relation->name), " is a plain view, which stores nothing")
      .at(name.span);
}

}  // namespace

Status execute(Execution& run, const ast::CreateLiveView& statement) {
  const auto existing = run.database.catalog().find(statement.name.name.text);
  if (existing && existing->kind == ast::ObjectKind::kLiveView) {
    Error exists = fail(ErrorCode::kExists, "live view already exists: ", excerpt(existing->name));
    if (!statement.if_not_exists) return std::move(exists).at(statement.name.span);
    run.session.notify(exists.message());
    return {};
  }
  TRY(run.database.catalog().check_free(statement.name));
  TRY_ASSIGN(LiveDefinition definition,
             define_live_view(run.binding, statement, run.text, run.database.live_settings()));
  auto view = std::make_unique<View>(run.database.memory(), std::move(definition));
  TRY(view->build(run.session.interrupt()));
  run.database.add(std::move(view));
  run.session.notify("FLUSH EVERY, IN MEMORY and PARTITION BY have no effect in memory; every read is fresh");
  if (statement.owner) run.session.notify("OWNED BY has no effect: there are no users");
  return {};
}

Status execute(Execution& run, const ast::CreateView& statement) {
  if (statement.materialized)
    return fail(ErrorCode::kUnsupported, "CREATE MATERIALIZED VIEW is not supported yet");
  if (!statement.options.empty())
    return fail(ErrorCode::kInvalid, "a plain view has no options").at(statement.options[0].name.span);
  const auto existing = run.database.catalog().find(statement.name.name.text);
  if (existing && statement.if_not_exists) {
    run.session.notify(concat(kind_name(existing->kind), " ", excerpt(existing->name),
                              " already exists, and is left as it is"));
    return {};
  }
  if (!existing || !statement.or_replace || existing->kind != ast::ObjectKind::kView)
    TRY(run.database.catalog().check_free(statement.name));
  run.binding.view_being_defined = existing.get();
  TRY_ASSIGN(Plan plan, bind_query(run.binding, *statement.query));
  TRY(rename_fields(plan, statement.columns));
  TRY(check_stored_fields(plan.fields, statement.query_text));
  auto view = std::make_shared<Relation>();
  view->name = statement.name.name.text;
  view->kind = ast::ObjectKind::kView;
  view->fields = std::move(plan.fields);
  view->query = statement.query;
  view->query_sql = text_at(run.text, statement.query_text);
  run.database.add(std::move(view));
  return {};
}

Status execute(Execution& run, const ast::AlterView& statement) {
  using Action = ast::AlterView::Action;
  TRY_ASSIGN(View * view, find_view(run.database, statement.name, statement.kind));
  if (statement.action == Action::kPause || statement.action == Action::kSuspendWal) {
    view->pause();
  } else {
    TRY(statement.action == Action::kRebuild ? view->build(run.session.interrupt())
                                             : view->resume(run.session.interrupt()));
  }
  run.database.publish(*view);
  if (statement.from_transaction) run.session.notify("FROM TXN has no effect: a view never skips a commit");
  if (view->report().status == ViewStatus::kError) run.session.notify(view->output().warning);
  return {};
}

Status execute(Execution& run, const ast::CheckView& statement) {
  Database::Lock lock = run.database.lock_for_publishing();
  TRY_ASSIGN(const View* view, find_view(run.database, statement.name, ast::ObjectKind::kView));
  if (view->source().dropped)
    return fail(ErrorCode::kNotFound, "base table does not exist: ", excerpt(view->source().name));
  const std::shared_ptr<Relation> output = view->definition().output;
  Pipeline computed(run.runtime, view->definition().plan, run.session.interrupt());
  run.pipeline.emplace(run.runtime, Plan::scan(output), run.session.interrupt());
  computed.open();
  run.open();
  lock.unlock();
  TRY_ASSIGN(const uint64_t differences, count_differences(*run.pipeline, computed, *output->time_column));
  run.give({{"view", TypeId::kText}, {"ok", TypeId::kBoolean}, {"differing_rows", TypeId::kInt64}},
           {{Value::text(output->name), Value::boolean(differences == 0),
             Value::integer(static_cast<int64_t>(differences))}});
  return {};
}

}  // namespace freshet
