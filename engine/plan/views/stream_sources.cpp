#include "plan/views/stream_sources.h"

#include "plan/building.h"
#include "plan/expressions/conditionals.h"
#include "plan/queries/query_binder.h"
#include "plan/queries/read_access.h"

namespace freshet {
namespace {

using ast::JoinKind;

KeyParts key_of(const Plan& plan, std::span<const size_t> columns) {
  KeyParts key;
  for (const size_t column : columns) key.push_back({column_at(plan, column)});
  return key;
}

Result<StreamSource> bind_other_table(BindContext& context, const ast::TableRef& table,
                                      Subqueries& subqueries) {
  TRY_ASSIGN(Source rows, bind_from(context, table, subqueries));
  TRY(check_columns_read(context, rows.plan));
  StreamSource source{std::move(rows)};
  const Plan& plan = source.rows.plan;
  if (const auto* scan = plan.as<ScanStep>();
      scan != nullptr && !scan->relation->keys.empty() && scan->relation->keys[0].primary)
    source.key = key_of(plan, scan->relation->keys[0].columns);
  Expression time = Expression::constant(Value::integer(0));
  if (plan.time_column) {
    TRY_ASSIGN(time, call_scalar(context, "epoch_ms",
                                 list_of(cast_to(column_at(plan, *plan.time_column), TypeId::kTimestamp)),
                                 table.span));
  }
  const bool is_free = !source.rows.scope.find(nullptr, kRowTime, {}).value_or(0);
  add_hidden_field(source.rows, is_free ? std::string(kRowTime) : "", std::move(time));
  return source;
}

Result<StreamSource> bind_named_source(BindContext& context, const ast::TableRef& table,
                                       Subqueries& subqueries) {
  auto relation =
      table.kind == ast::TableRef::Kind::kTable ? context.catalog.get(table.name).value_or(nullptr) : nullptr;
  if (!relation || !relation->stream || !relation->stream->is_listed())
    return bind_other_table(context, table, subqueries);
  const StreamInfo& info = *relation->stream;
  if (info.window != ast::StreamWindow::Kind::kNone) {
    return fail(ErrorCode::kUnsupported, "a persistent query cannot read the windowed table ",
                excerpt(relation->name))
        .at(table.span)
        .with_hint("CREATE MATERIALIZED VIEW can");
  }
  // Its key and its time reach the result whether they are selected or not.
  if (context.checks_reads()) TRY(located(context.access->check(Permission::kSelect, *relation), table.span));
  context.relations_read.insert(fold_name(relation->name));
  StreamSource source{{Plan::scan(relation)}, info.role == StreamInfo::Role::kStream};
  Plan& plan = source.rows.plan;
  plan.time_column.reset();
  TRY(rename_fields(plan, table.column_aliases));
  source.rows.scope = {.table = table.alias ? table.alias->text : table.name.name.text,
                       .fields = plan.fields,
                       .subqueries = &subqueries};
  for (size_t i = info.visible; i < plan.fields.size(); ++i) source.rows.scope.hidden.push_back(i);
  source.key = key_of(plan, info.key);
  source.idle_timeout = info.idle_timeout;
  source.relation = std::move(relation);
  return source;
}

const Expression& uncast(const Expression& value) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): callers pass a node of a tree that lasts.
  return value.name == "cast" ? uncast(value.arguments[0]) : value;
}

class StreamJoinBinder {
 public:
  StreamJoinBinder(BindContext& context, const ast::TableRef& table, StreamSource left, StreamSource right)
      : context_(context),
        join_(*table.join),
        span_(table.span),
        left_(std::move(left)),
        right_(std::move(right)),
        left_width_(left_.rows.plan.fields.size()),
        times_{left_.time_field(), left_width_ + right_.time_field()} {}

  Result<StreamSource> bind(int64_t started) && {
    TRY_ASSIGN(result_.rows.scope, Scope::joined(left_.rows.scope, right_.rows.scope, join_.right.span));
    if (right_.is_stream && !left_.is_stream)
      return invalid("Invalid join order: a table cannot be joined to a stream")
          .with_hint("put the stream first");
    if (join_.within.has_value() != right_.is_stream) {
      return right_.is_stream ? invalid("a join of two streams needs a WITHIN clause")
                                    .with_hint("as in JOIN b WITHIN 5 MINUTES ON ...")
                              : invalid("WITHIN is only for a join of two streams");
    }
    TRY(bind_equalities());
    if (!right_.is_stream && right_.relation && !joins_on_key(right_, &JoinStep::Key::right))
      return invalid(concat("Invalid join condition: a join to the table ", excerpt(right_.relation->name),
                            " must be on its primary key"));
    TRY(left_.is_stream ? join_records(started) : join_tables());
    for (const size_t field : times_) result_.rows.scope.origins[field].merged = true;
    return std::move(result_);
  }

 private:
  Error invalid(std::string_view message) const { return fail(ErrorCode::kInvalid, message).at(span_); }
  bool keeps_left() const { return join_.kind == JoinKind::kLeft || join_.kind == JoinKind::kFull; }
  bool keeps_right() const { return join_.kind == JoinKind::kRight || join_.kind == JoinKind::kFull; }

  Status bind_equalities() {
    if (!join_.on || join_.any || join_.kind > JoinKind::kFull)
      return invalid("a join of a persistent query is INNER, LEFT, RIGHT or FULL, and needs ON");
    Scope scope = result_.rows.scope;
    scope.subqueries = nullptr;
    TRY_ASSIGN(Expression on, ExpressionBinder(context_, scope, {.name = "ON"}).bind_condition(*join_.on));
    const Plan trial =
        make_join(JoinStep::Kind::kInner, left_.rows.plan, right_.rows.plan, terms_of(std::move(on)));
    const JoinStep& step = *trial.as<JoinStep>();
    if (step.residual || step.keys.empty() || std::ranges::any_of(step.keys, &JoinStep::Key::nulls_match))
      return invalid("Invalid join condition: it takes only equalities between the two sides")
          .with_hint("move the rest to WHERE");
    keys_ = step.keys;
    return {};
  }

  bool joins_on_key(const StreamSource& side, Expression JoinStep::Key::* member) const {
    const auto is_joined = [&](const std::vector<Expression>& part) {
      return std::ranges::any_of(keys_, [&](const JoinStep::Key& key) {
        return std::ranges::count(part, uncast(key.*member)) != 0;
      });
    };
    return !side.key.empty() && std::ranges::all_of(side.key, is_joined);
  }

  // What the sides are joined on. Where no column has that in every row, a new one does.
  Status key_by_equalities() {
    for (const JoinStep::Key& key : keys_) {
      Expression right = key.right;
      shift_columns(right, 0, static_cast<ptrdiff_t>(left_width_));
      std::vector<Expression> part;
      if (!keeps_right() && uncast(key.left).is_column()) part = same_on_left(uncast(key.left));
      if (!keeps_left() && uncast(right).is_column()) part.push_back(uncast(right));
      if (part.empty()) {
        TRY_ASSIGN(Expression either, make_coalesce(context_, list_of(key.left, right), span_));
        add_hidden_field(result_.rows, result_.key.empty() ? "ROWKEY" : concat("ROWKEY_", result_.key.size()),
                         std::move(either));
        const size_t field = result_.rows.scope.hidden.back();
        result_.rows.scope.hidden.pop_back();
        result_.rows.scope.listed.insert(result_.rows.scope.listed.begin(), field);
        part.push_back(column_at(result_.rows.plan, field));
      }
      result_.key.push_back(std::move(part));
    }
    return {};
  }

  std::vector<Expression> same_on_left(const Expression& column) const {
    for (const std::vector<Expression>& part : left_.key) {
      if (std::ranges::count(part, column) != 0) return part;
    }
    return {column};
  }

  Status join_tables() {
    const bool has_one_match = joins_on_key(right_, &JoinStep::Key::right);
    const bool by_both_keys = has_one_match && joins_on_key(left_, &JoinStep::Key::left);
    if (!by_both_keys && right_.relation && keeps_right())
      return invalid("Invalid join type: a foreign-key join is INNER or LEFT");
    TRY_ASSIGN(result_.rows,
               bind_join(context_, join_, std::move(left_.rows), std::move(right_.rows), {}, span_));
    if (by_both_keys) {
      TRY(key_by_equalities());
    } else if (has_one_match && !keeps_right()) {
      result_.key = left_.key;
    }
    const Plan& plan = result_.rows.plan;
    TRY_ASSIGN(Expression time,
               call_scalar(context_, "greatest",
                           list_of(column_at(plan, times_[0]), column_at(plan, times_[1])), span_));
    add_hidden_field(result_.rows, std::string(kRowTime), std::move(time));
    return {};
  }

  // A declared table's own records say when each of its rows held.
  StreamJoinStep::Right choose_right_input() {
    Plan& plan = right_.rows.plan;
    if (right_.is_stream) {
      skip_tombstones(plan, plan.fields.size() - 2);
      return StreamJoinStep::Right::kStream;
    }
    const auto records =
        right_.relation
            ? context_.catalog.find(helper_name(StreamInfo::Role::kRecords, right_.relation->name))
            : nullptr;
    const bool reads_records = records && keys_.size() == right_.key.size();
    if (reads_records) plan = Plan::scan(records);
    Conditions present;
    for (const JoinStep::Key& key : keys_) present.push_back(is_not_null(key.right));
    add_filter(plan, std::move(present));
    return reads_records ? StreamJoinStep::Right::kTableRecords : StreamJoinStep::Right::kTable;
  }

  Status join_records(int64_t started) {
    if (!right_.is_stream && keeps_right())
      return invalid("Invalid join type: a join of a stream to a table is INNER or LEFT");
    result_.is_stream = true;
    const bool both_idle = left_.idle_timeout != 0 && (!right_.is_stream || right_.idle_timeout != 0);
    result_.idle_timeout = both_idle ? std::max(left_.idle_timeout, right_.idle_timeout) : 0;
    skip_tombstones(left_.rows.plan, left_width_ - 2);
    Plan& plan = result_.rows.plan;
    plan = Plan::over(std::move(left_.rows.plan), StreamJoinStep{choose_right_input(),
                                                                 keys_,
                                                                 {keeps_left(), keeps_right()},
                                                                 join_.within.value_or(ast::Within()),
                                                                 started,
                                                                 result_.idle_timeout});
    plan.inputs.push_back(std::move(right_.rows.plan));
    Scope& scope = result_.rows.scope;
    const size_t tail = scope.fields.size();
    add_record_tail(scope.fields);
    scope.origins.resize(scope.fields.size());
    plan.fields = scope.fields;
    plan.time_column.reset();
    TRY(key_by_equalities());
    // The tail comes last again, if a key has been added.
    const bool is_last = plan.fields.size() == tail + kRecordTail;
    for (size_t i = tail; i < tail + kRecordTail; ++i) {
      scope.hidden.push_back(i);
      if (!is_last)
        add_hidden_field(result_.rows, std::exchange(scope.fields[i].name, ""), column_at(plan, i));
    }
    return {};
  }

  BindContext& context_;
  const ast::Join& join_;
  Span span_;
  StreamSource left_;
  StreamSource right_;
  size_t left_width_;
  std::array<size_t, 2> times_;  // each side's ROWTIME, among the fields of both
  std::vector<JoinStep::Key> keys_;
  StreamSource result_;
};

}  // namespace

void add_hidden_field(Source& rows, std::string name, Expression value) {
  std::vector<Expression> columns = rows.plan.columns();
  rows.scope.hidden.push_back(columns.size());
  rows.scope.fields.push_back({std::move(name), value.type});
  if (!rows.scope.origins.empty()) rows.scope.origins.emplace_back();
  columns.push_back(std::move(value));
  rows.plan = Plan::project(std::move(rows.plan), std::move(columns));
  rows.plan.fields.back() = rows.scope.fields.back();
}

Result<StreamSource> bind_stream_source(BindContext& context, const ast::TableRef& table,
                                        Subqueries& subqueries, int64_t started) {
  if (table.kind != ast::TableRef::Kind::kJoin || table.alias)
    return bind_named_source(context, table, subqueries);
  TRY(located(subqueries.budget().add_join(), table.span));
  TRY_ASSIGN(StreamSource left, bind_stream_source(context, table.join->left, subqueries, started));
  TRY_ASSIGN(StreamSource right, bind_stream_source(context, table.join->right, subqueries, started));
  return std::move(*std::make_unique<StreamJoinBinder>(context, table, std::move(left), std::move(right)))
      .bind(started);
}

}  // namespace freshet
