#include "plan/queries/query_binder.h"

#include "function/scalar_kernel.h"
#include "plan/expressions/pipe_fields.h"
#include "plan/queries/merged_rows.h"
#include "plan/queries/read_access.h"
#include "plan/queries/select_binder.h"
#include "plan/queries/set_binder.h"
#include "plan/queries/table_functions.h"
#include "plan/queries/values_binder.h"
#include "sql/pipe_parser.h"

namespace freshet {

namespace {

// Views and CTEs can nest queries more deeply than any one text does.
constexpr size_t kMaxQueryDepth = 48;

// What a kOuter node of the query at `from` is in a subquery of it, at `to`.
Expression passed_down(Expression node, const Correlation* from, Correlation* to) {
  return from == to ? node : to->capture(passed_down(std::move(node), from, to->parent()));
}

void pass_down(Plan& plan, const Correlation* from, Correlation* to) {
  const std::function<void(Expression&)> visit = [&](Expression& node) {
    if (node.kind == Expression::Kind::kOuter) node = passed_down(node, from, to);
    std::ranges::for_each(node.arguments, visit);
  };
  plan.for_each_expression(visit);
  for (Plan& input : plan.inputs) pass_down(input, from, to);
}

// The queries that a UNION combines, with those of the unions under it that make no difference.
void gather_operands(const ast::SetOperation& operation, bool distinct,
                     std::vector<const ast::Query*>& operands) {
  for (const ast::QueryPtr& side : {operation.left, operation.right}) {
    const auto* inner = std::get_if<ast::SetOperation>(&side->body);
    const bool bare = side->with.empty() && !side->has_tail();
    if (inner != nullptr && bare && operation.kind == ast::SetOperation::Kind::kUnion &&
        inner->kind == operation.kind && (distinct || inner->all)) {
      gather_operands(*inner, distinct, operands);
    } else {
      operands.push_back(side.get());
    }
  }
}

// Makes the column the designated timestamp, and puts the rows in its order.
[[gnu::noinline]] Status designate(Plan& plan, const ast::Name& name) {
  TRY_ASSIGN(const auto column, Scope{.fields = plan.fields}.find(nullptr, name.text, name.span));
  if (!column) return unknown_column(name.text, name.span, plan.fields);
  if (column == plan.time_column) return {};
  const std::vector<Field> fields = plan.fields;
  const Type& type = fields[*column].type;
  if (!TimeScale::suits(type))
    return fail(ErrorCode::kInvalid, "the designated timestamp must be a TIMESTAMP, not ", type.name())
        .at(name.span);
  const auto not_null = [](const Call& call) -> Status {
    for (size_t row = 0; row < call.rows; ++row) {
      if (call.arguments[0].is_null(row))
        return fail(ErrorCode::kData, "the designated timestamp cannot be NULL");
    }
    return copy_argument(call);
  };
  std::vector<Expression> columns = plan.columns();
  SortStep sort{.keys = {{columns[*column], {}}}, .designates = true};
  columns[*column] = kernel_call("not_null", not_null, type, list_of(columns[*column]), name.span);
  plan = Plan::over(Plan::project(std::move(plan), std::move(columns)), std::move(sort));
  plan.fields = fields;
  plan.time_column = column;
  return {};
}

// Those that `*` leaves out.
std::vector<size_t> hidden_columns(const Plan& plan) {
  std::vector<size_t> columns;
  const auto* scan = plan.as<ScanStep>();
  for (size_t i = 0; scan != nullptr && i < plan.fields.size(); ++i) {
    const Relation& table = *scan->relation;
    if (table.stream ? i >= table.stream->visible : i < table.rules.size() && table.rules[i].materialized)
      columns.push_back(i);
  }
  return columns;
}

bool has_tombstones(const Plan& plan) {
  const auto* scan = plan.as<ScanStep>();
  return scan != nullptr && scan->relation->stream &&
         scan->relation->stream->role == StreamInfo::Role::kStream;
}

[[gnu::noinline]] Status apply_final(BindContext& context, const ast::QualifiedName& name, Plan& plan) {
  const auto* scan = plan.as<ScanStep>();
  if (scan != nullptr && scan->relation->engine && scan->relation->engine->merges()) {
    TRY_ASSIGN(plan, final_rows(scan->relation));
  } else {
    context.notices.insert(
        concat("FINAL has no effect on ", excerpt(name.name.text), ", which merges no rows"));
  }
  return {};
}

class QueryBinder {
 public:
  QueryBinder(BindContext& context, Surroundings around) : context_(context), around_(std::move(around)) {}

  Result<Plan> bind(const ast::Query& query) const {
    const bool outer_choice = context_.joins_use_nulls;
    context_.joins_use_nulls = outer_choice || query.joins_use_nulls;
    const DialectScope dialect(context_, query.is_pipe ? ast::Dialect::kPipe : context_.dialect);
    Result<Plan> plan = bind_clauses(query);
    context_.joins_use_nulls = outer_choice;
    if (plan) TRY(check_result_width(plan->fields.size(), query.span));
    return plan;
  }

  Result<Plan> bind_clauses(const ast::Query& query) const {
    if (around_.depth > kMaxQueryDepth) {
      return fail(ErrorCode::kInvalid, "queries and views are nested more than ", kMaxQueryDepth, " deep")
          .at(query.span);
    }
    TRY(located(around_.budget->spend(2), query.span));
    std::vector<bool> used(query.with.size());
    const CommonTables common{query.with, around_.common, around_.correlation, &used};
    const QueryBinder inside(context_, {&common, around_.correlation, around_.depth + 1, around_.budget});
    Subqueries subqueries(context_, inside.around_);
    const auto* select = std::get_if<ast::Select>(&query.body);
    if (select == nullptr) return inside.bind_other(query, subqueries);
    Source source{Plan::of_values({}, ValueRows(1)), {.subqueries = &subqueries}};
    if (select->from) {
      TRY_ASSIGN(source, inside.bind_source(*select->from, subqueries));
    }
    return bind_select(context_, query, *select, std::move(source));
  }

  Result<Source> bind_source(const ast::TableRef& table, Subqueries& subqueries) const {
    Plan plan;
    if (table.kind == ast::TableRef::Kind::kJoin) {
      TRY_ASSIGN(Source joined, bind_joined(table, subqueries));
      if (!table.alias && !table.timestamp) return joined;
      std::vector<Expression> listed;
      listed.reserve(joined.scope.listed.size());
      for (const size_t field : joined.scope.listed) listed.push_back(column_at(joined.plan, field));
      plan = Plan::project(std::move(joined.plan), std::move(listed));
    } else {
      TRY_ASSIGN(plan, bind_table(table));
    }
    std::vector<size_t> hidden = hidden_columns(plan);
    if (has_tombstones(plan)) skip_tombstones(plan, plan.fields.size() - 2);
    if (table.final) TRY(apply_final(context_, table.name, plan));
    TRY(rename_fields(plan, table.column_aliases));
    if (table.newest_first) put_newest_first(plan);
    if (table.timestamp) TRY(designate(plan, *table.timestamp));
    Scope scope{.table = table.alias ? table.alias->text : table.name.name.text,
                .fields = plan.fields,
                .time_column = plan.time_column,
                .hidden = std::move(hidden),
                .subqueries = &subqueries};
    return Source{std::move(plan), std::move(scope)};
  }

 private:
  // VALUES or a set operation, with its ORDER BY and LIMIT.
  [[gnu::noinline]] Result<Plan> bind_other(const ast::Query& query, Subqueries& subqueries) const {
    Source source{{}, {.subqueries = &subqueries}};
    if (const auto* values = std::get_if<ast::Values>(&query.body)) {
      TRY_ASSIGN(source.plan, bind_values({context_, source.scope, {.name = "VALUES"}}, *values, query.span));
    } else {
      const auto& operation = std::get<ast::SetOperation>(query.body);
      std::vector<const ast::Query*> operands;
      gather_operands(operation, !operation.all, operands);
      std::vector<Plan> inputs;
      for (const ast::Query* operand : operands) {
        TRY_ASSIGN(inputs.emplace_back(), bind(*operand));
      }
      TRY_ASSIGN(source.plan, bind_set_operation(context_, operation, std::move(inputs), query.span));
    }
    if (!query.has_tail()) return std::move(source.plan);
    source.scope.fields = source.plan.fields;
    source.scope.time_column = source.plan.time_column;
    ast::Select all;
    all.items.emplace_back().expression.kind = ast::ExprKind::kStar;
    return bind_select(context_, query, all, std::move(source));
  }

  [[gnu::noinline]] Result<Source> bind_joined(const ast::TableRef& table, Subqueries& subqueries) const {
    const ast::Join& join = *table.join;
    if (join.within) return needs_emit("WITHIN").at(table.span);
    TRY(located(around_.budget->add_join(), table.span));
    TRY_ASSIGN(Source left, bind_source(join.left, subqueries));
    const ExpressionBinder beside(context_, left.scope, {.name = "FROM"});
    Correlation correlation{beside};
    Surroundings around = around_;
    if (join.right.lateral) around.correlation = &correlation;
    TRY_ASSIGN(Source right, QueryBinder(context_, around).bind_source(join.right, subqueries));
    return bind_join(context_, join, std::move(left), std::move(right), correlation.values, table.span);
  }

  Result<Plan> bind_table(const ast::TableRef& table) const {
    if (table.kind == ast::TableRef::Kind::kTable) return bind_name(table.name);
    return table.kind == ast::TableRef::Kind::kFunction ? bind_table_function(context_, table, around_)
                                                        : bind(*table.query);
  }

  // Each use binds the query afresh.
  Result<Plan> bind_common(const CommonTables& level, size_t index, Span span) const {
    const ast::CommonTable& table = level.tables[index];
    CommonTables earlier = level;
    earlier.tables = level.tables.first(index);
    TRY_ASSIGN(Plan plan, QueryBinder(context_, {&earlier, level.correlation, around_.depth, around_.budget})
                              .bind(*table.query));
    if ((*level.used)[index] && is_random(plan)) {
      return fail(ErrorCode::kUnsupported, "WITH query ", excerpt(table.name.text),
                  " is random, so it can be used only once")
          .at(span)
          .with_hint("store its rows in a table first");
    }
    (*level.used)[index] = true;
    if (table.materialized)
      context_.notices.insert("MATERIALIZED has no effect: a WITH query is run for each use");
    if (level.correlation != around_.correlation) pass_down(plan, level.correlation, around_.correlation);
    TRY(rename_fields(plan, table.columns));
    return plan;
  }

  Result<Plan> bind_name(const ast::QualifiedName& name) const {
    for (const CommonTables* level = around_.common; level != nullptr && name.schema.text.empty();
         level = level->outer) {
      for (size_t i = level->tables.size(); i-- > 0;) {
        if (!level->tables[i].is_value && same_name(level->tables[i].name.text, name.name.text))
          return bind_common(*level, i, name.span);
      }
    }
    if (const SystemTable* system = context_.catalog.find_system_table(name))
      return scan_system_table(context_, *system, name.span);
    if (is_pipe(context_) && name.name.text == pipe::kDefaultIndex &&
        !context_.catalog.find(name.name.text)) {
      context_.notices.insert(concat("no event has been ingested into ", name.name.text, " yet"));
      return Plan::of_values(
          {{"_time", TypeId::kTimestamp}, {"_raw", TypeId::kText}, {"source", TypeId::kText}}, {});
    }
    TRY_ASSIGN(const auto named, context_.catalog.get(name));
    std::shared_ptr<Relation> relation = named;
    context_.relations_read.insert(fold_name(relation->name));
    if (!relation->target.empty()) {
      TRY_ASSIGN(relation, context_.catalog.get({.name = {relation->target}, .span = name.span}));
      context_.relations_read.insert(fold_name(relation->name));
    }
    TRY(note_read(context_, *named, *relation, name.span));
    for (const auto& [folded, writer] : context_.catalog.writers()) {
      if (!writer->warning.empty() && same_name(writer->target, relation->name))
        context_.notices.insert(writer->warning);
    }
    if (is_pipe(context_)) context_.pipe_source = relation;
    if (relation->hypertable) ++context_.hypertables_named;
    return relation->kind == ast::ObjectKind::kView ? bind_view(*relation, name.span)
                                                    : Plan::scan_shown(std::move(relation));
  }

  // The view's spans are in another text, so every error points at its name.
  Result<Plan> bind_view(const Relation& view, Span span) const {
    const Access* reader = std::exchange(context_.access, nullptr);
    Result<Plan> plan =
        bind_view_query(context_, view, {nullptr, nullptr, around_.depth, around_.budget})
            .and_then([&](Plan bound) { return keep_defined_columns(view, std::move(bound)); });
    context_.access = reader;
    if (!plan) {
      const std::string& message = plan.error().message();
      return Error(
          plan.error().code(),
          message.starts_with("in view") ? message : concat("in view ", excerpt(view.name), ": ", message),
          span);
    }
    plan->move_to(span);
    vouch_for(*plan);
    context_.views_read.insert(view.name);
    for (size_t i = 0; i < view.fields.size(); ++i) plan->fields[i].name = view.fields[i].name;
    return plan;
  }

  BindContext& context_;
  Surroundings around_;
};

}  // namespace

Result<Plan> bind_query(BindContext& context, const ast::Query& query, const Surroundings& around) {
  Result<Plan> plan = QueryBinder(context, around).bind(query);
  if (plan) TRY(check_columns_read(context, *plan));
  hide_warnings(context);
  return plan;
}

Result<Plan> bind_view_query(BindContext& context, const Relation& view, const Surroundings& around) {
  const DialectScope dialect(context, view.dialect);
  return bind_query(context, *view.query, around);
}

Result<Source> bind_from(BindContext& context, const ast::TableRef& table, Subqueries& subqueries) {
  return QueryBinder(context, subqueries.surroundings()).bind_source(table, subqueries);
}

Result<Plan> keep_defined_columns(const Relation& view, Plan plan) {
  if (std::ranges::equal(plan.fields, view.query_columns, same_name, &Field::name)) return plan;
  std::vector<Expression> kept;
  for (const std::string& name : view.query_columns) {
    const auto field =
        std::ranges::find_if(plan.fields, [&](const Field& other) { return same_name(other.name, name); });
    if (field == plan.fields.end()) return unknown_column(name, {}, plan.fields);
    kept.push_back(Expression::column(static_cast<size_t>(field - plan.fields.begin()), field->type));
  }
  return Plan::project(std::move(plan), std::move(kept));
}

Status rename_fields(Plan& plan, std::span<const ast::Name> names) {
  if (names.size() > plan.fields.size()) {
    return fail(ErrorCode::kInvalid, "there are ", names.size(), " names for ", plan.fields.size(),
                " columns")
        .at(names[plan.fields.size()].span);
  }
  for (size_t i = 0; i < names.size(); ++i) plan.fields[i].name = names[i].text;
  return {};
}

}  // namespace freshet
