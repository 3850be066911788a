// Makes a database from a manifest, checking all that it says, and brings the views up to their sources.
#include "db/stored/stored_account.h"
#include "db/stored/stored_catalog.h"
#include "db/tables/engine_definition.h"
#include "db/tables/table_definition.h"
#include "plan/expressions/type_binder.h"
#include "sql/parser.h"
#include "storage/directory.h"
#include "view/live_definition.h"
#include "view/stored_job.h"
#include "view/stored_rollup.h"
#include "view/stored_stream.h"
#include "view/stored_view.h"
#include "view/table_view.h"

namespace freshet {
namespace {

Status load_engine(BindContext& context, const stored::Relation& stored, Relation& table) {
  for (const stored::Column* column : *stored.columns()) {
    table.rules.push_back({.not_null = column->not_null(),
                           .default_sql = flatbuffers::GetString(column->default_sql()),
                           .materialized = column->materialized(),
                           .merged_by = flatbuffers::GetString(column->merged_by())});
    if (column->materialized() && table.rules.back().default_sql.empty())
      return inconsistent_manifest("a MATERIALIZED column has no expression");
  }
  const stored::Engine& engine = *stored.engine();
  table.engine.emplace().clauses = {engine.name()->str(),         engine.arguments()->str(),
                                    engine.partition_by()->str(), engine.primary_key()->str(),
                                    engine.order_by()->str(),     engine.ttl()->str(),
                                    engine.comment()->str()};
  if (Status bound = bind_engine(context, table); !bound)
    return std::move(bound.error()).within(concat("table ", excerpt(table.name)));
  if (table.has_row_ttl() && table.engine->ttl->column != table.time_column)
    return inconsistent_manifest("a table is not stored by the column of its TTL");
  return {};
}

Status load_keys(const stored::Relation& stored, Relation& table) {
  if (stored.keys() == nullptr) return {};
  for (const stored::Key* key : *stored.keys()) {
    std::vector<size_t> columns(key->columns()->begin(), key->columns()->end());
    if (columns.empty() || std::ranges::max(columns) >= table.fields.size())
      return inconsistent_manifest("a key's columns do not exist");
    add_key(table, {std::move(columns), key->primary(), key->name()->str()});
  }
  return {};
}

class CatalogLoader {
 public:
  CatalogLoader(const stored::Manifest& manifest, Database& database)
      : database_(database),
        reader_(database.store(), manifest),
        runtime_(database.memory()),
        context_{database.catalog(), database.zones(), runtime_} {}

  Status load_dictionaries() { return reader_.load_dictionaries(database_.directory()->dictionaries()); }

  Status load(const stored::Relation& stored) {
    if (!database_.catalog().check_free({.name = {stored.name()->str()}}, true))
      return inconsistent_manifest("a name is not free");
    if (stored.kind() == stored::RelationKind::Table) return load_table(stored);
    const std::string_view sql = flatbuffers::GetStringView(stored.sql());
    const Result<ParsedStatement> parsed = parse_statement(sql);
    const ast::Statement::Node* node = parsed && parsed->statement ? &parsed->statement->node : nullptr;
    if (const auto* writer = std::get_if<ast::CreateTableView>(node))
      return load_table_view(stored, *writer, sql);
    const auto* created = std::get_if<ast::CreateView>(node);
    if (created != nullptr && !created->materialized) return load_plain_view(stored, *created, sql);
    return load_maintained_view(stored, created, std::get_if<ast::CreateLiveView>(node), sql);
  }

  // Once all are loaded, and their jobs.
  Status link_table_views() {
    for (TableView* view : database_.views().writers()) {
      const std::shared_ptr<Relation> table = database_.catalog().find(view->output().target);
      if (!table || table->kind != ast::ObjectKind::kTable ||
          database_.scheduler().find_for_view(view->output().name) == nullptr)
        return inconsistent_manifest("a view has no table or no job");
      ViewDefinition definition = view->definition();
      BindContext context{database_.catalog(), database_.zones(), runtime_};
      // A refreshable view reports at each run that it does not bind. The other kind would miss inserts.
      if (Status linked = link_table_view(context, definition, *table); !linked && !view->clauses().schedule)
        return std::move(linked.error()).within(concat("view ", excerpt(view->output().name)));
      view->redefine(std::move(definition));
    }
    return {};
  }

  // Once all are loaded, as those that read a view must see it change. A checkpoint that commits rows comes
  // before the views take them.
  Status bring_views_up() {
    const auto starts = [&](View* view) { return stateless_.contains(view); };
    std::vector<View*> behind;
    for (const auto& view : database_.views().listed()) {
      if (starts(view.get()) || view->has_missed_commit()) behind.push_back(view.get());
    }
    for (Views rest = behind; !rest.empty();) {
      const Views missed(rest.begin(), std::ranges::find_if(rest, starts));
      TRY_ASSIGN(const size_t count, missed.empty() ? start(*rest.front()) : catch_up_some(missed));
      rest = rest.subspan(count);
    }
    return {};
  }

 private:
  // These two give how many views they have brought up.
  Result<size_t> start(View& view) {
    Status status;
    database_.drive(view, [&](Wave&) { return status = view.start(database_.now()); });
    TRY(keep_if_fatal(view, std::move(status)));
    return 1;
  }

  Result<size_t> catch_up_some(Views behind) {
    const Views team = leading_team(database_.store(), behind, database_.views().all());
    std::vector<Status> statuses = catch_up_together(database_.store(), team, nullptr);
    database_.conclude(team, statuses);
    for (size_t i = 0; i < team.size(); ++i) TRY(keep_if_fatal(*team[i], std::move(statuses[i])));
    return team.size();
  }

  // Most failures just stop the view.
  static Status keep_if_fatal(const View& view, Status status) {
    if (status || is_storage_fault(status.error())) return status;
    if (!view.progress().bounds.has_expired_rows()) return {};
    return std::move(status.error()).within(concat("view ", excerpt(view.output().name)));
  }

  Status load_table(const stored::Relation& stored) {
    auto table = std::make_shared<Relation>();
    TRY(load_contents(stored, *table));
    if (stored.engine() != nullptr) TRY(load_engine(context_, stored, *table));
    for (uint32_t i = 0; !table->engine && i < stored.columns()->size(); ++i) {
      TRY_ASSIGN(table->rules.emplace_back(), load_rules(*stored.columns()->Get(i), table->fields[i].type));
    }
    TRY(load_keys(stored, *table));
    table->wal = stored.wal();
    table->dedup_keys.assign(stored.dedup_keys()->begin(), stored.dedup_keys()->end());
    table->ttl = {stored.ttl_count(), static_cast<ast::PartitionUnit>(stored.ttl_unit())};
    table->next_row_id = stored.next_row_id();

    if (!is_sound(*table)) return inconsistent_manifest("a table's settings contradict each other");
    database_.add(std::move(table));
    return {};
  }

  static bool is_sound(const Relation& table) {
    const bool partitioned = table.partition_by != ast::PartitionUnit::kNone;
    const bool keys_exist =
        std::ranges::all_of(table.dedup_keys, [&](size_t key) { return key < table.fields.size(); });
    return keys_exist && (table.dedup_keys.empty() || table.time_column) &&
           table.ttl.unit <= ast::PartitionUnit::kYear &&
           (table.ttl.count == 0 || (table.ttl.count > 0 && partitioned)) && table.next_row_id > 0 &&
           table.next_row_id < INT64_MAX / 2;
  }

  Result<ColumnRules> load_rules(const stored::Column& column, const Type& type) {
    ColumnRules rules{.not_null = column.not_null()};
    if (column.default_sql() == nullptr) return rules;
    rules.default_sql = column.default_sql()->str();
    const std::optional<ast::Dialect> dialect = load_dialect(column.dialect());
    if (!dialect) return inconsistent_manifest("a dialect is unknown");
    rules.default_dialect = *dialect;
    const DialectScope in_dialect(context_, *dialect);
    Result<Expression> value = parse_expression(rules.default_sql).and_then([&](const ast::Expr& expr) {
      return bind_default(context_, expr, type);
    });
    if (!value)
      return fail(value.error().code(), "the DEFAULT of column ", excerpt(column.name()->string_view()), ": ",
                  value.error().message())
          .with_hint(value.error().hint());
    rules.default_value.emplace(std::move(*value)).move_to({});
    return rules;
  }

  // A persistent query has neither kind of statement.
  Status load_maintained_view(const stored::Relation& stored, const ast::CreateView* created,
                              const ast::CreateLiveView* live, std::string_view sql) {
    Result<ViewDefinition> definition = inconsistent_manifest("a view has no definition");
    if (live != nullptr && stored.time_column() >= 0) definition = unplanned_definition(*live, sql);
    if (created != nullptr) definition = unplanned_definition(*created, sql);
    if (stored.stream() != nullptr) definition = load_stream_view(stored);
    if (!definition || (definition->continuous ? stored.rollup() == nullptr || stored.hypertable_id() == 0
                                               : stored.view() == nullptr || stored.hypertable_id() != 0))
      return inconsistent_manifest("a view has no definition");
    TRY(load_contents(stored, *definition->output));
    if (created != nullptr) load_query_columns(stored, *definition->output);
    if (definition->continuous) {
      TRY_ASSIGN(auto rollup, load_rollup(reader_, *stored.rollup(), std::move(*definition), context_,
                                          database_.view_memory()));
      database_.add(std::move(rollup));
      return {};
    }
    TRY_ASSIGN(LoadedView loaded,
               load_view(reader_, *stored.view(), std::move(*definition), context_, database_.view_memory()));
    if (!loaded.has_state) stateless_.insert(loaded.view.get());
    database_.add(std::move(loaded.view));
    return {};
  }

  Status load_table_view(const stored::Relation& stored, const ast::CreateTableView& statement,
                         std::string_view sql) {
    TRY_ASSIGN(ViewDefinition definition, unbound_definition(statement, sql));
    TRY(load_columns(stored, *definition.output));
    database_.add(make_view(database_.view_memory(), std::move(definition)));
    return {};
  }

  Status load_plain_view(const stored::Relation& stored, const ast::CreateView& statement,
                         std::string_view sql) {
    auto view = make_view_relation(statement.name.name.text, ast::ObjectKind::kView, statement.query,
                                   text_at(sql, statement.query_text));
    TRY(load_columns(stored, *view));
    load_query_columns(stored, *view);
    database_.add(std::move(view));
    return {};
  }

  static void load_query_columns(const stored::Relation& stored, Relation& view) {
    for (const stored::Column* column : *stored.columns())
      view.query_columns.push_back(
          (column->source_name() != nullptr ? column->source_name() : column->name())->str());
    view.query_columns.resize(view.shown_fields().size());
  }

  Status load_columns(const stored::Relation& stored, Relation& relation) {
    relation.name = stored.name()->str();
    const std::optional<ast::Dialect> dialect = load_dialect(stored.dialect());
    if (!dialect) return inconsistent_manifest("a dialect is unknown");
    relation.dialect = *dialect;
    for (const stored::Column* column : *stored.columns()) {
      const std::string_view name = column->type()->string_view();
      Result<Type> type =
          name == Type().name() ? Type() : parse_type(name).and_then([&](const ast::TypeName& parsed) {
            return bind_type(context_, parsed);
          });
      if (!type) return inconsistent_manifest("a column's type is unknown");
      if (stores_rows(relation) && type->id() == TypeId::kSymbol) {
        TRY_ASSIGN(auto dictionary, reader_.dictionary(column->dictionary()));
        type = Type::symbol(std::move(dictionary));
      }
      relation.fields.push_back({column->name()->str(), std::move(*type)});
    }
    return relation.fields.empty() ? inconsistent_manifest("a relation has no columns") : Status();
  }

  Status load_contents(const stored::Relation& stored, Relation& relation) {
    TRY(load_columns(stored, relation));
    if (stored.time_column() >= 0) relation.time_column = static_cast<size_t>(stored.time_column());
    relation.partition_by = static_cast<ast::PartitionUnit>(stored.partition_by());
    const auto time = relation.time_column;
    const bool time_fits =
        time ? *time < relation.fields.size() && TimeScale::can_count(relation.fields[*time].type) &&
                   (relation.timestamp_column() || relation.partition_by == ast::PartitionUnit::kNone)
             : relation.partition_by == ast::PartitionUnit::kNone;
    if (!time_fits || relation.partition_by > ast::PartitionUnit::kYear)
      return inconsistent_manifest("a designated timestamp is impossible");
    if (stored.hypertable_id() != 0) {
      relation.hypertable = {stored.hypertable_id(), stored.chunk_width(), stored.compression(),
                             stored.greatest_time()};
      if (!time || stored.hypertable_id() < 0 || stored.hypertable_id() == INT32_MAX ||
          stored.chunk_width() <= 0 || stored.chunk_width() > INT64_MAX / 4 + 1 ||
          database_.catalog().find_hypertable(stored.hypertable_id()))
        return inconsistent_manifest("a hypertable is impossible");
    }
    if (stored.stream() != nullptr) TRY(load_stream(*stored.stream(), relation));
    relation.commits = stored.commits();
    relation.rows = RowSet(database_.store(), relation.shape());
    return reader_.load(stored.rows(), relation.rows);
  }

  Database& database_;
  ManifestReader reader_;
  Runtime runtime_;
  BindContext context_;
  std::set<const View*> stateless_;
};

}  // namespace

std::optional<ast::Dialect> load_dialect(uint8_t stored) {
  if (stored > static_cast<uint8_t>(ast::Dialect::kKsql)) return std::nullopt;
  return static_cast<ast::Dialect>(stored);
}

Status load_catalog(const stored::Manifest& manifest, Database& database) {
  CatalogLoader loader(manifest, database);
  TRY(loader.load_dictionaries());
  for (const stored::Relation* relation : *manifest.relations()) TRY(loader.load(*relation));
  for (uint32_t i = 0; manifest.jobs() != nullptr && i < manifest.jobs()->size(); ++i) {
    std::optional<Job> job = load_job(*manifest.jobs()->Get(i));
    if (!job) return inconsistent_manifest("a job is impossible");
    database.put_job(std::move(*job));
  }
  database.scheduler().reserve_ids_up_to(std::min(manifest.last_job_id(), INT32_MAX / 2));
  std::optional<std::vector<Account>> accounts = load_accounts(manifest.accounts());
  if (!accounts) return inconsistent_manifest("an account is impossible");
  TRY(database.store_accounts(std::move(*accounts)));
  TRY(loader.link_table_views());
  return loader.bring_views_up();
}

}  // namespace freshet
