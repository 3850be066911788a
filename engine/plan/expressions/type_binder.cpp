#include "plan/expressions/type_binder.h"

#include "function/aggregate_combinators.h"
#include "function/cast_nested.h"
#include "plan/expressions/typing.h"
#include "plan/queries/merged_rows.h"

namespace freshet {
namespace {

Result<Type> bind_nested_type(BindContext& context, const ast::TypeName& name) {
  const bool is_list = name.name == "array" || name.name == "list";
  if (!name.parameters.empty() || name.zone || name.children.empty() ||
      (is_list && (name.children.size() > 1 || !name.children[0].field.text.empty()))) {
    return fail(ErrorCode::kInvalid, is_list ? "an array needs the type of its elements, as in INT[]"
                                             : "a struct needs its fields, as in STRUCT(a INT, b TEXT)");
  }
  std::vector<Field> fields;
  for (const ast::TypeName& child : name.children) {
    TRY_ASSIGN(Type type, child.name == "null" ? Type() : bind_type(context, child));
    fields.push_back(
        {child.field.text.empty() ? concat('f', fields.size() + 1) : child.field.text, std::move(type)});
  }
  if (!is_list) return struct_of(std::move(fields));
  Type list = Type::list(fields[0].type);
  TRY(check_nesting(list));
  return list;
}

Result<Type> bind_map_type(BindContext& context, const ast::TypeName& name) {
  if (!name.parameters.empty() || name.zone || name.children.size() != 2)
    return fail(ErrorCode::kInvalid,
                "a map needs the types of its keys and its values, as in MAP<TEXT, INT>");
  std::array<Type, 2> parts;
  for (size_t i = 0; i < parts.size(); ++i) {
    TRY_ASSIGN(parts[i], name.children[i].name == "null" ? Type() : bind_type(context, name.children[i]));
  }
  Type map = Type::map(value_type(parts[0]), value_type(parts[1]));
  TRY(check_nesting(map));
  return map;
}

Result<Type> bind_state_type(BindContext& context, const ast::TypeName& name) {
  std::vector<Type> arguments;
  for (const ast::TypeName& child : std::span(name.children).subspan(1)) {
    TRY_ASSIGN(arguments.emplace_back(), bind_type(context, child));
  }
  return aggregate_function_type(name.children[0].name, name.children[0].settings, arguments);
}

Result<Type> bind_enum(const ast::TypeName& name) {
  if (name.children.empty())
    return fail(ErrorCode::kInvalid, "an enumeration needs its labels, as in Enum8('a' = 1, 'b' = 2)");
  std::vector<std::pair<int32_t, std::string>> labels;
  const IntegerRange range = range_of(name.name == "enum8" ? TypeId::kInt8 : TypeId::kInt16);
  bool is_wide = name.name == "enum16";
  int64_t number = 0;
  for (const ast::TypeName& label : name.children) {
    number = label.parameters.empty() ? number + 1 : label.parameters[0];
    if (!range.contains(number))
      return fail(ErrorCode::kInvalid, "the number ", number, " is out of range for the enumeration")
          .at(label.field.span);
    const auto repeats = [&](const auto& other) {
      return other.first == number || other.second == label.field.text;
    };
    if (std::ranges::any_of(labels, repeats))
      return fail(ErrorCode::kInvalid, "an enumeration cannot repeat a label or a number")
          .at(label.field.span);
    is_wide = is_wide || !std::in_range<int8_t>(number);
    labels.emplace_back(static_cast<int32_t>(number), label.field.text);
  }
  std::ranges::sort(labels);
  return Type::enumeration(is_wide ? 16 : 8, labels);
}

// The function matters only to the engine of a table.
Result<Type> bind_simple_aggregate(BindContext& context, const ast::TypeName& name) {
  if (name.children.size() != 2 || !name.parameters.empty() || name.zone ||
      !name.children[0].children.empty() || !name.children[0].parameters.empty())
    return fail(ErrorCode::kInvalid, "SimpleAggregateFunction takes a function's name and a type");
  TRY_ASSIGN(Type type, bind_type(context, name.children[1]));
  TRY(check_simple_aggregate(name.children[0].name, type));
  return type;
}

// Two names mean something else to ClickHouse.
std::string_view name_in_dialect(const BindContext& context, std::string_view name) {
  if (!is_clickhouse(context)) return name;
  return name == "int8" ? "tinyint" : name == "datetime" ? "datetime32" : name;
}

}  // namespace

bool is_nullable(const ast::TypeName& name) {
  if (name.name == "nullable") return true;
  if (name.name == "aggregatefunction")
    return std::ranges::any_of(name.children, [](const ast::TypeName& child) { return is_nullable(child); });
  const bool wraps = name.name == "lowcardinality" || name.name == "simpleaggregatefunction";
  return wraps && !name.children.empty() && is_nullable(name.children.back());
}

Result<Type> bind_type(BindContext& context, const ast::TypeName& name) {
  if (name.name == "aggregatefunction") return located(bind_state_type(context, name), name.span);
  if (name.name == "enum" || name.name == "enum8" || name.name == "enum16")
    return located(bind_enum(name), name.span);
  if (name.name == "array" || name.name == "list" || name.name == "struct" || name.name == "tuple")
    return located(bind_nested_type(context, name), name.span);
  if (name.name == "map") return located(bind_map_type(context, name), name.span);
  if (name.name == "simpleaggregatefunction") return located(bind_simple_aggregate(context, name), name.span);
  if (name.children.size() == 1 && (name.name == "nullable" || name.name == "lowcardinality")) {
    TRY_ASSIGN(const Type inner, bind_type(context, name.children[0]));
    return name.name == "lowcardinality" && inner == TypeId::kText ? TypeId::kSymbol : inner;
  }
  if (name.zone && !same_name(name.zone->text, "UTC") && !same_name(name.zone->text, "Etc/UTC")) {
    return fail(ErrorCode::kUnsupported, "timestamps are in UTC; a column cannot have another zone")
        .at(name.zone->span)
        .with_hint("give the zone to the functions that read it, as in toStartOfDay(t, 'Europe/Oslo')");
  }
  TRY_ASSIGN(Type type, located(type_named(name_in_dialect(context, name.name), name.parameters), name.span));
  if (type.is_decimal()) {
    if (name.parameters.empty() && !type.is_uint64())
      context.notices.insert(concat("without a precision, the type is ", type.name()));
  } else if (!name.parameters.empty() && !type.is_numeric() && name.name != "datetime64" &&
             (type.id() != TypeId::kTimestampNs || name.parameters[0] != 9)) {
    context.notices.insert(
        concat("a length or precision has no effect on ", type.name(), "; values are kept whole"));
  }
  if (!name.children.empty())
    return fail(ErrorCode::kInvalid, type.name(), " takes no type as a parameter").at(name.span);
  return type;
}

}  // namespace freshet
