// The statements that make, steer and check views.
#include "db/access/authorization.h"
#include "db/continuous/rollup_statements.h"
#include "db/table_views/table_view_statements.h"
#include "db/views/dependents.h"
#include "db/views/view_building.h"
#include "db/writing/ingestion.h"
#include "plan/queries/query_binder.h"
#include "view/view_check.h"

namespace freshet {
namespace {

Result<View*> find_view(const Database& database, const ast::QualifiedName& name, ast::ObjectKind kind) {
  TRY_ASSIGN(const auto relation, database.catalog().get(name, kind));
  if (View* view = database.views().of(*relation)) return view;
  return fail(ErrorCode::kInvalid, excerpt(relation->name), " is a plain view, which stores nothing")
      .at(name.span);
}

// Whether the state of the view, or of one that would be rebuilt with it, is the only record of expired rows.
bool holds_history(Database& database, const View& view) {
  std::vector<std::shared_ptr<Relation>> views = dependents_of(database, view.output());
  views.push_back(view.definition().output);
  return std::ranges::any_of(views, [&](const auto& relation) {
    const View* other = database.views().of(*relation);
    return other != nullptr && !other->definition().live && other->dataflow() != nullptr &&
           other->progress().bounds.has_expired_rows();
  });
}

Status rebuild(Execution& run, View& old) {
  const bool depends_on_arrival = old.definition().plan.has_stream_step();
  if (old.dataflow() != nullptr && (depends_on_arrival || holds_history(run.database, old))) {
    TRY(run.change_view(old, [&] {
      old.count_version();
      return Status();
    }));
    run.session.notify(concat("view ", excerpt(old.output().name),
                              " keeps its state and is not computed again, as ",
                              depends_on_arrival ? "what a persistent query has given is final"
                                                 : "rows that have expired would be lost"));
    return {};
  }
  Result<ViewDefinition> definition = redefine(run.binding, old.definition());
  if (!definition) return run.database.is_recovering() ? Status() : std::move(definition.error());
  // Another table may have taken the name of one that was dropped or renamed.
  for (const auto& source : definition->sources) {
    if (std::ranges::count(old.sources(), source) == 0)
      TRY(run.session.access().check(Permission::kSelect, *source));
  }
  return replace_view(run, std::move(*definition), true);
}

// A view that has one keeps its rows and state, which may be all that is left of expired rows. Any other is
// built again.
Status set_retention(Execution& run, View& view, std::span<const ast::Option> options) {
  const ast::Option& option = options.back();
  if (view.definition().live || view.output().stream || options.size() > 1 || option.name.text != "retention")
    return fail(ErrorCode::kUnsupported,
                "only a continuous aggregate has options that can be set, apart from a materialized view's "
                "retention")
        .at(option.name.span)
        .with_hint("CREATE OR REPLACE gives a view another definition");
  TRY_ASSIGN(const Interval retention, parse_retention(option.value));
  if (view.definition().retention) {
    return run.change_view(view, [&] {
      run.database.redefine([&] { view.set_retention(retention); });
      return Status();
    });
  }
  ViewDefinition changed = view.definition();
  changed.retention = retention;
  TRY_ASSIGN(changed, redefine(run.binding, changed));
  return replace_view(run, std::move(changed), true);
}

Status create_plain_view(Execution& run, const ast::CreateView& statement, bool replaces) {
  if (!statement.options.empty())
    return fail(ErrorCode::kInvalid, "a plain view has no options").at(statement.options[0].name.span);
  TRY_ASSIGN(Plan plan, bind_query(run.binding, *statement.query));
  auto view = make_view_relation(statement.name.name.text, ast::ObjectKind::kView, statement.query,
                                 text_at(run.text, statement.query_text));
  for (const Field& field : plan.fields) view->query_columns.push_back(field.name);
  TRY(rename_fields(plan, statement.columns));
  TRY(check_stored_fields(plan.fields, statement.query_text));
  view->fields = std::move(plan.fields);
  view->dialect = run.binding.dialect;
  if (replaces) return replace_relation(run, std::move(view));
  TRY(run.log());
  run.database.add(std::move(view));
  return {};
}

}  // namespace

Status execute(Execution& run, const ast::CreateLiveView& statement) {
  run.database.finish_replacement();
  const auto existing = run.database.catalog().find(statement.name.name.text);
  if (existing && existing->kind == ast::ObjectKind::kLiveView) {
    Error exists = fail(ErrorCode::kExists, "live view already exists: ", excerpt(existing->name));
    if (!statement.if_not_exists) return std::move(exists).at(statement.name.span);
    run.session.notify(exists.message());
    return {};
  }
  TRY(run.database.catalog().check_free(statement.name));
  TRY_ASSIGN(ViewDefinition definition,
             define_live_view(run.binding, statement, run.text, run.database.live_settings()));
  TRY(add_view(run, std::move(definition)));
  if (run.database.directory() == nullptr)
    run.session.notify(
        "FLUSH EVERY, IN MEMORY and PARTITION BY have no effect in memory; every read is fresh");
  return {};
}

Status execute(Execution& run, const ast::CreateView& statement) {
  run.database.finish_replacement();
  const auto existing = run.database.catalog().find(statement.name.name.text);
  if (run.excuse_existing(existing.get(), statement.if_not_exists)) return {};
  const ast::ObjectKind kind =
      statement.materialized ? ast::ObjectKind::kMaterializedView : ast::ObjectKind::kView;
  const bool replaces = existing && statement.or_replace && existing->kind == kind &&
                        existing->target.empty() && !existing->stream;
  TRY(replaces ? check_schema(statement.name) : run.database.catalog().check_free(statement.name));
  TRY(reserve_fields(run, *statement.query));
  if (!statement.materialized) return create_plain_view(run, statement, replaces);
  run.binding.refuses_rollup_windows = !run.session.allows_rollup_windows() && !run.database.is_recovering();
  TRY_ASSIGN(ViewDefinition definition,
             define_materialized_view(run.binding, statement, run.text, run.database.store()));
  if (replaces && definition.continuous.has_value() != (existing->rollup != nullptr))
    return fail(ErrorCode::kInvalid, "only a continuous aggregate can replace one, or be replaced by one")
        .at(statement.name.span)
        .with_hint("drop the view first");
  if (replaces && definition.continuous) definition.output->hypertable->id = existing->hypertable->id;
  return replaces ? replace_view(run, std::move(definition), false) : add_view(run, std::move(definition));
}

Status execute(Execution& run, const ast::AlterView& statement) {
  using Action = ast::AlterView::Action;
  run.database.finish_replacement();
  // What the view reads was checked when it was made.
  run.binding.access = nullptr;
  const Result<View*> found = find_view(run.database, statement.name, statement.kind);
  if (!found) return run.excuse_missing(found.error(), statement.if_exists);
  View* view = *found;
  if (view->output().stream && view->output().stream->query_id.empty() && !view->progress().error)
    return fail(ErrorCode::kInvalid, excerpt(view->output().name), " is a topic's table, and has no query")
        .at(statement.name.span);
  if (statement.from_transaction) run.session.notify("FROM TXN has no effect: a view never skips a commit");
  if (const TableView* writer = TableView::of(view)) return alter_table_view(run, *writer, statement);
  if (Rollup* rollup = Rollup::of(view)) return alter_rollup(run, *rollup, statement);
  if (statement.action == Action::kSetOptions) return set_retention(run, *view, statement.options);
  if (statement.action == Action::kRefresh) {
    run.session.notify(view->output().warning.empty()
                           ? "REFRESH has no effect: the view is up to date after every commit"
                           : view->output().warning);
    return {};
  }
  if (statement.action == Action::kRebuild || (!pauses(statement) && view->progress().error))
    return rebuild(run, *view);
  if (view->progress().error) {
    run.session.notify(view->output().warning);
    return {};
  }
  return run.change_view(*view, [&] { return view->set_paused(pauses(statement)); });
}

Status execute(Execution& run, const ast::CheckView& statement) {
  Database::Lock lock = run.database.lock_for_publishing();
  TRY(authorize(run, statement));
  TRY_ASSIGN(const View* view, find_view(run.database, statement.name, ast::ObjectKind::kView));
  run.binding.access = nullptr;
  TRY_ASSIGN(const auto check, ViewCheck::open(run.binding, *view, run.session.interrupt()));
  const std::string name = view->output().name;
  const bool writes_to_table = view->definition().target || view->output().stream;
  if (!view->output().warning.empty()) run.session.notify(view->output().warning);
  run.commit = run.database.last_commit();
  lock.unlock();
  TRY_ASSIGN(const std::optional<uint64_t> differences, check->count_differences());
  run.give(check_fields(),
           {{Value::text(name), differences ? Value::boolean(differences == 0) : Value(TypeId::kBoolean),
             differences ? Value::integer(static_cast<int64_t>(*differences)) : Value(TypeId::kInt64)}});
  if (!differences)
    run.session.notify(
        writes_to_table
            ? "the rows of this view depend on when they were written, so none can be checked"
            : "any row of the view may follow from rows that have expired, so none can be checked");
  return {};
}

}  // namespace freshet
