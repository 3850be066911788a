#include "server/http/ksql/ksql.h"

#include "display.h"
#include "quoting.h"
#include "server/http/routes.h"

namespace freshet::cli {
namespace {

// ksqlDB has one status for whatever is wrong with a statement.
int ksql_status(const Refusal& refusal) { return refusal.http_status == 409 ? 400 : refusal.http_status; }

Reply ksql_error_reply(const Refusal& refusal) {
  return json_reply(ksql_error(refusal), ksql_status(refusal));
}

std::string ksql_base_name(const TypeTree& type) {
  static const Fields renamed = {{"TINYINT", "INTEGER"}, {"SMALLINT", "INTEGER"}, {"INT", "INTEGER"},
                                 {"UInt8", "INTEGER"},   {"UInt16", "INTEGER"},   {"UInt32", "BIGINT"},
                                 {"UInt64", "BIGINT"},   {"BIGINT", "BIGINT"},    {"FLOAT", "DOUBLE"},
                                 {"DOUBLE", "DOUBLE"},   {"DECIMAL", "DECIMAL"},  {"BOOLEAN", "BOOLEAN"},
                                 {"BLOB", "BYTES"},      {"DATE", "DATE"},        {"LIST", "ARRAY"},
                                 {"MAP", "MAP"},         {"STRUCT", "STRUCT"}};
  if (type.name.starts_with("TIMESTAMP") || type.name.starts_with("DateTime")) return "TIMESTAMP";
  return find_field(renamed, type.name).value_or("STRING");
}

}  // namespace

Api ksql_api() {
  return {"ksql",
          {{"POST", "/ksql", run_ksql},
           {"POST", "/query-stream", stream_query},
           {"POST", "/close-query", close_query}},
          ksql_error_reply};
}

const Session& start_ksql_session(Call& call, const std::optional<JsonView>& properties) {
  if (properties && !properties->is_object()) throw bad_request("the properties must be a JSON object");
  const Session& session = call.session();
  session.fetch("SET dialect = 'ksql'");
  if (!properties) return session;
  properties->each_member([&](const std::string& name, JsonView value) {
    constexpr std::string_view kPrefix = "ksql.streams.";
    const bool is_offset = name.ends_with("auto.offset.reset") && name.starts_with(kPrefix);
    session.fetch("SET " + in_quotes(name.substr(is_offset ? kPrefix.size() : 0), '\'') + " = " +
                  in_quotes(value.text(), '\''));
  });
  return session;
}

Json ksql_error(const Refusal& refusal) {
  const bool is_in_statement = !refusal.details.empty();
  const int detail = refusal.code == std::string_view(kQueryAtWrongRoute) ? 2
                     : is_in_statement && ksql_status(refusal) == 400     ? 1
                                                                          : 0;
  Json::Members error = {
      {"@type", is_in_statement ? "statement_error" : "generic_error"},
      {"error_code", (ksql_status(refusal) * 100) + detail},
      {"message", printable_lines(refusal.what() + (refusal.hint.empty() ? "" : "\nHint: " + refusal.hint))}};
  error.insert(error.end(), refusal.details.begin(), refusal.details.end());
  return Json::object(error);
}

std::string ksql_type_name(const TypeTree& type) {
  std::string name = ksql_base_name(type);
  if (name == "DECIMAL") return name + spaced_arguments(type);
  for (const TypeTree& part : type.parts) {
    name += &part == type.parts.data() ? "<" : ", ";
    name += (part.field.empty() ? "" : in_quotes(part.field, '`') + " ") + ksql_type_name(part);
  }
  return type.parts.empty() ? name : name + ">";
}

Json ksql_schema(const TypeTree& type) {
  std::vector<Json> fields;
  for (const TypeTree& part : type.parts) {
    if (type.name == "STRUCT")
      fields.push_back(Json::object({{"name", part.field}, {"schema", ksql_schema(part)}}));
  }
  return Json::object(
      {{"type", ksql_base_name(type)},
       {"fields", fields.empty() ? Json() : Json::array(fields)},
       {"memberSchema", fields.empty() && !type.parts.empty() ? ksql_schema(type.parts.back()) : Json()}});
}

}  // namespace freshet::cli
