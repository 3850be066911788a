// The choice of statement; settings, transactions, what a server completes, and the shortest statements.
#include <algorithm>

#include "printer/writer.h"

namespace freshet::printer {
namespace {

std::string literal_type(const ast::TypeName& type) {
  if (type.name == "array") return literal_type(type.children[0]) + "[]";
  return type.name == "datetime32" ? "DateTime" : upper_name(type.name);
}

// Only literals can stand here, so a cast or a call was written as one.
Writer& write_setting_value(Writer& out, const ast::Expr& value) {
  constexpr std::string_view kMaker = "tointerval";
  if (value.kind == ast::ExprKind::kCast) return out << literal_type(*value.type()) << value.arguments;
  if (value.kind != ast::ExprKind::kCall) return out << value;
  return out << "INTERVAL (" << value.arguments << ")" << upper_name(value.text.substr(kMaker.size()));
}

Writer& operator<<(Writer& out, const ast::Set& set) {
  if (set.name.text.empty()) return out << "RESET ALL";
  // Only a string keeps its case, or holds a zero byte.
  const bool is_string =
      set.name.text != fold_name(set.name.text) || set.name.text.find('\0') != std::string::npos;
  out << "SET" << when(set.is_local, "LOCAL")
      << (is_string ? string_literal(set.name.text) : spelling(out, set.name.text, set.name.quoted));
  return write_setting_value(out << "=", set.value);
}

Writer& operator<<(Writer& out, const ast::ShowSetting& show) { return out << "SHOW" << show.name; }

Writer& operator<<(Writer& out, const ast::Transaction& transaction) {
  out << word_for(transaction.action, {"BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE", "ROLLBACK TO",
                                       "SET TRANSACTION", "SET SESSION CHARACTERISTICS AS TRANSACTION"})
      << when(transaction.immediate, "IMMEDIATE") << when(!transaction.isolation.empty(), "ISOLATION LEVEL")
      << upper_name(transaction.isolation);
  if (transaction.read_only) out << (*transaction.read_only ? "READ ONLY" : "READ WRITE");
  return transaction.savepoint.text.empty() ? out : out << transaction.savepoint;
}

Writer& operator<<(Writer& out, const ast::Explain& explain) {
  return out << "EXPLAIN (ANALYZE" << when(!explain.analyze, "FALSE") << clause(",", explain.idle_options)
             << ")" << *explain.statement;
}

Writer& operator<<(Writer& out, const ast::Describe& describe) {
  if (describe.query) return out << "DESCRIBE" << *describe.query;
  return out << "DESCRIBE" << describe.name << when(describe.extended, "EXTENDED");
}

Writer& operator<<(Writer& out, const ast::ShowCreate& show) {
  return out << "SHOW CREATE" << words_for(show.kind) << show.name;
}

Writer& operator<<(Writer& out, const ast::CallProcedure& call) {
  const ast::Expr& called = std::get<ast::Select>(call.query->body).items[0].expression;
  return out << "CALL" << called;
}

Writer& operator<<(Writer& out, const ast::CreateExtension& extension) {
  return out << "CREATE EXTENSION" << extension.name;
}

Writer& operator<<(Writer& out, const ast::Needless& needless) {
  return out << (needless.notice.starts_with("VACUUM") ? "VACUUM" : "CREATE FUNCTION f() RETURNS BIGINT");
}

Writer& operator<<(Writer& out, const ast::ShowTables& /*show*/) { return out << "SHOW TABLES"; }
Writer& operator<<(Writer& out, const ast::Checkpoint& /*checkpoint*/) { return out << "CHECKPOINT"; }

Writer& write_node(Writer& out, const ast::Statement& statement) {
  std::visit([&](const auto& node) { out << node; }, statement.node);
  return out;
}

Writer& write_client_copy(Writer& out, const ast::Statement& statement) {
  const bool is_output = statement.hosting->command == "COPY TO STDOUT";
  write_node(out << when(is_output, "COPY ("), statement) << when(is_output, ") TO STDOUT");
  const auto& options = statement.hosting->options;
  for (const auto& option : options)
    out << (&option == options.data() ? "(" : ",") << spelling(out, option.first)
        << string_literal(option.second);
  return out << when(!options.empty(), ")");
}

Writer& write_hosted(Writer& out, const ast::Statement& statement) {
  const auto option = [&](std::string_view key) {
    const auto& options = statement.hosting->options;
    const auto found = std::ranges::find_if(options, [&](const auto& each) { return each.first == key; });
    return found != options.end() ? found->second : "";
  };
  const std::string_view command = statement.hosting->command;
  if (command.starts_with("COPY")) return write_client_copy(out, statement);
  if (command.starts_with("DISCARD")) return out << command;
  if (command == "UNLISTEN") return out << "UNLISTEN *";
  const std::string name = option("name").empty() ? "ALL" : quote(option("name"), '"');
  if (command == "FETCH" || command == "MOVE")
    return out << command << (option("count").empty() ? "ALL" : option("count")) << "FROM" << name;
  if (command != "DECLARE CURSOR") return out << command.substr(0, command.find(' ')) << name;
  out << "DECLARE" << name << when(!option("binary").empty(), "BINARY") << "CURSOR"
      << when(!option("hold").empty(), "WITH HOLD") << "FOR";
  return write_node(out, statement);
}

}  // namespace

Writer& operator<<(Writer& out, const ast::Option& option) {
  return write_setting_value(out << option.name << "=", option.value);
}

Writer& operator<<(Writer& out, const ast::Statement& statement) {
  return statement.hosting ? write_hosted(out, statement) : write_node(out, statement);
}

}  // namespace freshet::printer
