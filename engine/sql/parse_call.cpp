// Column references, and function calls with their special forms.
#include "sql/grammar.h"
#include "sql/missing_syntax.h"

namespace freshet::grammar {
namespace {

using ast::Expr;
using ast::ExprKind;

// Sets the table of a column or a star from the one or two names before it.
void qualify(Expr& node, std::vector<ast::Name>& names) {
  if (names.empty()) return;
  auto table = std::make_shared<ast::QualifiedName>();
  table->span = {names.front().span.begin, names.back().span.end};
  table->name = std::move(names.back());
  if (names.size() > 1) table->schema = std::move(names.front());
  node.detail = std::shared_ptr<const ast::QualifiedName>(std::move(table));
}

// extract := EXTRACT '(' (word | string) FROM expression ')'
void extract(TokenStream& in, Expr& call) {
  call.text = "date_part";
  const ast::Name field = name_or_string(in, "a field such as HOUR");
  call.arguments.push_back(string_leaf(fold_name(field.text), field.span));
  in.expect("FROM");
  expression(in, call.arguments.emplace_back());
}

// substring := SUBSTRING '(' expression ([FROM expression] [FOR expression] | {',' expression}) ')'
void substring(TokenStream& in, Expr& call) {
  expressions(in, call.arguments);
  if (call.arguments.size() > 1) return;
  if (in.accept("FROM")) {
    expression(in, call.arguments.emplace_back());
  } else if (in.at("FOR")) {
    call.arguments.push_back(leaf(ExprKind::kInteger, in.span(), 1));
  }
  if (in.accept("FOR")) expression(in, call.arguments.emplace_back());
}

// overlay := OVERLAY '(' expression (PLACING expression FROM expression [FOR expression] | {',' expression})
// ')'
void overlay(TokenStream& in, Expr& call) {
  expressions(in, call.arguments);
  if (call.arguments.size() > 1) return;
  in.expect("PLACING");
  expression(in, call.arguments.emplace_back());
  in.expect("FROM");
  expression(in, call.arguments.emplace_back());
  if (in.accept("FOR")) expression(in, call.arguments.emplace_back());
}

// position := POSITION '(' expression (IN expression | {',' expression}) ')'
void position(TokenStream& in, Expr& call) {
  expression(in, call.arguments.emplace_back(), Precedence::kMembership);
  if (in.accept("IN")) {
    call.text = "strpos";
    expression(in, call.arguments.emplace_back());
    std::swap(call.arguments[0], call.arguments[1]);
  } else if (in.accept(",")) {
    expressions(in, call.arguments);
  }
}

// trim := TRIM '(' [LEADING | TRAILING | BOTH] ([expression] FROM expression | expression, ...) ')'
void trim_call(TokenStream& in, Expr& call) {
  if (const std::string_view next = in.peek().text; next != ")" && next != ",") {
    if (in.accept("LEADING")) {
      call.text = "ltrim";
    } else if (in.accept("TRAILING")) {
      call.text = "rtrim";
    } else {
      in.accept("BOTH");
    }
  }
  if (!in.at("FROM")) expressions(in, call.arguments);
  if (call.arguments.size() <= 1 && in.accept("FROM")) {
    expression(in, *call.arguments.emplace(call.arguments.begin()));
  }
}

// It goes by the unit that was written, which an interval's value forgets, so it takes that as text.
// start_of_interval := TOSTARTOFINTERVAL '(' expressions ')'
void start_of_interval(TokenStream& in, Expr& call) {
  constexpr std::string_view kMaker = "tointerval";
  expressions(in, call.arguments);
  if (call.arguments.size() < 2 || call.arguments[1].arguments.size() != 1) return;
  Expr& width = call.arguments[1];
  const Expr& count = width.arguments[0];
  if (width.kind == ExprKind::kCast && width.type() != nullptr && width.type()->name == "interval" &&
      count.kind == ExprKind::kString) {
    width = string_leaf(count.text, width.span);
  } else if (width.text.starts_with(kMaker) && width.call() == nullptr && count.kind == ExprKind::kInteger) {
    width = string_leaf(concat(count.integer, ' ', width.text.substr(kMaker.size())), width.span);
  }
}

// shift := (TIMESTAMPADD | TIMESTAMPSUB | DATEADD | DATESUB) '(' unit ',' expressions ')'
bool accept_unit_argument(TokenStream& in, Expr& call) {
  const Span span = in.span();
  const bool shifts = call.text.size() > 3 && (call.text.substr(0, call.text.size() - 3) == "timestamp" ||
                                               call.text.substr(0, call.text.size() - 3) == "date");
  const std::optional<ast::TimeUnit> unit = shifts && in.peek().text == "," ? accept_unit(in) : std::nullopt;
  if (!unit) return false;
  call.arguments.push_back(string_leaf(std::string(ast::unit_name(*unit)), span));
  in.expect(",");
  expressions(in, call.arguments);
  return true;
}

// Parses what lies between the parentheses, if the function has a syntax of its own.
bool accept_special_form(TokenStream& in, Expr& call) {
  if (call.text == "extract" && starts_phrase(in.peek(), "FROM")) {
    extract(in, call);
  } else if (call.text == "substring") {
    substring(in, call);
  } else if (call.text == "overlay") {
    overlay(in, call);
  } else if (call.text == "position") {
    position(in, call);
  } else if (call.text == "tostartofinterval") {
    start_of_interval(in, call);
  } else if (call.text == "tumblingwindow") {
    call.arguments.push_back(leaf(ExprKind::kInteger, in.span()));
    call.arguments[0].integer = millis(in);
    in.select_dialect(ast::Dialect::kKsql);
  } else if (call.text.ends_with("add") || call.text.ends_with("sub")) {
    return accept_unit_argument(in, call);
  } else if (call.text == "trim") {
    trim_call(in, call);
  } else {
    return false;
  }
  return true;
}

// null_treatment := [(IGNORE | RESPECT) NULLS]
void null_treatment(TokenStream& in, ast::CallClauses& clauses) {
  if (clauses.nulls != ast::NullTreatment::kDefault) return;
  if (in.accept("IGNORE NULLS")) {
    clauses.nulls = ast::NullTreatment::kIgnore;
  } else if (in.accept("RESPECT NULLS")) {
    clauses.nulls = ast::NullTreatment::kRespect;
  }
}

// call_arguments := [star | [DISTINCT | ALL] argument, ... [ORDER BY order_items] null_treatment]
void call_arguments(TokenStream& in, Expr& call, ast::CallClauses& clauses) {
  if (in.at(")") || accept_star(in, call.arguments.emplace_back())) return;
  clauses.distinct = !in.accept("ALL") && in.accept("DISTINCT");
  argument(in, call.arguments.back());
  while (in.accept(",")) argument(in, call.arguments.emplace_back());
  if (in.accept_clause("ORDER BY")) order_items(in, clauses.order_by);
  null_treatment(in, clauses);
}

// over := OVER (name | window_spec)
void over(TokenStream& in, ast::WindowSpec& out) {
  if (in.at("(")) {
    window_spec(in, out);
    return;
  }
  out.span = in.span();
  out.base = name(in, "a window name or '('");
  out.reference = true;
}

// counting_end := [FROM (FIRST | LAST)]
// Only what follows tells it from a FROM clause.
void counting_end(TokenStream& in, ast::CallClauses& clauses) {
  if (!in.at("FROM FIRST") && !in.at("FROM LAST")) return;
  const Token next = in.peek(2);
  const bool has_option =
      (starts_phrase(next, "IGNORE") || starts_phrase(next, "RESPECT")) && starts_phrase(in.peek(3), "NULLS");
  if (!has_option && !starts_phrase(next, "OVER")) return;
  clauses.from_last = in.accept("FROM LAST");
  if (!clauses.from_last) in.accept("FROM FIRST");
}

// call_suffix := [WITHIN GROUP '(' ORDER BY order_items ')'] [FILTER '(' [WHERE] expression ')']
//                counting_end null_treatment [over]
void call_suffix(TokenStream& in, ast::CallClauses& clauses) {
  const uint32_t begin = in.position();
  if (in.accept("WITHIN GROUP")) {
    in.reject_repeat(!clauses.order_by.empty(), begin);
    clauses.within_group = true;
    in.expect("(");
    in.expect("ORDER BY");
    order_items(in, clauses.order_by);
    in.expect(")");
  }
  if (in.accept("FILTER (")) {
    in.accept("WHERE");
    expression(in, clauses.filter.emplace());
    in.expect(")");
  }
  counting_end(in, clauses);
  null_treatment(in, clauses);
  if (in.accept("OVER")) over(in, clauses.over.emplace());
}

// Whether what was taken for the arguments are an aggregate's parameters, since another list follows.
bool accept_second_list(TokenStream& in, const Expr& call, const ast::CallClauses& clauses) {
  return !call.arguments.empty() && !clauses.distinct && clauses.order_by.empty() && in.accept("(");
}

// `x -> x + 1` parses as a field of a struct and `x => x + 1` as a named argument, so only the function tells
// that it is a lambda. None of these functions takes either beside another argument.
void refuse_lambda(TokenStream& in, const Expr& call) {
  constexpr std::string_view kOfClickHouse =
      " arrayall arrayavg arraycount arrayexists arrayfilter arrayfirst arrayfirstindex arrayfold arraylast "
      "arraymap arraymax arraymin arrayreversesort arraysort arraysum mapapply mapfilter ";
  constexpr std::string_view kOfKsql = " filter reduce transform ";
  if (call.arguments.size() < 2) return;
  const bool is_named = call.arguments.back().kind == ExprKind::kNamedArgument;
  const Expr& lambda = is_named ? call.arguments.back() : call.arguments.front();
  const Expr* start = &lambda;
  while (start->text != "->" && !start->arguments.empty()) start = &start->arguments.front();
  if ((is_named || (start->kind == ExprKind::kCall && start->text == "->")) &&
      (is_named ? kOfKsql : kOfClickHouse).find(concat(' ', call.text, ' ')) != std::string_view::npos)
    in.reject(not_supported("a lambda", kInPlaceOfLambda).at(lambda.span));
}

// call := ['(' expression, ... ')'] '(' call_arguments ')' call_suffix | special_form
void call(TokenStream& in, Expr& out) {
  out.kind = ExprKind::kCall;
  if (accept_special_form(in, out)) {
    in.expect(")");
    return;
  }
  auto clauses = std::make_shared<ast::CallClauses>();
  call_arguments(in, out, *clauses);
  refuse_lambda(in, out);
  in.expect(")");
  if (accept_second_list(in, out, *clauses)) {
    clauses->parameters = std::exchange(out.arguments, {});
    call_arguments(in, out, *clauses);
    in.expect(")");
  }
  call_suffix(in, *clauses);
  if (!clauses->parameters.empty() || clauses->distinct || !clauses->order_by.empty() || clauses->filter ||
      clauses->over || clauses->nulls != ast::NullTreatment::kDefault) {
    out.detail = std::shared_ptr<const ast::CallClauses>(std::move(clauses));
  }
}

// path := name ['.' label ['.' label]]
// Fills `out` as a column, or only its text if a parenthesis follows.
void path(TokenStream& in, Expr& out) {
  std::vector<ast::Name> qualifiers;
  ast::Name last = name(in, "a name");
  while (qualifiers.size() < 2 && in.accept(".")) {
    qualifiers.push_back(std::move(last));
    last = label(in, "a column name");
  }
  if (in.at("(")) {
    for (const ast::Name& qualifier : qualifiers) out.text += fold_name(qualifier.text) + '.';
    if (out.text == "public." || out.text == "pg_catalog.") out.text.clear();
    out.text += fold_name(last.text);
    if (out.text == "arrayjoin" || out.text == "explode") out.text = "unnest";
    if (out.text == "countdistinct") out.text = "uniqexact";
    return;
  }
  out.kind = ExprKind::kColumn;
  out.text = std::move(last.text);
  out.quoted = last.quoted;
  qualify(out, qualifiers);
}

}  // namespace

// column_or_call := (CURRENT_TIMESTAMP | LOCALTIMESTAMP | CURRENT_DATE | CURRENT_SCHEMA | CURRENT_USER
//                   | SESSION_USER) ['(' ')'] | path [call]
void column_or_call(TokenStream& in, Expr& out) {
  if (in.accept("CURRENT_USER") || in.accept("SESSION_USER")) {
    out.kind = ExprKind::kCall;
    out.text = "current_user";
    in.accept("( )");
    return;
  }
  if (in.at("CURRENT_TIMESTAMP") || in.at("LOCALTIMESTAMP") || in.at("CURRENT_DATE") ||
      in.at("CURRENT_SCHEMA")) {
    out.kind = ExprKind::kCall;
    out.text = fold_name(in.take().text);
    if (out.text.ends_with("timestamp")) out.text = "now";
    in.accept("( )");
    return;
  }
  path(in, out);
  if (in.accept("(")) call(in, out);
}

// star := [name '.' [label '.']] '*'
bool accept_star(TokenStream& in, Expr& out) {
  size_t ahead = 0;
  while (ahead < 4 && is_name(in.peek(ahead)) && in.peek(ahead + 1).text == ".") ahead += 2;
  if (in.peek(ahead).text != "*") return false;
  const uint32_t begin = in.position();
  std::vector<ast::Name> qualifiers;
  for (; ahead > 0; ahead -= 2) {
    qualifiers.push_back(name(in, "a table name"));
    in.take();
  }
  in.take();
  out = leaf(ExprKind::kStar, in.since(begin));
  qualify(out, qualifiers);
  return true;
}

// argument := [label ('=>' | ':=')] expression
void argument(TokenStream& in, Expr& out) {
  if (in.peek().text != "=>" && in.peek().text != ":=") {
    expression(in, out);
    return;
  }
  const TokenStream::Level level(in);
  const uint32_t begin = in.position();
  out.kind = ExprKind::kNamedArgument;
  out.text = fold_name(label(in, "a parameter name").text);
  in.take();
  expression(in, out.arguments.emplace_back());
  out.span = in.since(begin);
}

}  // namespace freshet::grammar
