// The statements that make, change and drop tables, streams and indexes.
#include "printer/writer.h"

namespace freshet::printer {
namespace {

void write_column(Writer& out, const ast::ColumnDefinition& column, std::string_view key_words = "KEY") {
  out << column.name << column.type << when(column.symbol_options.known(), "CACHE")
      << when(column.not_null, "NOT NULL") << when(column.says_null, "NULL") << when(column.is_key, key_words)
      << clause(column.materialized ? "MATERIALIZED" : "DEFAULT", column.default_value);
}

void write_key(Writer& out, const ast::KeyConstraint& key) {
  out << clause("CONSTRAINT", key.name) << (key.primary ? "PRIMARY KEY (" : "UNIQUE (") << key.columns << ")";
}

void write_engine(Writer& out, const std::optional<ast::Engine>& engine) {
  if (!engine) return;
  out << "ENGINE =" << engine->name << clause("(", engine->arguments, ")")
      << clause("ORDER BY", engine->order_by) << clause("PARTITION BY", engine->partition_by)
      << clause("PRIMARY KEY", engine->primary_key) << clause("TTL", engine->ttl)
      << when(engine->allows_dimensions, "SETTINGS allow_dimensions_outside_sorting_key = 1");
  if (engine->comment) out << "COMMENT" << string_literal(engine->comment->text);
}

}  // namespace

std::string_view words_for(ast::ObjectKind kind) {
  return word_for(kind, {"TABLE", "VIEW", "LIVE VIEW", "MATERIALIZED VIEW"});
}

void write_table_body(Writer& out, const ast::CreateTable& table) {
  for (const ast::ColumnDefinition& column : table.columns)
    write_column(out << (&column == table.columns.data() ? "(" : ","), column);
  for (const ast::KeyConstraint& key : table.keys) write_key(out << ",", key);
  write_engine(out << when(!table.columns.empty(), ")"), table.engine);
}

Writer& operator<<(Writer& out, const ast::Partitioning& partitioning) {
  return out << word_for(partitioning.unit, {"NONE", "HOUR", "DAY", "WEEK", "MONTH", "YEAR"});
}

Writer& operator<<(Writer& out, const ast::CreateTable& table) {
  const auto options = clause("WITH (", table.options, ")");
  out << "CREATE TABLE" << when(table.if_not_exists, "IF NOT EXISTS") << table.name;
  if (table.like) {
    write_engine(out << options << "AS" << *table.like, table.engine);
  } else if (table.query) {
    write_table_body(out, table);
    out << clause("(", table.query_columns, ")") << options << when(table.empty, "EMPTY") << "AS"
        << Source{*table.query, true};
  } else {
    write_table_body(out, table);
    out << options;
  }
  if (table.wal) out << (*table.wal ? "WAL" : "BYPASS WAL");
  return out << clause("TIMESTAMP(", table.timestamp, ")") << clause("PARTITION BY", table.partition_by)
             << clause("TTL", table.ttl) << clause("DEDUP UPSERT KEYS(", table.dedup_keys, ")")
             << clause("OWNED BY", table.owner);
}

Writer& operator<<(Writer& out, const ast::CreateStream& stream) {
  if (stream.inserts) {
    write_inserted(out << "INSERT INTO" << stream.name, stream.inserted_columns, *stream.query, false);
    return out;
  }
  out << "CREATE" << when(stream.or_replace, "OR REPLACE") << when(stream.read_only, "SOURCE")
      << (stream.is_table ? "TABLE" : "STREAM") << when(stream.if_not_exists, "IF NOT EXISTS") << stream.name;
  for (const ast::ColumnDefinition& column : stream.columns)
    write_column(out << (&column == stream.columns.data() ? "(" : ","), column,
                 stream.is_table ? "PRIMARY KEY" : "KEY");
  out << when(!stream.columns.empty(), ")") << clause("WITH (", stream.options, ")");
  if (stream.query) out << "AS" << Source{*stream.query, true};
  return out << clause("OWNED BY", stream.owner);
}

Writer& operator<<(Writer& out, const ast::AlterTable& alter) {
  using Action = ast::AlterTable::Action;
  const std::string_view if_exists = when(alter.if_exists, "IF EXISTS");
  out << "ALTER TABLE" << alter.table;
  switch (alter.action) {
    case Action::kAddColumn:
      write_column(out << "ADD COLUMN" << when(alter.if_not_exists, "IF NOT EXISTS"), alter.column);
      break;
    case Action::kDropColumn: out << "DROP COLUMN" << if_exists << alter.names; break;
    case Action::kRenameColumn: out << "RENAME COLUMN" << alter.names[0] << "TO" << alter.names[1]; break;
    case Action::kRename: out << "RENAME TO" << alter.names; break;
    case Action::kSetTtl: out << "SET TTL" << alter.ttl; break;
    case Action::kDropPartitionList: out << "DROP PARTITION LIST" << alter.expressions; break;
    case Action::kDropPartitionWhere: out << "DROP PARTITION WHERE" << alter.expressions; break;
    case Action::kDropPartition:
      out << "DROP PARTITION" << when(alter.expressions.empty(), "ALL") << alter.expressions;
      break;
    case Action::kModifyTtl:
      out << (alter.expressions.empty() ? "REMOVE TTL" : "MODIFY TTL") << alter.expressions;
      break;
    case Action::kEnableDedup: out << "DEDUP ENABLE UPSERT KEYS(" << alter.names << ")"; break;
    case Action::kDisableDedup: out << "DEDUP DISABLE"; break;
    case Action::kTuneColumn: out << "ALTER COLUMN" << alter.names << "CACHE"; break;
    case Action::kSetOptions: out << "SET (" << alter.options << ")"; break;
    case Action::kAddKey: write_key(out << "ADD", alter.key); break;
    case Action::kDropKey: out << "DROP CONSTRAINT" << if_exists << alter.names; break;
  }
  return out;
}

Writer& operator<<(Writer& out, const ast::Optimize& optimize) {
  return out << "OPTIMIZE TABLE" << optimize.table << clause("PARTITION", optimize.partition)
             << when(optimize.cleanup, "CLEANUP") << when(optimize.deduplicate, "DEDUPLICATE")
             << clause("BY", optimize.columns);
}

Writer& operator<<(Writer& out, const ast::Drop& drop) {
  return out << "DROP" << (drop.is_stream ? "STREAM" : words_for(drop.kind))
             << when(drop.if_exists, "IF EXISTS") << drop.names << when(drop.cascade, "CASCADE")
             << when(drop.deletes_topic, "DELETE TOPIC");
}

Writer& operator<<(Writer& out, const ast::CreateIndex& index) {
  return out << "CREATE" << when(index.unique, "UNIQUE") << "INDEX"
             << when(index.if_not_exists, "IF NOT EXISTS") << clause("", index.name) << "ON" << index.table
             << "(" << index.items << ")";
}

Writer& operator<<(Writer& out, const ast::DropIndex& index) { return out << "DROP INDEX" << index.name; }

}  // namespace freshet::printer
