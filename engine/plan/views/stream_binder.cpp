#include "plan/views/stream_binder.h"

#include "plan/building.h"
#include "plan/expressions/ksql_calls.h"
#include "plan/expressions/macros.h"
#include "plan/queries/select_binder.h"
#include "plan/queries/subqueries.h"
#include "plan/views/stream_sources.h"
#include "plan/views/stream_windows.h"

namespace freshet {
namespace {

bool is_plain_select(const ast::Query& query) {
  const auto* select = std::get_if<ast::Select>(&query.body);
  return select != nullptr && select->from && query.with.empty() && !query.has_tail() && !select->distinct &&
         !select->latest_on && !select->sample_by && select->grouping_sets.empty() && !select->qualify;
}

void list_relations(const Catalog& catalog, const ast::TableRef& table,
                    std::vector<std::shared_ptr<Relation>>& relations) {
  if (table.kind == ast::TableRef::Kind::kJoin) {
    list_relations(catalog, table.join->left, relations);
    list_relations(catalog, table.join->right, relations);
  }
  auto relation =
      table.kind == ast::TableRef::Kind::kTable ? catalog.get(table.name).value_or(nullptr) : nullptr;
  if (relation && relation->stream && relation->stream->is_listed()) relations.push_back(std::move(relation));
}

size_t height_of(const Plan& plan) { return plan.inputs.empty() ? 0 : height_of(plan.inputs[0]) + 1; }

// A row whose key cannot be converted has none.
void forgive_casts(Expression& key) {
  std::ranges::for_each(key.arguments, forgive_casts);
  if (key.name != "cast") return;
  key.name = "try_cast";
  key.kernel = forgiving_kernel(std::move(key.kernel));
}

class StreamBinder {
 public:
  StreamBinder(BindContext& context, const ast::Query& query, bool is_push)
      : context_(context),
        dialect_(context, ast::Dialect::kKsql),
        query_(query),
        subqueries_(context, {}),
        is_push_(is_push) {}

  Result<StreamQuery> bind(int64_t started) && {
    if (!is_plain_select(query_)) {
      return fail(ErrorCode::kUnsupported,
                  "a persistent query is one SELECT ... FROM, without WITH, DISTINCT, ORDER BY or LIMIT")
          .at(query_.span)
          .with_hint("CREATE MATERIALIZED VIEW keeps any query up to date");
    }
    select_ = std::get<ast::Select>(query_.body);
    TRY_ASSIGN(source_, bind_stream_source(context_, *select_.from, subqueries_, started));
    time_field_ = source_.time_field();
    result_.idle_timeout = source_.idle_timeout;
    TRY(bind_window());
    TRY(bind_partition());
    TRY(bind_clauses());
    if (!is_push_) TRY(add_keys_and_tail());
    return std::move(result_);
  }

 private:
  Status bind_window() {
    TRY_ASSIGN(window_, take_window(context_, select_, query_.emit == ast::Emit::kFinal));
    result_.window = window_.kind;
    if (window_.kind == ast::StreamWindow::Kind::kNone) return {};
    if (!source_.is_stream)
      return fail(ErrorCode::kInvalid, "a WINDOW needs a stream, not a table").at(window_.span);
    first_bound_ = source_.rows.plan.fields.size();
    for (const std::string_view name : {kWindowStart, kWindowEnd}) {
      add_hidden_field(source_.rows, std::string(name), Expression::constant(Value::integer(0)));
      select_.group_by.push_back(
          {.kind = ast::ExprKind::kColumn, .span = window_.span, .text = std::string(name)});
    }
    return {};
  }

  Status bind_partition() {
    if (select_.partition_by.empty()) return {};
    if (!source_.is_stream || !select_.group_by.empty())
      return fail(ErrorCode::kInvalid, "PARTITION BY is only for a stream, and cannot go with GROUP BY")
          .at(select_.partition_by[0].span);
    Scope scope = source_.rows.scope;
    scope.subqueries = nullptr;
    source_.key.clear();
    for (const ast::Expr& expr : std::exchange(select_.partition_by, {})) {
      TRY_ASSIGN(Expression part, ExpressionBinder(context_, scope, {.name = "PARTITION BY"}).bind(expr));
      if (expr.kind != ast::ExprKind::kNull) source_.key.push_back({std::move(part)});
    }
    return {};
  }

  // The clauses mean what they do in any query. Only the step that groups is another.
  Status bind_clauses() {
    const size_t source_height = height_of(source_.rows.plan);
    names_ = source_.rows.scope.fields;
    TRY_ASSIGN(result_.plan, bind_select(context_, query_, select_, std::move(source_.rows)));
    result_.visible = result_.plan.fields.size();
    Plan* above_source = &result_.plan;
    Plan* group = nullptr;
    bool may_forward = !is_push_;
    for (size_t steps = height_of(result_.plan) - source_height; steps > 1; --steps) {
      above_source = above_source->inputs.data();
      may_forward = false;
      if (above_source->as<GroupStep>() != nullptr) {
        group = above_source;
      } else if (!above_source->is_one_of<FilterStep, UnnestStep>()) {
        return fail(ErrorCode::kUnsupported, "a persistent query cannot have subqueries or OVER")
            .at(query_.span)
            .with_hint("CREATE MATERIALIZED VIEW can");
      }
    }
    if (first_bound_) TRY(check_bounds(*group, *above_source));
    if (source_.is_stream && !may_forward) skip_tombstones(above_source->inputs[0], time_field_ + 1);
    result_.is_stream = source_.is_stream && group == nullptr;
    if (group != nullptr) TRY(bind_groups(*group));
    if (source_.is_stream && has_node(result_.plan, varies))
      return fail(ErrorCode::kUnsupported, "a query over a stream cannot read the clock or chance")
          .at(query_.span)
          .with_hint("ROWTIME is a record's time");
    return {};
  }

  Status check_bounds(Plan& group, Plan& above_source) const {
    const Expression* bound = nullptr;
    const auto look = [&](const Expression& expression) {
      if (bound == nullptr)
        bound = expression.find(
            [&](const Expression& node) { return node.is_column() && node.index >= *first_bound_; });
    };
    if (&above_source != &group) above_source.for_each_expression(look);
    const GroupStep& step = *group.as<GroupStep>();
    std::ranges::for_each(std::span(step.keys).first(step.keys.size() - 2), look);
    for (const StatefulExpression& call : step.aggregates) std::ranges::for_each(call.inputs, look);
    if (bound == nullptr) return {};
    return fail(ErrorCode::kInvalid,
                "Window bounds can only be used in SELECT and HAVING, outside aggregates")
        .at(bound->span);
  }

  // Adds the group's greatest ROWTIME, and leaves out the rows that have no key.
  Status bind_groups(Plan& plan) {
    GroupStep& step = *plan.as<GroupStep>();
    for (const StatefulExpression& call : step.aggregates) {
      if (const std::string_view name = stream_only_name(call.name); !source_.is_stream && !name.empty())
        return fail(ErrorCode::kInvalid, "The aggregation function ", name,
                    " cannot be applied to a table source, only to a stream source.")
            .at(call.span);
    }
    TRY_ASSIGN(step.aggregates.emplace_back(),
               aggregate_call("max", list_of(column_at(plan.inputs[0], time_field_))));
    const size_t source_time = std::exchange(time_field_, plan.fields.size());
    for (Plan* node = result_.plan.inputs.data();; node = node->inputs.data()) {
      node->fields.push_back({std::string(kRowTime), TypeId::kInt64});
      if (node == &plan) break;
    }
    source_.key.clear();
    Conditions present;
    for (size_t i = 0; i + (first_bound_ ? 2 : 0) < step.keys.size(); ++i) {
      forgive_casts(step.keys[i]);
      present.push_back(is_not_null(step.keys[i]));
      source_.key.push_back({column_at(plan, i)});
    }
    add_filter(plan.inputs[0], std::move(present));
    names_ = plan.fields;
    if (!source_.is_stream) return {};
    return group_records(result_.plan.inputs[0],
                         {.window = window_,
                          .emits_final = query_.emit == ast::Emit::kFinal,
                          .idle_timeout = source_.idle_timeout},
                         source_time);
  }

  void insert_output(size_t place, std::string name, Expression value) {
    result_.plan.fields.insert(result_.plan.fields.begin() + static_cast<ptrdiff_t>(place),
                               {std::move(name), value.type});
    outputs().insert(outputs().begin() + static_cast<ptrdiff_t>(place), std::move(value));
  }

  std::vector<Expression>& outputs() { return result_.plan.as<ProjectStep>()->expressions; }

  std::optional<size_t> find_output(const std::vector<Expression>& part) {
    const auto found = std::ranges::find_first_of(outputs(), part);
    return found == outputs().end() ? std::nullopt
                                    : std::optional(static_cast<size_t>(found - outputs().begin()));
  }

  // The bounds follow the keys that lead the select list.
  void add_bounds() {
    size_t place = 0;
    while (std::ranges::any_of(source_.key, [&](const auto& part) { return find_output(part) == place; }))
      ++place;
    insert_output(place, std::string(kWindowStart), Expression::column(source_.key.size(), TypeId::kInt64));
    insert_output(place + 1, std::string(kWindowEnd),
                  Expression::column(source_.key.size() + 1, TypeId::kInt64));
    result_.visible += 2;
  }

  Status add_keys_and_tail() {
    std::vector<Field>& fields = result_.plan.fields;
    for (const Field& field : fields) TRY(located(check_not_reserved(field.name), query_.span));
    if (first_bound_) add_bounds();
    for (const std::vector<Expression>& part : source_.key) {
      result_.key.push_back(find_output(part).value_or(fields.size()));
      if (result_.key.back() < fields.size()) continue;
      const std::string name = part[0].is_column() ? names_[part[0].index].name : "";
      const bool is_free =
          !name.empty() && check_not_reserved(name) &&
          std::ranges::none_of(fields, [&](const Field& field) { return same_name(field.name, name); });
      insert_output(fields.size(), is_free ? name : concat(".key", result_.key.size()), part[0]);
    }
    std::vector<Field> tail;
    add_record_tail(tail);
    for (size_t i = 0; i < (result_.is_stream ? kRecordTail : 1); ++i)
      insert_output(fields.size(), tail[i].name, Expression::column(time_field_ + i, tail[i].type));
    // The result may outlive the table whose dictionary a SYMBOL has.
    for (size_t i = 0; i < fields.size(); ++i) {
      fields[i].type = fields[i].type.id() == TypeId::kNull ? TypeId::kText : value_type(fields[i].type);
      outputs()[i] = cast_to(std::move(outputs()[i]), fields[i].type);
    }
    result_.plan.time_column.reset();
    return {};
  }

  BindContext& context_;
  DialectScope dialect_;
  const ast::Query& query_;
  Subqueries subqueries_;
  bool is_push_;
  ast::Select select_;
  ast::StreamWindow window_;
  StreamSource source_;
  std::optional<size_t> first_bound_;
  // These two and the source's key are over the rows that the select list reads.
  size_t time_field_ = 0;
  std::vector<Field> names_;
  StreamQuery result_;
};

}  // namespace

Result<StreamQuery> bind_persistent_query(BindContext& context, const ast::Query& query, int64_t started) {
  return StreamBinder(context, query, false).bind(started);
}

Result<Plan> bind_push_query(BindContext& context, const ast::Query& query, int64_t started) {
  TRY_ASSIGN(StreamQuery bound, StreamBinder(context, query, true).bind(started));
  return std::move(bound.plan);
}

std::vector<std::shared_ptr<Relation>> stream_relations_of(const Catalog& catalog, const ast::Query& query) {
  std::vector<std::shared_ptr<Relation>> relations;
  if (const auto* select = std::get_if<ast::Select>(&query.body); select != nullptr && select->from)
    list_relations(catalog, *select->from, relations);
  return relations;
}

bool is_push_query(const Catalog& catalog, const ast::Query& query) {
  const auto is_stream = [](const auto& relation) {
    return relation->stream->role == StreamInfo::Role::kStream;
  };
  return query.emit == ast::Emit::kFinal ||
         (query.emit == ast::Emit::kChanges && is_plain_select(query) &&
          std::ranges::any_of(stream_relations_of(catalog, query), is_stream));
}

int64_t latest_arrival(const Catalog& catalog) {
  int64_t latest = 0;
  for (const auto& [name, relation] : catalog.streams()) {
    if (relation->kind == ast::ObjectKind::kTable && relation->stream->has_arrivals())
      latest = std::max(latest, relation->rows.newest_time());
  }
  return latest;
}

Result<Expression> bind_row_time(BindContext& context, std::span<const Field> fields,
                                 const StreamInfo& info) {
  const Scope scope{.fields = {fields.begin(), fields.end()}};
  const ExpressionBinder binder(context, scope, {.name = "TIMESTAMP"});
  TRY_ASSIGN(Expression column, binder.bind({.kind = ast::ExprKind::kColumn, .text = info.time_column}));
  if (column.type.is_text() == info.time_format.empty())
    return fail(ErrorCode::kInvalid,
                "TIMESTAMP_FORMAT is needed if the TIMESTAMP column is text, and only then");
  if (column.type.is_text())
    return bind_function_call(binder, "stringtotimestamp",
                              list_of(std::move(column), Expression::constant(Value::text(info.time_format))),
                              {});
  if (column.type.is_integer()) return cast_to(std::move(column), TypeId::kInt64);
  if (TimeScale::suits(column.type))
    return bind_function_call(binder, "unix_timestamp", list_of(std::move(column)), {});
  return fail(ErrorCode::kInvalid, "the TIMESTAMP column must be a BIGINT, a TIMESTAMP or text, not ",
              column.type.name());
}

bool make_plain(Plan& plan) {
  if (!std::ranges::all_of(plan.inputs, make_plain)) return false;
  if (const auto* append = plan.as<AppendStep>(); append != nullptr && !append->counts)
    plan.step = UnionStep{};
  if (const auto* groups = plan.as<StreamGroupStep>();
      groups != nullptr && !groups->is_windowed() && groups->key_count() != 0) {
    StreamGroupStep step = *groups;
    plan.step = std::move(step.group);
    if (step.having) add_filter(plan, list_of(std::move(*step.having)));
  }
  return !plan.is_stream_step();
}

}  // namespace freshet
