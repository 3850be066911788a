#include "sql/support.h"

#include "printer/printer.h"

namespace freshet::test {
namespace {

using ast::ExprKind;

template <class Enum>
std::string pick(Enum value, std::initializer_list<std::string_view> words) {
  return std::string(words.begin()[static_cast<size_t>(value)]);
}

std::string show(const ast::Expr& node) { return print(node); }
std::string show(const ast::Name& name) { return name.text; }
std::string show(const ast::QueryPtr& query) { return concat('{', print(*query), '}'); }
std::string show(const ast::Duration& duration) {
  return concat(duration.count, ast::unit_name(duration.unit));
}

std::string show(const ast::QualifiedName& name) {
  return name.schema.text.empty() ? name.name.text : concat(name.schema.text, '.', name.name.text);
}

std::string show(const ast::OrderItem& item) {
  return concat(show(item.expression), item.descending ? ":desc" : "",
                pick(item.nulls, {"", ":first", ":last"}));
}

std::string show(const ast::SelectItem& item) {
  return show(item.expression) + (item.alias ? ":" + item.alias->text : "");
}

std::string show(const ast::Fill& fill) {
  return pick(fill.kind, {"none", "null", "prev", "linear", show(fill.constant)});
}

// " label[a b]", or nothing for an empty list.
template <class T>
std::string part(std::string_view label, const std::vector<T>& items) {
  std::string text;
  for (const T& item : items) text += (text.empty() ? "" : " ") + show(item);
  return items.empty() ? "" : concat(' ', label, '[', text, ']');
}

template <class T>
std::string part(std::string_view label, const std::optional<T>& item) {
  return item ? concat(' ', label, '[', show(*item), ']') : "";
}

std::string show(const ast::FrameBound& bound) {
  const std::string offset = concat(show(bound.offset), bound.unit ? ast::unit_name(*bound.unit) : "");
  return pick(bound.kind, {"-all", "-" + offset, "current", "+" + offset, "+all"});
}

std::string show(const ast::WindowSpec& window) {
  std::string text = part(window.reference ? "named" : "base", window.base) +
                     part("partition", window.partition_by) + part("order", window.order_by);
  if (const auto& frame = window.frame) {
    text += concat(' ', pick(frame->mode, {"rows", "range", "groups"}), '[', show(frame->start), ' ',
                   show(frame->end),
                   std::array{"]", " exclude]", " exclude group]",
                              " exclude ties]"}[static_cast<size_t>(frame->exclusion)]);
  }
  if (const auto& anchor = window.anchor) {
    text += anchor->expression ? part("anchor", anchor->expression)
                               : concat(" daily[", anchor->minute_of_day, ']', part("zone", anchor->zone));
  }
  return concat('<', trim(text), '>');
}

std::string show(const ast::CallClauses& call) {
  return concat(call.distinct ? " distinct" : "", part(call.within_group ? "within" : "order", call.order_by),
                part("filter", call.filter), pick(call.nulls, {"", " ignore", " respect"}),
                call.over ? " " + show(*call.over) : "");
}

std::string show(const ast::TableRef& table) {
  std::string text;
  if (const auto& join = table.join) {
    text = concat('(', join->natural ? "natural " : "",
                  pick(join->kind, {"cross", "inner", "left", "right", "full", "asof", "lt"}), ' ',
                  show(join->left), ' ', show(join->right), part("on", join->on),
                  part("using", join->using_columns), part("tolerance", join->tolerance), ')');
  } else {
    text = table.query ? show(table.query) : show(table.name);
  }
  if (table.kind == ast::TableRef::Kind::kFunction) text += concat('(', trim(part("", table.arguments)), ')');
  return text + (table.alias ? ":" + table.alias->text : "") + part("columns", table.column_aliases);
}

std::string show(const ast::Select& select) {
  std::string text = concat(select.distinct ? " distinct" : "", part("on", select.distinct_on),
                            part("select", select.items));
  if (select.from) text += concat(" from[", show(*select.from), ']');
  text += part("where", select.where);
  if (const auto& latest = select.latest_on) {
    text += concat(" latest[", show(latest->timestamp), ']', part("by", latest->partition_by));
  }
  if (const auto& sample = select.sample_by) {
    text += concat(" sample[", show(sample->interval), ']', part("since", sample->from),
                   part("until", sample->to), part("fill", sample->fill),
                   sample->align_to_first_observation ? " observation" : "", part("zone", sample->zone),
                   part("shift", sample->offset));
  }
  text += concat(part("group", select.group_by), select.group_by_all ? " group-all" : "",
                 part("having", select.having));
  for (const auto& window : select.windows) text += concat(' ', window.name.text, '=', show(window.spec));
  return text;
}

std::string show(const ast::Values& values) {
  std::string text;
  for (const auto& row : values.rows) text += part("row", row.values);
  return text;
}

std::string show(const ast::SetOperation& operation) {
  return concat(' ', show(operation.left), ' ', pick(operation.kind, {"union", "intersect", "except"}),
                operation.all ? "-all " : " ", show(operation.right));
}

std::string head(const ast::Expr& node) {
  switch (node.kind) {
    case ExprKind::kNamedArgument: return node.text + "=>";
    case ExprKind::kAnd: return "AND";
    case ExprKind::kOr: return "OR";
    case ExprKind::kIsNull: return node.negated ? "NOTNULL" : "ISNULL";
    case ExprKind::kIsDistinct: return node.negated ? "SAME" : "DISTINCT";
    case ExprKind::kCase: return "CASE";
    case ExprKind::kSimpleCase: return "SWITCH";
    case ExprKind::kCast: return "CAST";
    case ExprKind::kTryCast: return "TRY";
    case ExprKind::kInList: return "IN";
    case ExprKind::kInPeriod: return "PERIOD";
    case ExprKind::kBetween: return "BETWEEN";
    case ExprKind::kSubquery: return "QUERY";
    case ExprKind::kInSubquery: return "INQUERY";
    case ExprKind::kExists: return "EXISTS";
    default: return node.text;
  }
}

}  // namespace

std::string print(const ast::Expr& node) {
  const std::string table = node.table() != nullptr ? show(*node.table()) + "." : "";
  switch (node.kind) {
    case ExprKind::kNull: return "NULL";
    case ExprKind::kBoolean: return node.integer != 0 ? "TRUE" : "FALSE";
    case ExprKind::kInteger: return concat(node.integer);
    case ExprKind::kReal: return "real:" + node.text;
    case ExprKind::kString: return concat('\'', node.text, '\'');
    case ExprKind::kParameter: return concat('$', node.integer);
    case ExprKind::kDefault: return "DEFAULT";
    case ExprKind::kColumn: return table + node.text;
    case ExprKind::kStar: return table + "*";
    default: break;
  }
  std::string text = "(" + head(node);
  for (const ast::Expr& argument : node.arguments) text += " " + print(argument);
  if (node.type() != nullptr) text += " " + print(*node.type());
  if (node.call() != nullptr) text += show(*node.call());
  if (node.query() != nullptr) text += concat(" {", print(*node.query()), '}');
  return text + ")";
}

std::string print(const ast::TypeName& type) {
  std::string text = (type.field.text.empty() ? "" : type.field.text + ":") + type.name;
  for (const int64_t parameter : type.parameters) text += concat('/', parameter);
  if (type.zone) text += "@" + type.zone->text;
  for (const ast::TypeName& child : type.children) text += concat('<', print(child), '>');
  return text;
}

std::string print(const ast::Query& query) {
  std::string text;
  for (const auto& table : query.with) {
    text += concat(' ', table.name.text, part("columns", table.columns), '=', show(table.query));
  }
  text += std::visit([](const auto& body) { return show(body); }, query.body);
  text += part("order", query.order_by) + part("limit", query.limit) + part("to", query.limit_end) +
          part("offset", query.offset);
  return text.substr(1);
}

std::string expression_tree(std::string_view text) {
  const auto parsed = parse_expression(text);
  return parsed ? print(*parsed) : parsed.error().message();
}

std::string query_tree(std::string_view text) {
  const auto parsed = parse_statement(text);
  if (!parsed) return parsed.error().message();
  const auto* query = parsed->statement ? std::get_if<ast::Query>(&parsed->statement->node) : nullptr;
  return query != nullptr ? print(*query) : "not a query";
}

std::string printed(std::string_view text) {
  const auto parsed = parse_statement(text);
  if (!parsed) return parsed.error().message();
  CHECK_EQ(printer::round_trip_fault(*parsed->statement), "");
  const Result<std::string> sql = printer::to_sql(*parsed->statement);
  return sql ? *sql : sql.error().message();
}

std::string notices_of(std::string_view text) {
  const auto parsed = parse_statement(text);
  if (!parsed) return parsed.error().message();
  std::string all;
  for (const std::string& notice : parsed->statement->notices) all += concat(all.empty() ? "" : "; ", notice);
  return all;
}

std::string error_of(std::string_view text) {
  const auto parsed = parse_statement(text);
  if (parsed) return "no error";
  const Error& error = parsed.error();
  return concat(error.message(), " @", spanned(text, error.span()),
                error.hint().empty() ? "" : concat(" (", error.hint(), ')'));
}

void check_all(std::string (*describe)(std::string_view), std::initializer_list<Example> examples) {
  for (const Example& example : examples) {
    INFO(std::string(example.text));
    CHECK_EQ(describe(example.text), std::string(example.expected));
  }
}

}  // namespace freshet::test
