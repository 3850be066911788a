#include "db/views/dependents.h"

#include "plan/queries/query_binder.h"

namespace freshet {

Status bind_plain_view(BindContext& context, const Relation& view) {
  TRY_ASSIGN(Plan plan, bind_view_query(context, view));
  TRY(keep_defined_columns(view, std::move(plan)));
  return {};
}

std::vector<std::shared_ptr<Relation>> dependents_of(Database& database, const Relation& relation) {
  std::set<std::string> names = relation.own_names();
  const auto meets = [&](const std::set<std::string>& reads) {
    return std::ranges::any_of(reads, [&](const std::string& name) { return names.contains(name); });
  };
  std::vector<std::shared_ptr<Relation>> found;
  // One that writes to a table may have been modified to read a later one, and so needs another pass.
  for (size_t known = SIZE_MAX; std::exchange(known, found.size()) != found.size();) {
    for (const auto& view : database.views().listed()) {
      if (names.contains(fold_name(view->output().name))) continue;
      // A live view whose table has been dropped does not read a new one of that name.
      if (!meets(view->definition().reads) || std::ranges::any_of(view->sources(), &Relation::dropped))
        continue;
      names.merge(view->output().own_names());
      found.push_back(view->definition().output);
    }
  }
  Runtime runtime(database.memory());
  for (const auto& [name, view] : database.catalog().relations()) {
    if (view->kind != ast::ObjectKind::kView) continue;
    BindContext context{database.catalog(), database.zones(), runtime};
    std::ignore = bind_plain_view(context, *view);
    if (meets(context.relations_read)) found.push_back(view);
  }
  return found;
}

}  // namespace freshet
