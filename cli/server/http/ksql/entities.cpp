// The catalog, as ksqlDB describes it. Names ignore case here, and are given in upper case as its clients
// expect.
#include "quoting.h"
#include "server/http/ksql/ksql.h"
#include "text.h"

namespace freshet::cli {
namespace {

struct Source {
  Source(const Session& session, const std::string& called) : name(to_upper(called)) {
    for (const TextTable::Row& row : session.fetch("DESCRIBE " + in_quotes(called, '"') + " EXTENDED").rows) {
      const std::string& part = *row[2];
      is_windowed = is_windowed || (part == "system" && row[0] == "WINDOWSTART");
      if (part == "property") properties[*row[0]] = *row[1];
      if (part == "property" || part == "system") continue;
      Json::Members field = {{"name", row[0]}, {"schema", ksql_schema(TypeTree::parse(*row[1]))}};
      if (part.ends_with("key")) field.emplace_back("type", "KEY");
      fields.push_back(Json::object(field));
    }
  }

  Json::Members summary(const char* type) const {
    return {{"type", type},
            {"name", name},
            {"topic", find_field(properties, "KAFKA_TOPIC")},
            {"keyFormat", find_field(properties, "KEY_FORMAT")},
            {"valueFormat", find_field(properties, "VALUE_FORMAT")},
            {"isWindowed", is_windowed}};
  }

  std::string name;
  std::vector<Json> fields;
  Fields properties;
  bool is_windowed = false;
};

Json list_sources(const Session& session, const char* listing, const char* type) {
  std::vector<Json> sources;
  for (const TextTable::Row& row : session.fetch(listing).rows)
    sources.push_back(Json::object(Source(session, *row[0]).summary(type)));
  return Json::array(sources);
}

// `condition` is over freshet_queries, and `sources`.
Json queries_where(const Session& session, const std::string& condition) {
  const TextTable found = session.fetch(
      "SELECT q.id, q.sql, q.sink, q.topic, q.state FROM freshet_queries q LEFT JOIN freshet_views v "
      "ON v.name = CASE WHEN q.id LIKE 'INSERTQUERY%' THEN q.id ELSE q.sink END WHERE " +
      condition + " ORDER BY 1");
  std::vector<Json> queries;
  queries.reserve(found.rows.size());
  for (const TextTable::Row& row : found.rows) {
    queries.push_back(Json::object({{"id", row[0]},
                                    {"queryString", row[1]},
                                    {"sinks", Json::array<Json>({to_upper(*row[2])})},
                                    {"sinkKafkaTopics", Json::array<Json>({row[3]})},
                                    {"queryType", "PERSISTENT"},
                                    {"state", row[4]},
                                    {"statusCount", Json::object({{*row[4], 1}})}}));
  }
  return Json::array(queries);
}

}  // namespace

Json::Members list_streams(const Session& session) {
  return {{"streams", list_sources(session, "SHOW STREAMS", "STREAM")}};
}

Json::Members list_tables(const Session& session) {
  return {{"tables", list_sources(session, "SHOW TABLES", "TABLE")}};
}

Json::Members list_queries(const Session& session) { return {{"queries", queries_where(session, "true")}}; }

Json::Members list_topics(const Session& session) {
  std::vector<Json> topics;
  for (const TextTable::Row& row : session.fetch("SHOW TOPICS").rows)
    topics.push_back(Json::object({{"name", row[0]}, {"replicaInfo", Json::array<Json>({1})}}));
  return {{"topics", Json::array(topics)}};
}

Json::Members describe_source(const Session& session, const std::string& name) {
  const Source source(session, name);
  const std::string folded = "lower(" + in_quotes(name, '\'') + ")";
  const bool is_stream =
      !session.fetch("SELECT 1 FROM freshet_streams WHERE lower(name) = " + folded).rows.empty();
  Json::Members description = source.summary(is_stream ? "STREAM" : "TABLE");
  description.insert(
      description.end(),
      {{"fields", Json::array(source.fields)},
       {"timestamp", find_field(source.properties, "TIMESTAMP").value_or("")},
       {"statement", source.properties.empty()
                         ? std::nullopt
                         : session.fetch("SHOW CREATE TABLE " + in_quotes(name, '"')).rows[0][0]},
       {"readQueries",
        queries_where(session, "array_contains(string_split(lower(v.sources), ', '), " + folded + ")")},
       {"writeQueries", queries_where(session, "lower(q.sink) = " + folded)}});
  return {{"sourceDescription", Json::object(description)}};
}

}  // namespace freshet::cli
