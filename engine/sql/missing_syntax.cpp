#include "sql/missing_syntax.h"

#include <algorithm>
#include <array>

#include "sql/grammar.h"

namespace freshet {
namespace {

struct MissingSyntax {
  // Phrases with '|' between them. In one, ';' is the start of the statement, '_' any name, '#' any number, a
  // quote any string and '~' any token. '^' stands before the token at which parsing fails. Without it, that
  // is the first, or the second if the first was read as an alias.
  const char* patterns;
  const char* instead;
  // Where the phrase's own words would not do.
  const char* name = nullptr;
};

constexpr auto kMissingSyntax = std::to_array<MissingSyntax>({
    {") ^ =>", kInPlaceOfLambda, "a lambda"},
    {"? _|? #|? '", "for a ? b : c, write CASE WHEN a THEN b ELSE c END", "the operator ?"},
    {"^ .#", "write (t).f1", "t.1"},
    {"^ AS _ )", "name it in the select list", "an alias inside an expression"},
    {"IN ^ _", "write IN (SELECT ... FROM name)", "IN without parentheses"},
    {"* EXCEPT ^ _|* EXCEPT ~ ^ _", "write * EXCLUDE (a, b)"},
    {"* ^ APPLY", "list the columns"},
    {"SELECT TOP ^ #", "use LIMIT"},
    {"DIV #|DIV _|MOD #|MOD _", "write intDiv(a, b) or a % b"},
    {"REGEXP '|SIMILAR TO", "write a ~ 'regular expression'"},
    {"SEMI JOIN|ANTI JOIN", "write WHERE EXISTS (...) or WHERE NOT EXISTS (...)"},
    {"SPLICE JOIN", "use ASOF JOIN"},
    {"WINDOW JOIN", "join on a range of time, and use GROUP BY"},
    {"LEFT ^ ARRAY JOIN", "write LEFT JOIN unnest(a) AS x ON true"},
    {"SAMPLE #|TABLESAMPLE _", "use WHERE or LIMIT"},
    {"LATEST BY", "write LATEST ON ts PARTITION BY key"},
    {"PIVOT ~ _ ^ ~", "write sum(x) FILTER (WHERE ...) for each column"},
    {"WITH TOTALS|WITH ROLLUP|WITH CUBE", "write GROUP BY ROLLUP (a, b) or CUBE (a, b)"},
    {"WITH FILL", "use SAMPLE BY with FILL, or time_bucket_gapfill()"},
    {"WITH TIES", "write QUALIFY rank() OVER (ORDER BY ...) <= n"},
    {"FOR UPDATE", "leave it out: there is one writer at a time"},
    {"INTO OUTFILE|FORMAT _", "use COPY with its option FORMAT"},
    {"CREATE ^ TEMPORARY|CREATE ^ TEMP|CREATE ^ UNLOGGED", "create a plain table"},
    {"CREATE ^ DATABASE|DROP ^ DATABASE|CREATE ^ SCHEMA|; ^ USE",
     "a connection has one database and one schema"},
    {"CREATE ^ DICTIONARY", "join a table"},
    {"CREATE ^ TRIGGER|CREATE ^ WINDOW VIEW", "create a materialized view"},
    {"SOURCE ^ CONNECTOR|SINK CONNECTOR", "use COPY, or a stream over a topic"},
    {"; ^ WATCH", "use SUBSCRIBE TO"},
    {"; ^ MERGE INTO", "use INSERT ... ON CONFLICT"},
    {"; ^ EXCHANGE TABLES", "use RENAME TABLE"},
    {"ALTER ^ STREAM", "use CREATE OR REPLACE STREAM"},
    {"EXPLAIN ^ SYNTAX|CREATE ^ TYPE|CREATE ^ SEQUENCE|; ^ ATTACH|; ^ DETACH|; ^ KILL|; ^ COMMENT ON|; ^ "
     "DEFINE|; ^ REINDEX",
     ""},
});

// The tokens before the one at fault, that one, and those after it.
constexpr size_t kTokensBefore = 3;
using Surroundings = std::array<Token, (2 * kTokensBefore) + 1>;

std::optional<Surroundings> tokens_around(std::string_view text, uint32_t position) {
  Surroundings tokens;
  tokens.back().text = ";";
  Lexer lexer(text);
  const auto shift = [&] {
    std::shift_left(tokens.begin(), tokens.end(), 1);
    return tokens.back() = lexer.next();
  };
  for (Token token = shift(); token.text.data() != text.data() + position; token = shift()) {
    if (token.text.empty() || token.text.data() > text.data() + position) return std::nullopt;
  }
  for (size_t i = 0; i < kTokensBefore; ++i) shift();
  return tokens;
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

// The sign that stands for such a token in a pattern.
std::string_view sign_of(const Token& token) {
  if (grammar::is_name(token)) return "_";
  if (token.kind != TokenKind::kNumber || !is_digit(token.text.back())) return token.text.substr(0, 1);
  return token.text.front() == '.' ? ".#" : "#";
}

// The pattern's own words, if it fits the tokens from `at` on.
std::optional<std::string> fit_at(std::string_view pattern, const Surroundings& tokens, size_t at) {
  std::string words;
  while (!pattern.empty()) {
    const std::string_view part = take_until(pattern, ' ');
    if (part == "^") continue;
    const Token& token = tokens[at++];
    if (part == "~") continue;
    if (starts_phrase(token, part)) {
      words += concat(words.empty() ? "" : " ", part);
    } else if (part != sign_of(token)) {
      return std::nullopt;
    }
  }
  return words;
}

std::optional<std::string> fit(std::string_view pattern, const Surroundings& tokens) {
  if (const size_t mark = pattern.find('^'); mark != std::string_view::npos)
    return fit_at(pattern, tokens,
                  kTokensBefore - static_cast<size_t>(std::ranges::count(pattern.substr(0, mark), ' ')));
  std::optional<std::string> words = fit_at(pattern, tokens, kTokensBefore);
  // In `WHERE format x`, the word is a column.
  const bool may_be_alias = sign_of(tokens[kTokensBefore - 2]).find_first_of("_#')]") == 0;
  return words || !may_be_alias ? words : fit_at(pattern, tokens, kTokensBefore - 1);
}

}  // namespace

Error not_supported(std::string_view what, std::string_view instead) {
  return fail(ErrorCode::kUnsupported, what, " is not supported").with_hint(std::string(instead));
}

Error name_missing_syntax(std::string_view text, Error error) {
  if (error.code() != ErrorCode::kSyntax) return error;
  const std::optional<Surroundings> tokens = tokens_around(text, error.span().begin);
  if (!tokens) return error;
  for (const auto& [patterns, instead, name] : kMissingSyntax) {
    for (std::string_view rest = patterns; !rest.empty();) {
      if (const std::optional<std::string> words = fit(take_until(rest, '|'), *tokens))
        return not_supported(name != nullptr ? name : *words, instead).at(error.span());
    }
  }
  return error;
}

}  // namespace freshet
