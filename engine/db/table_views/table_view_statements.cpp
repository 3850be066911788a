// CREATE MATERIALIZED VIEW with REFRESH, TO or ENGINE, and ALTER TABLE ... MODIFY.
#include "db/table_views/table_view_statements.h"

#include "db/table_views/refresh_job.h"
#include "db/tables/table_definition.h"

namespace freshet {
namespace {

std::vector<const ViewDefinition*> other_table_views(const Database& database, const ViewDefinition& own) {
  std::vector<const ViewDefinition*> others;
  for (const TableView* view : database.views().writers()) {
    if (!same_name(view->output().name, own.output->name)) others.push_back(&view->definition());
  }
  return others;
}

// `next` gives the names that a name leads to.
bool leads_back(const std::string& start,
                const std::function<std::vector<std::string>(const std::string&)>& next) {
  std::set<std::string> met;
  for (std::vector<std::string> waiting = next(start); !waiting.empty();) {
    const std::string name = std::move(waiting.back());
    waiting.pop_back();
    if (name == start) return true;
    if (met.insert(name).second) std::ranges::move(next(name), std::back_inserter(waiting));
  }
  return false;
}

Status check_triggers(std::vector<const ViewDefinition*> all, const ViewDefinition& own) {
  constexpr size_t kMostTriggers = 64;
  all.push_back(&own);
  const auto targets_of = [&](const std::string& table) {
    std::vector<std::string> targets;
    for (const ViewDefinition* view : all) {
      if (view->target->trigger == table) targets.push_back(fold_name(view->output->target));
    }
    return targets;
  };
  if (leads_back(own.target->trigger, targets_of))
    return fail(ErrorCode::kInvalid, "view ", excerpt(own.output->name),
                " would trigger itself: its rows lead back to the table that it reads");
  // Each link of a chain takes some of the stack.
  std::set<std::string> level;
  for (const ViewDefinition* view : all) level.insert(view->target->trigger);
  level.erase("");
  for (size_t depth = 0; !level.empty(); ++depth) {
    if (depth > kMostTriggers)
      return fail(ErrorCode::kInvalid, "a chain of insert-triggered views may have at most ", kMostTriggers);
    for (const std::string& table : std::exchange(level, {}))
      std::ranges::move(targets_of(table), std::inserter(level, level.end()));
  }
  return {};
}

Status check_schedule(Execution& run, std::vector<const ViewDefinition*> all, const ViewDefinition& own) {
  const RefreshSchedule& schedule = *own.target->schedule;
  std::erase_if(all, [](const ViewDefinition* view) { return !view->target->schedule; });
  for (const ViewDefinition* other : all) {
    if (same_name(other->output->target, own.output->target) &&
        !(schedule.appends() && other->target->schedule->appends())) {
      return fail(
          ErrorCode::kInvalid, "Table ", excerpt(own.output->target),
          " is already a target of another refreshable materialized view: ", excerpt(other->output->name));
    }
  }
  all.push_back(&own);
  const auto parents_of = [&](const std::string& name) {
    std::vector<std::string> parents;
    for (const ViewDefinition* view : all) {
      if (!same_name(view->output->name, name)) continue;
      for (const ast::QualifiedName& parent : view->target->schedule->parents())
        parents.push_back(fold_name(parent.name.text));
    }
    return parents;
  };
  if (leads_back(fold_name(own.output->name), parents_of))
    return fail(ErrorCode::kInvalid, "DEPENDS ON would make a cycle, in which view ",
                excerpt(own.output->name), " waits for itself");
  for (const ast::QualifiedName& parent : schedule.parents()) {
    TRY(check_schema(parent));
    if (std::ranges::none_of(
            all, [&](const ViewDefinition* view) { return same_name(view->output->name, parent.name.text); }))
      run.binding.notices.insert(
          concat(excerpt(parent.name.text), " is not a refreshable view: scheduled runs wait until it is"));
  }
  for (const std::string& setting : schedule.idle_settings())
    run.binding.notices.insert(concat(setting, " has no effect: there are no replicas"));
  return {};
}

Status check_definition(Execution& run, ViewDefinition& view, const Relation& table, Span query) {
  TRY(located(link_table_view(run.binding, view, table), query));
  if (view.reads.contains(fold_name(view.output->name)) && !view.target->schedule)
    return fail(ErrorCode::kInvalid, "a view cannot read itself");
  std::vector<const ViewDefinition*> others = other_table_views(run.database, view);
  return view.target->schedule ? check_schedule(run, std::move(others), view)
                               : check_triggers(std::move(others), view);
}

// Rows that it is populated with are stored before the statement is, which a replay then finds. They are not
// computed twice, as their order might differ.
Result<std::shared_ptr<Relation>> make_own_table(Execution& run, const ast::CreateTableView& statement,
                                                 const ViewDefinition& view) {
  const std::string& name = view.output->target;
  if (auto filled = run.database.catalog().find(name);
      filled && statement.populate && run.database.is_recovering())
    return filled;

  TRY_ASSIGN(const Plan query, bind_view_query(run.binding, view));
  TRY(check_stored_fields(query.fields, statement.query_text));
  ast::CreateTable definition = statement.table;
  definition.name = {.name = {name}, .span = statement.name.span};
  return define_table(run, definition, &query);
}

Status populate(Execution& run, const ViewDefinition& view, const std::shared_ptr<Relation>& table) {
  Execution filling(run.session, run.text, true);
  filling.begin(nullptr, run.runtime.environment);
  TRY_ASSIGN(Plan query, bind_view_query(filling.binding, view));
  TRY_ASSIGN(const std::vector<size_t> columns, match_columns(query, *table));
  TRY(prepare_insert(filling, table, columns, std::move(query)));
  TRY(insert_prepared(filling));
  return run.database.add_filled(table);
}

Job first_job(const Execution& run, const ViewDefinition& view, bool runs_at_once) {
  const int64_t now = run.runtime.environment.now;
  Job job{.id = run.database.scheduler().unused_view_id(),
          .kind = JobKind::kView,
          .name = view.output->name,
          .initial_start = now,
          .next_start = now};
  job.view.slot = now;
  if (view.target->schedule && !runs_at_once) schedule_after(job, *view.target->schedule, now);
  return job;
}

Result<TableView*> find_table_view(const Database& database, const ast::QualifiedName& name) {
  TRY_ASSIGN(const auto relation, database.catalog().get(name));
  if (TableView* view = TableView::of(database.views().of(*relation))) return view;
  return fail(ErrorCode::kInvalid, excerpt(relation->name),
              " is not a materialized view with REFRESH, TO or ENGINE")
      .at(name.span);
}

Status store_definition(Execution& run, TableView& view, ViewDefinition definition, Job job) {
  job.view.seen_commit = 0;
  TRY(run.log());
  run.database.alter([&] {
    view.redefine(std::move(definition));
    run.database.scheduler().abandon(job.id);
    run.database.put_job(std::move(job));
  });
  return {};
}

// Its table, and what that holds, stay.
Status replace_definition(Execution& run, TableView& old, ViewDefinition view,
                          const ast::CreateTableView& statement) {
  const TargetClauses& before = old.clauses();
  if (!same_name(view.output->target, old.output().target) || view.target->table_sql != before.table_sql ||
      view.target->schedule.has_value() != before.schedule.has_value() || statement.populate) {
    return fail(ErrorCode::kUnsupported, "OR REPLACE can give this view only another query and schedule")
        .at(statement.name.span)
        .with_hint("drop it first");
  }
  TRY(check_definition(run, view, *run.database.catalog().find(old.output().target), statement.query_text));
  Job job = *run.database.scheduler().find_for_view(old.output().name);
  ++job.view.version;
  if (view.target->schedule) {
    const Job first = first_job(run, view, !statement.empty);
    job.view.slot = first.view.slot;
    job.next_start = first.next_start;
  }
  return store_definition(run, old, std::move(view), std::move(job));
}

}  // namespace

Status execute(Execution& run, const ast::CreateTableView& statement) {
  Database& database = run.database;
  database.finish_replacement();
  const auto existing = database.catalog().find(statement.name.name.text);
  if (run.excuse_existing(existing.get(), statement.if_not_exists)) return {};
  TRY_ASSIGN(ViewDefinition view, unbound_definition(statement, run.text));
  if (TableView* old =
          existing && statement.or_replace ? TableView::of(database.views().of(*existing)) : nullptr)
    return replace_definition(run, *old, std::move(view), statement);
  TRY(database.catalog().check_free(statement.name));
  TRY_ASSIGN(const auto table, statement.to ? writable_table(database.catalog(), *statement.to)
                                            : make_own_table(run, statement, view));
  view.output->target = table->name;
  view.output->fields = table->fields;
  TRY(check_definition(run, view, *table, statement.query_text));
  if (statement.to && statement.table_text.known())
    run.binding.notices.emplace("the columns and the engine have no effect beside TO: the table has its own");
  if (statement.populate && !table->listed) TRY(populate(run, view, table));
  TRY(run.log());
  if (!table->listed) database.add(table);
  Job job = first_job(run, view, !statement.empty);
  database.add(make_view(database.view_memory(), std::move(view)), std::move(job));
  return {};
}

Status execute(Execution& run, const ast::ModifyView& statement) {
  run.database.finish_replacement();
  TRY_ASSIGN(TableView * view, find_table_view(run.database, statement.name));
  ViewDefinition definition = view->definition();
  Job job = *run.database.scheduler().find_for_view(view->output().name);
  if (statement.refresh) {
    std::optional<RefreshSchedule>& schedule = definition.target->schedule;
    if (!schedule)
      return fail(ErrorCode::kUnsupported, "an insert-triggered view cannot be made refreshable")
          .at(statement.name.span);
    if (schedule->appends() != statement.refresh->append)
      return fail(ErrorCode::kUnsupported, "Adding or removing APPEND is not supported")
          .at(statement.refresh->span);
    TRY_ASSIGN(schedule, RefreshSchedule::of(*statement.refresh, run.text));
    TRY(check_schedule(run, other_table_views(run.database, definition), definition));
    reschedule(job, *schedule);
  } else {
    definition.output = std::make_shared<Relation>(view->output());
    definition.output->query = statement.query;
    definition.output->query_sql = text_at(run.text, statement.query->span);
    TRY(check_definition(run, definition, *run.database.catalog().find(view->output().target),
                         statement.query->span));
    if (definition.target->trigger != view->clauses().trigger && view->report().status != ViewStatus::kActive)
      return fail(ErrorCode::kInvalid, "a view that has stopped cannot move to another table")
          .with_hint("ALTER VIEW ... RESUME or REBUILD comes first");
    ++job.view.version;
  }
  return store_definition(run, *view, std::move(definition), std::move(job));
}

Status check_table_views(Execution& run, const Relation& changed, const Catalog& trial) {
  for (const TableView* view : run.database.views().writers()) {
    if (!view->definition().reads.contains(fold_name(changed.name)) || run.database.is_recovering()) continue;
    ViewDefinition definition = view->definition();
    BindContext context{trial, run.database.zones(), run.runtime};
    const Status linked =
        writable_table(trial, {.name = {view->output().target}}).and_then([&](const auto& table) {
          return link_table_view(context, definition, *table);
        });
    if (linked && definition.target->trigger == view->definition().target->trigger) continue;
    return fail(ErrorCode::kInvalid, "cannot change ", kind_name(changed.kind), ' ', excerpt(changed.name),
                ", as materialized view ", excerpt(view->output().name), " depends on it",
                linked ? "" : " and would fail: " + linked.error().message())
        .with_hint("drop the view first, or modify its query");
  }
  return {};
}

}  // namespace freshet
