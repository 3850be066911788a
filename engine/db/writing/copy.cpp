// COPY, and importing.
#include "db/writing/copy.h"

#include "db/access/authorization.h"
#include "db/execution.h"
#include "db/tables/table_definition.h"
#include "format/text_writer.h"
#include "sql/parser.h"

namespace freshet {
namespace {

struct CopyOptions {
  ReadOptions text;
  bool guard_formulas = false;
};

Result<bool> as_flag(const ast::Expr& value) {
  if (value.kind == ast::ExprKind::kBoolean || value.kind == ast::ExprKind::kInteger)
    return value.integer != 0;
  TRY_ASSIGN(const Value flag, cast_value(Value::text(value.text), TypeId::kBoolean));
  return flag.as_boolean();
}

// The place of the option's value among the choices.
Result<size_t> choice_of(const ast::Option& option, std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find(choices, fold_name(option.value.text));
  if (found != choices.end()) return static_cast<size_t>(found - choices.begin());
  std::string listed;
  for (const std::string_view choice : choices)
    listed += concat(listed.empty() ? "" : " or ", quote(choice, '\''));
  return fail(ErrorCode::kInvalid, upper_name(option.name.text), " is ", listed);
}

// False if it is none of those that only reading has.
Result<bool> set_reading_option(ReadOptions& options, const ast::Option& option) {
  const std::string& name = option.name.text;
  Notation& notation = options.notation;
  if (name == "on_error") {
    options.skip_errors = same_name(option.value.text, "skip") || same_name(option.value.text, "ignore");
    if (!options.skip_errors && !same_name(option.value.text, "stop"))
      return fail(ErrorCode::kInvalid, "ON_ERROR is SKIP or STOP");
  } else if (name == "skip") {
    if (option.value.kind != ast::ExprKind::kInteger || option.value.integer < 0)
      return fail(ErrorCode::kInvalid, "SKIP is a number of lines");
    options.skipped_lines = option.value.integer;
  } else if (name == "decimal") {
    TRY(choice_of(option, {".", ","}));
    notation.decimal_mark = option.value.text[0];
    notation.has_groups = true;
  } else if (name == "dates") {
    TRY_ASSIGN(const size_t order, choice_of(option, {"dmy", "mdy", "ymd"}));
    notation.dates = static_cast<DateOrder>(order);
    notation.dates_are_stated = true;
  } else if (name == "epoch") {
    TRY_ASSIGN(const size_t unit, choice_of(option, {"s", "ms", "us", "ns"}));
    notation.epoch_digits = 3 * unit;
  } else {
    return false;
  }
  return true;
}

Status set_option(CopyOptions& options, const ast::Option& option, bool reading) {
  const std::string& name = option.name.text;
  const std::string& value = option.value.text;
  TRY_ASSIGN(const bool is_set, reading ? set_reading_option(options.text, option) : false);
  if (is_set) return {};
  if (name == "format") {
    TRY_ASSIGN(options.text.format, format_named(value));
  } else if (name == "header") {
    TRY_ASSIGN(options.text.header, as_flag(option.value));
  } else if (name == "delimiter") {
    if (value.size() != 1 && value != "\\t") return fail(ErrorCode::kInvalid, "a delimiter is one character");
    options.text.delimiter = value.size() == 1 ? value[0] : '\t';
  } else if (name == "null") {
    if (option.value.kind != ast::ExprKind::kString)
      return fail(ErrorCode::kInvalid, "the NULL option takes a quoted text");
    options.text.null_text = value;
  } else if (name == "guard_formulas" && !reading) {
    TRY_ASSIGN(options.guard_formulas, as_flag(option.value));
  } else {
    std::vector<std::string_view> names{"format", "header", "delimiter", "null",
                                        reading ? "on_error" : "guard_formulas"};
    if (reading) names.insert(names.end(), {"skip", "decimal", "dates", "epoch"});
    return fail(ErrorCode::kInvalid, "COPY ", reading ? "FROM" : "TO", " has no option ", excerpt(name))
        .at(option.name.span)
        .with_hint(did_you_mean(name, names));
  }
  return {};
}

Result<CopyOptions> copy_options(const Database& database, const ast::Name& path,
                                 std::span<const ast::Option> given, bool reading) {
  if (database.files() == nullptr)
    return fail(ErrorCode::kUnsupported, "this host does not allow COPY to use files").at(path.span);
  CopyOptions options;
  options.text.name = path.text;
  for (const ast::Option& option : given)
    TRY(located(set_option(options, option, reading), option.value.span));
  return options;
}

Result<std::unique_ptr<TextReader>> open_for(Execution& run, const Relation* table, InputStream& input,
                                             ReadOptions options) {
  for (size_t i = 0; table != nullptr && i < table->fields.size(); ++i)
    options.column_names.push_back(table->fields[i].name);
  return TextReader::open(run.runtime.memory, input, std::move(options));
}

// Reads `columns` of the table, in that order if the input has no header. The rest take their defaults.
Status load(Execution& run, const std::shared_ptr<Relation>& table, TargetReader& reader,
            std::span<const size_t> columns) {
  TableWriter writer(run.session, run.runtime, table);
  const std::vector<TargetColumn> all = writer.target_columns();
  std::vector<TargetColumn> target;
  for (const size_t column : columns) target.push_back(all[column]);
  TRY(reader.bind(std::move(target)));
  Chunk nulls(run.runtime.memory, types_of(table->fields));
  std::vector<Vector> vectors(all.size());
  std::vector<const uint8_t*> omitted(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    if (std::ranges::count(columns, i) != 0) continue;
    TRY_ALLOC(nulls[i].push_nulls(kBatchRows));
    vectors[i] = nulls[i].vector();
    omitted[i] = vectors[i].nulls;
  }
  TRY_ASSIGN(run.rows_changed, writer.transact([&]() -> Status {
    while (true) {
      TRY(check_interrupt(run.session.interrupt()));
      TRY_ASSIGN(const TargetBatch read, reader.next());
      if (read.batch.rows == 0) return {};
      for (size_t i = 0; i < columns.size(); ++i) {
        vectors[columns[i]] = read.batch.columns[i];
        omitted[columns[i]] = read.omitted[i];
      }
      TRY(writer.insert(TargetBatch{{vectors, read.batch.rows}, omitted}));
    }
  }));
  for (std::string& notice : reader.notices()) run.session.notify(std::move(notice));
  return {};
}

Result<bool> can_be_designated(const Relation& table, size_t column) {
  if (table.fields[column].type.id() != TypeId::kTimestamp) return false;
  for (const Ref<Segment>& segment : table.rows.segments()) {
    TRY_ASSIGN(const Ref<Column> values, segment->column(column)->pin());
    if (has_null(values->vector(), segment->rows())) return false;
  }
  return true;
}

// A column with one of the usual names, or else the first that will do.
Result<std::optional<size_t>> choose_time_column(const Relation& table) {
  std::vector<size_t> candidates;
  for (const std::string_view name : {"timestamp", "ts", "time"}) {
    if (const auto column = table.find_column(name)) candidates.push_back(*column);
  }
  for (size_t i = 0; i < table.fields.size(); ++i) candidates.push_back(i);
  for (const size_t column : candidates) {
    TRY_ASSIGN(const bool fits, can_be_designated(table, column));
    if (fits) return column;
  }
  return std::nullopt;
}

// Whether a timestamp column has a NULL is known only at the end, so the rows are designated afterwards.
Status load_new_table(Execution& run, const ast::QualifiedName& name, TextReader& reader) {
  TRY(run.database.catalog().check_free(name));
  TRY_ASSIGN(std::vector<Field> fields, reader.infer_fields());
  TRY(check_stored_fields(fields, {}));
  auto table =
      make_table(run.database.store(), name.name.text, fields, std::nullopt, ast::PartitionUnit::kNone);
  TRY_ASSIGN(const auto columns, table->columns({}));
  TRY(load(run, table, reader, columns));
  std::string notice = concat("created table ", excerpt(table->name));
  TRY_ASSIGN(const std::optional<size_t> time_column, choose_time_column(*table));
  if (time_column) {
    Plan rows = Plan::scan(std::exchange(table, make_table(run.database.store(), name.name.text, fields,
                                                           time_column, ast::PartitionUnit::kDay)));
    TRY(fill_table(run, table, std::move(rows)));
    notice += concat(", with ", excerpt(fields[*time_column].name), " as its designated timestamp");
  }
  TRY(run.database.add_filled(std::move(table)));
  run.session.notify(std::move(notice));
  return {};
}

Status load_input(Execution& run, const ast::QualifiedName& name, InputStream& input, ReadOptions options,
                  bool create) {
  std::shared_ptr<Relation> table;
  if (!create || run.database.catalog().find(name.name.text)) {
    TRY_ASSIGN(table, insertable_table(run.database.catalog(), name));
  }
  TRY(table ? run.session.access().check(Permission::kInsert, *table)
            : authorize_creation(run.session, Permission::kCreateTable));
  TRY_ASSIGN(const auto reader, open_for(run, table.get(), input, std::move(options)));
  if (!table) return load_new_table(run, name, *reader);
  TRY_ASSIGN(const auto columns, table->stream ? table->written_columns({}) : table->columns({}));
  return load(run, table, *reader, columns);
}

}  // namespace

Status execute(Execution& run, const ast::CopyFrom& statement) {
  TRY_ASSIGN(const auto table, insertable_table(run.database.catalog(), statement.table));
  TRY_ASSIGN(const auto columns, table->written_columns(statement.columns));
  if (statement.from_host) {
    if (run.fed_rows == nullptr) return fail(ErrorCode::kMisuse, "COPY FROM STDIN needs its rows");
    return load(run, table, *read_fed_rows(run.runtime.memory, *run.fed_rows, "COPY " + table->name),
                columns);
  }
  TRY_ASSIGN(const CopyOptions options, copy_options(run.database, statement.path, statement.options, true));
  TRY_ASSIGN(const auto input, located(run.database.files()->open(statement.path.text), statement.path.span));
  TRY_ASSIGN(const auto reader,
             located(open_for(run, table.get(), *input, options.text), statement.path.span));
  return located(load(run, table, *reader, columns), statement.path.span);
}

Status execute(Execution& run, const ast::CopyTo& statement) {
  TRY_ASSIGN(const CopyOptions options, copy_options(run.database, statement.path, statement.options, false));
  TRY(execute(run, *statement.query));
  run.bound_version = 0;
  const std::vector<Field> fields = std::exchange(run.fields, {});
  TRY_ASSIGN(const auto output,
             located(run.database.files()->create(statement.path.text), statement.path.span));
  TRY_ASSIGN(TextWriter writer, TextWriter::open(*output, fields, {options.text, options.guard_formulas}));
  while (true) {
    TRY_ASSIGN(const Batch batch, run.pipeline->next());
    if (batch.rows == 0) return writer.finish();
    TRY(writer.write(batch));
    run.rows_changed += batch.rows;
  }
}

Status set_read_options(ReadOptions& options, std::string_view list) {
  TRY_ASSIGN(const std::vector<ast::Option> given, parse_options(list));
  CopyOptions all{options};
  for (const ast::Option& option : given) TRY(set_option(all, option, true));
  options = all.text;
  return {};
}

Result<uint64_t> import_text(Session& session, std::string_view table, InputStream& input,
                             ReadOptions options, bool create) {
  Execution run(session, {});
  run.runtime.environment = session.start_statement();
  Database::Lock lock = run.database.lock_for_publishing();
  create = create && !run.database.catalog().find(table);
  lock.unlock();
  // A transaction cannot stage a new table.
  const bool defines = create && session.transaction() != nullptr;
  TRY(session.write(defines ? WriteKind::kDefinition : WriteKind::kRows, "importing into", table, [&] {
    return load_input(run, {.name = {std::string(table)}}, input, std::move(options), create);
  }));
  return run.rows_changed;
}

}  // namespace freshet
