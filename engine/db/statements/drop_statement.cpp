// DROP, for a table or a view of any kind.
#include "db/execution.h"
#include "db/streams/stream_statements.h"
#include "db/views/dependents.h"

namespace freshet {
namespace {

// A live view outlasts its table, as in QuestDB.
Status check_unused(Execution& run, const Relation& relation,
                    std::span<const std::shared_ptr<Relation>> dependents) {
  for (const auto& dependent : dependents) {
    const View* view = run.database.views().of(*dependent);
    BindContext context{run.database.catalog(), run.database.zones(), run.runtime};
    if (view != nullptr ? view->definition().live || dependent->has_role(StreamInfo::Role::kChanges)
                        : !bind_plain_view(context, *dependent))
      continue;
    const std::set<std::string>& reads = view != nullptr ? view->definition().reads : context.relations_read;
    if (std::ranges::none_of(relation.own_names(),
                             [&](const std::string& name) { return reads.contains(name); }))
      continue;
    if (relation.stream) {
      return fail(ErrorCode::kInvalid, "Cannot drop ", relation.name, ", as ", excerpt(dependent->name),
                  " reads it")
          .with_hint("drop or TERMINATE that first, or use DROP ... CASCADE");
    }
    return fail(ErrorCode::kInvalid, "cannot drop ", kind_name(relation.kind), " ", excerpt(relation.name),
                ", as ", kind_name(dependent->kind), " ", excerpt(dependent->name), " depends on it")
        .with_hint("DROP ... CASCADE drops the views that depend on it too");
  }
  return {};
}

using Relations = std::vector<std::shared_ptr<Relation>>;

Relations unnamed_dependents(Database& database, const Relation& relation, const Relations& named) {
  Relations dependents = dependents_of(database, relation);
  std::erase_if(dependents, [&](const auto& dependent) { return std::ranges::count(named, dependent) != 0; });
  return dependents;
}

// Views go before what they read.
void drop_one(Execution& run, Relation& relation, const Relations& named, const ast::Drop& statement) {
  const bool cascade = statement.cascade;
  for (const auto& dependent : unnamed_dependents(run.database, relation, named)) {
    const View* view = run.database.views().of(*dependent);
    if (dependent->has_role(StreamInfo::Role::kChanges) ||
        (!cascade && (view == nullptr || !view->reads(relation))))
      continue;
    run.session.notify(
        concat(kind_name(dependent->kind), " ", excerpt(dependent->name),
               cascade ? " is dropped too" : " is now invalid: it keeps its rows, and gets no more"));
  }
  for (Relations dependents = dependents_of(run.database, relation); !dependents.empty();
       dependents.pop_back()) {
    if (cascade || std::ranges::count(named, dependents.back()) != 0)
      drop_with_helpers(run.database, *dependents.back(), false);
  }
  drop_with_helpers(run.database, relation, statement.deletes_topic);
}

}  // namespace

Status execute(Execution& run, const ast::Drop& statement) {
  run.database.finish_replacement();
  Relations named;
  for (const ast::QualifiedName& name : statement.names) {
    if (auto relation = run.database.catalog().get(name, statement.kind)) {
      named.push_back(std::move(*relation));
    } else {
      TRY(run.excuse_missing(relation.error(), statement.if_exists));
    }
  }
  if (named.empty()) return {};
  for (const auto& relation : named) {
    if (relation->rollup && statement.kind == ast::ObjectKind::kView)
      return fail(ErrorCode::kInvalid, "cannot drop continuous aggregate using DROP VIEW")
          .with_hint("use DROP MATERIALIZED VIEW");
    if (!statement.cascade && !run.database.is_recovering())
      TRY(check_unused(run, *relation, unnamed_dependents(run.database, *relation, named)));
    TRY(prepare_stream_drop(run, *relation, statement));
  }
  TRY(run.log());
  for (const auto& relation : named) {
    if (!relation->dropped) drop_one(run, *relation, named, statement);
  }
  return {};
}

}  // namespace freshet
