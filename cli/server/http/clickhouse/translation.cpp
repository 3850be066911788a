#include "server/http/clickhouse/translation.h"

#include "display.h"
#include "quoting.h"
#include "text.h"

namespace freshet::cli {
namespace {

using TokenKind = SqlToken::Kind;

Refusal bad_parameter(std::string_view name, const std::string& fault) {
  return {400, "BAD_QUERY_PARAMETER", "the parameter '" + printable(name) + "' " + fault};
}

// An array, a tuple or a map as SQL. Nothing but constants gets through, and all of it is one expression.
std::optional<std::string> nested_literal(std::string_view value) {
  SqlScanner in(value, /*has_escapes=*/true);
  std::string sql;
  std::string closers;
  do {
    const SqlToken token = in.next();
    if (token.is_one_of({"[", "(", "{"})) {
      closers += token.is("[") ? ']' : token.is("(") ? ')' : '}';
      sql += token.is("{") ? "map(" : token.is("(") ? "tuple(" : "[";
    } else if (!closers.empty() && token.is(std::string(1, closers.back()))) {
      closers.pop_back();
      sql += token.is("]") ? "]" : ")";
    } else if (token.kind == TokenKind::kString) {
      sql += string_literal(string_value(token)) + " ";
    } else if (token.is_one_of({"nan", "inf"})) {
      sql += "CAST('" + std::string(token.text) + "' AS Float64) ";
    } else if (token.kind == TokenKind::kNumber ||
               token.is_one_of({"NULL", "TRUE", "FALSE", "-", "+", ",", ":"})) {
      sql.append(token.is(":") ? "," : token.text) += ' ';
    } else {
      return std::nullopt;
    }
  } while (!closers.empty());
  return in.rest().empty() ? std::optional(sql) : std::nullopt;
}

// What is within Nullable() and LowCardinality().
std::string_view base_type(std::string_view type) {
  SqlScanner in(type);
  while (in.accept("Nullable") || in.accept("LowCardinality")) in.accept("(");
  return in.next().text;
}

class Translator {
 public:
  Translator(std::string_view text, const Fields& parameters)
      : in_(text, /*has_escapes=*/true), parameters_(parameters) {}

  Translation run() && {
    const SqlScanner start = in_;
    if (in_.accept("INSERT") && in_.accept("INTO") && read_insert()) return std::move(out_);
    in_ = start;
    while (true) {
      const std::string_view before = in_.rest();
      const SqlToken token = in_.next();
      out_.sql += before.substr(0, before.size() - in_.rest().size() - token.text.size());
      if (token.kind == TokenKind::kEnd) return std::move(out_);
      add(token);
      before_last_ = std::exchange(last_, token);
    }
  }

 private:
  void add(const SqlToken& token) {
    if (token.kind == TokenKind::kString) {
      out_.sql += string_literal(string_value(token));
    } else if (token.is("{") && is_at_parameter()) {
      out_.sql += " " + parameter() + " ";
    } else if (token.is("{")) {
      ++open_maps_;
      out_.sql += "map(";
    } else if (token.is("}") && open_maps_ != 0) {
      --open_maps_;
      out_.sql += ')';
    } else if (token.is(":") && open_maps_ != 0 && !last_.is(":") && !in_.peek().is(":")) {
      out_.sql += ',';
    } else if (token.is("FORMAT") && is_at_format()) {
      out_.format = ClickHouseFormat::named(in_.next().text);
    } else {
      out_.sql += token.text;
    }
  }

  // A column may be called format too.
  bool is_at_format() const {
    SqlScanner ahead = in_;
    const SqlToken name = ahead.next();
    const SqlToken after = ahead.next();
    return name.kind == TokenKind::kWord && !name.is_one_of({"ASC", "DESC", "END", "FINAL"}) &&
           (after.kind == TokenKind::kEnd || after.is_one_of({";", "SETTINGS"})) &&
           !last_.is_one_of({"SELECT", "FROM", "JOIN", "AS", ",", "."});
  }

  bool is_at_parameter() const {
    SqlScanner ahead = in_;
    return ahead.next().kind == TokenKind::kWord && ahead.accept(":") &&
           ahead.next().kind == TokenKind::kWord;
  }

  struct Parameter {
    std::string_view name;
    std::string type;
    std::string value;
  };

  // After the opening brace.
  Parameter read_parameter() {
    Parameter read{in_.next().text};
    in_.next();
    for (SqlToken token; !(token = in_.next()).is("}"); read.type.append(token.text) += ' ') {
      if (token.kind == TokenKind::kEnd) throw bad_parameter(read.name, "lacks its closing brace");
    }
    const auto value = find_field(parameters_, "param_" + std::string(read.name));
    if (!value)
      throw Refusal(400, "UNKNOWN_QUERY_PARAMETER",
                    "the parameter '" + printable(read.name) + "' has no value");
    read.value = *value;
    return read;
  }

  std::string parameter() {
    const Parameter given = read_parameter();
    const std::string_view base = base_type(given.type);
    const auto cast = [&](const std::string& sql) { return "CAST(" + sql + " AS " + given.type + ")"; };
    if (base == "Identifier") return in_quotes(unescaped(given.value), '"');
    if (given.value == "\\N") return cast("NULL");
    if (base == "String") return string_literal(unescaped(given.value));
    const bool is_number = !given.value.empty() &&
                           given.value.find_first_not_of("0123456789.") == std::string::npos &&
                           parse_number<double>(given.value);
    if (base.starts_with("DateTime") && is_number) return cast("toDateTime64(" + given.value + ", 6)");
    if (base != "Array" && base != "Tuple" && base != "Map")
      return cast(string_literal(unescaped(given.value)));
    const std::optional<std::string> nested = nested_literal(trim(given.value));
    if (!nested) throw bad_parameter(given.name, "is not a constant of the type " + std::string(base));
    const bool is_bracketed_list = last_.is("(") && before_last_.is("IN") && in_.peek().is(")");
    if (base != "Array" || !nested->starts_with('[') || (!last_.is("IN") && !is_bracketed_list))
      return cast(*nested);
    const std::string list =
        *nested == "[]" ? "SELECT arrayJoin(" + cast("[]") + ")" : nested->substr(1, nested->size() - 2);
    return is_bracketed_list ? list : "(" + list + ")";
  }

  std::optional<std::string> read_name() {
    if (in_.accept("{"))
      return is_at_parameter() ? std::optional(unescaped(read_parameter().value)) : std::nullopt;
    return in_.peek().is_name() ? std::optional(in_.next().unquoted()) : std::nullopt;
  }

  bool read_columns(FormattedInsert& insert) {
    if (!in_.accept("(")) return true;
    if (in_.accept("*")) {
      insert.is_except = true;
      if (in_.accept(")")) return true;
      if (!in_.accept("EXCEPT") || !in_.accept("(")) return false;
    }
    do {
      const std::optional<std::string> column = read_name();
      if (!column) return false;
      insert.columns.push_back(*column);
    } while (in_.accept(","));
    return in_.accept(")") && (!insert.is_except || in_.accept(")"));
  }

  // After INSERT INTO. If it has no FORMAT, this is false and the engine is to read it all.
  bool read_insert() {
    in_.accept("TABLE");
    FormattedInsert insert;
    std::optional<std::string> table = read_name();
    std::optional<std::string> database;
    if (in_.accept(".")) database = std::exchange(table, read_name());
    if (!table || !read_columns(insert)) return false;
    std::vector<std::string> notices;
    for (bool has_more = in_.accept("SETTINGS"); has_more; has_more = in_.accept(",")) {
      notices.push_back("the setting '" + in_.next().unquoted() + "' has no effect");
      if (!in_.accept("=")) return false;
      in_.next();
    }
    if (!in_.accept("FORMAT")) return false;
    if (database) check_database(*database);
    out_.format = ClickHouseFormat::named(in_.next().text);
    out_.notices = std::move(notices);
    insert.table = *table;
    // The rows start after the format's own line, if nothing else is on that.
    insert.rows = in_.rest();
    insert.rows.remove_prefix(std::min(insert.rows.find_first_not_of(' '), insert.rows.size()));
    if (insert.rows.starts_with('\r')) insert.rows.remove_prefix(1);
    if (insert.rows.starts_with('\n')) insert.rows.remove_prefix(1);
    out_.insert = std::move(insert);
    return true;
  }

  SqlScanner in_;
  const Fields& parameters_;
  Translation out_;
  SqlToken last_;
  SqlToken before_last_;
  size_t open_maps_ = 0;
};

}  // namespace

Translation translate(std::string_view text, const Fields& parameters) {
  return Translator(text, parameters).run();
}

std::string string_literal(std::string_view value) {
  std::string literal = "'";
  for (const char c : value) literal.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return literal + '\'';
}

std::string string_value(const SqlToken& token) {
  std::string escaped;
  for (size_t at = 1; at + 1 < token.text.size(); ++at) {
    if (token.text[at] == '\\') {
      escaped += token.text[at++];
    } else if (token.text[at] == '\'') {
      ++at;
    }
    escaped += token.text[at];
  }
  return unescaped(escaped);
}

void check_database(const std::string& name) {
  if (name == "default" || name == "public" || name == "freshet") return;
  throw Refusal(404, "UNKNOWN_DATABASE", "there is no database '" + printable(name) + "'",
                "the only one is 'default'");
}

}  // namespace freshet::cli
