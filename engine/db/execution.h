#pragma once

#include "db/session.h"
#include "db/writing/returned_rows.h"
#include "db/writing/table_writer.h"
#include "format/row_reader.h"

namespace freshet {

// One run of a statement: what it needs, and what it gives. A query or a write keeps what it bound here, and
// is run again with it while the catalog and its parameters' types stay the same.
struct Execution {
  // With `has_account`, its memory is counted apart and it may spill. Then nothing that it allocates may
  // outlive it.
  Execution(Session& owner, std::string_view sql, bool has_account = false)
      : session(owner),
        database(owner.database()),
        text(sql),
        account(database.memory(), database.memory().limit()),
        runtime(has_account ? account : database.memory()),
        binding{database.catalog(), database.zones(), runtime} {
    binding.session_parameters = &session.parameters();
    binding.access = &session.access();
    if (has_account) runtime.scratch = database.scratch();
  }

  // Begins a run, which end() puts in the query log. A second end() does nothing.
  void begin(std::shared_ptr<const QueryLog::Subject> subject, const Environment& environment);
  void end(const Error* failure);

  // Lets views answer what they can of a query, under the publishing lock. A transaction may see other rows
  // than they do.
  bool may_use_views() const {
    return session.rewrites() &&
           (session.transaction() == nullptr || session.transaction()->sees_last_commit());
  }
  Status use_views(Plan& plan);
  // Optimises the plan and makes its pipeline.
  void prepare(Plan plan, bool keeps_order = false);
  // Takes the pipeline's snapshots, under either of the database's locks.
  Status open();
  const InterruptFlag& interrupt() const {
    return own_interrupt != nullptr ? *own_interrupt : session.interrupt();
  }
  // Whether the pipeline would look a key up in an index that has not been built.
  bool lacks_index() const;
  // Builds those that it can, under the writing lock.
  void build_indexes() const;
  // Makes these the statement's rows.
  void give(std::vector<Field> columns, const ValueRows& rows);

  // No rows at the end. Valid until the next call.
  Result<Batch> next();

  // Makes a statement that changes definitions durable, once nothing else in it can fail.
  Status log() const { return database.log(text_at(text, span), environment_at_start, binding.dialect); }
  // Logs the statement, and commits what it does to a view. A failure of that only stops the view.
  Status change_view(View& view, const std::function<Status()>& change) const;
  // A name that is suggested may be one that the user is not to see. It takes the lock that it needs.
  Error without_suggestion(Error error) const;
  // For IF EXISTS: turns the error for something missing into a notice.
  Status excuse_missing(const Error& error, bool if_exists) const;
  // For IF NOT EXISTS: whether there is nothing to do, of which it gives a notice. `existing` may be null.
  bool excuse_existing(const Relation* existing, bool if_not_exists) const;

  // For what commits on its own and loses rows, as whoever begins a transaction counts on getting those back.
  Status check_no_transaction(std::string_view what) const;

  Session& session;
  Database& database;
  std::string_view text;
  Span span;  // of the statement
  Environment environment_at_start;
  Memory account;
  Runtime runtime;
  BindContext binding;
  // The catalog's version when the pipeline was bound; 0 if it must be bound again.
  uint64_t bound_version = 0;
  // As may_use_views() was then, and what came of that.
  bool was_open_to_views = false;
  AccelerationReport acceleration;
  std::optional<Pipeline> pipeline;
  // The keys that it looks up, by table and number.
  std::vector<std::pair<std::shared_ptr<Relation>, size_t>> looked_up_keys;
  // Each is null, or stands in for the session's.
  const RowSource* own_rows = nullptr;
  const InterruptFlag* own_interrupt = nullptr;
  // For COPY FROM STDIN.
  const RowFeed* fed_rows = nullptr;
  // As Transaction::lease(), while its rows may be read.
  std::shared_ptr<const void> lease;
  std::optional<TableWriter> writer;
  std::optional<ReturnedRows> returned;

  // None if the statement gives no rows.
  std::vector<Field> fields;
  uint64_t rows_changed = 0;
  uint64_t rows_given = 0;
  uint64_t commit = 0;
  std::shared_ptr<const QueryLog::Subject> unlogged;
};

// Each kind of statement. Those that read take the lock that they need; the rest are called under the writing
// lock.

Status execute(Execution& run, const ast::Query& statement);
Status execute(Execution& run, const ast::Explain& statement);
Status execute(Execution& run, const ast::CopyTo& statement);
Status execute(Execution& run, const ast::CheckView& statement);
Status execute(Execution& run, const ast::ShowCreate& statement);
Status execute(Execution& run, const ast::ShowTables& statement);
Status execute(Execution& run, const ast::Describe& statement);
Status execute(Execution& run, const ast::Transaction& statement);
Status execute(Execution& run, const ast::ShowSetting& statement);
Status execute(Execution& run, const ast::System& statement);
Status execute(Execution& run, const ast::CallProcedure& statement);
Status execute(Execution& run, const ast::CreateExtension& statement);
Status execute(Execution& run, const ast::ShowAccess& statement);

Status execute(Execution& run, const ast::Insert& statement);
Status execute(Execution& run, const ast::Update& statement);
Status execute(Execution& run, const ast::Delete& statement);
Status execute(Execution& run, const ast::CopyFrom& statement);
Status execute(Execution& run, const ast::CreateTable& statement);
Status execute(Execution& run, const ast::AlterTable& statement);
Status execute(Execution& run, const ast::CreateIndex& statement);
Status execute(Execution& run, const ast::DropIndex& statement);
Status execute(Execution& run, const ast::Truncate& statement);
Status execute(Execution& run, const ast::Optimize& statement);
Status execute(Execution& run, const ast::Drop& statement);
Status execute(Execution& run, const ast::CreateLiveView& statement);
Status execute(Execution& run, const ast::CreateView& statement);
Status execute(Execution& run, const ast::AlterView& statement);
Status execute(Execution& run, const ast::CreateTableView& statement);
Status execute(Execution& run, const ast::ModifyView& statement);
Status execute(Execution& run, const ast::CreateStream& statement);
Status execute(Execution& run, const ast::ControlQuery& statement);
Status execute(Execution& run, const ast::PrintTopic& statement);
Status execute(Execution& run, const ast::Produce& statement);
Status execute(Execution& run, const ast::Set& statement);
Status execute(Execution& run, const ast::Checkpoint& statement);
Status execute(Execution& run, const ast::ChangeAccount& statement);
Status execute(Execution& run, const ast::ChangeGrants& statement);

// Runs a CREATE TABLE, ALTER TABLE or ALTER VIEW that the engine has written itself, so that the log holds
// that. It is for the writer, and checks no permission.
Status run_own_definition(Session& session, const Environment& environment, const std::string& sql);

Status drop_partitions(Execution& run, Relation& table, const ast::AlterTable& statement);

Status drop_engine_partition(Execution& run, const std::shared_ptr<Relation>& table,
                             const ast::AlterTable& statement);

// Each binds all of the statement and sets the run's fields, under either lock.
Status describe_write(Execution& run, const ast::Insert& statement);
Status describe_write(Execution& run, const ast::Update& statement);
Status describe_write(Execution& run, const ast::Delete& statement);

// What EXPLAIN and CHECK VIEW give.
inline std::vector<Field> plan_fields() { return {{"plan", TypeId::kText}}; }
inline std::vector<Field> check_fields() {
  return {{"view", TypeId::kText}, {"ok", TypeId::kBoolean}, {"differing_rows", TypeId::kInt64}};
}

// Whether it needs no lock, as it changes only the connection's parameters.
bool sets_only_session(const ast::Set& statement);

// Prepares to insert a plan's rows into these columns of a table. insert_prepared() does that, as often as it
// is called.
Status prepare_insert(Execution& run, std::shared_ptr<Relation> table, std::span<const size_t> columns,
                      Plan rows);
Status insert_prepared(Execution& run);

// Inserts the rows of a plan that has a field for each of the table's. Gives their number.
Result<uint64_t> fill_table(Execution& run, std::shared_ptr<Relation> table, Plan rows);
// Deletes the rows of a plan that gives whole stored ones, with their ids and in their order.
Status delete_from_table(Execution& run, std::shared_ptr<Relation> table, Plan rows);

// QuestDB has words of its own for both.
inline bool pauses(const ast::AlterView& statement) {
  return statement.action == ast::AlterView::Action::kPause ||
         statement.action == ast::AlterView::Action::kSuspendWal;
}
inline bool resumes(const ast::AlterView& statement) {
  return statement.action == ast::AlterView::Action::kResume ||
         statement.action == ast::AlterView::Action::kResumeWal;
}

}  // namespace freshet
