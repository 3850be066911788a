// Writes the relations, the jobs and the accounts into a manifest.
#include "db/stored/stored_account.h"
#include "db/stored/stored_catalog.h"
#include "view/stored_job.h"
#include "view/stored_rollup.h"
#include "view/stored_stream.h"
#include "view/stored_view.h"

namespace freshet {
namespace {

// The enumerations of the schema are in the order of those of the syntax tree.
static_assert(static_cast<int>(stored::RelationKind::LiveView) ==
              static_cast<int>(ast::ObjectKind::kLiveView));
static_assert(static_cast<int>(stored::PartitionUnit::Year) == static_cast<int>(ast::PartitionUnit::kYear));

// Without parentheses, which might nest the query too deeply to be parsed again.
std::string stored_sql(std::string_view heading, const Relation& view) {
  return concat(heading, " AS\n", view.query_sql);
}

// Leaves out those that an open transaction has added.
Status save_committed_symbols(ManifestWriter& writer, const Relation& table) {
  for (const Field& field : table.fields) {
    if (field.type.id() == TypeId::kSymbol)
      TRY(writer.add(field.type.shared_dictionary(), field.type.dictionary().committed_size()));
  }
  return {};
}

Result<flatbuffers::Offset<stored::Column>> save_column(ManifestWriter& writer, const Relation& relation,
                                                        size_t index) {
  const Field& field = relation.fields[index];
  const ColumnRules* rules = index < relation.rules.size() ? &relation.rules[index] : nullptr;
  TRY_ASSIGN(const int32_t dictionary,
             stores_rows(relation) && field.type.id() == TypeId::kSymbol
                 ? writer.add(field.type.shared_dictionary(), field.type.dictionary().size())
                 : -1);
  flatbuffers::FlatBufferBuilder& builder = writer.builder();
  const auto name = builder.CreateString(field.name);
  const auto type = builder.CreateString(field.type.name());
  const auto default_sql =
      rules != nullptr && !rules->default_sql.empty() ? builder.CreateString(rules->default_sql) : 0;
  const auto source_name =
      index >= relation.query_columns.size() ? 0 : builder.CreateString(relation.query_columns[index]);
  const auto merged_by =
      rules != nullptr && !rules->merged_by.empty() ? builder.CreateString(rules->merged_by) : 0;
  return stored::CreateColumn(builder, name, type, dictionary, rules != nullptr && rules->not_null,
                              default_sql, source_name,
                              rules != nullptr ? static_cast<uint8_t>(rules->default_dialect) : 0,
                              rules != nullptr && rules->materialized, merged_by);
}

ManifestWriter::List<flatbuffers::Offset<stored::Key>> save_keys(flatbuffers::FlatBufferBuilder& builder,
                                                                 const Relation& relation) {
  if (relation.kind != ast::ObjectKind::kTable || relation.keys.empty()) return 0;
  std::vector<flatbuffers::Offset<stored::Key>> keys;
  for (const UniqueKey& key : relation.keys) {
    const auto name = builder.CreateString(key.name);
    const auto columns = builder.CreateVector(std::vector<uint32_t>(key.columns.begin(), key.columns.end()));
    keys.push_back(stored::CreateKey(builder, name, columns, key.primary));
  }
  return builder.CreateVector(keys);
}

flatbuffers::Offset<stored::Engine> save_engine(flatbuffers::FlatBufferBuilder& builder,
                                                const Relation& relation) {
  if (!relation.engine) return 0;
  const auto& [name, arguments, partition_by, primary_key, order_by, ttl, comment] = relation.engine->clauses;
  // A list is evaluated in order, which keeps the bytes the same with every compiler.
  const std::array texts{builder.CreateString(name),         builder.CreateString(arguments),
                         builder.CreateString(partition_by), builder.CreateString(primary_key),
                         builder.CreateString(order_by),     builder.CreateString(ttl),
                         builder.CreateString(comment)};
  return stored::CreateEngine(builder, texts[0], texts[1], texts[2], texts[3], texts[4], texts[5], texts[6]);
}

Result<flatbuffers::Offset<stored::Relation>> save_relation(ManifestWriter& writer, const Relation& relation,
                                                            std::string_view sql,
                                                            flatbuffers::Offset<stored::View> view = 0,
                                                            flatbuffers::Offset<stored::Rollup> rollup = 0) {
  std::vector<flatbuffers::Offset<stored::Column>> columns;
  for (size_t i = 0; i < relation.fields.size(); ++i) {
    TRY_ASSIGN(columns.emplace_back(), save_column(writer, relation, i));
  }
  TRY_ASSIGN(const auto rows, stores_rows(relation) ? writer.add(relation.rows) : 0);
  flatbuffers::FlatBufferBuilder& builder = writer.builder();
  const auto name = builder.CreateString(relation.name);
  const auto stored_columns = builder.CreateVector(columns);
  const auto keys =
      builder.CreateVector(std::vector<uint32_t>(relation.dedup_keys.begin(), relation.dedup_keys.end()));
  const auto definition = sql.empty() ? 0 : builder.CreateString(sql);
  const auto engine = save_engine(builder, relation);
  const auto stream = save_stream(builder, relation);
  const Hypertable hypertable = relation.hypertable.value_or(Hypertable());
  return stored::CreateRelation(
      builder, name, static_cast<stored::RelationKind>(relation.kind), stored_columns,
      relation.time_column ? static_cast<int32_t>(*relation.time_column) : -1,
      static_cast<stored::PartitionUnit>(relation.partition_by), relation.wal, keys, relation.ttl.count,
      static_cast<stored::PartitionUnit>(relation.ttl.unit), relation.next_row_id, relation.commits, rows,
      definition, static_cast<uint8_t>(relation.dialect), view, save_keys(builder, relation), hypertable.id,
      hypertable.chunk_width, hypertable.compression, rollup,
      relation.hypertable ? hypertable.greatest_time : 0, engine, stream);
}

}  // namespace

Result<ManifestWriter::Relations> save_catalog(ManifestWriter& writer, const Database& database,
                                               std::span<const Relation> staged,
                                               std::span<const Job> staged_jobs) {
  ManifestWriter::Relations relations;
  const auto is_replaced = [&](const Relation& relation) {
    return std::ranges::count(staged, relation.name, &Relation::name) != 0;
  };
  for (const auto& [name, relation] : database.catalog().relations()) {
    if (relation->kind == ast::ObjectKind::kTable && !is_replaced(*relation))
      TRY(save_committed_symbols(writer, *relation));
  }
  for (const Relation& table : staged) {
    TRY_ASSIGN(relations.emplace_back(), save_relation(writer, table, {}));
  }
  for (const auto& [name, relation] : database.catalog().relations()) {
    if (is_replaced(*relation) || database.views().of(*relation) != nullptr) continue;
    TRY_ASSIGN(relations.emplace_back(),
               save_relation(writer, *relation,
                             stores_rows(*relation) ? "" : stored_sql(view_heading(*relation), *relation)));
  }
  if (const Replacement* pending = database.views().replacement())
    writer.set_replacement(pending->sql, static_cast<uint8_t>(pending->relation->dialect));
  // Others may read these, which need nothing until all are loaded.
  for (const auto& view : database.views().listed()) {
    if (!view->definition().target) continue;
    TRY_ASSIGN(
        relations.emplace_back(),
        save_relation(writer, view->output(), stored_sql(view->definition().heading(), view->output())));
  }
  for (const auto& view : database.views().listed()) {
    if (view->definition().target) continue;
    const auto moves_on = [&](const auto& source) { return !source->dropped && is_replaced(*source); };
    const bool falls_behind = std::ranges::any_of(view->sources(), moves_on);
    const Rollup* rollup = Rollup::of(view.get());
    TRY_ASSIGN(const auto state, rollup == nullptr ? save_view(writer, *view, falls_behind) : 0);
    TRY_ASSIGN(const auto buckets, rollup != nullptr ? save_rollup(writer, *rollup, falls_behind) : 0);
    TRY_ASSIGN(
        relations.emplace_back(),
        save_relation(writer, view->output(),
                      view->output().stream ? "" : stored_sql(view->definition().heading(), view->output()),
                      state, buckets));
  }
  std::vector<flatbuffers::Offset<stored::Job>> jobs;
  for (const auto& [id, job] : database.scheduler().jobs()) {
    const auto newer = std::ranges::find(staged_jobs, id, &Job::id);
    jobs.push_back(save_job(writer.builder(), newer != staged_jobs.end() ? *newer : job));
  }
  writer.set_jobs(std::move(jobs), database.scheduler().last_id());
  std::vector<Account> accounts;
  for (const auto& [name, account] : database.accounts().all()) accounts.push_back(account);
  writer.set_accounts(save_accounts(writer.builder(), accounts));
  return relations;
}

}  // namespace freshet
