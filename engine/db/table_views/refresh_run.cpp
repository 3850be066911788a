#include "db/table_views/refresh_run.h"

#include "plan/building.h"
#include "storage/same_rows.h"

namespace freshet {
namespace {

bool reads_system_table(const Plan& plan) {
  return plan.as<SystemStep>() != nullptr || std::ranges::any_of(plan.inputs, reads_system_table);
}

// Whether its rows can change with no commit.
bool follows_clock(const Relation& relation) { return relation.ttl.count != 0 || relation.has_row_ttl(); }

// Whether the same commit always gives the same rows.
bool is_repeatable(Plan& query, const Relation& target) {
  const auto has_varying_default = [&](const ColumnRules& rules) {
    return rules.default_value && rules.default_value->find(varies) != nullptr;
  };
  return !has_node(query, varies) && !reads_system_table(query) &&
         std::ranges::none_of(target.rules, has_varying_default);
}

}  // namespace

RefreshRun::RefreshRun(Database& database, const TableView& view, uint64_t request)
    : session_(database),
      reading_(session_, "", true),
      target_(view.output().target),
      appends_(view.clauses().schedule->appends()),
      request_(request) {}

std::unique_ptr<RefreshRun> RefreshRun::start(Database& database, const TableView& view, const Job& job,
                                              uint64_t request, int64_t now) {
  auto run = std::make_unique<RefreshRun>(database, view, request);
  const std::string sql = concat("INSERT INTO ", quote(run->target_, '"'), ' ', view.output().query_sql);
  run->reading_.begin(std::make_shared<QueryLog::Subject>(sql, "Insert"), {now, database.random_seed()});
  if (Status opened = run->open(view, job); !opened) run->failure_ = std::move(opened.error());
  return run;
}

Status RefreshRun::open(const TableView& view, const Job& job) {
  const Catalog& catalog = reading_.database.catalog();
  TRY_ASSIGN(Plan query, bind_view_query(reading_.binding, view.definition()));
  TRY_ASSIGN(const auto target, writable_table(catalog, {.name = {target_}}));
  TRY(match_columns(query, *target));
  bool repeats = !appends_ && is_repeatable(query, *target);
  std::vector<Field> fields = query.fields;
  query.move_to({});
  reading_.prepare(std::move(query));

  std::vector<std::shared_ptr<Relation>> inputs(reading_.pipeline->relations().begin(),
                                                reading_.pipeline->relations().end());
  for (const std::string& name : reading_.binding.relations_read) inputs.push_back(catalog.find(name));
  repeats = repeats && std::ranges::none_of(inputs, [&](const auto& input) {
              return input == target || follows_clock(*input);
            });
  if (repeats) seen_commit_ = reading_.database.last_commit();
  const auto is_as_seen = [&](const auto& input) { return input->unchanged_since <= job.view.seen_commit; };
  if (repeats && job.view.seen_commit != 0 && target->unchanged_since <= job.view.written_commit &&
      std::ranges::all_of(inputs, is_as_seen))
    return {};

  result_ = std::make_shared<Relation>();
  result_->fields = std::move(fields);
  result_->rows = RowSet(reading_.database.store(), result_->shape());
  reading_.pipeline->allow_pauses();
  return reading_.open();
}

Result<bool> RefreshRun::step(const InterruptFlag* /*interrupt*/) {
  if (failure_) return *std::exchange(failure_, std::nullopt);
  if (!result_) return true;
  Meter& meter = reading_.runtime.meter;
  meter.batches_left = reading_.database.housekeeper().slice_rows() / kBatchRows;
  meter.paused = false;
  RowPlacer placer(reading_.runtime.memory, result_->rows.shape(), {});
  while (true) {
    TRY_ASSIGN(const Batch values, reading_.pipeline->next());
    if (values.rows == 0) break;
    TRY_ASSIGN(const Batch rows, placer.number(values, result_->next_row_id));
    TRY(result_->rows.edit({}, rows));
    reading_.database.store().spill();
    written_.count(values);
  }
  if (!meter.paused) reading_.pipeline->close();
  return !meter.paused;
}

RunCounts RefreshRun::counts() const {
  const Meter& read = reading_.runtime.meter;
  return {read.read_rows, read.read_bytes, std::max(read.total_rows, read.read_rows), written_.read_rows,
          written_.read_bytes};
}

Status RefreshRun::publish(Job job) {
  return session_.atomically([&]() -> Status {
    if (result_)
      TRY(writable_table(reading_.database.catalog(), {.name = {target_}}).and_then([&](const auto& target) {
        return write_rows(target);
      }));
    reading_.rows_changed = written_.read_rows;
    session_.transaction()->stage(std::move(job));
    return {};
  });
}

Status RefreshRun::write_rows(const std::shared_ptr<Relation>& target) {
  Transaction& transaction = *session_.transaction();
  if (!appends_) {
    SymbolMark symbols(*target);
    symbols.move_to_now();
    TRY(transaction.stage(
        target, {target.get(), nullptr, target->rows.emptied(), target->rows.rows(), target->next_row_id},
        symbols));
  }
  Execution writing(session_, "", true);
  writing.begin(nullptr, reading_.runtime.environment);
  Plan rows = Plan::scan(result_);
  TRY_ASSIGN(const std::vector<size_t> columns, match_columns(rows, *target));
  TRY(prepare_insert(writing, target, columns, std::move(rows)));
  if (!appends_) writing.writer->mute_triggers();
  TRY(insert_prepared(writing));
  if (appends_ || target->followers == 0) return {};
  // Without the memory for that, followers get all old rows and all new ones, which is as right.
  Result<RowSet> kept = keep_same_rows(target->rows, transaction.find(*target)->rows);
  if (kept) transaction.restage(*target, std::move(*kept));
  return kept || kept.error().code() == ErrorCode::kMemory ? Status() : std::move(kept.error());
}

}  // namespace freshet
