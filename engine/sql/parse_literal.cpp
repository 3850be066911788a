// Numbers, strings, typed literals and durations.
#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "sql/grammar.h"

namespace freshet {
namespace {

using ast::Expr;
using ast::ExprKind;
using ast::TimeUnit;

struct UnitSpelling {
  std::string_view name;
  std::string_view keyword;
  std::string_view plural;
  std::string_view suffix;
  std::string_view letter;  // QuestDB's, where the suffix is longer
};

// In the order of TimeUnit.
constexpr auto kUnits = std::to_array<UnitSpelling>({
    {"nanosecond", "NANOSECOND", "NANOSECONDS", "ns", "n"},
    {"microsecond", "MICROSECOND", "MICROSECONDS", "us", "U"},
    {"millisecond", "MILLISECOND", "MILLISECONDS", "ms", "T"},
    {"second", "SECOND", "SECONDS", "s", "s"},
    {"minute", "MINUTE", "MINUTES", "m", "m"},
    {"hour", "HOUR", "HOURS", "h", "h"},
    {"day", "DAY", "DAYS", "d", "d"},
    {"week", "WEEK", "WEEKS", "w", "w"},
    {"month", "MONTH", "MONTHS", "M", "M"},
    {"year", "YEAR", "YEARS", "y", "y"},
});

constexpr auto kLiteralTypes = std::to_array<std::string_view>(
    {"BIGINT", "INT", "INTEGER", "SMALLINT", "DATE", "DATETIME", "TIME", "TIMESTAMP", "TIMESTAMPTZ",
     "TIMESTAMP_NS", "UUID", "DECIMAL", "NUMERIC", "BLOB", "BYTEA", "JSON", "JSONB"});

// Appends `text` without its underscores, each of which must lie between two digits.
bool append_digits(std::string& digits, std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '_') {
      digits.push_back(text[i]);
    } else if (i == 0 || i + 1 == text.size() || !is_digit(text[i - 1]) || !is_digit(text[i + 1])) {
      return false;
    }
  }
  return true;
}

std::optional<int64_t> to_integer(const std::string& digits) {
  int64_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, problem] = std::from_chars(digits.data(), end, value);
  if (stop != end || problem != std::errc()) return std::nullopt;
  return value;
}

std::optional<double> to_real(const std::string& digits) {
  double value = 0;
  const char* end = digits.data() + digits.size();
  // Versions of the library differ on whether infinity and zero are errors, but all store them.
  const auto [stop, problem] = fast_float::from_chars(digits.data(), end, value);
  if (stop != end || problem == std::errc::invalid_argument) return std::nullopt;
  return value;
}

bool at_number(TokenStream& in) {
  return in.at(TokenKind::kNumber) || (in.at("-") && in.peek().kind == TokenKind::kNumber);
}

// number := ['-'] (digits [L] | [digits] ['.' [digits]] [exponent])
void number(TokenStream& in, Expr& out) {
  const uint32_t begin = in.position();
  std::string digits = in.accept("-") ? "-" : "";
  const std::string_view text = in.take().text;
  out.span = in.since(begin);
  const bool is_long = text.ends_with('L') || text.ends_with('l');
  const bool separated_well = append_digits(digits, is_long ? text.substr(0, text.size() - 1) : text);
  if (const auto integer = to_integer(digits); separated_well && integer) {
    out.kind = ExprKind::kInteger;
    out.integer = *integer;
    return;
  }
  const auto real = to_real(digits);
  if (!separated_well || is_long || !real) {
    in.reject(out.span, "invalid number " + excerpt(text));
  } else if (std::isinf(*real)) {
    in.reject(out.span, concat("the number ", excerpt(text), " is out of range"), ErrorCode::kOverflow);
  } else {
    out.kind = ExprKind::kReal;
    out.real = *real;
    out.text = std::move(digits);
  }
}

// Makes the string in `node` a cast to `type`.
void cast_literal(TokenStream& in, Expr& node, ast::TypeName type) {
  grammar::wrap(in, node, ExprKind::kCast);
  node.span = in.since(type.span.begin);
  node.detail = std::make_shared<const ast::TypeName>(std::move(type));
}

std::string_view accept_interval_unit(TokenStream& in) {
  if (in.accept("QUARTER") || in.accept("QUARTERS")) return "quarter";
  const auto unit = grammar::accept_unit(in);
  return unit ? ast::unit_name(*unit) : std::string_view();
}

bool is_unit_word(const Token& token) {
  return std::ranges::any_of(kUnits, [&](const UnitSpelling& spelling) {
    return starts_phrase(token, spelling.keyword) || starts_phrase(token, spelling.plural);
  });
}

// Whether INTERVAL is followed by some arithmetic, and then by a unit.
bool at_computed_interval(const TokenStream& in) {
  if (!starts_phrase(in.token(), "INTERVAL")) return false;
  Lexer ahead = in.lookahead();
  Token token = ahead.next();
  if (starts_phrase(token, "BETWEEN") || starts_phrase(token, "LIKE") || starts_phrase(token, "ILIKE"))
    return false;
  if (token.text != "(" && !grammar::is_name(token)) return false;
  bool after_operand = false;
  for (int depth = 0; token.kind != TokenKind::kEnd && depth >= 0; token = ahead.next()) {
    const bool is_operator = token.kind == TokenKind::kSymbol && token.text.find_first_of("+-*/%.") == 0;
    if (depth == 0 && after_operand && !is_operator && token.text != "(") return is_unit_word(token);
    after_operand = !is_operator;
    depth += token.text == "(" ? 1 : 0;
    depth -= token.text == ")" ? 1 : 0;
  }
  return false;
}

// INTERVAL is also a good column name, so only what follows makes it a literal.
bool at_interval(TokenStream& in) {
  if (!starts_phrase(in.token(), "INTERVAL")) return false;
  const Token next = in.peek();
  if (next.kind == TokenKind::kString || next.kind == TokenKind::kNumber) return true;
  if (next.text != "-" || in.peek(2).kind != TokenKind::kNumber) return false;
  return is_unit_word(in.peek(3));
}

// interval := INTERVAL (string [unit] | number unit)
void interval(TokenStream& in, Expr& out) {
  const Span keyword = in.span();
  in.take();
  const uint32_t begin = in.position();
  grammar::accept_literal(in, out);
  std::string text = out.kind == ExprKind::kInteger ? concat(out.integer) : out.text;
  if (const std::string_view unit = accept_interval_unit(in); !unit.empty()) {
    text += concat(' ', unit);
  } else if (out.kind != ExprKind::kString) {
    in.expected("a unit of time");
  }
  out = grammar::string_leaf(std::move(text), in.since(begin));
  cast_literal(in, out, {.name = "interval", .span = keyword});
}

// bytes := X string, with no space between
bool accept_bytes(TokenStream& in, Expr& out) {
  if (!starts_phrase(in.token(), "X")) return false;
  const Token digits = in.peek();
  if (digits.kind != TokenKind::kString || digits.text.data() != in.token().text.data() + 1) return false;
  const Span keyword = in.span();
  in.take();
  const ast::Name value = grammar::string(in, "hex digits");
  out = grammar::string_leaf("\\x" + value.text, value.span);
  cast_literal(in, out, {.name = "blob", .span = keyword});
  return true;
}

}  // namespace

std::string_view ast::unit_name(TimeUnit unit) { return kUnits[static_cast<size_t>(unit)].name; }

namespace grammar {

std::optional<int64_t> whole_number(std::string_view digits) {
  std::string plain;
  if (digits.starts_with('-') || !append_digits(plain, digits)) return std::nullopt;
  return to_integer(plain);
}

int64_t whole_number(TokenStream& in, std::string_view what) {
  const auto value = whole_number(in.token().text);
  if (!value) in.expected(what);
  in.take();
  return value.value_or(0);
}

Expr leaf(ExprKind kind, Span span, int64_t integer) {
  return {.kind = kind, .span = span, .integer = integer};
}

Expr string_leaf(std::string text, Span span) {
  return {.kind = ExprKind::kString, .span = span, .text = std::move(text)};
}

// literal := number | string | parameter | NULL | TRUE | FALSE
bool accept_literal(TokenStream& in, Expr& out) {
  out.span = in.span();
  if (at_number(in)) {
    number(in, out);
  } else if (in.at(TokenKind::kString)) {
    out.kind = ExprKind::kString;
    out.quoted = in.token().text.starts_with('\'');
    out.text = unquote(in.take());
  } else if (in.at(TokenKind::kParameter)) {
    out.kind = ExprKind::kParameter;
    out.integer = in.take_parameter();
  } else if (in.accept("NULL")) {
    out.kind = ExprKind::kNull;
  } else if (in.at("TRUE") || in.at("FALSE")) {
    out.kind = ExprKind::kBoolean;
    out.integer = starts_phrase(in.take(), "TRUE") ? 1 : 0;
  } else {
    return false;
  }
  return true;
}

// typed_literal := interval | INTERVAL expression unit | bytes | (DATE | TIMESTAMP [(WITH | WITHOUT) TIME
// ZONE] | ...) string
bool accept_typed_literal(TokenStream& in, Expr& out) {
  if (accept_bytes(in, out)) return true;
  if (at_computed_interval(in)) {
    in.take();
    out.kind = ExprKind::kCall;
    expression(in, out.arguments.emplace_back());
    const std::string_view unit = accept_interval_unit(in);
    if (unit.empty()) in.expected("a unit of time");
    out.text = concat("tointerval", unit);
    return true;
  }
  if (at_interval(in)) {
    interval(in, out);
    return true;
  }
  if (std::ranges::none_of(kLiteralTypes,
                           [&](std::string_view word) { return starts_phrase(in.token(), word); })) {
    return false;
  }
  if (in.peek().kind != TokenKind::kString && !in.at("TIMESTAMP WITH TIME") &&
      !in.at("TIMESTAMP WITHOUT TIME")) {
    return false;
  }
  ast::TypeName type = type_name(in);
  ast::Name value = string(in, "a timestamp");
  out = string_leaf(std::move(value.text), value.span);
  cast_literal(in, out, std::move(type));
  return true;
}

// unit := NANOSECOND[S] | MICROSECOND[S] | ... | YEAR[S]
std::optional<TimeUnit> accept_unit(TokenStream& in) {
  for (size_t i = 0; i < kUnits.size(); ++i) {
    if (in.accept(kUnits[i].keyword) || in.accept(kUnits[i].plural)) return static_cast<TimeUnit>(i);
  }
  return std::nullopt;
}

// duration := digits suffix, as one token
ast::Duration duration(TokenStream& in, std::initializer_list<std::string_view> units,
                       std::string_view what) {
  const std::string_view text = in.token().text;
  const size_t digits = std::min(text.find_first_not_of("0123456789_"), text.size());
  const std::string_view suffix = text.substr(digits);
  const auto count = whole_number(text.substr(0, digits));
  if (!count || std::ranges::find(units, suffix) == units.end()) {
    in.expected(what);
    return {};
  }
  const auto index =
      std::ranges::find_if(
          kUnits, [&](const UnitSpelling& unit) { return unit.suffix == suffix || unit.letter == suffix; }) -
      kUnits.begin();
  const ast::Duration result{*count, static_cast<TimeUnit>(index), in.span()};
  in.take();
  return result;
}

}  // namespace grammar
}  // namespace freshet
