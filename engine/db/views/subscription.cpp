#include "db/views/subscription.h"

#include "plan/queries/query_binder.h"
#include "plan/views/stream_binder.h"
#include "view/stream_definition.h"

namespace freshet {
namespace {

constexpr size_t kUsualQueueBytes = size_t{16} << 20;
constexpr size_t kUsualHistoryBytes = size_t{4} << 20;

// The stored relation, if the plan gives just its rows under its own names; or null.
std::shared_ptr<Relation> whole_relation(const Plan& plan) {
  const Plan* node = &plan;
  for (; node->as<ProjectStep>() != nullptr; node = node->inputs.data()) {
    const std::vector<Expression>& expressions = node->as<ProjectStep>()->expressions;
    for (size_t i = 0; i < expressions.size(); ++i) {
      if (!expressions[i].is_column() || expressions[i].index != i) return nullptr;
    }
  }
  const auto* scan = node->as<ScanStep>();
  const bool is_whole = scan != nullptr && scan->bounds.empty() &&
                        std::ranges::equal(plan.fields, scan->relation->shown_fields());
  return is_whole ? scan->relation : nullptr;
}

// A new version of a SYMBOL column may have another dictionary.
bool looks_the_same(const Field& a, const Field& b) {
  return a.name == b.name && a.type.name() == b.type.name();
}

Status prepare_binding(const Statement& statement, Execution& run) {
  run.runtime.environment = statement.session().start_statement();
  run.binding.fixes_parameters = true;
  return statement.pass_parameters(run);
}

}  // namespace

Subscription::Subscription(const Statement& statement, ast::QueryPtr query, SubscriptionOptions options)
    : statement_(statement.detached()),
      database_(statement_->session().database()),
      query_(std::move(query)),
      history_bytes_(options.history_bytes != 0
                         ? options.history_bytes
                         : std::min(kUsualHistoryBytes, database_.memory().limit() / 64)),
      inbox_(database_.memory(),
             options.queue_bytes != 0 ? options.queue_bytes
                                      : std::min(kUsualQueueBytes, database_.memory().limit() / 8),
             std::move(options.wake)) {}

Result<std::unique_ptr<Subscription>> Subscription::open(const Statement& statement,
                                                         SubscriptionOptions options) {
  std::optional<uint64_t> from_commit = options.from_commit;
  ast::QueryPtr query;
  if (const auto* subscribe = std::get_if<ast::Subscribe>(&statement.tree().node)) {
    query = subscribe->query;
    if (!from_commit && subscribe->from_commit) from_commit = static_cast<uint64_t>(*subscribe->from_commit);
  } else if (const auto* plain = std::get_if<ast::Query>(&statement.tree().node)) {
    query = std::make_shared<ast::Query>(*plain);
  } else {
    return fail(ErrorCode::kMisuse, "only SUBSCRIBE or a query can be subscribed to").at(statement.span());
  }
  Session& session = statement.session();
  session.start_statement();
  std::unique_ptr<Subscription> subscription(
      new Subscription(statement, std::move(query), std::move(options)));
  if (const auto* subscribe = std::get_if<ast::Subscribe>(&statement.tree().node))
    subscription->rows_left_ = subscribe->limit;
  if (Status attached = subscription->attach(from_commit, session, session.interrupt()); !attached) {
    return session.database()
        .blame(subscription->new_execution(0)->without_suggestion(std::move(attached.error())), "query",
               text_at(statement.text(), statement.span()))
        .at(statement.span());
  }
  if (session.transaction() != nullptr)
    session.notify(
        "a subscription is outside the transaction: it shows each commit, and nothing uncommitted");
  return subscription;
}

std::unique_ptr<Execution> Subscription::new_execution(uint64_t commit) const {
  auto run = std::make_unique<Execution>(statement_->session(), statement_->text());
  run->span = statement_->span();
  run->fields = fields_;
  run->commit = commit;
  return run;
}

Result<FeedSet::Source*> Subscription::join(Session& notified) {
  const std::unique_ptr<Execution> run = new_execution(0);
  TRY(prepare_binding(*statement_, *run));
  allowed_version_ = database_.accounts().version();
  const bool is_push = is_push_query(database_.catalog(), *query_);
  TRY_ASSIGN(const Plan plan, is_push ? Plan() : bind_query(run->binding, *query_));
  // One that is reached through a plain view depends on that too, so it cannot share the relation's feed.
  if (const auto relation = is_push ? nullptr : whole_relation(plan);
      relation && run->binding.relations_read.size() == 1) {
    TRY(database_.make_current(*relation, &notified.interrupt()));
    return &database_.feeds().join(inbox_, relation, history_bytes_);
  }
  ast::CreateView statement{.materialized = true, .query = query_, .query_text = query_->span};
  statement.name.name.text = text_at(run->text, run->span);
  statement.is_private = true;
  TRY_ASSIGN(ViewDefinition definition,
             is_push ? define_push_query(run->binding, statement.name.name.text, *query_, database_.store())
                     : define_materialized_view(run->binding, statement, run->text, database_.store()));
  for (const auto& source : definition.sources) TRY(database_.make_current(*source, &notified.interrupt()));
  auto view = make_view(database_.view_memory(), std::move(definition));
  TRY(view->start(run->runtime.environment.now));
  for (const std::string& notice : run->binding.notices) notified.notify(notice);
  return &database_.feeds().join(inbox_, std::move(view));
}

// A query seeds a slice at a time, with the lock released in between.
Result<FeedSet::Source*> Subscription::seeded_source(Database::Lock& lock, Session& notified,
                                                     const InterruptFlag& interrupt) {
  while (true) {
    FeedSet::Source* source = database_.feeds().source_of(inbox_);
    if (source == nullptr) {
      TRY_ASSIGN(source, join(notified));
    }
    View* view = source->query;
    if (view != nullptr && view->progress().error)
      return fail(ErrorCode::kInvalid, "the query failed: ", *view->progress().error);
    if (view == nullptr || !view->is_seeding()) return source;
    TRY(check_interrupt(interrupt));
    Status seeded;
    const uint64_t rows = database_.housekeeper().start_slice();
    database_.drive(*view, [&](Wave&) { return seeded = view->seed(rows); });
    TRY(std::move(seeded));
    if (!view->is_seeding()) return source;
    lock.unlock();
    database_.give_way();
    lock = database_.lock_for_writing();
  }
}

Status Subscription::attach(std::optional<uint64_t> from_commit, Session& notified,
                            const InterruptFlag& interrupt) {
  Database::Lock lock = database_.lock_for_writing();
  if (from_commit > database_.last_commit()) {
    return fail(ErrorCode::kInvalid, "commit ", *from_commit, " is in the future: the last one is ",
                database_.last_commit());
  }
  TRY_ASSIGN(const FeedSet::Source* source, seeded_source(lock, notified, interrupt));
  TRY(adopt_fields(*source->feed.relation()));
  const Standing standing = database_.feeds().standing_of(*source);
  const auto missed =
      from_commit && source->query == nullptr ? source->feed.events_after(*from_commit) : std::nullopt;
  if (!missed || !inbox_.open(*missed)) {
    TRY_ALLOC(inbox_.open({}));
    pin_snapshot(source->feed.relation(), standing.commit());
    if (from_commit) {
      reset_ = source->query != nullptr ? "a query keeps no history to resume from"
                                        : concat("the changes after commit ", *from_commit, " are not held");
    }
  }
  // After a reset, the subscriber may still believe an earlier warning.
  if (!standing.warning.empty() || was_warned_)
    inbox_.post({EventKind::kStatus, standing.commit(), {}, std::string(standing.warning)});
  return {};
}

Status Subscription::adopt_fields(const Relation& relation) {
  std::vector<Field> fields = event_fields(relation.shown_fields());
  if (!fields_.empty() && !std::ranges::equal(fields, fields_, looks_the_same)) {
    return fail(ErrorCode::kInvalid, "the columns have changed, as ", *reset_)
        .with_hint("subscribe again to get the new ones");
  }
  fields_ = std::move(fields);
  return {};
}

void Subscription::pin_snapshot(const std::shared_ptr<Relation>& relation, uint64_t commit) {
  Plan rows = Plan::scan_shown(relation);
  apply_view_order(rows);
  snapshot_rows_ = std::min(relation->rows.rows(), rows_left_.value_or(UINT64_MAX));
  if (rows_left_)
    rows = Plan::over(std::move(rows),
                      LimitStep{Expression::constant(Value::integer(static_cast<int64_t>(snapshot_rows_))),
                                Expression::constant(Value(TypeId::kInt64))});
  std::vector<Expression> columns =
      list_of(Expression::constant(Value::integer(static_cast<int64_t>(commit))),
              Expression::constant(Value::integer(1, TypeId::kInt8)));
  for (size_t i = 0; i < rows.fields.size(); ++i)
    columns.push_back(Expression::column(i, relation->fields[i].type));
  snapshot_ = new_execution(commit);
  snapshot_->prepare(Plan::project(std::move(rows), std::move(columns)));
  // It is not to be kept for another run.
  snapshot_->bound_version = 0;
  snapshot_->pipeline->open();
}

Result<std::optional<Delivery>> Subscription::next(const InterruptFlag& interrupt) {
  if (!reset_ && !snapshot_) {
    TRY_ASSIGN(std::optional<Event> event, inbox_.take());
    if (!event) return std::nullopt;
    if (event->kind == EventKind::kStatus) was_warned_ = !event->message.empty();
    if (const uint64_t commit = event->commit; event->kind != EventKind::kReset)
      return Delivery{std::move(*event), new_execution(commit)};
    reset_ = std::move(event->message);
  }
  if (!snapshot_) TRY(attach(std::nullopt, statement_->session(), interrupt));
  if (reset_)
    return Delivery{{.kind = EventKind::kReset, .message = *std::exchange(reset_, std::nullopt)},
                    new_execution(0)};
  return Delivery{{EventKind::kSnapshot, snapshot_->commit}, std::move(snapshot_)};
}

Status Subscription::check_still_allowed() {
  const std::unique_ptr<Execution> run = new_execution(0);
  TRY(prepare_binding(*statement_, *run));
  Database::Lock lock = database_.lock_for_publishing();
  allowed_version_ = database_.accounts().version();
  Result<Plan> plan = is_push_query(database_.catalog(), *query_) ? bind_push_query(run->binding, *query_, 0)
                                                                  : bind_query(run->binding, *query_);
  lock.unlock();
  return plan ? Status() : run->without_suggestion(std::move(plan.error()));
}

// The check comes after an event has been taken, so none is given that follows a REVOKE.
Result<std::optional<Delivery>> Subscription::next_allowed(const InterruptFlag& interrupt) {
  while (true) {
    TRY_ASSIGN(std::optional<Delivery> delivery, next(interrupt));
    if (statement_->session().access().is_built_in_admin() ||
        allowed_version_ == database_.accounts().version())
      return delivery;
    TRY(check_still_allowed());
    // The query's names may stand for other relations by now than those whose events are waiting.
    if (!inbox_.skip_to_break()) return delivery;
  }
}

Delivery Subscription::within_limit(Delivery delivery) {
  Event& event = delivery.event;
  const uint64_t inserted = event.kind == EventKind::kSnapshot ? snapshot_rows_
                            : event.rows                       ? event.rows->rows - event.rows->retractions
                                                               : 0;
  event.most_inserted = static_cast<size_t>(std::min(inserted, *rows_left_));
  *rows_left_ -= event.most_inserted;
  return delivery;
}

Result<std::optional<Delivery>> Subscription::poll(const InterruptFlag& interrupt) {
  if (failure_) return Error(*failure_);
  if (rows_left_ == 0 && !snapshot_) {
    leave();
    return Delivery{{EventKind::kEnd}, new_execution(0)};
  }
  Result<std::optional<Delivery>> delivery = next_allowed(interrupt);
  if (rows_left_ && delivery && *delivery) return within_limit(std::move(**delivery));
  if (!delivery && delivery.error().code() != ErrorCode::kInterrupted) {
    failure_ = delivery.error();
    leave();
  }
  return delivery;
}

void Subscription::leave() {
  const Database::Lock lock = database_.lock_for_writing();
  database_.feeds().leave(inbox_);
}

}  // namespace freshet
