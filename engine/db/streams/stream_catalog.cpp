// The system tables of streams, queries and topics, and DESCRIBE for them.
#include "db/access/authorization.h"
#include "db/streams/stream_statements.h"
#include "db/system/described.h"

namespace freshet {
namespace {

using Role = StreamInfo::Role;

auto relations_of(const Database& database, Role role) {
  return [&database, role] {
    std::vector<const Relation*> found;
    for (const auto& [name, relation] : database.catalog().streams()) {
      if (relation->has_role(role)) found.push_back(relation.get());
    }
    return found;
  };
}

Value topic_of(const Relation& relation) { return Value::text(relation.stream->topic); }

SystemTable streams_table(const Database& database) {
  using enum TypeId;
  return describe<Relation>("freshet_streams",
                            {{"name", kText, [](const Relation& stream) { return Value::text(stream.name); }},
                             {"topic", kText, topic_of},
                             {"key_format", kText,
                              [](const Relation& stream) {
                                return Value::text(format_name(stream.stream->key_format.format));
                              }},
                             {"value_format", kText,
                              [](const Relation& stream) {
                                return Value::text(format_name(stream.stream->value_format.format));
                              }},
                             {"query_id", kText,
                              [](const Relation& stream) { return text_or_null(stream.stream->query_id); }}},
                            relations_of(database, Role::kStream))
      .shown_with("name");
}

Value state_of(const View& view) {
  const ViewStatus status = view.report().status;
  return Value::text(status == ViewStatus::kError    ? "ERROR"
                     : status == ViewStatus::kPaused ? "PAUSED"
                                                     : "RUNNING");
}

SystemTable queries_table(const Database& database) {
  using enum TypeId;
  const auto queries = [&database] {
    std::vector<const View*> found;
    for (const auto& view : database.views().listed()) {
      if (view->output().stream && !view->output().stream->query_id.empty()) found.push_back(view.get());
    }
    return found;
  };
  return describe<View>(
             "freshet_queries",
             {{"id", kText, [](const View& view) { return Value::text(view.output().stream->query_id); }},
              {"state", kText, state_of},
              {"sink", kText,
               [](const View& view) {
                 return Value::text(view.output().has_role(Role::kInsertQuery) ? view.output().stream->subject
                                                                               : view.output().name);
               }},
              {"topic", kText, [](const View& view) { return topic_of(view.output()); }},
              {"sql", kText, [](const View& view) { return Value::text(view.output().stream->sql); }}},
             queries)
      .shown_with("sink");
}

SystemTable topics_table(const Database& database) {
  const auto users = [&database](const Relation& topic) {
    std::string names;
    for (const Relation* user : users_of_topic(database.catalog(), topic.stream->topic))
      names += concat(names.empty() ? "" : ", ", user->name);
    return Value::text(names);
  };
  SystemTable topics = describe<Relation>(
      "freshet_topics", {{"name", TypeId::kText, topic_of}, {"used_by", TypeId::kText, users}},
      relations_of(database, Role::kTopic));
  topics.shows = [&database](const Access& access, std::span<const Value> row) {
    return authorize_topic(database.catalog(), access, Permission::kSelect, row[0].as_text()).has_value();
  };
  return topics;
}

}  // namespace

std::vector<SystemTable> stream_tables(const Database& database) {
  return {streams_table(database), queries_table(database), topics_table(database)};
}

void describe_stream(Execution& run, const Relation& relation, bool extended) {
  const StreamInfo& info = *relation.stream;
  ValueRows rows;
  for (size_t i = 0; i < relation.fields.size(); ++i) {
    const auto& [name, type] = relation.fields[i];
    const bool is_key = std::ranges::count(info.key, i) != 0;
    if (i >= info.visible && (!extended || (!is_key && name != kRowTime))) continue;
    if (!run.session.access().sees(relation.name, name)) continue;
    const std::string_view part = !is_key ? (check_not_reserved(name) ? "value" : "system")
                                  : info.role == Role::kTable ? "primary key"
                                                              : "key";
    rows.push_back({Value::text(name), Value::text(type.name()), Value::text(part)});
  }
  const auto add_property = [&](std::string_view name, std::string_view value) {
    if (extended && !value.empty())
      rows.push_back({Value::text(name), Value::text(value), Value::text("property")});
  };
  add_property("KAFKA_TOPIC", info.topic);
  add_property("KEY_FORMAT", format_name(info.key_format.format));
  add_property("VALUE_FORMAT", format_name(info.value_format.format));
  add_property("TIMESTAMP", info.time_column);
  add_property("QUERY_ID", info.query_id);
  run.give({{"column", TypeId::kText}, {"type", TypeId::kText}, {"part", TypeId::kText}}, rows);
}

}  // namespace freshet
