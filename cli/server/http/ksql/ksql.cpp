#include "server/http/ksql/ksql.h"

#include "display.h"
#include "quoting.h"
#include "server/http/routes.h"
#include "text.h"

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

std::string start_ksql_session(Call& call, JsonView body, std::string_view properties_name) {
  if (const auto variables = body["sessionVariables"];
      variables && variables->is_object() && JsonView::Cursor(*variables).next())
    throw bad_request("session variables are not supported");
  const std::optional<JsonView> properties = body[properties_name];
  if (properties && !properties->is_object()) throw bad_request("the properties must be a JSON object");
  const Session& session = call.session();
  session.fetch("SET dialect = 'ksql'");
  std::string offset;
  if (!properties) return offset;
  properties->each_member([&](const std::string& name, JsonView value) {
    if (name == "auto.offset.reset" || name == "ksql.streams.auto.offset.reset") {
      offset = to_lower(value.text());
      if (offset != "earliest" && offset != "latest") throw bad_request(name + " must be earliest or latest");
      return;
    }
    session.fetch("SET " + in_quotes(name, '\'') + " = " + in_quotes(value.text(), '\''));
    while (const char* notice = freshet_next_notice(session.connection())) call.notify(name + ": " + notice);
  });
  return offset;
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
