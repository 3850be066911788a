#include "task/topology.h"

#include "db/statement.h"
#include "db/streams/stream_options.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "view/table_view.h"

namespace freshet {
namespace {

using Role = StreamInfo::Role;

// Plain views, whose text says what a task's database was made for.
constexpr std::string_view kScriptMark = "(script)";
constexpr std::string_view kPartitionsMark = "(partitions)";
constexpr size_t kMostTopologyNotices = 100;

template <class... Nodes>
bool is_one_of(const ast::Statement& tree) {
  return (std::holds_alternative<Nodes>(tree.node) || ...);
}

Status run_own_sql(const std::shared_ptr<Session>& session, const std::string& sql) {
  const Result<ParsedStatement> parsed = parse_statement(sql);
  if (!parsed) return Error(parsed.error());
  return Statement(session, sql, *parsed->statement, 0).run().map([](const auto&) {});
}

std::string mark_query(std::string_view text) { return concat("SELECT ", quote(text, '\''), " AS mark"); }

bool has_mark(const Catalog& catalog, std::string_view name, std::string_view text) {
  const auto mark = catalog.find(name);
  return mark && mark->query_sql == mark_query(text);
}

Error not_a_definition() {
  return undistributable(
             "a pipeline has only definitions of streams, tables and views, and persistent queries")
      .with_hint("every task runs the script; rows must come from topics");
}

bool is_topic_option(std::string_view name) {
  return name == "kafka_topic" || name == "partitions" || name == "replicas" || name == "retention_ms" ||
         name == "wrap_single_value" || name == "format" || name == "key_format" || name == "value_format" ||
         name.ends_with("_delimiter");
}

}  // namespace

Result<std::shared_ptr<Topology>> Topology::plan(std::string script, const Opener& open) {
  auto made = std::make_shared<Topology>(std::move(script));
  Topology& self = *made;
  TRY_ASSIGN(self.database_, open([&self](const Catalog& catalog, const Relation& output, Plan& plan) {
               return split_plan(self.placements_, self.nobody_, catalog, output, plan);
             }));
  const auto session = std::make_shared<Session>(self.database_);
  TRY(self.for_each_statement(session, std::bind_front(&Topology::try_statement, &self)));
  while (std::optional<std::string> notice = session->take_notice()) {
    // These are about a database in memory, with topics of its own.
    if (notice->find("a local topic") == std::string::npos && notice->find("in memory") == std::string::npos)
      self.notify(std::move(*notice));
  }
  TRY(self.complete());
  return made;
}

void Topology::notify(std::string notice) {
  if (notices_.size() == kMostTopologyNotices) notices_.pop_front();
  notices_.push_back(std::move(notice));
}

Status Topology::for_each_statement(const std::shared_ptr<Session>& session, const Step& step) const {
  TRY(run_own_sql(session,
                  concat("CREATE STREAM ", quote(kInbox, '"'),
                         " (exchange VARCHAR KEY, batch BYTES) WITH (FORMAT = 'KAFKA', KAFKA_TOPIC = ",
                         quote(kInbox, '\''), ')')));
  for (size_t offset = 0; offset < script_.size();) {
    const std::string_view rest = std::string_view(script_).substr(offset);
    const Result<ParsedStatement> parsed = parse_statement(rest);
    if (parsed && !parsed->statement) break;
    const auto run = [&] {
      return Statement(session, std::string(rest.substr(0, parsed->consumed)), *parsed->statement,
                       parsed->parameter_count)
          .run()
          .map([](const auto&) {});
    };
    const Status status =
        parsed ? located(step(*parsed->statement, run), parsed->statement->span) : Error(parsed.error());
    if (!status) {
      const Error& error = status.error();
      const auto shift = static_cast<uint32_t>(offset);
      return Error(error.code(), error.message(), {error.span().begin + shift, error.span().end + shift})
          .with_hint(error.hint());
    }
    offset += parsed->consumed;
  }
  return {};
}

Status Topology::try_statement(const ast::Statement& tree, const std::function<Status()>& run) {
  if (const auto* alter = std::get_if<ast::AlterView>(&tree.node);
      alter != nullptr && alter->action == ast::AlterView::Action::kSetOptions)
    return publish_view(*alter);
  if (!is_one_of<ast::CreateStream, ast::CreateTable, ast::Insert, ast::CreateView, ast::CreateLiveView,
                 ast::CreateTableView, ast::Set, ast::Needless>(tree))
    return not_a_definition();
  const size_t views = database_->views().listed().size();
  TRY(run());
  const bool adds_view = database_->views().listed().size() > views;
  if (adds_view) TRY(check_view(*database_->views().listed().back()));
  const auto* table = std::get_if<ast::CreateTable>(&tree.node);
  if (!adds_view && (is_one_of<ast::Insert>(tree) || (table != nullptr && table->query)))
    return not_a_definition();
  const auto* stream = std::get_if<ast::CreateStream>(&tree.node);
  if (stream == nullptr && table == nullptr) return {};
  const Relation& made = *catalog().find((stream != nullptr ? stream->name : table->name).name.text);
  return made.stream ? take_topic_options(stream != nullptr ? stream->options : table->options, *made.stream)
                     : Status();
}

// The splitter has seen the plans of the other kinds.
Status Topology::check_view(const View& view) {
  const ViewDefinition& definition = view.definition();
  if (definition.continuous || (definition.target && definition.target->schedule))
    return undistributable("a view that is refreshed runs its whole query, and a task has only one partition")
        .with_hint("a materialized view without a schedule or timescaledb.continuous is kept up to date");
  if (definition.live) {
    Plan plan = definition.plan;
    return split_plan(placements_, nobody_, catalog(), view.output(), plan);
  }
  if (!definition.target) return {};
  Runtime runtime(database_->memory());
  BindContext context{catalog(), database_->zones(), runtime};
  TRY_ASSIGN(Plan plan, bind_view_query(context, definition));
  return place_filled_table(placements_, catalog(), *catalog().find(view.output().target), std::move(plan));
}

Status Topology::take_topic_options(std::span<const ast::Option> options, const StreamInfo& info) {
  TopologyTopic& topic = wishes_[info.topic];
  if (info.retention != 0) topic.retention = info.retention;
  for (const auto& [name, value] : options) {
    if (name.text != "partitions" && name.text != "replicas") continue;
    if (value.kind != ast::ExprKind::kInteger || value.integer < 1 || value.integer > INT16_MAX)
      return fail(ErrorCode::kInvalid, upper_name(name.text), " is a number from 1 to ", INT16_MAX)
          .at(value.span);
    (name.text == "partitions" ? topic.partitions : topic.replicas) = static_cast<uint32_t>(value.integer);
  }
  return {};
}

// A view with a key is a table. Any other is a stream, with the key by which its rows are placed.
Status Topology::publish_view(const ast::AlterView& statement) {
  TRY_ASSIGN(const auto view, catalog().get(statement.name, statement.kind));
  const auto placed = placements_.of_relations.find(fold_name(view->name));
  if (view->stream || placed == placements_.of_relations.end())
    return fail(ErrorCode::kInvalid, "only a live or a materialized view is given a topic in this way");
  for (const ast::Option& option : statement.options) {
    if (!is_topic_option(option.name.text))
      return fail(ErrorCode::kInvalid, "a view's topic has no property ", upper_name(option.name.text))
          .at(option.name.span);
  }
  std::vector<Field> fields;
  for (const auto& [name, type] : view->shown_fields()) {
    TRY(check_not_reserved(name));
    fields.push_back({name, value_type(type)});
  }
  StreamInfo info{.topic = upper_name(view->name),
                  .key_format = {RecordFormat::kKafka},
                  .value_format = {RecordFormat::kJson, true},
                  .visible = fields.size()};
  const bool is_table = !view->keys.empty() && !placed->second.only_appends;
  if (!is_table && !placed->second.only_appends && view->kind != ast::ObjectKind::kLiveView)
    return fail(ErrorCode::kUnsupported, "rows can leave ", excerpt(view->name),
                ", and it has no key for a tombstone to name")
        .with_hint("select the columns that tell its rows apart, such as those of GROUP BY");
  if (is_table) info.key = view->keys[0].columns;
  for (const std::vector<size_t>& part : placed->second.key) {
    if (!is_table && !part.empty()) info.key.push_back(part[0]);
  }
  const ast::CreateStream as_query{
      .name = statement.name, .options = statement.options, .query = view->query};
  Runtime runtime(database_->memory());
  BindContext context{catalog(), database_->zones(), runtime};
  TRY(apply_stream_options(context, as_query, info));
  context.notices.clear();
  TRY(fit_formats(context, as_query, fields, info));
  for (const std::string& notice : context.notices) notify(notice);
  TRY(take_topic_options(statement.options, info));
  return add_outlet(*view, fields, std::move(info), is_table);
}

uint32_t Topology::topic_number(std::string_view name) {
  const auto number =
      static_cast<size_t>(std::ranges::find(topics_, name, &TopologyTopic::name) - topics_.begin());
  if (number == topics_.size()) topics_.push_back({std::string(name)});
  return static_cast<uint32_t>(number);
}

// The fields have no tail.
Status Topology::add_outlet(const Relation& relation, std::span<const Field> fields, StreamInfo info,
                            bool is_table) {
  const uint32_t number = topic_number(info.topic);
  TopologyTopic& topic = topics_[number];
  const bool has_key = !info.key.empty() || info.window != ast::StreamWindow::Kind::kNone;
  if (is_table && !has_key)
    return fail(ErrorCode::kUnsupported, "table ", excerpt(relation.name), " has no key for its records")
        .with_hint("ALTER VIEW v SET (KAFKA_TOPIC = '...') publishes a view");
  topic.is_compacted = is_table && (topic.is_compacted || !topic.is_written);
  topic.is_written = true;
  auto records = std::make_shared<Relation>();
  records->fields.assign(fields.begin(), fields.end());
  add_record_tail(records->fields);
  records->stream = std::make_shared<const StreamInfo>(std::move(info));
  outlets_.push_back({relation.name, number, std::move(records), is_table});
  return {};
}

bool Topology::has_readers(const Relation& relation) const {
  return std::ranges::any_of(database_->views().listed(), [&](const auto& view) {
    const auto& target = view->definition().target;
    return target ? same_name(target->trigger, relation.name) : view->reads(relation);
  });
}

Status Topology::connect(const Relation& relation) {
  const StreamInfo& info = *relation.stream;
  if (info.query_id.empty()) {
    if ((info.role != Role::kStream && info.role != Role::kRecords) || !has_readers(relation)) return {};
    inlets_.push_back({relation.name, topic_number(info.topic)});
    topics_[inlets_.back().topic].is_read = true;
    topics_[inlets_.back().topic].is_written |= info.topic == kInbox;
    return {};
  }
  const Relation& sink = info.role == Role::kInsertQuery ? *catalog().find(info.subject) : relation;
  if (&sink != &relation && !sink.stream->query_id.empty() && has_readers(sink)) {
    return undistributable(concat("stream ", excerpt(sink.name), " has a query of its own, and its readers ",
                                  "would miss what INSERT INTO adds to its topic"))
        .with_hint("declare the stream with its columns, and use INSERT INTO for each query");
  }
  const bool is_table = info.role == Role::kTable;
  return add_outlet(relation, std::span(sink.fields).first(sink.fields.size() - (is_table ? 1 : kRecordTail)),
                    *sink.stream, is_table);
}

Status Topology::complete() {
  for (const auto& [name, relation] : catalog().streams()) TRY(connect(*relation));
  if (std::ranges::none_of(topics_,
                           [](const TopologyTopic& topic) { return topic.is_read && !topic.is_own(); }))
    return fail(ErrorCode::kInvalid, "the script reads no topic")
        .with_hint("declare a stream with KAFKA_TOPIC, and a query or a view that reads it");
  const Relation& errors = *catalog().find(kRecordErrors);
  TRY(add_outlet(errors, errors.fields,
                 {.topic = std::string(kErrorTopic),
                  .value_format = {RecordFormat::kJson, true},
                  .visible = errors.fields.size()},
                 false));
  for (TopologyTopic& topic : topics_) {
    const TopologyTopic& wish = wishes_[topic.name];
    topic.partitions = wish.partitions;
    topic.replicas = wish.replicas;
    topic.retention = wish.retention;
  }
  Lexer lexer(script_);
  for (Token token = lexer.next(); !token.text.empty(); token = lexer.next()) {
    if (token.kind != TokenKind::kEnd) fingerprint_ = hash_word(fingerprint_, hash_bytes(token.text));
  }
  return {};
}

Status Topology::set_partitions(std::span<const uint32_t> counts) {
  const auto is_possible = [](uint32_t count) { return count != 0 && count <= 1U << kPartitionBits; };
  if (task_count_ != 0 || counts.size() != topics_.size() || !std::ranges::all_of(counts, is_possible))
    return fail(ErrorCode::kMisuse, "each topic needs a number of partitions, once, from 1 to 65536");
  for (const auto& [view, left, right] : placements_.pairs) {
    const uint32_t left_count = counts[topic_number(left)];
    const uint32_t right_count = counts[topic_number(right)];
    if (left_count == right_count) continue;
    return fail(ErrorCode::kInvalid, "Can't join ", excerpt(left), " with ", excerpt(right), " for ",
                excerpt(view), " since the number of partitions don't match: ", left_count, " and ",
                right_count)
        .with_hint(
            "copy one to a topic with the other's PARTITIONS, and declare its stream or table on that");
  }
  uint32_t most = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (topics_[i].is_read && !topics_[i].is_own()) most = std::max(most, counts[i]);
  }
  for (size_t i = 0; i < counts.size(); ++i) {
    if (topics_[i].is_own() && counts[i] != most)
      return fail(ErrorCode::kInvalid, "the pipeline's own topics have ", counts[i],
                  " partitions, but those that it reads have up to ", most);
  }
  counts_.assign(counts.begin(), counts.end());
  task_count_ = most;
  return {};
}

Sender Topology::sender(uint32_t partition) const {
  Sender sender{.partition = partition};
  for (uint32_t i = 0; i < topics_.size(); ++i) {
    sender.partition_counts[topics_[i].name] = counts_[i];
    if (topics_[i].name == kInbox) sender.inbox_topic = i;
  }
  return sender;
}

std::string Topology::partitions_text() const {
  std::string text;
  for (const Inlet& inlet : inlets_) text += concat(counts_[inlet.topic], ' ');
  return text;
}

Status Topology::define(const std::shared_ptr<Database>& database) const {
  const std::string script = concat(fingerprint_);
  if (!database->catalog().relations().empty()) {
    if (!has_mark(database->catalog(), kScriptMark, script))
      return fail(ErrorCode::kInvalid, "the stored state was made by another script");
    if (!has_mark(database->catalog(), kPartitionsMark, partitions_text()))
      return fail(ErrorCode::kInvalid,
                  "the stored state was made when the topics had other numbers of partitions");
    return {};
  }
  const auto session = std::make_shared<Session>(database);
  TRY(for_each_statement(session, [](const ast::Statement& tree, const std::function<Status()>& run) {
    return is_one_of<ast::AlterView>(tree) ? Status() : run();
  }));
  for (const auto& [name, text] :
       {std::pair(kPartitionsMark, partitions_text()), std::pair(kScriptMark, script)})
    TRY(run_own_sql(session, concat("CREATE VIEW ", quote(name, '"'), " AS ", mark_query(text))));
  return {};
}

}  // namespace freshet
