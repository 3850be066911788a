#include "plan/queries/unnest_binder.h"

#include "column/nested.h"
#include "function/cast_nested.h"
#include "plan/building.h"
#include "plan/queries/subqueries.h"

namespace freshet {
namespace {

bool gives_json_elements(std::string_view function) {
  return function == "json_array_elements" || function == "json_array_elements_text" ||
         function == "jsonb_array_elements" || function == "jsonb_array_elements_text";
}

Error not_an_array(std::string_view expected, Span span) {
  return fail(ErrorCode::kInvalid, "unnest() takes ", expected)
      .at(span)
      .with_hint("cast text to its type, as in $1::INT[]");
}

// Takes the first element off each list, or NULL where there is none, as the bytes of a struct. False if no
// list had one.
bool take_firsts(std::span<std::string_view> lists, std::span<const Field> elements, std::string& firsts) {
  bool found = false;
  firsts.clear();
  for (size_t i = 0; i < lists.size(); ++i) {
    const std::string_view member = take_member(lists[i], elements[i].type);
    found = found || !member.empty();
    firsts += member.empty() ? kNullMember : member;
  }
  return found;
}

// Lists to one list of structs, as long as the longest. A NULL counts as empty.
Status zip_lists(const Call& call) {
  const Type& element = call.result.type().element();
  std::vector<std::string_view> lists;
  std::string firsts;
  Buffer<char> bytes(call.result.memory());
  for (size_t row = 0; row < call.rows; ++row) {
    lists.clear();
    for (const Vector& given : call.arguments) lists.push_back(given.is_null(row) ? "" : given.text(row));
    bytes.clear();
    while (take_firsts(lists, element.fields(), firsts))
      TRY_ALLOC(append_member(bytes, Value::text(firsts, element).vector(), 0));
    TRY_ALLOC(call.result.append(Value::text({bytes.data(), bytes.size()}, call.result.type()).vector(), 1));
  }
  return {};
}

// Gives a column for each array, with their elements side by side.
Result<std::vector<Expression>> add_unnests(const ExpressionBinder& binder, const ast::TableRef& table,
                                            Plan& plan) {
  TRY_ASSIGN(std::vector<Expression> arrays, binder.bind_all(table.arguments));
  std::vector<Field> fields;
  for (const Expression& array : arrays) {
    if (!array.type.is_list()) return not_an_array("arrays", table.span);
    fields.push_back({concat('f', fields.size() + 1), array.type.element()});
  }
  const Type zipped = Type::list(Type::structure(fields));
  TRY(located(check_nesting(zipped), table.span));
  TRY(binder.scope().subqueries->lower(plan, arrays));
  plan = unnest_over(std::move(plan), kernel_call("zip", zip_lists, zipped, std::move(arrays), table.span));
  std::vector<Expression> columns;
  for (const Field& field : fields) {
    TRY_ASSIGN(columns.emplace_back(), struct_field(binder.context(), column_at(plan, plan.fields.size() - 2),
                                                    field.name, table.span));
  }
  return columns;
}

Result<Expression> add_unnest(const ExpressionBinder& binder, std::string_view function,
                              std::span<const ast::Expr> arguments, Span span, Plan& plan) {
  TRY_ASSIGN(std::vector<Expression> bound, binder.bind_all(arguments));
  if (function != "unnest") {
    // The scalar function of that name makes the array.
    TRY_ASSIGN(Expression array, call_scalar(binder.context(), function, std::move(bound), span));
    bound = list_of(std::move(array));
  }
  if (bound.size() != 1 || !bound[0].type.is_list()) return not_an_array("one array", span);
  TRY(binder.scope().subqueries->lower(plan, bound));
  plan = unnest_over(std::move(plan), std::move(bound[0]));
  return column_at(plan, plan.fields.size() - 2);
}

}  // namespace

bool gives_rows(std::string_view function) {
  return function == "unnest" || function == "generate_series" || gives_json_elements(function);
}

Result<Plan> bind_unnest(const ExpressionBinder& binder, const ast::TableRef& table) {
  Plan plan = Plan::of_values({}, ValueRows(1));
  const std::string& function = table.name.name.text;
  std::vector<Expression> columns;
  std::vector<std::string> names;
  if (function == "unnest" && table.arguments.size() > 1) {
    TRY_ASSIGN(columns, add_unnests(binder, table, plan));
    for (size_t i = 0; i < columns.size(); ++i) names.push_back(i == 0 ? function : concat(function, i));
  } else {
    TRY_ASSIGN(columns.emplace_back(), add_unnest(binder, function, table.arguments, table.span, plan));
    names.push_back(table.alias ? table.alias->text : gives_json_elements(function) ? "value" : function);
  }
  if (table.ordinality) {
    columns.push_back(column_at(plan, plan.fields.size() - 1));
    names.emplace_back("ordinality");
  }
  return Plan::project(std::move(plan), std::move(columns), names);
}

const Expression* unnested_array(const Plan& plan) {
  const auto* projection = plan.as<ProjectStep>();
  const auto* unnest = projection != nullptr ? plan.inputs[0].as<UnnestStep>() : nullptr;
  if (unnest == nullptr) return nullptr;
  const Plan& source = plan.inputs[0].inputs[0];
  const auto* values = source.as<ValuesStep>();
  if (values == nullptr || values->rows != 1 || !source.fields.empty()) return nullptr;
  for (size_t i = 0; i < projection->expressions.size(); ++i) {
    if (!projection->expressions[i].is_column() || projection->expressions[i].index != i) return nullptr;
  }
  return &unnest->array;
}

Result<Expression> bind_set_call(const ExpressionBinder& binder, const ast::Expr& call) {
  const Clause& clause = binder.clause();
  if (clause.rows == nullptr) return misplaced_set_call(call, concat("is not allowed in ", clause.name));
  if (std::exchange(clause.select->set_call, &call) != nullptr)
    return misplaced_set_call(call, "cannot share a select list with another call that gives rows");
  const std::string name = concat(call.text, "()");
  return add_unnest({binder.context(), binder.scope(), {.name = name}}, call.text, call.arguments, call.span,
                    *clause.rows);
}

Error misplaced_set_call(const ast::Expr& call, std::string_view reason) {
  return fail(ErrorCode::kUnsupported, call.text, "() ", reason)
      .at(call.span)
      .with_hint(concat("move it to FROM, as in FROM t, ", call.text, "(...) AS u(x)"));
}

Plan unnest_over(Plan input, Expression array) {
  const Type element = array.type.element();
  Plan plan = Plan::over(std::move(input), UnnestStep{std::move(array)});
  plan.fields.push_back({"", element});
  plan.fields.push_back({"", TypeId::kInt64});
  return plan;
}

}  // namespace freshet
