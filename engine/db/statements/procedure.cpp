#include "db/statements/procedure.h"

#include "db/continuous/chunks.h"
#include "plan/queries/query_binder.h"

namespace freshet {
namespace {

using ast::ExprKind;

Result<ValueRows> sleep_for(Execution& run, const Arguments& arguments) {
  constexpr double kLongestNapSeconds = 0.01;
  TRY_ASSIGN(const Value seconds, arguments.get("seconds", TypeId::kFloat64));
  Sleeper* sleeper = run.database.sleeper();
  if (sleeper == nullptr) return fail(ErrorCode::kUnsupported, "this host cannot sleep");
  for (double left = seconds.as_real(); left > 0; left -= kLongestNapSeconds) {
    TRY(check_interrupt(run.interrupt()));
    sleeper->sleep(static_cast<int64_t>(std::min(left, kLongestNapSeconds) * 1e6));
  }
  return ValueRows{{Value::text("")}};
}

std::span<const Procedure> procedures() {
  static const std::vector<Procedure> known = [] {
    std::vector<Procedure> all = hypertable_procedures();
    std::ranges::move(job_procedures(), std::back_inserter(all));
    all.push_back({"pg_sleep", "seconds", 1, std::nullopt, {{"", TypeId::kText}}, sleep_for});
    return all;
  }();
  return known;
}

// No type here has these values, so a procedure takes them as text.
bool is_cast_of_text(const ast::Expr& expr) {
  if (expr.kind != ExprKind::kCast) return false;
  const ast::Expr& operand = expr.arguments[0];
  return expr.type()->name == "regclass" || expr.type()->name == "regproc" || expr.type()->name == "name" ||
         (operand.kind == ExprKind::kString && infinity_in(Value::text(operand.text)) != 0);
}

const ast::Expr& value_of(const ast::Expr& argument) {
  const bool wraps = argument.kind == ExprKind::kNamedArgument || is_cast_of_text(argument);
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): callers pass a node of a tree that lasts.
  return wraps ? value_of(argument.arguments[0]) : argument;
}

bool is_dimension(const ast::Expr& argument) {
  const ast::Expr& value = value_of(argument);
  return value.kind == ExprKind::kCall && (value.text == "by_range" || value.text == "by_hash");
}

// Of two with one name, that which has a parameter `dimension` is for a call with by_range() or by_hash().
const Procedure* find_procedure(std::string_view name, std::span<const ast::Expr> arguments) {
  const Procedure* found = nullptr;
  for (const Procedure& procedure : procedures()) {
    if (procedure.name == name && (found == nullptr || std::ranges::any_of(arguments, is_dimension)))
      found = &procedure;
  }
  return found;
}

const Procedure* procedure_in(const ast::SelectItem& item) {
  const ast::Expr& expr = item.expression;
  return expr.kind == ExprKind::kCall && expr.call() == nullptr ? find_procedure(expr.text, expr.arguments)
                                                                : nullptr;
}

struct TableCall {
  const ast::TableRef* table;
  // What its arguments can read, the outermost first. Any calls in those come before it.
  std::vector<const ast::CommonTable*> common;
};

class TableCallFinder {
 public:
  static std::vector<TableCall> calls_in(const ast::Query& query) {
    TableCallFinder finder;
    finder.search(query);
    return std::move(finder.calls_);
  }

 private:
  void search(const ast::TableRef& table) {
    if (table.kind == ast::TableRef::Kind::kFunction &&
        find_procedure(table.name.name.text, table.arguments) != nullptr)
      calls_.push_back({&table, common_});
    if (table.query) search(*table.query);
    if (!table.join) return;
    search(table.join->left);
    search(table.join->right);
  }

  void search(const ast::Query& query) {
    for (const ast::CommonTable& common : query.with) {
      search(*common.query);
      common_.push_back(&common);
    }
    if (const auto* select = std::get_if<ast::Select>(&query.body); select != nullptr && select->from)
      search(*select->from);
    if (const auto* operation = std::get_if<ast::SetOperation>(&query.body)) {
      search(*operation->left);
      search(*operation->right);
    }
    common_.resize(common_.size() - query.with.size());
  }

  std::vector<TableCall> calls_;
  std::vector<const ast::CommonTable*> common_;
};

bool has_item_call(const ast::Query& query) {
  const auto* select = std::get_if<ast::Select>(&query.body);
  return select != nullptr && std::ranges::any_of(select->items, [](const ast::SelectItem& item) {
           return procedure_in(item) != nullptr;
         });
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (; !text.empty(); text.remove_prefix(std::min(text.size(), words.back().size() + 1)))
    words.push_back(text.substr(0, text.find(' ')));
  return words;
}

// Each argument's value, under its parameter's name. Those of by_range() and by_hash() stand in its place.
Status name_arguments(std::string_view function, std::string_view parameters, size_t required,
                      std::span<const ast::Expr> arguments, Span span, std::vector<ast::SelectItem>& named) {
  const std::vector<std::string_view> names = words_of(parameters);
  std::vector<bool> given(names.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ast::Expr& argument = arguments[i];
    const bool is_named = argument.kind == ExprKind::kNamedArgument;
    const size_t place =
        is_named ? static_cast<size_t>(std::ranges::find(names, argument.text) - names.begin()) : i;
    if (is_named && place == names.size())
      return fail(ErrorCode::kInvalid, function, "() has no parameter ", excerpt(argument.text))
          .at(argument.span)
          .with_hint(did_you_mean(argument.text, names));
    if (place >= names.size())
      return fail(ErrorCode::kInvalid, function, "() takes at most ", names.size(), " arguments")
          .at(argument.span);
    if (given[place]) return fail(ErrorCode::kInvalid, names[place], " is given twice").at(argument.span);
    given[place] = true;
    const ast::Expr& value = value_of(argument);
    if (names[place] != "dimension" || !is_dimension(argument)) {
      named.push_back({value, ast::Name{std::string(names[place])}});
    } else {
      TRY(name_arguments(value.text,
                         value.text == "by_range" ? "column_name partition_interval partition_func"
                                                  : "column_name number_partitions partition_func",
                         1, value.arguments, value.span, named));
    }
  }
  for (size_t i = 0; i < required; ++i) {
    if (!given[i]) return fail(ErrorCode::kInvalid, function, "() needs its argument ", names[i]).at(span);
  }
  return {};
}

std::vector<Field> results_of(const Procedure& procedure, const std::optional<ast::Name>& alias) {
  std::vector<Field> fields = procedure.results;
  if (fields.size() == 1 && (alias || fields[0].name.empty()))
    fields[0].name = alias ? alias->text : procedure.name;
  return fields;
}

// What does not exist is left for the procedure to report.
Status authorize_call(const Execution& run, const Procedure& procedure, const Arguments& arguments) {
  const Database::Lock lock = run.database.lock_for_publishing();
  const std::string_view subject = words_of(procedure.parameters)[0];
  std::shared_ptr<Relation> relation;
  if (subject != "job_id") {
    relation = arguments.relation(subject, run.database.catalog()).value_or(nullptr);
  } else if (const Result<Value> id = arguments.get(subject, TypeId::kInt64)) {
    if (const Job* job = run.database.scheduler().find(id->as_integer()))
      relation = run.database.catalog().find_hypertable(job->hypertable_id);
  }
  return relation ? run.session.access().check(procedure.needs, *relation) : Status();
}

struct ValueTable {
  std::vector<Field> fields;
  ValueRows rows;
};

bool changes_nothing(const Procedure* procedure) {
  return procedure != nullptr && procedure->write == WriteKind::kUpkeep;
}

// A select list that has calls. It runs with their arguments in their place, and then they are made for each
// row. So its ORDER BY and LIMIT choose the calls, and do not see what those give.
class ItemCalls {
 public:
  ItemCalls(Execution& run, const ast::Query& query)
      : run_(run), query_(query), items_(std::get<ast::Select>(query.body).items) {}

  Result<ValueTable> run() && {
    TRY(replace_calls());
    TRY_ASSIGN(const ValueTable inputs, read_inputs());
    ValueTable output{output_fields(inputs.fields), {}};
    for (const std::vector<Value>& input : inputs.rows) {
      ValueRows rows(1);
      for (size_t i = 0; i < items_.size(); ++i) {
        TRY_ASSIGN(const ValueRows given, procedure_in(items_[i]) != nullptr
                                              ? located(call(i, input), items_[i].expression.span)
                                              : ValueRows{{input[starts_[i]]}});
        rows = product(rows, given);
      }
      std::ranges::move(rows, std::back_inserter(output.rows));
    }
    return output;
  }

  // Calls nothing.
  Result<std::vector<Field>> describe() && {
    TRY(replace_calls());
    const Database::Lock lock = run_.database.lock_for_publishing();
    TRY_ASSIGN(const Plan plan, bind_query(run_.binding, query_));
    return output_fields(plan.fields);
  }

 private:
  // Each of its rows is a call.
  static constexpr size_t kMostRows = 100'000;

  static Field value_field(const Field& field) { return {field.name, value_type(field.type)}; }

  static ValueRows product(const ValueRows& lefts, const ValueRows& rights) {
    ValueRows rows;
    for (const auto& left : lefts) {
      for (const auto& right : rights) std::ranges::copy(right, std::back_inserter(rows.emplace_back(left)));
    }
    return rows;
  }

  std::vector<Field> output_fields(std::span<const Field> inputs) const {
    std::vector<Field> fields;
    for (size_t i = 0; i < items_.size(); ++i) {
      const Procedure* procedure = procedure_in(items_[i]);
      for (Field& field : procedure != nullptr ? results_of(*procedure, items_[i].alias)
                                               : std::vector{value_field(inputs[starts_[i]])})
        fields.push_back(std::move(field));
    }
    return fields;
  }

  std::vector<ast::SelectItem>& inputs() { return std::get<ast::Select>(query_.body).items; }

  Status replace_calls() {
    inputs().clear();
    for (const ast::SelectItem& item : items_) {
      const ast::Expr& expr = item.expression;
      starts_.push_back(inputs().size());
      if (expr.kind == ExprKind::kStar)
        return fail(ErrorCode::kUnsupported, "* cannot stand beside a call of a procedure").at(expr.span);
      if (const Procedure* procedure = procedure_in(item)) {
        TRY(check_is_not_cut_or_sorted(*procedure, expr.span));
        TRY(name_arguments(procedure->name, procedure->parameters, procedure->required, expr.arguments,
                           expr.span, inputs()));
      } else {
        inputs().push_back(item);
      }
    }
    starts_.push_back(inputs().size());
    for (ast::OrderItem& item : query_.order_by) TRY(renumber(item.expression));
    for (ast::Expr& key : std::get<ast::Select>(query_.body).group_by) TRY(renumber(key));
    return {};
  }

  // For the last item that has a start.
  Status check_is_not_cut_or_sorted(const Procedure& procedure, Span span) const {
    const auto names_it = [&](const ast::OrderItem& item) {
      return item.expression.kind == ExprKind::kInteger && item.expression.integer == std::ssize(starts_);
    };
    const bool cuts_its_rows = procedure.gives_set && (query_.limit || query_.offset);
    if (!changes_nothing(&procedure) || (!cuts_its_rows && std::ranges::none_of(query_.order_by, names_it)))
      return {};
    return fail(ErrorCode::kUnsupported, "the rows of ", procedure.name,
                "() cannot be sorted or limited here")
        .with_hint("those of a call in FROM can, but there its arguments cannot use other tables' columns")
        .at(span);
  }

  // A place in the select list moves on by the arguments of the calls before it.
  Status renumber(ast::Expr& key) const {
    if (key.kind != ExprKind::kInteger) return {};
    if (key.integer < 1 || key.integer > std::ssize(items_))
      return fail(ErrorCode::kInvalid, "position ", key.integer, " is not in the select list").at(key.span);
    key.integer = static_cast<int64_t>(starts_[static_cast<size_t>(key.integer - 1)]) + 1;
    return {};
  }

  Result<ValueTable> read_inputs() {
    Database::Lock lock = run_.database.lock_for_publishing();
    TRY_ASSIGN(Plan plan, bind_query(run_.binding, query_));
    ValueTable table{plan.fields, {}};
    run_.prepare(std::move(plan));
    run_.bound_version = 0;
    TRY(run_.open());
    lock.unlock();
    while (true) {
      TRY_ASSIGN(const Batch batch, run_.pipeline->next());
      if (batch.rows == 0) break;
      if (table.rows.size() + batch.rows > kMostRows)
        return fail(ErrorCode::kUnsupported, "a statement can call a procedure at most ", kMostRows,
                    " times");
      for (size_t row = 0; row < batch.rows; ++row) {
        std::vector<Value>& values = table.rows.emplace_back();
        for (const Vector& column : batch.columns) values.push_back(Value::at(column, row));
      }
    }
    run_.pipeline.reset();
    run_.lease.reset();
    return table;
  }

  Result<ValueRows> call(size_t item, const std::vector<Value>& input) {
    const Procedure& procedure = *procedure_in(items_[item]);
    Arguments arguments;
    for (size_t i = starts_[item]; i < starts_[item + 1]; ++i)
      arguments.set(inputs()[i].alias->text, input[i]);
    if (!procedure.write) {
      TRY(authorize_call(run_, procedure, arguments));
      return procedure.call(run_, arguments);
    }
    ValueRows rows;
    TRY(run_.session.write(*procedure.write, "procedure", procedure.name, [&]() -> Status {
      TRY(authorize_call(run_, procedure, arguments));
      TRY_ASSIGN(rows, procedure.call(run_, arguments));
      run_.commit = run_.database.last_commit();
      return {};
    }));
    return rows;
  }

  Execution& run_;
  ast::Query query_;
  std::span<const ast::SelectItem> items_;
  // Where each item's values start among the inputs, and then their number.
  std::vector<size_t> starts_;
};

Result<ValueTable> call_alone(Execution& run, const TableCall& call) {
  const ast::TableRef& table = *call.table;
  ast::Query query;
  for (const ast::CommonTable* common : call.common) query.with.push_back(*common);
  std::get<ast::Select>(query.body)
      .items.push_back({{.kind = ExprKind::kCall,
                         .span = table.span,
                         .text = table.name.name.text,
                         .arguments = table.arguments},
                        table.alias});
  return ItemCalls(run, query).run();
}

// `SELECT f() ORDER BY ... LIMIT ...` is about the rows that f gives, so it becomes `SELECT * FROM f() ...`.
// But a call in FROM is made even under LIMIT 0, so one that changes something stays where it is.
ast::Query with_listing_in_from(ast::Query query) {
  auto* select = std::get_if<ast::Select>(&query.body);
  if (select == nullptr || !query.has_tail() || select->items.size() != 1 || select->from || select->where)
    return query;
  ast::SelectItem& item = select->items[0];
  const Procedure* procedure = procedure_in(item);
  if (!changes_nothing(procedure)) return query;
  ast::TableRef& table = select->from.emplace();
  table.kind = ast::TableRef::Kind::kFunction;
  table.name.name.text = procedure->name;
  table.arguments.swap(item.expression.arguments);
  table.alias.swap(item.alias);
  table.span = item.expression.span;
  item.expression.kind = ExprKind::kStar;
  item.expression.text.clear();
  return query;
}

// Lets the calls in FROM bind, though they have no rows yet.
std::vector<TableCall> declare_tables(Execution& run, const ast::Query& query) {
  std::vector<TableCall> calls = TableCallFinder::calls_in(query);
  for (const TableCall& call : calls) {
    const ast::TableRef* table = call.table;
    const Procedure& procedure = *find_procedure(table->name.name.text, table->arguments);
    run.binding.called[table->span.begin] = {
        std::string(procedure.name), results_of(procedure, table->alias), {}};
  }
  return calls;
}

// Nothing is called for a query that does not bind.
Status call_tables(Execution& run, const ast::Query& query) {
  const std::vector<TableCall> calls = declare_tables(run, query);
  if (!has_item_call(query)) {
    const Database::Lock lock = run.database.lock_for_publishing();
    TRY(bind_query(run.binding, query));
  }
  for (const TableCall& call : calls) {
    TRY_ASSIGN(ValueTable given, call_alone(run, call));
    run.binding.called[call.table->span.begin].rows = [rows = std::move(given.rows)] { return rows; };
  }
  return {};
}

}  // namespace

void add_procedure_names(Catalog& catalog) {
  for (const Procedure& procedure : procedures()) {
    catalog.add_system_function(
        std::string(procedure.name), [&procedure](const Access* /*access*/) -> Result<ScalarFunction> {
          return fail(ErrorCode::kUnsupported, procedure.name, "() cannot be called here")
              .with_hint(
                  "call it with CALL, as a whole item of a statement's own select list, or in its FROM");
        });
  }
}

bool calls_procedure(const ast::Query& query) {
  return !TableCallFinder::calls_in(query).empty() || has_item_call(query);
}

Status run_procedures(Execution& run, const ast::Query& query) {
  const ast::Query moved = with_listing_in_from(query);
  TRY(call_tables(run, moved));
  if (has_item_call(moved)) {
    TRY_ASSIGN(ValueTable output, ItemCalls(run, moved).run());
    run.give(std::move(output.fields), output.rows);
    return {};
  }
  const Database::Lock lock = run.database.lock_for_publishing();
  TRY_ASSIGN(Plan plan, bind_query(run.binding, moved));
  run.fields = plan.fields;
  run.prepare(std::move(plan));
  run.bound_version = 0;
  return run.open();
}

Status describe_procedures(Execution& run, const ast::Query& query) {
  const ast::Query moved = with_listing_in_from(query);
  declare_tables(run, moved);
  if (has_item_call(moved)) {
    TRY_ASSIGN(run.fields, ItemCalls(run, moved).describe());
    return {};
  }
  const Database::Lock lock = run.database.lock_for_publishing();
  TRY_ASSIGN(Plan plan, bind_query(run.binding, moved));
  run.fields = std::move(plan.fields);
  return {};
}

Status execute(Execution& run, const ast::CallProcedure& statement) {
  if (has_item_call(*statement.query)) {
    TRY(ItemCalls(run, *statement.query).run());
    return {};
  }
  const ast::Expr& call = std::get<ast::Select>(statement.query->body).items[0].expression;
  std::vector<std::string_view> names;
  for (const Procedure& procedure : procedures()) names.push_back(procedure.name);
  return fail(ErrorCode::kNotFound, "unknown procedure ", excerpt(call.text))
      .at(call.span)
      .with_hint(did_you_mean(call.text, names));
}

Status run_task(Execution& run, Task& task) {
  for (bool done = false; !done; run.database.give_way()) {
    TRY(run.session.write(WriteKind::kDefinition, "query", text_at(run.text, run.span), [&]() -> Status {
      TRY_ASSIGN(done, task.step(&run.session.interrupt()));
      run.commit = run.database.last_commit();
      return {};
    }));
  }
  return {};
}

}  // namespace freshet
