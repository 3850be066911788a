// Expressions, with only the parentheses that precedence needs, and the types and windows that they hold.
#include <algorithm>

#include "printer/writer.h"

namespace freshet::printer {
namespace {

using ast::Expr;
using ast::ExprKind;
using grammar::Precedence;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// How a node holds on to its neighbours. Without an operator on that side, it is kAny.
struct Binding {
  Precedence left = Precedence::kAny;
  Precedence right = Precedence::kAny;
};

Precedence infix_precedence(std::string_view symbol) {
  if (is_among(symbol, {"=", "<>", "<", "<=", ">", ">="})) return Precedence::kComparison;
  if (is_among(symbol, {"like", "ilike"})) return Precedence::kMembership;
  if (is_among(symbol,
               {"||", "&", "|", "<<", ">>", "~", "~*", "!~", "!~*", "->>", "#>", "#>>", "@>", "<@", "&&"}))
    return Precedence::kOther;
  if (is_among(symbol, {"+", "-"})) return Precedence::kSum;
  if (is_among(symbol, {"*", "/", "%"})) return Precedence::kProduct;
  return symbol == "^" ? Precedence::kPower : Precedence::kAny;
}

bool is_array_comparison(const Expr& call) { return call.text == "ANY" || call.text == "ALL"; }

// Every operator is also a function, as in "+"(a, b). That form needs no parentheses around anything.
Binding call_binding(const Writer& out, const Expr& call) {
  if (is_array_comparison(call)) return {Precedence::kComparison};
  if (out.is_shallow || call.call() != nullptr || !std::ranges::all_of(call.arguments, grammar::is_value))
    return {};
  if (call.arguments.size() == 2) return {infix_precedence(call.text), infix_precedence(call.text)};
  if (call.arguments.size() != 1) return {};
  if (call.text == "not") return {.right = Precedence::kNot};
  if (call.text == "~") return {.right = Precedence::kOther};
  // Before a number, the sign would be part of it.
  if (call.text == "-" && call.arguments[0].kind == ExprKind::kColumn) return {.right = Precedence::kSign};
  return {};
}

bool is_truth_test(const Expr& node) { return node.arguments[1].kind == ExprKind::kBoolean; }

Binding binding(const Writer& out, const Expr& node) {
  switch (node.kind) {
    case ExprKind::kCall: return call_binding(out, node);
    case ExprKind::kOr: return {Precedence::kOr, Precedence::kOr};
    case ExprKind::kAnd: return {Precedence::kAnd, Precedence::kAnd};
    case ExprKind::kIsNull: return {Precedence::kIs};
    case ExprKind::kIsDistinct:
      return {Precedence::kIs, is_truth_test(node) ? Precedence::kAny : Precedence::kIs};
    case ExprKind::kInList:
    case ExprKind::kInPeriod: return {Precedence::kMembership};
    case ExprKind::kBetween: return {Precedence::kMembership, Precedence::kMembership};
    case ExprKind::kInSubquery: return {node.text == "=" ? Precedence::kMembership : Precedence::kComparison};
    default: return {};
  }
}

bool needs_parentheses(const Operand& operand, Binding own) {
  // Comparisons do not chain, and a chain of AND or of OR is one node.
  if (own.left == operand.next &&
      (own.left == Precedence::kComparison || own.left == Precedence::kAnd || own.left == Precedence::kOr))
    return true;
  return (own.left != Precedence::kAny && own.left <= operand.above) ||
         (own.right != Precedence::kAny && own.right < operand.next);
}

// In E'...' it does not count as quoted.
std::string string_of(const Expr& node) {
  if (node.quoted) return string_literal(node.text);
  std::string escaped;
  for (const char c : node.text) escaped.append(c == '\\' ? 2 : 1, c);
  return 'E' + string_literal(escaped);
}

std::string qualifier(Writer& out, const Expr& node) {
  return node.table() != nullptr ? spelling(out, *node.table()) + '.' : "";
}

void write_star(Writer& out, const Expr& star) {
  if (!star.text.empty()) out.obstacle = "a pattern of fields";
  out << qualifier(out, star) + '*';
  const auto replaced = std::ranges::find(star.arguments, ExprKind::kNamedArgument, &Expr::kind);
  out << clause("EXCLUDE (", std::vector(star.arguments.begin(), replaced), ")");
  for (auto option = replaced; option != star.arguments.end(); ++option) {
    if (option->negated) out.obstacle = "the renaming of a field";
    if (option->text != fold_name(option->text)) out.obstacle = "the assignment of a field with capitals";
    out << (option == replaced ? "REPLACE (" : ",") << option->arguments[0] << "AS"
        << spelling(out, option->text);
  }
  out << when(replaced != star.arguments.end(), ")");
}

// A pipe query calls any name in the plain way.
bool is_read_otherwise(const Writer& out, const Expr& call) {
  const size_t count = call.arguments.size();
  return is_among(call.text, {"arrayjoin", "explode", "countdistinct"}) ||
         (call.text == "tumblingwindow" && out.dialect != ast::Dialect::kKsql) ||
         (call.text == "tostartofinterval" && out.is_pipe) || (call.text == "overlay" && count < 2) ||
         (is_among(call.text, {"substring", "position", "trim", "tostartofinterval"}) && count == 0);
}

void write_function(Writer& out, const Expr& call) {
  if (is_read_otherwise(out, call)) {
    out.obstacle = "a call that SQL reads in its own way";
    return;
  }
  static const ast::CallClauses no_clauses;
  const ast::CallClauses& clauses = call.call() != nullptr ? *call.call() : no_clauses;
  out << spelling(out, call.text) + '(' << clause("", clauses.parameters, ")(");
  out << when(call.text == "trim", "BOTH") << when(clauses.distinct, "DISTINCT");
  for (const Expr& argument : call.arguments) {
    const bool is_first = &argument == call.arguments.data();
    out << when(!is_first, ",")
        << Operand{argument,
                   is_first && call.text == "position" ? Precedence::kMembership : Precedence::kAny};
  }
  out << when(call.text == "tumblingwindow", "MILLISECONDS") << when(clauses.within_group, ") WITHIN GROUP (")
      << clause("ORDER BY", clauses.order_by) << ")" << clause("FILTER (WHERE", clauses.filter, ")")
      << when(clauses.from_last, "FROM LAST")
      << word_for(clauses.nulls, {"", "IGNORE NULLS", "RESPECT NULLS"}) << clause("OVER", clauses.over);
}

void write_case(Writer& out, const Expr& node) {
  const size_t first = node.kind == ExprKind::kSimpleCase ? 1 : 0;
  out << "CASE";
  if (first == 1) out << node.arguments[0];
  for (size_t i = first; i + 1 < node.arguments.size(); i += 2)
    out << "WHEN" << node.arguments[i] << "THEN" << node.arguments[i + 1];
  if (node.arguments.back().kind != ExprKind::kNull) out << "ELSE" << node.arguments.back();
  out << "END";
}

void write_candidates(Writer& out, const Expr& node) {
  // In parentheses, a subquery alone would give the candidates.
  const bool in_brackets = node.arguments.size() == 2 && node.arguments[1].kind == ExprKind::kSubquery;
  out << (in_brackets ? "IN [" : "IN (");
  for (size_t i = 1; i < node.arguments.size(); ++i) out << when(i > 1, ",") << node.arguments[i];
  out << (in_brackets ? "]" : ")");
}

// A node that neither starts nor ends with an operand.
Writer& write_primary(Writer& out, const Expr& node) {
  switch (node.kind) {
    case ExprKind::kNull: return out << "NULL";
    case ExprKind::kBoolean: return out << (node.integer != 0 ? "TRUE" : "FALSE");
    case ExprKind::kInteger: return out << node.integer;
    case ExprKind::kReal: return out << node.text;
    case ExprKind::kString: return out << string_of(node);
    case ExprKind::kParameter: return out << concat('$', node.integer);
    case ExprKind::kDefault: return out << "DEFAULT";
    case ExprKind::kColumn: return out << qualifier(out, node) + spelling(out, node.text, node.quoted);
    case ExprKind::kNamedArgument: return out << spelling(out, node.text) << "=>" << node.arguments[0];
    case ExprKind::kCast: return out << "CAST(" << node.arguments[0] << "AS" << *node.type() << ")";
    case ExprKind::kTryCast: return out << "TRY_CAST(" << node.arguments[0] << "AS" << *node.type() << ")";
    case ExprKind::kSubquery: return out << upper_name(node.text) + '(' << *node.query() << ")";
    case ExprKind::kExists: return out << "EXISTS (" << *node.query() << ")";
    case ExprKind::kStar: write_star(out, node); return out;
    case ExprKind::kCall: write_function(out, node); return out;
    default: write_case(out, node); return out;
  }
}

// What follows any left operand.
Writer& write_operator(Writer& out, const Expr& node, const Operand& last) {
  const std::vector<Expr>& arguments = node.arguments;
  switch (node.kind) {
    case ExprKind::kAnd:
    case ExprKind::kOr: {
      const std::string_view word = node.kind == ExprKind::kAnd ? "AND" : "OR";
      for (size_t i = 1; i + 1 < arguments.size(); ++i)
        out << word << Operand{arguments[i], last.above, last.above};
      return out << word << last;
    }
    case ExprKind::kIsNull: return out << "IS" << when(node.negated, "NOT") << "NULL";
    case ExprKind::kIsDistinct:
      if (is_truth_test(node)) return out << "IS" << when(!node.negated, "NOT") << arguments[1];
      return out << "IS" << when(node.negated, "NOT") << "DISTINCT FROM" << last;
    case ExprKind::kInList: write_candidates(out, node); return out;
    case ExprKind::kInPeriod: return out << "IN" << arguments[1];
    case ExprKind::kBetween:
      return out << "BETWEEN" << Operand{arguments[1], last.above, Precedence::kAnd} << "AND" << last;
    case ExprKind::kInSubquery:
      return out << (node.text == "=" ? "IN (" : node.text + " ANY (") << *node.query() << ")";
    default:
      if (is_array_comparison(node))
        return out << arguments[2].text << node.text << "(" << arguments[1] << ")";
      return out << upper_name(node.text) << last;
  }
}

void write_bound(Writer& out, const ast::FrameBound& bound) {
  using Kind = ast::FrameBound::Kind;
  if (bound.kind == Kind::kPreceding || bound.kind == Kind::kFollowing)
    out << Operand{bound.offset, Precedence::kMembership};
  if (bound.unit) out << upper_name(ast::unit_name(*bound.unit));
  out << word_for(bound.kind,
                  {"UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW", "FOLLOWING", "UNBOUNDED FOLLOWING"});
}

void write_anchor(Writer& out, const ast::Anchor& anchor) {
  if (anchor.expression) {
    out << "ANCHOR EXPRESSION" << *anchor.expression;
    return;
  }
  const auto two_digits = [](int32_t number) { return concat(number / 10, number % 10); };
  out << "ANCHOR DAILY"
      << string_literal(
             concat(two_digits(anchor.minute_of_day / 60), ':', two_digits(anchor.minute_of_day % 60)));
  if (anchor.zone) out << string_literal(anchor.zone->text);
}

void write_type_arguments(Writer& out, const ast::TypeName& type) {
  out << type.parameters;
  if (type.zone) out << when(!type.parameters.empty(), ",") << string_literal(type.zone->text);
  for (const ast::TypeName& child : type.children) {
    out << when(!out.text.ends_with('('), ",");
    if (child.name.empty()) {
      out << string_literal(child.field.text) << clause("=", child.parameters);
      continue;
    }
    if (!child.field.text.empty()) out << child.field;
    out << child << clause("(", child.settings, ")");
  }
}

}  // namespace

Writer& operator<<(Writer& out, const Operand& operand) {
  const Expr& node = operand.node;
  const Binding own = binding(out, node);
  if (own.left == Precedence::kAny && own.right == Precedence::kAny) return write_primary(out, node);
  if (needs_parentheses(operand, own)) return out << "(" << node << ")";
  if (own.left != Precedence::kAny) out << Operand{node.arguments[0], operand.above, own.left};
  return write_operator(out, node, {node.arguments.back(), own.right, operand.next});
}

Writer& operator<<(Writer& out, const ast::Expr& node) { return out << Operand{node}; }

// A name of several words is one in quotes.
Writer& operator<<(Writer& out, const ast::TypeName& type) {
  if (type.parameters.empty() && !type.zone && type.children.empty()) return out << spelling(out, type.name);
  const size_t zone =
      type.name.starts_with("aggregatefunction with") ? type.name.find(' ') : type.name.size();
  out << spelling(out, type.name.substr(0, zone)) + '(';
  write_type_arguments(out, type);
  return out << ")" << type.name.substr(zone);
}

Writer& operator<<(Writer& out, const ast::OrderItem& item) {
  item.expression.kind == ExprKind::kStar ? out << "ALL" : out << item.expression;
  return out << when(item.descending, "DESC") << word_for(item.nulls, {"", "NULLS FIRST", "NULLS LAST"});
}

Writer& operator<<(Writer& out, const ast::WindowSpec& window) {
  if (window.reference) return out << *window.base;
  out << "(" << clause("", window.base) << clause("PARTITION BY", window.partition_by)
      << clause("ORDER BY", window.order_by);
  if (const auto& frame = window.frame) {
    write_bound(out << word_for(frame->mode, {"ROWS", "RANGE", "GROUPS"}) << "BETWEEN", frame->start);
    write_bound(out << "AND", frame->end);
    out << word_for(frame->exclusion, {"", "EXCLUDE CURRENT ROW", "EXCLUDE GROUP", "EXCLUDE TIES"});
  }
  if (window.anchor) write_anchor(out, *window.anchor);
  return out << ")";
}

}  // namespace freshet::printer
