#include "printer/writer.h"

namespace freshet::printer {
namespace {

// Not reserved, but with a meaning of their own at the start of some operand, table, type or setting.
constexpr std::string_view kContextualWords =
    " any array cast char character concurrently cube current current_date current_schema current_timestamp"
    " current_user day days double exists hour hours index interval lateral linear list localtimestamp map"
    " microsecond microseconds millisecond milliseconds minute minutes month months names nanosecond"
    " nanoseconds none prev projection recursive role authorization rollup second seconds session_user some"
    " struct struct_pack symmetric table to transaction try_cast unbounded unnest values week weeks without"
    " year years ";

}  // namespace

bool needs_quotes(std::string_view name) {
  const Token token = Lexer(name).next();
  return token.kind != TokenKind::kWord || token.text != name || !grammar::is_name(token) ||
         kContextualWords.find(concat(' ', fold_name(name), ' ')) != std::string_view::npos;
}

std::string spelling(Writer& out, std::string_view name, bool quoted) {
  if (name.empty() || name.find('\0') != std::string_view::npos) out.obstacle = "such a name";
  return quoted || needs_quotes(name) ? quote(name, '"') : std::string(name);
}

std::string spelling(Writer& out, const ast::QualifiedName& name) {
  const std::string last = spelling(out, name.name.text, name.name.quoted);
  return name.schema.text.empty() ? last
                                  : concat(spelling(out, name.schema.text, name.schema.quoted), '.', last);
}

Writer& operator<<(Writer& out, std::string_view words) {
  if (words.empty()) return out;
  if (!out.text.empty() && !out.text.ends_with('(') && !words.starts_with(',') && !words.starts_with(')'))
    out.text += ' ';
  out.text += words;
  return out;
}

Writer& operator<<(Writer& out, int64_t number) { return out << concat(number); }
Writer& operator<<(Writer& out, const ast::Name& name) {
  return out << spelling(out, name.text, name.quoted);
}
Writer& operator<<(Writer& out, const ast::QualifiedName& name) { return out << spelling(out, name); }

Writer& operator<<(Writer& out, const ast::Duration& duration) {
  return out << concat(duration.count,
                       word_for(duration.unit, {"ns", "us", "ms", "s", "m", "h", "d", "w", "M", "y"}));
}

}  // namespace freshet::printer
