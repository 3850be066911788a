// ALTER TABLE, and CREATE INDEX and DROP INDEX, which add and drop keys. A change of columns, of keys or of
// name makes a new relation, which shares the columns that stay.
#include <numeric>

#include "column/dictionary.h"
#include "db/access/rebinding.h"
#include "db/continuous/hypertables.h"
#include "db/execution.h"
#include "db/table_views/table_view_statements.h"
#include "db/tables/engine_definition.h"
#include "db/tables/partition_ttl.h"
#include "db/tables/row_ttl.h"
#include "db/tables/table_definition.h"
#include "db/writing/ingestion.h"
#include "plan/expressions/type_binder.h"

namespace freshet {
namespace {

using TableAction = ast::AlterTable::Action;

struct Alteration {
  explicit Alteration(const Relation& old)
      : table(std::make_shared<Relation>(old)), sources(old.rows.shape().types.size()) {
    std::iota(sources.begin(), sources.end(), 0);
  }

  std::shared_ptr<Relation> table;
  // The old column that each stored column is.
  std::vector<size_t> sources;
  // For the views that it breaks: what is done, and to which of the old columns.
  std::string_view operation;
  std::vector<size_t> affected;
};

bool has_no_plan(const View& view) { return view.progress().error && !view.definition().continuous; }

// The view's plan over the altered table, if it still reads the same columns and gives the same.
Result<std::optional<ViewDefinition>> plan_after(BindContext& context, const View& view, const Relation& old,
                                                 const Alteration& alteration) {
  if (has_no_plan(view)) return std::nullopt;
  Result<ViewDefinition> altered = redefine(context, view.definition());
  if (!altered && altered.error().code() == ErrorCode::kMemory) return std::move(altered.error());
  if (!altered || altered->output->fields != view.output().fields) return std::nullopt;
  std::vector<std::vector<size_t>> read = columns_read(altered->plan, *alteration.table);
  for (std::vector<size_t>& columns : read) {
    for (size_t& column : columns) column = alteration.sources[column];
  }
  if (read != columns_read(view.definition().plan, old)) return std::nullopt;
  return std::move(*altered);
}

std::string reason_to_stop(const View& view, const Relation& old, const Alteration& alteration) {
  if (alteration.affected.empty()) return std::string(alteration.operation);
  const auto read =
      std::ranges::find_first_of(alteration.affected, columns_read(view.definition().plan, old)[0]);
  const size_t column = read != alteration.affected.end() ? *read : alteration.affected[0];
  return concat(alteration.operation, " [column=", old.fields[column].name, ']');
}

// A live view that the change breaks is stopped, as in QuestDB; a materialized view refuses it, as in
// PostgreSQL.
Status replace_table(Execution& run, Relation& old, const Alteration& alteration) {
  Catalog trial = run.database.catalog();
  trial.remove(old.name);
  trial.add(alteration.table);
  TRY(check_table_views(run, old, trial));
  BindContext context{trial, run.binding.zones, run.runtime};
  std::map<View*, std::optional<ViewDefinition>> plans;
  const std::vector<View*> views = run.database.views().over(old);
  for (View* view : views) {
    TRY_ASSIGN(plans[view], plan_after(context, *view, old, alteration));
    if (plans[view] || has_no_plan(*view) || view->definition().live || run.database.is_recovering())
      continue;
    return fail(ErrorCode::kInvalid, "cannot alter table ", excerpt(old.name), ", as materialized view ",
                excerpt(view->output().name), " depends on what would change")
        .with_hint("drop the view first, or replace it with one that does not");
  }
  TRY(authorize_rebinding(run, trial, old, *alteration.table, alteration.sources));
  TRY(run.log());
  for (View* view : views) {
    if (view->progress().error) continue;
    run.database.drive(*view, [&](Wave&) -> Status {
      if (plans[view]) return view->catch_up(nullptr);
      return fail(ErrorCode::kInvalid, reason_to_stop(*view, old, alteration));
    });
  }
  std::vector<size_t> places(old.rows.shape().types.size());
  for (size_t i = 0; i < alteration.sources.size(); ++i) {
    if (alteration.sources[i] != RowSet::kNewColumn) places[alteration.sources[i]] = i;
  }
  run.database.replace(old, alteration.table, alteration.sources, [&](View& view) {
    view.rebase(old, alteration.table, places, std::move(plans[&view]));
  });
  return {};
}

Status check_column_is_free(const Relation& table, const ast::Name& name) {
  if (!table.find_column(name.text)) return {};
  return fail(ErrorCode::kExists, "column ", excerpt(name.text), " already exists").at(name.span);
}

// Gives the table a last field and its rules.
Result<Type> define_column(Execution& run, Relation& table, const ast::ColumnDefinition& column) {
  const DialectScope dialect(run.binding, table.engine ? ast::Dialect::kClickHouse : run.binding.dialect);
  TRY_ASSIGN(Type type, bind_type(run.binding, column.type));
  type = stored_type(run.runtime.memory, type);
  table.fields.push_back({column.name.text, type});
  TRY(check_stored_fields(table.fields, column.span));
  TRY_ASSIGN(table.rules.emplace_back(), table.engine ? engine_column_rules(column, run.text)
                                                      : bind_rules(run.binding, column, type, run.text));
  if (table.engine) TRY(located(bind_engine(run.binding, table), column.span));
  return type;
}

Status add_column(Execution& run, Relation& old, const ast::AlterTable& statement) {
  const ast::ColumnDefinition& column = statement.column;
  if (column.is_key)
    return fail(ErrorCode::kInvalid, "a KEY column cannot be added; a table takes ADD PRIMARY KEY")
        .at(column.span);
  if (Status is_free = check_column_is_free(old, column.name); !is_free) {
    if (!statement.if_not_exists) return is_free;
    run.session.notify(is_free.error().message());
    return {};
  }
  Alteration alteration(old);
  alteration.operation = "add column operation";
  alteration.sources.insert(alteration.sources.end() - 1, RowSet::kNewColumn);
  Relation& table = *alteration.table;
  TRY_ASSIGN(const Type type, define_column(run, table, column));
  const ColumnRules& rules = table.rules.back();
  Evaluator defaults(
      run.runtime,
      rules.fallback.value_or(rules.default_value.value_or(Expression::constant(Value(value_type(type))))));
  SegmentReader reader;
  std::span<const Ref<Segment>> unfilled = old.rows.segments();
  TRY_ASSIGN(Converter converter, Converter::bind(run.runtime.memory, value_type(type), type));
  const auto fill = [&](size_t rows) -> Result<Vector> {
    TRY_ASSIGN(const Batch others, rules.reads_columns() ? reader.read(*unfilled[0]) : Batch{{}, rows});
    unfilled = unfilled.subspan(1);
    TRY_ASSIGN(const Batch values, defaults.evaluate(others));
    if (rules.not_null && has_null(values.columns[0], rows))
      return null_violation(table, old.fields.size())
          .with_hint("give it a DEFAULT for the rows that are there");
    return converter.convert(values.columns[0], rows);
  };
  TRY_ASSIGN(table.rows, old.rows.reshaped(table.shape(), alteration.sources, fill));
  // A replay of the statement adds the same symbols.
  if (type.id() == TypeId::kSymbol) type.dictionary().commit();
  return replace_table(run, old, alteration);
}

Status check_droppable(const Relation& table, size_t column, Span span) {
  const std::string name = excerpt(table.fields[column].name);
  if (column == table.time_column) {
    return fail(ErrorCode::kInvalid, "cannot drop ", name,
                table.engine ? ", by which the rows are stored" : ", the designated timestamp")
        .at(span);
  }
  if (table.fields.size() == 1)
    return fail(ErrorCode::kInvalid, "cannot drop ", name, ", the only column").at(span);
  for (const UniqueKey& key : table.keys) {
    if (std::ranges::count(key.columns, column) != 0)
      return fail(ErrorCode::kInvalid, "cannot drop ", name, ", which is in the key ", excerpt(key.name))
          .at(span);
  }
  if (std::ranges::count(table.dedup_keys, column) == 0) return {};
  return fail(ErrorCode::kInvalid, "cannot drop ", name, ", which is one of the DEDUP UPSERT KEYS")
      .at(span)
      .with_hint("disable DEDUP first");
}

Status drop_columns(Execution& run, Relation& old, const ast::AlterTable& statement) {
  Alteration alteration(old);
  alteration.operation = "drop column operation";
  Relation& table = *alteration.table;
  for (const ast::Name& name : statement.names) {
    const Result<size_t> column = table.column(name);
    if (!column) {
      TRY(run.excuse_missing(column.error(), statement.if_exists));
      continue;
    }
    TRY(check_droppable(table, *column, name.span));
    alteration.affected.push_back(alteration.sources[*column]);
    const auto place = static_cast<ptrdiff_t>(*column);
    alteration.sources.erase(alteration.sources.begin() + place);
    table.fields.erase(table.fields.begin() + place);
    table.rules.erase(table.rules.begin() + place);
    if (table.time_column > *column) --*table.time_column;
    for (size_t& key : table.dedup_keys) key -= key > *column ? 1 : 0;
    for (UniqueKey& key : table.keys) {
      for (size_t& part : key.columns) part -= part > *column ? 1 : 0;
    }
  }
  if (alteration.affected.empty()) return {};
  if (const Status bound = table.engine ? bind_engine(run.binding, table) : Status(); !bound) {
    return fail(ErrorCode::kInvalid,
                "cannot drop a column that the table's definition uses: ", bound.error().message())
        .at(statement.names[0].span);
  }
  TRY_ASSIGN(table.rows, old.rows.reshaped(table.shape(), alteration.sources, {}));
  return replace_table(run, old, alteration);
}

Status rename_column(Execution& run, Relation& old, const ast::Name& from, const ast::Name& to) {
  TRY_ASSIGN(const size_t column, old.column(from));
  if (!same_name(from.text, to.text)) TRY(check_column_is_free(old, to));
  Alteration alteration(old);
  alteration.operation = "rename column operation";
  alteration.affected = {column};
  alteration.table->fields[column].name = to.text;
  if (old.engine) {
    rename_in_engine(*alteration.table, from.text, to.text);
    TRY(bind_engine(run.binding, *alteration.table));
  }
  return replace_table(run, old, alteration);
}

Status rename_table(Execution& run, Relation& old, const ast::Name& to) {
  if (!same_name(old.name, to.text)) TRY(run.database.catalog().check_free({.name = to, .span = to.span}));
  Alteration alteration(old);
  alteration.operation = "base table rename";
  alteration.table->name = to.text;
  return replace_table(run, old, alteration);
}

// A view's state may rest on the order of its table's rows, and on its keys.
Status check_unfollowed(const Execution& run, const Relation& table, std::string_view change) {
  for (const View* view : run.database.views().over(table)) {
    if (view->definition().live || (view->definition().continuous && table.hypertable)) continue;
    return fail(ErrorCode::kInvalid, "cannot ", change, ' ', excerpt(table.name), ", as materialized view ",
                excerpt(view->output().name), " reads it")
        .with_hint("drop the view first, and create it again afterwards");
  }
  return {};
}

Status set_options(Execution& run, Relation& old, std::span<const ast::Option> options) {
  const Alteration alteration(old);
  Relation& table = *alteration.table;
  TRY(apply_table_options(run.binding, table, options));
  const bool is_joined = std::ranges::any_of(run.database.views().over(old), [](const View* view) {
    return view->definition().continuous.has_value();
  });
  if (table.time_column != old.time_column || (is_joined && !old.hypertable && table.hypertable)) {
    TRY(check_unfollowed(run, old, "make a hypertable of"));
    return replace_table(run, old, alteration);
  }
  TRY(run.log());
  run.database.alter(old, [&] { old.hypertable = table.hypertable; });
  return {};
}

Status add_constraint(Execution& run, Relation& old, const ast::KeyConstraint& key) {
  TRY(check_unfollowed(run, old, "add a key to"));
  const Alteration alteration(old);
  Relation& table = *alteration.table;
  TRY(bind_key(table, key, run.binding));
  TRY(located(check_hypertable_keys(table), key.span));
  TableKeys keys(run.runtime.memory, table, run.session.access());
  const std::array<const RowSet*, 1> versions{&table.rows};
  SegmentReader reader;
  for (const Ref<Segment>& segment : table.rows.segments()) {
    TRY_ASSIGN(const Batch rows, reader.read(*segment));
    TRY(check_rules(table, rows));
    TRY(keys.check(versions, {{}, rows}, keys.declared()));
  }
  return replace_table(run, old, alteration);
}

auto find_key(const Relation& table, const ast::Name& name) {
  return std::ranges::find_if(table.keys,
                              [&](const UniqueKey& key) { return same_name(key.name, name.text); });
}

// As in PostgreSQL, the columns of a primary key stay NOT NULL.
Status drop_constraint(Execution& run, Relation& old, const ast::Name& name, bool if_exists) {
  const Alteration alteration(old);
  const auto key = find_key(*alteration.table, name);
  if (key == alteration.table->keys.end())
    return run.excuse_missing(fail(ErrorCode::kNotFound, "constraint ", excerpt(name.text), " of table ",
                                   excerpt(old.name), " does not exist")
                                  .at(name.span),
                              if_exists);
  TRY(check_unfollowed(run, old, "drop a key of"));
  alteration.table->keys.erase(key);
  return replace_table(run, old, alteration);
}

template <class T>
Status set_in_place(Execution& run, Relation& table, T Relation::* setting, Result<T> value) {
  if (!value) return std::move(value.error());
  TRY(run.log());
  run.database.alter(table, [&] {
    table.*setting = std::move(*value);
    table.unchanged_since = run.database.last_commit() + 1;
  });
  return {};
}

// Rows that have expired go first, so that a longer TTL does not bring them back.
Status modify_ttl(Execution& run, Relation& old, const ast::AlterTable& statement) {
  if (!old.engine) {
    return fail(ErrorCode::kInvalid, "MODIFY TTL and REMOVE TTL need a table with an ENGINE")
        .at(statement.table.span)
        .with_hint("others take SET TTL");
  }
  if (statement.expressions.empty() && !old.has_row_ttl())
    return fail(ErrorCode::kInvalid, "table ", excerpt(old.name), " has no TTL to remove")
        .at(statement.table.span);
  TRY(remove_expired_rows(run.database, old));
  const Alteration alteration(old);
  Relation& table = *alteration.table;
  const Span span = statement.expressions.empty() ? Span() : statement.expressions[0].span;
  table.engine->clauses.ttl = text_at(run.text, span);
  TRY(located(bind_engine(run.binding, table), span));
  if (!table.has_row_ttl() || table.engine->ttl->column == old.time_column)
    return set_in_place(run, old, &Relation::engine, Result<std::optional<TableEngine>>(table.engine));
  TRY(check_unfollowed(run, old, "take the TTL from another column of"));
  TRY(located(store_by_time(table, table.engine->ttl->column), span));
  return replace_table(run, old, alteration);
}

}  // namespace

Status execute(Execution& run, const ast::AlterTable& statement) {
  run.database.finish_replacement();
  TRY_ASSIGN(const auto table, writable_table(run.database.catalog(), statement.table));
  TRY(check_index_alteration(*table, statement));
  switch (statement.action) {
    case TableAction::kAddColumn: return add_column(run, *table, statement);
    case TableAction::kDropColumn: return drop_columns(run, *table, statement);
    case TableAction::kRenameColumn:
      return rename_column(run, *table, statement.names[0], statement.names[1]);
    case TableAction::kRename:
      if (!same_name(table->name, statement.table.name.text))
        return fail(ErrorCode::kUnsupported, "renaming a view is not supported").at(statement.table.span);
      return rename_table(run, *table, statement.names[0]);
    case TableAction::kSetTtl:
      return set_in_place(run, *table, &Relation::ttl, bind_ttl(*table, statement.ttl));
    case TableAction::kEnableDedup:
    case TableAction::kDisableDedup:
      return set_in_place(run, *table, &Relation::dedup_keys, bind_dedup_keys(*table, statement.names));
    case TableAction::kSetOptions: return set_options(run, *table, statement.options);
    case TableAction::kAddKey: return add_constraint(run, *table, statement.key);
    case TableAction::kDropKey: return drop_constraint(run, *table, statement.names[0], statement.if_exists);
    case TableAction::kTuneColumn:
      TRY(table->column(statement.names[0]));
      run.session.notify(std::string(kSymbolOptionsNotice));
      return {};
    case TableAction::kModifyTtl: return modify_ttl(run, *table, statement);
    case TableAction::kDropPartition: return drop_engine_partition(run, table, statement);
    case TableAction::kDropPartitionList:
    case TableAction::kDropPartitionWhere: break;
  }
  return drop_partitions(run, *table, statement);
}

Status execute(Execution& run, const ast::CreateIndex& statement) {
  run.database.finish_replacement();
  TRY_ASSIGN(const auto table, statement.unique ? writable_table(run.database.catalog(), statement.table)
                                                : run.database.catalog().get(statement.table));
  ast::KeyConstraint key{.name = statement.name, .span = statement.table.span};
  for (const ast::OrderItem& item : statement.items) {
    if (item.expression.kind == ast::ExprKind::kColumn)
      key.columns.push_back({item.expression.text, item.expression.span});
  }
  TRY(table->columns(key.columns));
  const bool exists = statement.name && find_key(*table, *statement.name) != table->keys.end();
  if (statement.unique && !(statement.if_not_exists && exists)) return add_constraint(run, *table, key);
  run.session.notify(
      statement.unique
          ? concat("index ", excerpt(statement.name->text), " already exists, and is left as it is")
          : "an index that is not UNIQUE has no effect: scans skip segments by their times and their ranges");
  return {};
}

// Only a unique index has left its name anywhere.
Status execute(Execution& run, const ast::DropIndex& statement) {
  run.database.finish_replacement();
  TRY(check_schema(statement.name));
  const ast::Name& name = statement.name.name;
  std::shared_ptr<Relation> owner;
  for (const auto& [folded, table] : run.database.catalog().relations()) {
    if (table->kind != ast::ObjectKind::kTable || find_key(*table, name) == table->keys.end()) continue;
    if (owner || find_key(*table, name)->primary)
      return fail(ErrorCode::kInvalid, "cannot drop index ", excerpt(name.text), ", as ",
                  owner ? "several tables have one of that name" : "it is a primary key")
          .at(name.span)
          .with_hint("use ALTER TABLE ... DROP CONSTRAINT");
    owner = table;
  }
  if (owner) {
    TRY(run.session.access().check(Permission::kDropIndex, *owner));
    return drop_constraint(run, *owner, name, false);
  }
  run.session.notify(concat("DROP INDEX has no effect: no unique index is named ", excerpt(name.text),
                            ", and others are not kept"));
  return {};
}

}  // namespace freshet
