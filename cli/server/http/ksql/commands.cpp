// POST /ksql
#include "display.h"
#include "quoting.h"
#include "server/http/arguments.h"
#include "server/http/ksql/ksql.h"
#include "server/http/row_reply.h"
#include "server/http/sql_scanner.h"
#include "text.h"

namespace freshet::cli {
namespace {

struct Entity {
  const char* type;
  Json::Members members;
};

// What a statement's first words tell, as in "create", "stream", "S".
struct Heading {
  explicit Heading(std::string_view sql) {
    SqlScanner in(sql);
    const SqlToken first = in.next();
    verb = to_lower(first.text);
    if (first.is_one_of({"CREATE", "DROP", "ALTER", "INSERT", "SHOW", "LIST"})) {
      while (in.peek().is_one_of({"OR", "REPLACE", "SOURCE", "ALL", "MATERIALIZED", "LIVE"})) in.next();
      noun = to_lower(in.next().text);
    }
    is_conditional = in.accept("IF");
    if (is_conditional) {
      in.accept("NOT");
      in.accept("EXISTS");
    }
    if (in.peek().is_name()) name = in.next().unquoted();
    names_one_thing = !name.empty() && (in.peek().is_one_of({";", "EXTENDED"}) || in.peek().text.empty());
  }

  std::string verb;
  std::string noun;
  std::string name;
  bool is_conditional = false;
  bool names_one_thing = false;
};

std::vector<std::string> ids_of_queries_into(const Session& session, const std::string& sink) {
  std::vector<std::string> ids;
  const std::string sql =
      "SELECT id FROM freshet_queries WHERE lower(sink) = lower(" + in_quotes(sink, '\'') + ")";
  for (const TextTable::Row& row : session.fetch(sql).rows) ids.push_back(*row[0]);
  return ids;
}

// Whether IF EXISTS or IF NOT EXISTS will leave things as they are.
bool changes_nothing(const Session& session, const Heading& heading) {
  if (!heading.is_conditional) return false;
  const std::string sql =
      "SELECT 1 FROM tables() WHERE lower(table_name) = lower(" + in_quotes(heading.name, '\'') + ")";
  return session.fetch(sql).rows.empty() != (heading.verb == "create");
}

std::string success_message(const Heading& heading, uint64_t rows) {
  if (heading.verb == "create" && heading.noun == "stream") return "Stream created";
  if (heading.verb == "create" && heading.noun == "table") return "Table created";
  if (heading.verb == "drop") return "Source " + in_quotes(to_upper(heading.name), '`') + " was dropped.";
  if (heading.verb == "insert") return "Inserted " + count_of_rows(rows) + ".";
  if (heading.verb == "terminate" || heading.verb == "pause" || heading.verb == "resume")
    return "Query " + heading.verb + "d.";
  return "Success";
}

// Rows that ksqlDB has no entity for.
Entity plain_rows(const Call& call, freshet_result* result) {
  std::string rows = "[";
  while (cli::call(freshet_result_next, result) == FRESHET_ROW) {
    if (rows.size() > 1) rows += ',';
    append_json_row(result, 0, rows);
    if (rows.size() > call.server.limits.buffer_bytes)
      throw result_too_large(call.server.limits, "use /query-stream");
  }
  return {"rows", {{"rows", Json::raw(rows + ']')}}};
}

Entity run_command(Call& call, const Statement& statement, const Heading& heading) {
  const Session& session = call.session();
  const bool may_start_query = heading.verb == "create" || heading.verb == "insert";
  const auto ids = [&] {
    return may_start_query ? ids_of_queries_into(session, heading.name) : std::vector<std::string>();
  };
  const std::vector<std::string> before = ids();
  const bool is_idle = changes_nothing(session, heading);
  const Result result = session.run(statement);
  if (freshet_result_column_count(result.get()) != 0) return plain_rows(call, result.get());
  std::optional<std::string> started;
  for (const std::string& id : ids()) {
    if (std::ranges::count(before, id) == 0) started = id;
  }
  const std::string name = to_upper(heading.name);
  std::string message = success_message(heading, freshet_result_rows_changed(result.get()));
  if (started) message = "Created query with ID " + *started;
  if (is_idle)
    message = "Source " + in_quotes(name, '`') +
              (heading.verb == "create" ? " already exists." : " does not exist.");
  const bool has_noun = !heading.noun.empty() && heading.verb != "insert";
  return {
      "currentStatus",
      {{"commandId",
        has_noun ? heading.noun + "/" + name + "/" + heading.verb : heading.verb + "/" + name + "/execute"},
       {"commandStatus", Json::object({{"status", "SUCCESS"}, {"message", message}, {"queryId", started}})},
       {"commandSequenceNumber", freshet_result_commit(result.get())}}};
}

Entity entity_for(Call& call, std::string_view sql) {
  const Session& session = call.session();
  const Heading heading(sql);
  if (heading.verb == "show" || heading.verb == "list") {
    if (heading.noun == "streams") return {"streams", list_streams(session)};
    if (heading.noun == "tables") return {"tables", list_tables(session)};
    if (heading.noun == "queries") return {"queries", list_queries(session)};
    if (heading.noun == "topics") return {"kafka_topics", list_topics(session)};
  }
  if (heading.verb == "describe" && heading.names_one_thing)
    return {"sourceDescription", describe_source(session, heading.name)};
  return run_command(call, session.prepare(sql), heading);
}

std::vector<std::string_view> split_statements(std::string_view sql) {
  std::vector<std::string_view> statements;
  while (!sql.empty()) {
    const size_t length = freshet_statement_length(sql.data(), sql.size());
    const std::string_view statement = sql.substr(0, length == 0 ? sql.size() : length);
    sql.remove_prefix(statement.size());
    const SqlToken first = SqlScanner(statement).next();
    if (!first.text.empty() && !first.is(";")) statements.push_back(trim(statement));
  }
  return statements;
}

void check_is_command(const Session& session, std::string_view sql) {
  const Statement statement = session.prepare(sql);
  if (freshet_is_subscription(statement.get()) != 0 ||
      SqlScanner(sql).next().is_one_of({"SELECT", "WITH", "PRINT", "("}))
    throw Refusal(400, kQueryAtWrongRoute, "a query cannot be sent to /ksql", "send it to /query-stream");
}

}  // namespace

Reply run_ksql(Call& call) {
  const JsonView body = call.json_body();
  const std::string script = text_member(body, "ksql").value_or("");
  const std::vector<std::string_view> statements = split_statements(script);
  if (statements.empty()) throw bad_request("'ksql' must give a statement");
  if (start_ksql_session(call, body, "streamsProperties") == "latest")
    call.notify("auto.offset.reset has no effect: a new query reads its sources from the start");
  const Session& session = call.session();
  size_t bytes = 0;
  std::vector<Json> entities;
  std::string_view current;
  try {
    for (const std::string_view sql : statements) check_is_command(session, current = sql);
    for (const std::string_view sql : statements) {
      Entity entity = entity_for(call, current = sql);
      std::vector<Json> warnings;
      for (const std::string& notice : call.take_notices())
        warnings.push_back(Json::object({{"message", notice}}));
      entity.members.insert(entity.members.begin(), {{"@type", entity.type}, {"statementText", sql}});
      entity.members.emplace_back("warnings", Json::array(warnings));
      entities.push_back(Json::object(entity.members));
      bytes += entities.back().text().size();
      if (bytes > call.server.limits.buffer_bytes && sql.data() != statements.back().data())
        throw result_too_large(call.server.limits, "those in 'entities' have run; send the rest apart");
    }
    call.check_no_transaction_is_lost();
  } catch (const Failure& failure) {
    Refusal refusal = call.explain(failure);
    refusal.details = {{"statementText", current}, {"entities", Json::array(entities)}};
    throw Refusal(refusal);
  }
  return json_reply(Json::array(entities));
}

}  // namespace freshet::cli
