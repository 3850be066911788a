// What can be known of a statement without running it.
#include "db/access/authorization.h"
#include "db/statement.h"
#include "db/statements/procedure.h"
#include "function/cast_decimal.h"
#include "plan/expressions/type_binder.h"
#include "plan/queries/query_binder.h"
#include "plan/views/stream_binder.h"
#include "sql/parser.h"
#include "sql/token_stream.h"

namespace freshet {
namespace {

std::string_view transaction_command(const ast::Transaction& statement) {
  // In the order of its actions.
  constexpr auto kCommands = std::to_array<std::string_view>(
      {"BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE", "ROLLBACK TO", "SET", "SET"});
  return kCommands[static_cast<size_t>(statement.action)];
}

// The first word, and after CREATE and the like those for the kind of object.
std::string leading_words(std::string_view text) {
  TokenStream in(text);
  std::string words = upper_name(in.take().text);
  // Only an INSERT that starts a persistent query comes here.
  if (words == "INSERT" || words == "WITH") return "CREATE QUERY";
  if (words == "TRUNCATE") return "TRUNCATE TABLE";
  if (words != "CREATE" && words != "ALTER" && words != "DROP" && words != "REFRESH") return words;
  while (in.accept("OR REPLACE") || in.accept("UNIQUE") || in.accept("SOURCE")) {
  }
  if (in.at("MATERIALIZED") || in.at("LIVE") || in.at("SERVICE")) words += ' ' + upper_name(in.take().text);
  return words + ' ' + upper_name(in.take().text);
}

// Sets the run's fields, which for a COPY from the host are those that it takes.
struct Describer {
  Execution& run;

  Status query(const ast::Query& node) const {
    if (calls_procedure(node)) return describe_procedures(run, node);
    const Database::Lock lock = run.database.lock_for_publishing();
    TRY_ASSIGN(Plan plan, bind_query(run.binding, node));
    run.fields = std::move(plan.fields);
    return {};
  }

  Status subscription(const ast::Query& node) const {
    const Database::Lock lock = run.database.lock_for_publishing();
    TRY_ASSIGN(const Plan plan, is_push_query(run.database.catalog(), node)
                                    ? bind_push_query(run.binding, node, 0)
                                    : bind_query(run.binding, node));
    run.fields = event_fields(plan.fields);
    return {};
  }

  Status copied_columns(const ast::CopyFrom& node) const {
    const Database::Lock lock = run.database.lock_for_publishing();
    TRY_ASSIGN(const auto table, insertable_table(run.database.catalog(), node.table));
    TRY_ASSIGN(const auto columns, table->written_columns(node.columns));
    for (const size_t column : columns) run.fields.push_back(table->fields[column]);
    return {};
  }

  template <class Node>
  Status operator()(const Node& node) const {
    const bool has_parameters = !run.runtime.parameters.empty();
    if constexpr (kIsOneOf<Node, ast::Query>) {
      return query(node);
    } else if constexpr (kIsOneOf<Node, ast::Subscribe>) {
      return subscription(*node.query);
    } else if constexpr (kIsOneOf<Node, ast::Insert, ast::Update, ast::Delete>) {
      if (!has_parameters && node.returning.empty()) return {};
      const Database::Lock lock = run.database.lock_for_publishing();
      return describe_write(run, node);
    } else if constexpr (kIsOneOf<Node, ast::CopyFrom>) {
      if (node.from_host) return copied_columns(node);
    } else if constexpr (kIsOneOf<Node, ast::CreateTable, ast::CopyTo, ast::Produce, ast::CallProcedure>) {
      if (has_parameters && node.query) TRY(query(*node.query));
      run.fields.clear();
    } else if constexpr (kIsOneOf<Node, ast::ShowCreate, ast::ShowTables, ast::Describe, ast::ShowSetting,
                                  ast::ShowAccess>) {
      // These only read the catalog.
      return execute(run, node);
    } else if constexpr (kIsOneOf<Node, ast::Explain>) {
      if (has_parameters) TRY(std::visit(*this, node.statement->node));
      run.fields = plan_fields();
    } else if constexpr (kIsOneOf<Node, ast::ControlQuery>) {
      if (node.action == ast::ControlQuery::Action::kExplain) run.fields = plan_fields();
    } else if constexpr (kIsOneOf<Node, ast::CheckView>) {
      run.fields = check_fields();
    } else if constexpr (kIsOneOf<Node, ast::PrintTopic>) {
      run.fields = {{"offset", TypeId::kInt64},
                    {"timestamp", TypeId::kInt64},
                    {"key", TypeId::kText},
                    {"value", TypeId::kText}};
    }
    return {};
  }
};

std::string command_of(const ast::Statement& statement, std::string_view text) {
  if (statement.hosting) return std::string(statement.hosting->command);
  const std::string_view command = std::visit(
      []<class Node>([[maybe_unused]] const Node& node) -> std::string_view {
        if constexpr (kIsOneOf<Node, ast::Transaction>) return transaction_command(node);
        if (kIsOneOf<Node, ast::Query>) return "SELECT";
        if (kIsOneOf<Node, ast::Subscribe>) return "SUBSCRIBE";
        if (kIsOneOf<Node, ast::Insert>) return "INSERT";
        if (kIsOneOf<Node, ast::Produce>) return "PRODUCE";
        if (kIsOneOf<Node, ast::Update>) return "UPDATE";
        return kIsOneOf<Node, ast::Delete> ? "DELETE" : "";
      },
      statement.node);
  return command.empty() ? leading_words(text_at(text, statement.span)) : std::string(command);
}

}  // namespace

const std::string& Statement::command() {
  if (command_.empty()) command_ = command_of(tree_, text_);
  return command_;
}

Status Statement::declare(size_t index, std::string_view type) {
  TRY_ASSIGN(const ast::TypeName name, parse_type(type));
  Execution run(*session_, type);
  TRY_ASSIGN(const Type bound, bind_type(run.binding, name));
  declared_[index] = {value_type(bound), bound.is_decimal() && !bound.is_uint64() && name.parameters.empty()};
  return {};
}

Result<Value> Statement::as_declared(size_t index, const Value& value) const {
  const auto declared = declared_.find(index);
  if (declared == declared_.end() || declared->second.type == value.type()) return value;
  const auto& [type, keeps_digits] = declared->second;
  if (value.is_null()) return Value(type);
  const std::optional<Type> exact =
      keeps_digits ? exact_type({value.type(), &value, value.type().is_text()}) : std::nullopt;
  Result<Value> converted = cast_value(value, exact.value_or(type));
  if (!converted) return std::move(converted.error()).within(concat("parameter $", index + 1));
  return converted;
}

Result<Statement::Description> Statement::describe() const {
  Execution run(*session_, text_);
  run.span = tree_.span;
  run.runtime.environment = session_->start_statement();
  TRY(located(pass_parameters(run, true), tree_.span));
  Status described = is_logged_as_sql(tree_) || std::holds_alternative<ast::CreateTable>(tree_.node)
                         ? Status()
                         : authorize_reader(run, tree_.node);
  if (described) described = std::visit(Describer{run}, tree_.node);
  if (!described) return run.without_suggestion(std::move(described.error())).at(tree_.span);
  std::vector<Field> inputs;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const auto met = run.binding.parameter_types.emplace(i, run.runtime.parameters[i].type()).first;
    inputs.push_back({concat('$', i + 1), met->second});
  }
  if (std::holds_alternative<ast::CopyFrom>(tree_.node)) inputs = std::exchange(run.fields, {});
  const auto without_rows = [&](std::vector<Field> fields) {
    auto list = std::make_unique<Execution>(*session_, text_);
    list->give(std::move(fields), {});
    return list;
  };
  return Description{without_rows(std::move(inputs)), without_rows(run.fields)};
}

}  // namespace freshet
