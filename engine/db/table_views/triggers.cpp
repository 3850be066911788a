#include "db/table_views/triggers.h"

#include "db/execution.h"
#include "view/table_view.h"

namespace freshet {
namespace {

// A transaction's rows, with a block in place of one table's.
class BlockSource final : public RowSource {
 public:
  BlockSource(const Transaction& transaction, const Relation& table, const RowSet& block)
      : transaction_(transaction), table_(table), block_(block) {}

  const RowSet& rows_of(const Relation& relation) const override {
    return &relation == &table_ ? block_ : transaction_.rows_of(relation);
  }
  const RowSet& committed_rows_of(const Relation& relation) const override {
    return transaction_.committed_rows_of(relation);
  }
  std::shared_ptr<const RollupState> rollup_state_of(const Relation& relation) const override {
    return transaction_.rollup_state_of(relation);
  }
  bool is_indexed(const Relation& relation) const override {
    return &relation != &table_ && transaction_.is_indexed(relation);
  }

 private:
  const Transaction& transaction_;
  const Relation& table_;
  const RowSet& block_;
};

}  // namespace

Trigger::Trigger(Session& session, const TableView& view)
    : view_(view), run_(std::make_unique<Execution>(session, "", true)) {
  // Whoever interrupts an insert does not mean to stop a view.
  run_->own_interrupt = &kNeverInterrupted;
}

Trigger::~Trigger() = default;

Status Trigger::bind() {
  if (run_->bound_version == run_->database.catalog().version()) return {};
  // Whoever inserts needs no permission on what the view reads or writes.
  run_->binding.access = nullptr;
  TRY_ASSIGN(Plan query, bind_view_query(run_->binding, view_.definition()));
  TRY_ASSIGN(auto target, writable_table(run_->database.catalog(), {.name = {view_.output().target}}));
  TRY_ASSIGN(const std::vector<size_t> columns, match_columns(query, *target));
  query.move_to({});
  return prepare_insert(*run_, std::move(target), columns, std::move(query));
}

Status Trigger::fire(const Relation& table, const RowSet& block) {
  Database& database = run_->database;
  run_->begin(nullptr, {database.now(), database.random_seed()});
  TRY(bind());
  const BlockSource source(*run_->session.transaction(), table, block);
  run_->own_rows = &source;
  Status status = insert_prepared(*run_);
  run_->own_rows = nullptr;
  return status;
}

void Triggers::begin() {
  const Database& database = session_.database();
  if (std::exchange(catalog_version_, database.catalog().version()) == database.catalog().version()) return;
  views_.clear();
  stopped_.clear();
  const std::string name = table_.listed && !is_muted_ ? fold_name(table_.name) : "";
  for (const TableView* view : database.views().writers()) {
    if (view->clauses().schedule || view->clauses().trigger != name) continue;
    if (view->report().status == ViewStatus::kActive) {
      views_.push_back(std::make_unique<Trigger>(session_, *view));
    } else {
      stopped_.push_back(view);
    }
  }
}

Status Triggers::add_to_block(const Batch& values) {
  if (!placer_) {
    placer_.emplace(table_.rows.memory(), table_.rows.shape(), std::vector<size_t>());
    block_ = table_.rows.emptied();
    next_id_ = 1;
  }
  TRY_ASSIGN(const Batch rows, placer_->number(values, next_id_));
  return runs_.empty() && !SortedRuns::is_scattered(block_, rows) ? block_.edit({}, rows)
                                                                  : runs_.add(block_, rows);
}

Status Triggers::complete_block() {
  return runs_.drain([&](const Batch& rows) { return block_.edit({}, rows); });
}

void Triggers::fire(int64_t first_id) {
  Transaction& transaction = *session_.transaction();
  Database& database = session_.database();
  for (const auto& trigger : views_) {
    const Job& current = *database.scheduler().find_for_view(trigger->view().output().name);
    if (const Job* staged = transaction.staged_job(current.id);
        staged != nullptr && !staged->last_error.empty())
      continue;
    const Status fired = trigger->fire(table_, block_);
    if (fired) continue;
    Job job = current;
    job.last_error = fired.error().message();
    job.view.first_missed_id = first_id;
    database.notify(job.name, concat("view ", excerpt(job.name),
                                     " is not up to date: it stopped on an error: ", job.last_error));
    transaction.stage(std::move(job));
  }
}

void Triggers::drop_block() {
  if (!placer_) return;
  placer_.reset();
  runs_.clear();
  block_ = {};
}

}  // namespace freshet
