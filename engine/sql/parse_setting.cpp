// SET, and the lists of options that other statements take.
#include "sql/grammar.h"

namespace freshet::grammar {
namespace {

// dotted_name := label {'.' label}
ast::Name dotted_name(TokenStream& in, std::string_view what) {
  ast::Name result = label(in, what);
  while (in.accept(".")) result.text += concat('.', label(in, what).text);
  result.text = fold_name(result.text);
  result.span = in.since(result.span.begin);
  return result;
}

// setting_value := literal | typed_literal | label
ast::Expr setting_value(TokenStream& in) {
  if (ast::Expr value; accept_literal(in, value) || accept_typed_literal(in, value)) return value;
  ast::Name word = label(in, "a value");
  return string_leaf(std::move(word.text), word.span);
}

// setting_name := TIME ZONE | TRANSACTION ISOLATION LEVEL | dotted_name
ast::Name setting_name(TokenStream& in, std::string_view what) {
  const uint32_t begin = in.position();
  if (in.accept("TIME ZONE")) return {"timezone", in.since(begin)};
  if (in.accept("TRANSACTION ISOLATION LEVEL")) return {"transaction_isolation", in.since(begin)};
  return dotted_name(in, what);
}

}  // namespace

// option_list := dotted_name [['='] setting_value], ...
std::vector<ast::Option> option_list(TokenStream& in) {
  std::vector<ast::Option> result;
  do {
    ast::Option& option = result.emplace_back();
    option.name = dotted_name(in, "an option name");
    const bool has_value = in.accept("=") || (!in.at(",") && !in.at(")"));
    option.value = has_value ? setting_value(in) : leaf(ast::ExprKind::kBoolean, option.name.span, 1);
  } while (in.accept(","));
  return result;
}

// options := '(' option_list ')'
std::vector<ast::Option> options(TokenStream& in) {
  in.expect("(");
  std::vector<ast::Option> result = option_list(in);
  in.expect(")");
  return result;
}

// clickhouse_settings := (name '=' expression), ...
void clickhouse_settings(TokenStream& in, std::string_view known, bool& is_on) {
  do {
    const ast::Name setting = name(in, "a setting's name");
    in.expect("=");
    ast::Expr value;
    expression(in, value);
    const auto says = [&](std::string_view digit, std::string_view word) {
      return value.kind == ast::ExprKind::kString && (value.text == digit || same_name(value.text, word));
    };
    if (!same_name(setting.text, known)) {
      in.note(concat("the setting ", excerpt(setting.text), " has no effect"));
    } else if (value.kind == ast::ExprKind::kInteger || value.kind == ast::ExprKind::kBoolean) {
      is_on = value.integer != 0;
    } else {
      is_on = says("1", "true");
      if (!is_on && !says("0", "false"))
        in.reject(value.span, concat(known, " must be 0 or 1"), ErrorCode::kInvalid);
    }
  } while (in.accept(","));
}

// set := SET [SESSION | LOCAL] (TIME ZONE | NAMES | (dotted_name | string) ('=' | TO))
//        (DEFAULT | setting_value, ...)
ast::Set set(TokenStream& in) {
  ast::Set result;
  if (is_name(in.peek()) && !starts_phrase(in.peek(), "TO"))
    result.is_local = !in.accept("SESSION") && in.accept("LOCAL");
  in.refuse("ROLE");
  in.refuse("AUTHORIZATION");
  if (const Span span = in.span(); in.accept("NAMES")) {
    result.name = {"client_encoding", span};
  } else {
    const bool is_zone = in.at("TIME ZONE");
    result.name =
        in.at(TokenKind::kString) ? string(in, "a setting's name") : setting_name(in, "a setting's name");
    if (!is_zone && !in.accept("=") && !in.accept("TO")) in.expected("'=' or TO");
  }
  if (result.name.text.empty()) in.reject(result.name.span, "a setting's name cannot be empty");
  const Span span = in.span();
  const bool is_default = in.accept("DEFAULT") || (result.name.text == "timezone" && in.accept("LOCAL"));
  result.value = is_default ? leaf(ast::ExprKind::kDefault, span) : setting_value(in);
  while (result.value.kind == ast::ExprKind::kString && in.accept(","))
    result.value.text += ", " + name_or_string(in, "a value").text;
  return result;
}

// reset := RESET (ALL | setting_name)
ast::Set reset(TokenStream& in) {
  const Span span = in.span();
  return {in.accept("ALL") ? ast::Name() : setting_name(in, "a setting's name or ALL"),
          leaf(ast::ExprKind::kDefault, span)};
}

// show_setting := SHOW setting_name
ast::ShowSetting show_setting(TokenStream& in) {
  return {setting_name(in, "TABLES, VIEWS, COLUMNS, CREATE or a setting's name")};
}

}  // namespace freshet::grammar
