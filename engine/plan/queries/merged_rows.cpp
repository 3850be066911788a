#include "plan/queries/merged_rows.h"

#include "plan/building.h"
#include "plan/expressions/typing.h"

namespace freshet {
namespace {

using EngineKind = TableEngine::Kind;

// An aggregate whose result can stand for the rows that gave it.
struct Merging {
  enum class Order : uint8_t { kNone, kAsArgument, kAsClause };

  std::string_view name;  // ClickHouse's
  std::string_view aggregate;
  // How it is told of the rows' arrival.
  Order order = Order::kNone;
  // A function of its result.
  std::string_view then;
};

constexpr Merging kKeepFirst{"", "first", Merging::Order::kAsArgument};
constexpr Merging kMergeStates{"", "rollup"};
constexpr Merging kAddUp{"sum", "sum"};
constexpr Merging kGreatest{"max", "max"};
constexpr auto kSimpleAggregates = std::to_array<Merging>({
    kAddUp,
    kGreatest,
    {"min", "min"},
    {"sumWithOverflow", "sum"},
    {"any", "first_not_null", Merging::Order::kAsArgument},
    {"anyLast", "last_not_null", Merging::Order::kAsArgument},
    {"groupBitAnd", "bit_and"},
    {"groupBitOr", "bit_or"},
    {"groupBitXor", "bit_xor"},
    {"groupArrayArray", "array_agg", Merging::Order::kAsClause},
    {"groupUniqArrayArray", "array_agg", Merging::Order::kAsClause, "array_distinct"},
});

const Merging* find_simple_aggregate(std::string_view name) {
  const auto* found = std::ranges::find_if(kSimpleAggregates,
                                           [&](const Merging& known) { return same_name(known.name, name); });
  return found == kSimpleAggregates.end() ? nullptr : found;
}

bool is_number(const Type& type) { return type.is_numeric() || type.is_decimal(); }

// Null for a column that keeps the value of the first row.
const Merging* merging_of(const Relation& table, size_t column) {
  const TableEngine& engine = *table.engine;
  if (engine.is_keyed_by(column) ||
      (!engine.arguments.empty() && std::ranges::count(engine.arguments, column) == 0))
    return nullptr;
  const Type& type = table.fields[column].type;
  if (type.is_state()) return &kMergeStates;
  if (const Merging* simple = find_simple_aggregate(table.rules[column].merged_by)) return simple;
  return engine.kind == EngineKind::kSumming && is_number(type) ? &kAddUp : nullptr;
}

Result<StatefulExpression> merging_call(const Merging& merging, const Expression& value,
                                        const Expression& id) {
  std::vector<Expression> arguments{cast_to(value, value_type(value.type))};
  std::vector<SortKey> order;
  if (merging.order == Merging::Order::kAsArgument) arguments.push_back(id);
  if (merging.order == Merging::Order::kAsClause) order.push_back({id});
  TRY_ASSIGN(StatefulExpression call, aggregate_call(merging.aggregate, std::move(arguments), order));
  if (call.function.needs_arrival) call.inputs.back() = id;
  return call;
}

Plan newest_rows(const Relation& table, Plan rows, std::vector<Expression> keys) {
  TopStep top{std::move(keys)};
  const SortDirection greatest_first{.descending = true, .nulls_first = false};
  if (!table.engine->arguments.empty())
    top.order.push_back({column_at(rows, table.engine->arguments[0]), greatest_first});
  top.order.push_back({column_at(rows, table.fields.size()), greatest_first});
  return Plan::over(std::move(rows), std::move(top));
}

Expression is_not_zero(std::span<const Field> fields, size_t column) {
  const Type& type = fields[column].type;
  Expression zero = Expression::constant(default_value_of(type));
  return operator_call("not", list_of(equality(Expression::column(column, type), std::move(zero), false)));
}

}  // namespace

Plan scan_with_ids(std::shared_ptr<Relation> table) {
  const size_t id = table->fields.size();
  Plan rows = Plan::scan(std::move(table));
  rows.as<ScanStep>()->columns.push_back(id);
  rows.fields.push_back({"", TypeId::kInt64});
  return rows;
}

Result<Plan> merge_rows(const Relation& table, Plan rows, std::vector<Expression> keys, bool for_storing) {
  if (keys.empty()) keys.push_back(Expression::constant(Value::integer(0)));
  if (table.engine->kind == EngineKind::kReplacing)
    return newest_rows(table, std::move(rows), std::move(keys));
  const std::vector<Expression> columns = rows.columns();
  const size_t id = table.fields.size();
  std::vector<StatefulExpression> calls;
  std::vector<Expression> results;
  std::vector<std::string> names;
  for (const Expression& column : columns) {
    names.push_back(rows.fields[column.index].name);
    if (const auto key = std::ranges::find(keys, column); key != keys.end()) {
      results.push_back(Expression::column(static_cast<size_t>(key - keys.begin()), column.type));
      continue;
    }
    const Merging* merging = column.index == id ? &kGreatest : merging_of(table, column.index);
    if (merging == nullptr) merging = &kKeepFirst;
    TRY_ASSIGN(StatefulExpression call, merging_call(*merging, column, columns[id]));
    Expression result = Expression::column(keys.size() + calls.size(), call.function.result);
    if (!merging->then.empty()) result = operator_call(merging->then, list_of(std::move(result)));
    results.push_back(cast_to(std::move(result), for_storing ? column.type : value_type(column.type)));
    calls.push_back(std::move(call));
  }
  add_grouping(rows, std::move(keys), std::move(calls));
  return Plan::project(std::move(rows), std::move(results), names);
}

std::optional<Expression> has_nonzero_sum(const Relation& table, std::span<const Field> fields) {
  if (table.engine->kind != EngineKind::kSumming) return std::nullopt;
  std::vector<Expression> terms;
  for (size_t column = 0; column < table.fields.size(); ++column) {
    const Merging* merging = merging_of(table, column);
    if (merging == &kMergeStates) return std::nullopt;
    if (merging != nullptr) terms.push_back(is_not_zero(fields, column));
  }
  if (terms.size() < 2) return terms.empty() ? std::nullopt : std::optional(std::move(terms[0]));
  return Expression::of(Expression::Kind::kOr, TypeId::kBoolean, std::move(terms));
}

std::optional<Expression> marks_deletion(const Relation& table) {
  const TableEngine& engine = *table.engine;
  if (engine.kind != EngineKind::kReplacing || engine.arguments.size() < 2) return std::nullopt;
  return Expression::of(
      Expression::Kind::kCoalesce, TypeId::kBoolean,
      list_of(is_not_zero(table.fields, engine.arguments[1]), Expression::constant(Value::boolean(false))));
}

Status check_simple_aggregate(std::string_view function, const Type& type) {
  const Merging* merging = find_simple_aggregate(function);
  if (merging == nullptr) {
    std::string names;
    for (const Merging& known : kSimpleAggregates) names += concat(names.empty() ? "" : ", ", known.name);
    return fail(ErrorCode::kUnsupported, "SimpleAggregateFunction does not support ", excerpt(function))
        .with_hint(concat("it takes ", names, "; AggregateFunction takes any aggregate"));
  }
  const Result<StatefulExpression> call =
      merging_call(*merging, Expression::column(0, value_type(type)), Expression::column(1, TypeId::kInt64));
  const bool fits = merging->order == Merging::Order::kAsClause ? type.is_list()
                    : merging->aggregate == kAddUp.aggregate    ? is_number(type)
                                                                : true;
  if (fits && call && bind_cast(call->function.result, value_type(type), CastContext::kExplicit)) return {};
  return fail(ErrorCode::kInvalid, merging->name, "() cannot merge values of type ", type.name());
}

Result<Plan> final_rows(const std::shared_ptr<Relation>& table) {
  Plan rows = Plan::scan(table);
  if (table->engine->spans_partitions()) {
    TRY_ASSIGN(rows, merge_rows(*table, scan_with_ids(table), table->engine->order_key, false));
    keep_leading(rows, table->fields.size());
    if (auto condition = has_nonzero_sum(*table, rows.fields))
      add_filter(rows, list_of(std::move(*condition)));
  }
  if (auto deleted = marks_deletion(*table))
    add_filter(rows, list_of(operator_call("not", list_of(std::move(*deleted)))));
  return rows;
}

}  // namespace freshet
