#include "db/access/rebinding.h"

#include "db/views/dependents.h"
#include "plan/optimizer/pruning.h"
#include "plan/queries/query_binder.h"

namespace freshet {
namespace {

struct ScannedColumn {
  std::shared_ptr<Relation> relation;
  size_t column;
};

// A plain view within the plan answers for its own scans.
void list_scanned(const Plan& plan, std::vector<ScannedColumn>& found) {
  for (const Plan& input : plan.inputs) list_scanned(input, found);
  const auto* scan = plan.as<ScanStep>();
  if (scan == nullptr || scan->is_vouched_for) return;
  for (const size_t column : scan->columns) {
    if (column < scan->relation->fields.size()) found.push_back({scan->relation, column});
  }
}

Result<Plan> plan_of_view(BindContext& context, const Database& database, const Relation& view) {
  if (view.stream) {
    TRY_ASSIGN(ViewDefinition definition, redefine(context, database.views().of(view)->definition()));
    return std::move(definition.plan);
  }
  TRY_ASSIGN(Plan plan, bind_view_query(context, view));
  if (!view.query_columns.empty()) {
    TRY_ASSIGN(plan, keep_defined_columns(view, std::move(plan)));
  }
  prune(plan);
  return plan;
}

Result<std::vector<ScannedColumn>> scanned_by(Execution& run, const Catalog& catalog, const Relation& view) {
  BindContext context{catalog, run.database.zones(), run.runtime};
  TRY_ASSIGN(const Plan plan, plan_of_view(context, run.database, view));
  std::vector<ScannedColumn> found;
  list_scanned(plan, found);
  return found;
}

bool is_among(std::span<const ScannedColumn> all, const Relation& relation, size_t column) {
  return std::ranges::any_of(all, [&](const ScannedColumn& other) {
    return other.column == column && same_name(other.relation->name, relation.name);
  });
}

}  // namespace

Status authorize_rebinding(Execution& run, const Catalog& trial, const Relation& old, const Relation& changed,
                           std::span<const size_t> sources) {
  const Access& access = run.session.access();
  if (access.is_admin()) return {};
  // Whoever reads any column reads the designated timestamp.
  if (const auto time = changed.timestamp_column();
      time && !sources.empty() && sources[*time] != old.time_column)
    TRY(access.check_column(Permission::kSelect, old, sources[*time]));
  for (const auto& view : dependents_of(run.database, old)) {
    const auto before = scanned_by(run, run.database.catalog(), *view);
    const auto after = scanned_by(run, trial, *view);
    if (!after && after.error().code() == ErrorCode::kMemory) return Error(after.error());
    if (!after && before && view->kind == ast::ObjectKind::kView)
      return fail(ErrorCode::kInvalid, "cannot change ", excerpt(old.name), ", as view ", excerpt(view->name),
                  " depends on it and would fail")
          .with_hint("drop the view first, or replace it with one that does not");
    if (!after) continue;
    for (const auto& [relation, column] : *after) {
      const bool is_changed = relation.get() == &changed;
      if (is_changed && (sources.empty() || sources[column] == RowSet::kNewColumn)) continue;
      const Relation& source = is_changed ? old : *relation;
      const size_t source_column = is_changed ? sources[column] : column;
      if (before && is_among(*before, source, source_column)) continue;
      if (Status allowed = access.check_column(Permission::kSelect, source, source_column); !allowed)
        return std::move(allowed.error())
            .with_hint(concat("view ", excerpt(view->name), " would come to read it"));
    }
  }
  return {};
}

}  // namespace freshet
