// The expressions of `where` and `eval`, and the aggregates of `stats`. What the operators and functions mean
// for each type is in plan/expressions/macros_pipe.cpp.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fast_float/fast_float.h>

#include "sql/lexer.h"
#include "sql/pipe_grammar.h"

namespace freshet::pipe {
namespace {

using ast::Expr;
using ast::ExprKind;
using Word = Scanner::Word;

struct AggregateKind {
  std::string_view spelling;
  std::string_view name;      // in the default name of its field
  std::string_view function;  // SQL's
  bool takes_numbers = false;
};

constexpr auto kAggregates = std::to_array<AggregateKind>({
    {"count", "count", "count"},
    {"c", "count", "count"},
    {"sum", "sum", "sum", true},
    {"avg", "avg", "avg", true},
    {"mean", "avg", "avg", true},
    {"min", "min", "min"},
    {"max", "max", "max"},
    {"dc", "dc", "dc"},
    {"distinct_count", "dc", "dc"},
    {"stdev", "stdev", "stddev_samp", true},
    {"stdevp", "stdevp", "stddev_pop", true},
    {"var", "var", "var_samp", true},
    {"varp", "varp", "var_pop", true},
    {"values", "values", "groupuniqarray"},
    {"earliest", "earliest", "first_not_null"},
    {"latest", "latest", "last_not_null"},
});

struct AggregateCall {
  std::string name;
  std::string_view function;
  bool takes_numbers = false;
  std::optional<int> percent;
};

std::optional<AggregateCall> find_aggregate(std::string_view word) {
  const std::string folded = fold_name(word);
  if (const auto* kind = std::ranges::find(kAggregates, folded, &AggregateKind::spelling);
      kind != kAggregates.end())
    return AggregateCall{std::string(kind->name), kind->function, kind->takes_numbers};
  if (folded == "median") return AggregateCall{folded, "approx_quantile", true, 50};
  const size_t prefix = folded.starts_with("perc") ? 4 : folded.starts_with('p') ? 1 : folded.size();
  int percent = -1;
  const char* end = folded.data() + folded.size();
  if (std::from_chars(folded.data() + prefix, end, percent).ptr != end || percent < 0 || percent > 100)
    return std::nullopt;
  return AggregateCall{concat("perc", percent), "approx_quantile", true, percent};
}

Expr number_node(Scanner& in, const ast::Name& digits) {
  const char* begin = digits.text.data();
  const char* end = begin + digits.text.size();
  Expr node = integer_node(0, digits.span);
  if (const auto whole = std::from_chars(begin, end, node.integer);
      whole.ptr == end && whole.ec == std::errc())
    return node;
  node = {.kind = ExprKind::kReal, .span = digits.span, .text = digits.text};
  if (fast_float::from_chars(begin, end, node.real).ptr != end || std::isinf(node.real))
    in.reject(digits.span, "invalid number " + excerpt(digits.text));
  return node;
}

// arguments := [expression, ...] ')'
std::vector<Expr> arguments(Scanner& in) {
  std::vector<Expr> list;
  for (bool more = !in.at(")"); more; more = in.accept(",")) list.push_back(expression(in));
  in.expect(")");
  return list;
}

// Their results may be of several types, so each is DYNAMIC.
Expr choice(Scanner& in, const std::string& name, std::vector<Expr> parts, Span span) {
  const bool is_coalesce = name == "coalesce";
  if (name == "if" ? parts.size() != 3 : parts.size() < (is_coalesce ? 1U : 2U))
    in.reject(span, concat(name, "() takes ",
                           is_coalesce    ? "values"
                           : name == "if" ? "a condition and two results"
                                          : "conditions, each with its result"));
  if (!is_coalesce && parts.size() % 2 == 0) parts.push_back({.span = span});
  for (size_t i = 0; i < parts.size(); ++i) {
    if (is_coalesce || i % 2 == 1 || i + 1 == parts.size())
      parts[i] = cast_node(std::move(parts[i]), "dynamic");
  }
  if (is_coalesce) return call_node(name, std::move(parts), span);
  return {.kind = ExprKind::kCase, .span = span, .arguments = std::move(parts)};
}

// call := name '(' arguments
Expr call(Scanner& in, const ast::Name& name) {
  const std::string function = fold_name(name.text);
  if (function == "time_bucket") {
    Expr value = expression(in);
    in.expect(",");
    const ast::Name width = in.word_or_quoted(Word::kItem, "a length of time such as \"5m\"");
    in.expect(")");
    return bucket_of(in, std::move(value), width);
  }
  std::vector<Expr> parts = arguments(in);
  const Span span = in.since(name.span.begin);
  if (function == "if" || function == "case" || function == "coalesce")
    return choice(in, function, std::move(parts), span);
  if (function == "min" || function == "max")
    return call_node(function == "min" ? "least" : "greatest", std::move(parts), span);
  return call_node(function, std::move(parts), span);
}

// The field that an earlier `stats` has named after its aggregate.
std::optional<ast::Name> aggregate_field(Scanner& in, const ast::Name& word) {
  const std::optional<AggregateCall> kind = word.quoted ? std::nullopt : find_aggregate(word.text);
  if (!kind || !in.is_adjacent() || !in.accept("(")) return std::nullopt;
  const uint32_t begin = in.position();
  if (!in.at(")")) expression(in);
  const std::string_view argument = in.text_of(in.since(begin));
  if (!in.accept(")")) {
    in.go_back(word.span.end);
    return std::nullopt;
  }
  return ast::Name{argument.empty() ? kind->name : concat(kind->name, '(', argument, ')'),
                   in.since(word.span.begin)};
}

// operand := '-' operand | '(' expression ')' | number | string | `field` | true | false | null | call |
// field
Expr operand(Scanner& in) {
  const uint32_t begin = in.position();
  if (in.accept("-")) {
    in.deepen();
    Expr negative = operand(in);
    --in.depth;
    return call_node("-", {integer_node(0, in.since(begin)), std::move(negative)}, in.since(begin));
  }
  if (in.accept("(")) {
    Expr inner = expression(in);
    in.expect(")");
    return inner;
  }
  if (const ast::Name digits = in.number(); !digits.text.empty()) return number_node(in, digits);
  const bool is_string = in.at_quote() && in.peek() != '`';
  ast::Name name = in.word_or_quoted(Word::kName, "a value");
  if (is_string) return text_node(std::move(name.text), name.span);
  if (name.quoted) return field_node(name);
  if (const std::string word = fold_name(name.text); word == "true" || word == "false" || word == "null") {
    if (in.accept("(")) in.expect(")");
    return {.kind = word == "null" ? ExprKind::kNull : ExprKind::kBoolean,
            .span = name.span,
            .integer = word == "true" ? 1 : 0};
  }
  // min(a, b) is a function, and min(a) a field. Reading the first argument twice would double at each level.
  if (same_name(name.text, "min") || same_name(name.text, "max")) {
    Scanner ahead = in;
    const bool is_field = ahead.accept("(") && !ahead.word(Word::kName).text.empty() && ahead.at(")");
    if (!is_field && in.accept("(")) return call(in, name);
  }
  if (const std::optional<ast::Name> field = aggregate_field(in, name)) return field_node(*field);
  if (find_aggregate(name.text) && in.at("(")) in.expected("one field in the parentheses");
  return in.accept("(") ? call(in, name) : field_node(name);
}

template <class Rule>
Expr chain(Scanner& in, std::initializer_list<std::string_view> symbols, Rule part) {
  const uint32_t begin = in.position();
  const uint32_t depth = in.depth;
  Expr left = part(in);
  for (const auto* symbol = symbols.begin(); symbol != symbols.end();) {
    if (!in.accept(*symbol)) {
      ++symbol;
      continue;
    }
    in.deepen();
    Expr right = part(in);
    left = call_node(*symbol == "." ? "||" : std::string(*symbol), {std::move(left), std::move(right)},
                     in.since(begin));
    symbol = symbols.begin();
  }
  in.depth = depth;
  return left;
}

// product := operand {('*' | '/' | '%') operand}
Expr product(Scanner& in) { return chain(in, {"*", "/", "%"}, operand); }

// sum := product {('+' | '-' | '.') product}
Expr sum(Scanner& in) { return chain(in, {"+", "-", "."}, product); }

// membership := IN '(' expression, ... ')' | LIKE sum | BETWEEN sum AND sum
Expr membership(Scanner& in, const Expr& value) {
  const auto test = [&](std::string name, Expr other) {
    return call_node(std::move(name), {value, std::move(other)}, in.since(value.span.begin));
  };
  if (in.accept("like")) return test("like", sum(in));
  if (in.accept("between")) {
    Expr low = test(">=", sum(in));
    in.expect("and");
    return joined(ExprKind::kAnd, {std::move(low), test("<=", sum(in))});
  }
  in.expect("in");
  in.expect("(");
  std::vector<Expr> matches = arguments(in);
  if (matches.empty()) in.reject(in.since(value.span.begin), "IN needs a value");
  if (matches.size() > 1 && !value.arguments.empty() && value.span.end - value.span.begin > 200)
    in.reject(value.span, "the expression before IN is too long", "give it a name with eval first");
  if (in.error()) return {};
  for (Expr& match : matches) match = test("=", std::move(match));
  return joined(ExprKind::kOr, std::move(matches));
}

// comparison := NOT comparison | sum [('=' | '==' | '!=' | '<' | '<=' | '>' | '>=') sum | IS [NOT] NULL
//               | [NOT] membership]
Expr comparison(Scanner& in) {
  const uint32_t begin = in.position();
  if (in.accept("not")) {
    in.deepen();
    Expr inner = comparison(in);
    --in.depth;
    return call_node("search_not", {std::move(inner)}, in.since(begin));
  }
  Expr left = sum(in);
  for (const std::string_view symbol : {"==", "!=", "<>", "<=", ">=", "=", "<", ">"}) {
    if (!in.accept(symbol)) continue;
    Expr right = sum(in);
    return call_node(std::string(symbol == "=="   ? "="
                                 : symbol == "!=" ? "<>"
                                                  : symbol),
                     {std::move(left), std::move(right)}, in.since(begin));
  }
  if (in.accept("is")) {
    const bool present = in.accept("not");
    in.expect("null");
    return presence_test(std::move(left), present);
  }
  const bool is_negated = in.accept("not");
  if (!is_negated && !in.at("in") && !in.at("like") && !in.at("between")) return left;
  if (left.kind == ExprKind::kAnd || left.kind == ExprKind::kOr || left.text == "search_not")
    in.reject(left.span, "IN, LIKE and BETWEEN take a value, not a condition");
  Expr test = membership(in, left);
  return is_negated ? call_node("search_not", {std::move(test)}, in.since(begin)) : std::move(test);
}

// conjunction := comparison {AND comparison}
Expr conjunction(Scanner& in) {
  std::vector<Expr> terms;
  do {
    terms.push_back(comparison(in));
  } while (in.accept("and"));
  return joined(ExprKind::kAnd, std::move(terms));
}

}  // namespace

Expr field_node(const ast::Name& name) {
  return {.kind = ExprKind::kColumn, .span = name.span, .text = name.text};
}

Expr text_node(std::string text, Span span) {
  return {.kind = ExprKind::kString, .span = span, .text = std::move(text)};
}

Expr integer_node(int64_t value, Span span) {
  return {.kind = ExprKind::kInteger, .span = span, .integer = value};
}

Expr call_node(std::string name, std::vector<Expr> arguments, Span span) {
  return {.kind = ExprKind::kCall, .span = span, .text = std::move(name), .arguments = std::move(arguments)};
}

Expr cast_node(Expr operand, std::string type) {
  Expr cast{.kind = ExprKind::kCast, .span = operand.span};
  cast.detail =
      std::make_shared<const ast::TypeName>(ast::TypeName{.name = std::move(type), .span = operand.span});
  cast.arguments.push_back(std::move(operand));
  return cast;
}

Expr presence_test(Expr operand, bool present) {
  Expr test{.kind = ExprKind::kIsNull, .negated = present, .span = operand.span};
  test.arguments.push_back(std::move(operand));
  return test;
}

Expr joined(ExprKind kind, std::vector<Expr> terms) {
  if (terms.size() == 1) return std::move(terms[0]);
  const Span span{terms.front().span.begin, std::max(terms.front().span.begin, terms.back().span.end)};
  return {.kind = kind, .span = span, .arguments = std::move(terms)};
}

// expression := conjunction {OR conjunction}
Expr expression(Scanner& in) {
  in.deepen();
  std::vector<Expr> choices;
  do {
    choices.push_back(conjunction(in));
  } while (in.accept("or"));
  --in.depth;
  return joined(ExprKind::kOr, std::move(choices));
}

ast::Name field_name(Scanner& in) {
  ast::Name name = in.word_or_quoted(Word::kField, "a field");
  if (name.text.empty()) in.reject(name.span, "a field needs a name");
  return aggregate_field(in, name).value_or(std::move(name));
}

// aggregate := count ['(' ['*'] ')'] | function '(' (eval '(' expression ')' | expression) ')'
ast::SelectItem aggregate(Scanner& in) {
  const ast::Name word = in.word_or_quoted(Word::kName, "an aggregate such as count or avg(field)");
  const std::optional<AggregateCall> kind = find_aggregate(word.text);
  if (!kind) {
    in.reject(word.span, concat("unknown aggregate ", excerpt(word.text)),
              "the aggregates are count, sum, avg, min, max, dc, median, percNN, pNN, stdev, var, values, "
              "earliest and latest");
    return {};
  }
  const bool has_parentheses = in.accept("(");
  if (kind->name == "count" && (!has_parentheses || in.accept("*") || in.at(")"))) {
    if (has_parentheses) in.expect(")");
    return {call_node("count", {{.kind = ExprKind::kStar}}, in.since(word.span.begin)),
            {{kind->name, word.span}}};
  }
  if (!has_parentheses) in.expected("'(' and a field");
  const uint32_t begin = in.position();
  Expr value = field_node(in.word(Word::kField));
  if (value.text.empty() || !in.at(")")) {
    in.go_back(begin);
    value = in.at_quote() ? field_node(field_name(in)) : expression(in);
  }
  const std::string name = concat(
      kind->name, '(', value.kind == ExprKind::kColumn ? value.text : in.text_of(in.since(begin)), ')');
  in.expect(")");
  const Span span = in.since(word.span.begin);
  if (value.kind == ExprKind::kCall && value.text == "eval" && value.arguments.size() == 1) {
    value = Expr(value.arguments[0]);
    if (kind->name == "count") value = call_node("unless_false", {std::move(value)}, span);
  }
  if (kind->takes_numbers) value = call_node("tonumber", {std::move(value)}, span);
  Expr result = call_node(std::string(kind->function), {std::move(value)}, span);
  if (kind->percent) result.arguments.push_back(number_node(in, {concat(*kind->percent, "e-2"), span}));
  return {std::move(result), {{name, span}}};
}

Expr bucket_of(Scanner& in, Expr value, const ast::Name& width) {
  static constexpr auto kUnits = std::to_array<std::pair<std::string_view, int64_t>>({{"ms", 1},
                                                                                      {"s", 1000},
                                                                                      {"sec", 1000},
                                                                                      {"m", 60'000},
                                                                                      {"min", 60'000},
                                                                                      {"h", 3'600'000},
                                                                                      {"hr", 3'600'000},
                                                                                      {"d", 86'400'000},
                                                                                      {"day", 86'400'000},
                                                                                      {"w", 604'800'000}});
  const Span span{value.span.begin, std::max(value.span.end, width.span.end)};
  const size_t digits = std::min(width.text.find_first_not_of("0123456789."), width.text.size());
  const Expr count = digits == 0 ? Expr() : number_node(in, {width.text.substr(0, digits), width.span});
  if (digits == width.text.size() && (count.integer > 0 || count.real > 0))
    return call_node("bin", {std::move(value), count}, span);
  for (const auto& [unit, millis] : kUnits) {
    if (width.text.substr(digits) != unit || count.integer <= 0 ||
        count.integer > ast::kLongestMillis / millis)
      continue;
    Expr length =
        cast_node(text_node(concat(count.integer * millis, " milliseconds"), width.span), "interval");
    return call_node("bin_time", {std::move(value), std::move(length)}, span);
  }
  in.reject(width.span, concat("invalid span ", excerpt(width.text)),
            "write a positive whole number and s, m, h, d or w, as in 5m");
  return {};
}

}  // namespace freshet::pipe
