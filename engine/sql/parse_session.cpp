// Transactions, and the statements that a server completes: cursors, and COPY with its client.
#include "sql/grammar.h"

namespace freshet::grammar {
namespace {

using TransactionAction = ast::Transaction::Action;

// isolation_level := SERIALIZABLE | REPEATABLE READ | READ COMMITTED | READ UNCOMMITTED
std::string isolation_level(TokenStream& in) {
  for (const std::string_view level :
       {"SERIALIZABLE", "REPEATABLE READ", "READ COMMITTED", "READ UNCOMMITTED"}) {
    if (in.accept(level)) return fold_name(level);
  }
  in.expected("an isolation level");
  return {};
}

// A transaction that only reads never fails to serialize, so DEFERRABLE has nothing to wait for.
// modes := {(READ ONLY | READ WRITE | ISOLATION LEVEL isolation_level | [NOT] DEFERRABLE) [',']}
ast::Transaction with_modes(TokenStream& in, ast::Transaction result) {
  for (;; in.accept(",")) {
    if (in.accept_clause("ISOLATION LEVEL")) {
      result.isolation = isolation_level(in);
    } else if (const bool read_only = in.accept("READ ONLY"); read_only || in.accept("READ WRITE")) {
      result.read_only = read_only;
    } else if (!in.accept("DEFERRABLE") && !in.accept("NOT DEFERRABLE")) {
      return result;
    }
  }
}

// savepoint := [SAVEPOINT] name
ast::Transaction savepoint(TokenStream& in, TransactionAction action) {
  if (is_name(in.peek())) in.accept("SAVEPOINT");
  return {.action = action, .savepoint = name(in, "a savepoint's name")};
}

void add_host_option(ast::Statement& out, std::string_view option, std::string value) {
  out.hosting->options.emplace_back(option, std::move(value));
}

// The protocol's own names keep their case, so a bare one is folded as in PostgreSQL.
// session_object := ALL | name
void session_object(TokenStream& in, ast::Statement& out, bool allows_all) {
  if (allows_all && in.accept("ALL")) return;
  const ast::Name given = name(in, "a name");
  add_host_option(out, "name", given.quoted ? given.text : fold_name(given.text));
}

// declare := DECLARE name {BINARY | INSENSITIVE | NO SCROLL} CURSOR [(WITH | WITHOUT) HOLD] FOR row_source
void declare(TokenStream& in, ast::Statement& out) {
  session_object(in, out, false);
  if (in.accept("BINARY")) add_host_option(out, "binary", "true");
  while (in.accept("INSENSITIVE") || in.accept("NO SCROLL")) {
  }
  in.refuse("SCROLL");
  in.expect("CURSOR");
  if (!in.accept("WITHOUT HOLD") && in.accept("WITH HOLD")) add_host_option(out, "hold", "true");
  in.expect("FOR");
  out.node = row_source(in);
}

// fetch := (FETCH | MOVE) [NEXT | [FORWARD] [integer | ALL]] [FROM | IN] name
void fetch(TokenStream& in, ast::Statement& out) {
  for (const std::string_view direction :
       {"PRIOR", "FIRST", "LAST", "ABSOLUTE", "RELATIVE", "BACKWARD", "-"}) {
    if (in.peek().kind != TokenKind::kEnd && in.at(direction))
      in.reject(in.span(), "a cursor only moves forward, with NEXT or FORWARD", ErrorCode::kUnsupported);
  }
  if (in.peek().kind != TokenKind::kEnd && !in.accept("NEXT")) in.accept("FORWARD");
  if (!in.accept("ALL"))
    add_host_option(out, "count", concat(in.at(TokenKind::kNumber) ? whole_number(in, "a count") : 1));
  if (!in.accept("FROM")) in.accept("IN");
  session_object(in, out, false);
}

// copy_columns := '*' | name, ...
void copy_columns(TokenStream& in, ast::Statement& out, std::string_view option) {
  do {
    add_host_option(out, option, in.accept("*") ? "*" : name(in, "a column name").text);
  } while (in.accept(","));
}

// copy_option := label [string | integer | label | '*' | '(' copy_columns ')']
void copy_option(TokenStream& in, ast::Statement& out) {
  const std::string option = fold_name(label(in, "an option name").text);
  if (in.accept("(")) {
    copy_columns(in, out, option);
    in.expect(")");
  } else if (in.at(",") || in.at(")")) {
    add_host_option(out, option, "true");
  } else if (in.at(TokenKind::kWord)) {
    add_host_option(out, option, fold_name(in.take().text));
  } else {
    add_host_option(out, option, unquote(in.take()));
  }
}

// old_copy_option := BINARY | CSV | HEADER | FREEZE | (DELIMITER | NULL | QUOTE | ESCAPE | ENCODING) [AS]
// string
//                  | FORCE (QUOTE | NOT NULL | NULL) copy_columns
bool accept_old_copy_option(TokenStream& in, ast::Statement& out) {
  const std::string word = fold_name(in.token().text);
  if (in.accept("BINARY") || in.accept("CSV")) {
    add_host_option(out, "format", word);
  } else if (in.accept("HEADER") || in.accept("FREEZE")) {
    add_host_option(out, word, "true");
  } else if (in.accept("DELIMITER") || in.accept("NULL") || in.accept("QUOTE") || in.accept("ESCAPE") ||
             in.accept("ENCODING")) {
    in.accept("AS");
    add_host_option(out, word, string(in, "a value").text);
  } else if (in.accept("FORCE QUOTE")) {
    copy_columns(in, out, "force_quote");
  } else if (const bool negated = in.accept("FORCE NOT NULL"); negated || in.accept("FORCE NULL")) {
    copy_columns(in, out, negated ? "force_not_null" : "force_null");
  } else {
    return false;
  }
  return true;
}

bool at_client_copy(TokenStream& in) {
  if (!in.at("COPY")) return false;
  Lexer ahead = in.lookahead();
  int depth = 0;
  for (Token token = ahead.next(); token.kind != TokenKind::kEnd; token = ahead.next()) {
    depth += static_cast<int>(token.text == "(") - static_cast<int>(token.text == ")");
    if (depth != 0 || (!starts_phrase(token, "FROM") && !starts_phrase(token, "TO"))) continue;
    token = ahead.next();
    return starts_phrase(token, "STDIN") || starts_phrase(token, "STDOUT");
  }
  return false;
}

// client_copy := COPY (object_name [column_names] (FROM STDIN | TO STDOUT) | '(' row_source ')' TO STDOUT)
//                [WITH] ('(' copy_option, ... ')' | {old_copy_option})
void client_copy(TokenStream& in, ast::Statement& out) {
  in.take();
  if (in.accept("(")) {
    out.node = row_source(in);
    in.expect(")");
    in.expect("TO STDOUT");
  } else {
    ast::CopyFrom target{object_name(in, "a table name")};
    if (in.at("(")) target.columns = column_names(in);
    if (in.accept_clause("FROM STDIN")) {
      out.hosting->command = "COPY FROM STDIN";
      target.from_host = true;
      out.node = std::move(target);
    } else {
      in.expect("TO STDOUT");
      out.node = *select_columns(std::move(target.table), std::move(target.columns));
    }
  }
  in.accept("WITH");
  if (!in.accept("(")) {
    while (accept_old_copy_option(in, out)) {
    }
    return;
  }
  do {
    copy_option(in, out);
  } while (in.accept(","));
  in.expect(")");
}

// discard := DISCARD (ALL | PLANS | SEQUENCES | TEMP | TEMPORARY)
void discard(TokenStream& in, ast::Statement& out) {
  for (const std::string_view command :
       {"DISCARD ALL", "DISCARD PLANS", "DISCARD SEQUENCES", "DISCARD TEMP", "DISCARD TEMPORARY"}) {
    if (!in.accept(command)) continue;
    out.hosting->command = command;
    if (command == "DISCARD ALL") out.node = ast::Set{};
    return;
  }
  in.take();
  in.expected("ALL, PLANS, SEQUENCES or TEMP");
}

}  // namespace

// transaction := (BEGIN [DEFERRED | IMMEDIATE | EXCLUSIVE] [TRANSACTION | WORK] | START TRANSACTION) modes
//              | SET [SESSION CHARACTERISTICS AS] TRANSACTION modes
//              | (COMMIT | END | ROLLBACK | ABORT) [TRANSACTION | WORK]
//              | SAVEPOINT name | RELEASE savepoint | ROLLBACK [TRANSACTION | WORK] TO savepoint
std::optional<ast::Transaction> accept_transaction(TokenStream& in) {
  if (in.accept("BEGIN") || in.accept_clause("START TRANSACTION")) {
    const bool immediate = !in.accept("DEFERRED") && (in.accept("IMMEDIATE") || in.accept("EXCLUSIVE"));
    if (!in.accept("TRANSACTION")) in.accept("WORK");
    return with_modes(in, {.immediate = immediate});
  }
  if (in.accept("SET TRANSACTION")) return with_modes(in, {TransactionAction::kSetModes});
  if (in.accept("SET SESSION CHARACTERISTICS AS TRANSACTION"))
    return with_modes(in, {TransactionAction::kSetDefaultModes});
  if (in.accept("SAVEPOINT")) return savepoint(in, TransactionAction::kSavepoint);
  if (in.accept("RELEASE")) return savepoint(in, TransactionAction::kRelease);
  const bool commits = in.accept("COMMIT") || in.accept("END");
  if (!commits && !in.accept("ROLLBACK") && !in.accept("ABORT")) return std::nullopt;
  if (!in.accept("TRANSACTION")) in.accept("WORK");
  if (!commits && in.accept("TO")) return savepoint(in, TransactionAction::kRollbackTo);
  in.refuse("AND CHAIN");
  return ast::Transaction{commits ? TransactionAction::kCommit : TransactionAction::kRollback};
}

// hosted := client_copy | declare | fetch | (CLOSE | DEALLOCATE [PREPARE]) session_object | discard
//         | UNLISTEN ('*' | name)
bool accept_hosted(TokenStream& in, ast::Statement& out) {
  const auto host_as = [&](std::string_view command) {
    out.hosting = {command};
    out.node = ast::Needless{};
  };
  if (at_client_copy(in)) {
    host_as("COPY TO STDOUT");
    client_copy(in, out);
  } else if (in.accept("DECLARE")) {
    host_as("DECLARE CURSOR");
    declare(in, out);
  } else if (const bool fetches = in.accept("FETCH"); fetches || in.accept("MOVE")) {
    host_as(fetches ? "FETCH" : "MOVE");
    fetch(in, out);
  } else if (const bool closes = in.accept("CLOSE"); closes || in.accept("DEALLOCATE")) {
    host_as(closes ? "CLOSE CURSOR" : "DEALLOCATE");
    if (!closes && in.peek().kind != TokenKind::kEnd) in.accept("PREPARE");
    session_object(in, out, true);
  } else if (in.at("DISCARD")) {
    host_as({});
    discard(in, out);
  } else if (in.accept("UNLISTEN")) {
    host_as("UNLISTEN");
    if (!in.accept("*")) name(in, "a channel");
  }
  for (const std::string_view word : {"LISTEN", "NOTIFY", "PREPARE", "EXECUTE"}) {
    if (!out.hosting) in.refuse(word);
  }
  return out.hosting.has_value();
}

}  // namespace freshet::grammar
