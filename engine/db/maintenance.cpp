#include "db/maintenance.h"

#include "db/execution.h"
#include "storage/stored_copy.h"
#include "view/view_check.h"

namespace freshet {
namespace {

Result<StoredCopy> take_copy(Database& database, FileSystem* target) {
  const Database::Lock lock = database.lock_for_writing();
  return StoredCopy::take(*database.directory(), database.store(), target);
}

// A view that has gone meanwhile, or says itself that it is behind, has no fault.
Status check_view(Database& database, std::string_view name) {
  Runtime runtime(database.memory());
  BindContext context{database.catalog(), database.zones(), runtime};
  Database::Lock lock = database.lock_for_publishing();
  const std::shared_ptr<Relation> relation = database.catalog().find(name);
  const View* view = relation ? database.views().of(*relation) : nullptr;
  if (view == nullptr || view->report().status != ViewStatus::kActive || view->definition().target) return {};
  TRY_ASSIGN(const auto check, ViewCheck::open(context, *view, kNeverInterrupted));
  lock.unlock();
  TRY_ASSIGN(const std::optional<uint64_t> differences, check->count_differences());
  if (differences.value_or(0) == 0) return {};
  return fail(ErrorCode::kCorrupt, "view ", excerpt(name),
              " differs from its query; differing rows: ", *differences)
      .with_hint("ALTER VIEW ... REBUILD computes it again");
}

}  // namespace

Status execute(Execution& run, const ast::Checkpoint& /*statement*/) {
  if (run.database.directory() != nullptr) return run.database.checkpoint_briefly();
  run.session.notify("CHECKPOINT has no effect on a database in memory");
  return {};
}

Status check_database(Database& database) {
  if (database.directory() != nullptr) TRY(take_copy(database, nullptr).and_then(&StoredCopy::verify));
  std::vector<std::string> names;
  {
    const Database::Lock lock = database.lock_for_publishing();
    for (const auto& view : database.views().listed()) names.push_back(view->output().name);
  }
  for (const std::string& name : names) {
    if (Status status = check_view(database, name); !status)
      return database.blame(std::move(status.error()), "checking view", name);
  }
  return {};
}

Status back_up(Database& database, const std::function<Result<std::unique_ptr<FileSystem>>()>& open_target) {
  if (database.directory() == nullptr)
    return fail(ErrorCode::kUnsupported, "a database in memory has no files to back up");
  TRY_ASSIGN(const auto target, open_target());
  TRY_ASSIGN(const std::vector<std::string> names, target->list());
  if (!names.empty())
    return fail(ErrorCode::kExists, "the directory for the backup is not empty: it holds ",
                excerpt(names[0]));
  TRY(target->lock());
  TRY_ASSIGN(const StoredCopy copy, take_copy(database, target.get()));
  return copy.complete(*target);
}

}  // namespace freshet
