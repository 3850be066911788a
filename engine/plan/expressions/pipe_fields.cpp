#include "plan/expressions/pipe_fields.h"

#include "catalog/event_index.h"
#include "column/nested.h"
#include "format/event_splitter.h"
#include "function/scalar_kernel.h"
#include "plan/building.h"
#include "plan/expressions/conditionals.h"

namespace freshet {
namespace {

using Output = SelectState::Output;

bool matches_wildcards(std::string_view name, std::string_view pattern) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return name == pattern;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  for (size_t next = 0; (next = pattern.find('*')) != std::string_view::npos;
       pattern.remove_prefix(next + 1)) {
    const size_t at = name.find(pattern.substr(0, next));
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + next);
  }
  return name.ends_with(pattern);
}

std::optional<Expression> column_named(const Scope& scope, std::string_view name, Span span) {
  const auto field = std::ranges::find(scope.fields, name, &Field::name);
  const auto index = static_cast<size_t>(field - scope.fields.begin());
  if (field == scope.fields.end() || std::ranges::count(scope.hidden, index) != 0) return std::nullopt;
  return Expression::column(index, field->type, span);
}

// The column of that name, or of which that is another name.
std::optional<Expression> find_field(const Scope& scope, std::string_view name, Span span) {
  if (std::optional<Expression> column = column_named(scope, name, span)) return column;
  if (std::optional<Expression> column = column_named(scope, concat(kFieldPrefix, name), span)) return column;
  if (name == "_source") return column_named(scope, kEventColumnNames[kEventSource], span);
  if (!names_event_time(name)) return std::nullopt;
  if (std::optional<Expression> time = column_named(scope, kEventColumnNames[kEventTime], span)) return time;
  if (!scope.time_column) return std::nullopt;
  return Expression::column(*scope.time_column, scope.fields[*scope.time_column].type, span);
}

// A view of events has no column for a field that came after it was made.
Result<Expression> field_without_column(const ExpressionBinder& binder, Expression overflow,
                                        const ast::Expr& field) {
  BindContext& context = binder.context();
  const Expression name = Expression::constant(Value::text(field.text), field.span);
  TRY_ASSIGN(Expression value,
             call_scalar(context, "map_value", list_of(std::move(overflow), name), field.span));
  if (is_event_index(*context.pipe_source)) {
    context.missing_fields.insert(field.text);
    return value;
  }
  const std::optional<Expression> raw =
      column_named(binder.scope(), kEventColumnNames[kEventRaw], field.span);
  if (!raw || raw->type != TypeId::kText) return value;
  Expression parsed =
      kernel_call("field_of_event", field_of_event, TypeId::kDynamic, list_of(*raw, name), field.span);
  return make_coalesce(context, list_of(std::move(value), std::move(parsed)), field.span);
}

// Takes the fields that match out of the map of those that have no column.
void remove_from_overflow(std::vector<Output>& items, const std::string& pattern) {
  const auto overflow = std::ranges::find(items, kEventColumnNames[kEventOverflow], &Output::name);
  if (overflow == items.end() || overflow->expression.type != Type::map(TypeId::kText, TypeId::kDynamic))
    return;
  const Kernel kernel = [pattern](const Call& call) {
    const Type& entry = call.result.type().element();
    const Type& key = entry.fields()[0].type;
    std::array<MemberDecoder, 2> decoders;
    return fill_rows(call, [&](size_t row) {
      std::string kept;
      for (std::string_view rest = call.arguments[0].text(row), member;
           !(member = take_member(rest, entry)).empty();) {
        std::string_view parts = decoders[0].decode(member, entry).text(0);
        if (!matches_wildcards(decoders[1].decode(take_member(parts, key), key).text(0), pattern))
          kept += member;
      }
      return keep_text(call.result, kept);
    });
  };
  const Type type = overflow->expression.type;
  overflow->expression =
      kernel_call(concat("without ", pattern), kernel, type, list_of(std::move(overflow->expression)));
}

Status apply_option(const ExpressionBinder& binder, const ast::Expr& option, std::vector<Output>& items) {
  if (option.kind == ast::ExprKind::kColumn) {
    if (std::ranges::count(items, option.text, &Output::name) == 0) remove_from_overflow(items, option.text);
    std::erase_if(items, [&](const Output& item) { return matches_wildcards(item.name, option.text); });
    return {};
  }
  const ast::Expr& given = option.arguments[0];
  const std::string name = names_event_time(option.text) && !option.negated &&
                                   !column_named(binder.scope(), option.text, {}) &&
                                   column_named(binder.scope(), kEventColumnNames[kEventTime], {})
                               ? std::string(kEventColumnNames[kEventTime])
                               : option.text;
  if (option.negated && std::ranges::count(items, given.text, &Output::name) != 0) {
    if (name != given.text) std::erase_if(items, [&](const Output& item) { return item.name == name; });
    std::ranges::find(items, given.text, &Output::name)->name = name;
    return {};
  }
  TRY_ASSIGN(Expression value, binder.bind(given));
  if (option.negated) remove_from_overflow(items, given.text);
  const auto place = std::ranges::find(items, name, &Output::name);
  (place == items.end() ? items.emplace_back() : *place) = {name, std::move(value)};
  return {};
}

}  // namespace

Result<Expression> bind_pipe_field(const ExpressionBinder& binder, const ast::Expr& field) {
  BindContext& context = binder.context();
  const Scope& scope = binder.scope();
  if (std::optional<Expression> column = find_field(scope, field.text, field.span)) return std::move(*column);
  if (names_event_time(field.text))
    return fail(ErrorCode::kNotFound, "the rows have no time here, so there is no ", excerpt(field.text))
        .at(field.span);
  const std::optional<Expression> overflow =
      column_named(scope, kEventColumnNames[kEventOverflow], field.span);
  const Relation* source = context.pipe_source.get();
  if (source != nullptr && field.text == "index")
    return Expression::constant(Value::text(source->name), field.span);
  const bool has_overflow =
      source != nullptr && overflow && overflow->type == Type::map(TypeId::kText, TypeId::kDynamic);
  if (!has_overflow && source != nullptr && context.requires_fields)
    return unknown_column(field.text, field.span, scope.fields);
  if (!has_overflow || (is_event_index(*source) && can_add_field(source->fields, field.text))) {
    const std::string hint = unknown_column(field.text, {}, scope.fields).hint();
    context.notices.insert(concat(has_overflow ? "no event has the field " : "there is no field ",
                                  excerpt(field.text), has_overflow ? " yet" : " here",
                                  hint.empty() ? "" : "; ", hint));
  }
  if (has_overflow) return field_without_column(binder, *overflow, field);
  return Expression::constant(Value(TypeId::kDynamic), field.span);
}

Result<std::vector<Output>> bind_pipe_star(const ExpressionBinder& binder, const ast::Expr& star) {
  const Scope& scope = binder.scope();
  std::vector<Output> items;
  for (const size_t i : scope.star(nullptr)) {
    const Field& field = scope.fields[i];
    if (star.text.empty() ||
        (matches_wildcards(field.name, star.text) &&
         std::ranges::count(binder.clause().select->outputs, field.name, &Output::name) == 0))
      items.push_back({field.name, Expression::column(i, field.type, star.span)});
  }
  for (const ast::Expr& option : star.arguments) TRY(apply_option(binder, option, items));
  if (items.empty() && binder.clause().select->outputs.empty())
    return fail(ErrorCode::kInvalid, "no field is left").at(star.span);
  return items;
}

void put_newest_first(Plan& plan) {
  if (!plan.time_column || plan.fields[*plan.time_column].name != kEventColumnNames[kEventTime]) return;
  if (const auto* scan = plan.as<ScanStep>(); scan != nullptr && !scan->relation->order.empty()) return;
  SortStep sort{.keys = {{column_at(plan, *plan.time_column), {.descending = true, .nulls_first = true}}},
                .reverse_ties = true};
  plan = Plan::over(std::move(plan), std::move(sort));
  plan.time_column.reset();
}

}  // namespace freshet
