// Each node is taken apart by a structured binding, so a member that is added and not listed breaks the
// build.
#include <bit>

#include "printer/printer.h"
#include "printer/writer.h"

namespace freshet::printer {
namespace {

#define MEMBERS(Type, ...)            \
  void add(const Type& node) {        \
    const auto& [__VA_ARGS__] = node; \
    add_node(#Type, __VA_ARGS__);     \
  }

using namespace ast;

class Outline {
 public:
  template <class T>
  static std::string of(const T& node) {
    Outline result;
    result.add(node);
    return std::move(result.text_);
  }

 private:
  template <class... Members>
  void add_node(std::string_view type, const Members&... members) {
    text_.append(type).append("(");
    (add(members), ...);
    text_ += ") ";
  }

  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void add(T number) {
    text_ += concat(static_cast<int64_t>(number), ' ');
  }
  void add(double number) { add(std::bit_cast<int64_t>(number)); }
  void add(std::string_view text) { text_ += quote(text, '"') + ' '; }
  void add(const std::string& text) { add(std::string_view(text)); }
  void add(const Span& /*position*/) {}
  void add(std::monostate /*nothing*/) {}

  template <class T>
  void add(const std::optional<T>& part) {
    part ? add_node("", *part) : add_node("");
  }
  template <class T>
  void add(const std::shared_ptr<T>& part) {
    part ? add_node("", *part) : add_node("");
  }
  template <class T>
  void add(const std::vector<T>& items) {
    text_ += '[';
    for (const T& item : items) add(item);
    text_ += "] ";
  }
  template <class... Types>
  void add(const std::variant<Types...>& choice) {
    std::visit([this](const auto& chosen) { this->add(chosen); }, choice);
  }
  void add(const std::pair<std::string, std::string>& pair) { add_node("", pair.first, pair.second); }

  // ---- The nodes of which printer.h leaves something out, or in which a position means something ----

  void add(const Name& node) {
    const auto& [text, span, quoted] = node;
    add_node("Name", text, quoted || needs_quotes(text));
  }

  void add(const Expr& node) {
    const auto& [kind, negated, quoted, span, integer, real, text, arguments, detail] = node;
    add_node("Expr", kind, negated, quoted || (kind == ExprKind::kColumn && needs_quotes(text)), integer,
             real, text, arguments, detail);
  }

  void add(const TableRef& node) {
    const auto& [kind, name, arguments, query, join, alias, column_aliases, timestamp, lateral, ordinality,
                 final, newest_first, span] = node;
    add_node("TableRef", kind, name, arguments, query, join, alias, column_aliases, timestamp, lateral,
             ordinality, final);
  }

  void add(const Select& node) {
    const auto& [distinct, distinct_on, items, from, where, latest_on, sample_by, group_by, grouping_sets,
                 group_by_all, having, windows, qualify, window, partition_by, span] = node;
    add_node("Select", distinct, distinct_on, items, from, where, latest_on, sample_by, group_by_all, having,
             windows, qualify, window, partition_by);
    if (grouping_sets.empty()) add(group_by);
    for (const std::vector<size_t>& set : grouping_sets) {
      add_node("GroupingSet", set.size());
      for (const size_t place : set) add(group_by[place]);
    }
  }

  void add(const Query& node) {
    const auto& [with, body, order_by, limit, limit_end, offset, limit_by, span, emit, joins_use_nulls,
                 is_pipe] = node;
    add_node("Query", with, body, order_by, limit, limit_end, offset, limit_by, emit, joins_use_nulls);
    has_limit_by_ = has_limit_by_ || limit_by;
  }

  void add(const ColumnDefinition& node) {
    const auto& [name, type, default_value, materialized, not_null, says_null, is_key, symbol_options, span] =
        node;
    add_node("ColumnDefinition", name, type, default_value, materialized, not_null, says_null, is_key,
             symbol_options.known());
  }

  void add(const Statement& statement) {
    const auto& [node, span, notices, dialect, hosting] = statement;
    add_node("Statement", node, hosting);
    if (!has_limit_by_) add(dialect);
  }

  // ---- The rest ----

  void add(const ShowTables& /*node*/) { add_empty<ShowTables>("ShowTables"); }
  void add(const Checkpoint& /*node*/) { add_empty<Checkpoint>("Checkpoint"); }
  template <class T>
    requires std::is_empty_v<T>
  void add_empty(std::string_view type) {
    add_node(type);
  }

  MEMBERS(Interval, months, days, micros)
  MEMBERS(QualifiedName, schema, name, span)
  MEMBERS(TypeName, name, parameters, children, zone, field, span, settings)
  MEMBERS(Duration, count, unit, span)
  MEMBERS(OrderItem, expression, descending, nulls, span)
  MEMBERS(FrameBound, kind, offset, unit, span)
  MEMBERS(Frame, mode, start, end, exclusion, span)
  MEMBERS(Anchor, expression, minute_of_day, zone, span)
  MEMBERS(WindowSpec, base, reference, partition_by, order_by, frame, anchor, span)
  MEMBERS(CallClauses, distinct, order_by, within_group, filter, from_last, nulls, over, parameters)
  MEMBERS(SelectItem, expression, alias)
  MEMBERS(Within, before, after, grace)
  MEMBERS(StreamWindow, kind, size, advance, retention, grace, span)
  MEMBERS(Join, kind, left, right, natural, any, on, using_columns, tolerance, within, says_left, says_using)
  MEMBERS(LatestOn, timestamp, partition_by, span)
  MEMBERS(Fill, kind, constant, span)
  MEMBERS(SampleBy, interval, from, to, fill, align_to_first_observation, zone, offset, span)
  MEMBERS(NamedWindow, name, spec)
  MEMBERS(ValuesRow, values, span)
  MEMBERS(Values, rows)
  MEMBERS(SetOperation, kind, all, left, right)
  MEMBERS(CommonTable, name, columns, query, materialized, is_value)
  MEMBERS(LimitBy, count, keys)
  MEMBERS(Option, name, value)
  MEMBERS(Partitioning, unit, span)
  MEMBERS(KeyConstraint, primary, columns, name, span)
  MEMBERS(Engine, name, arguments, order_by, partition_by, primary_key, ttl, comment, allows_dimensions, span)
  MEMBERS(CreateTable, name, if_not_exists, columns, keys, query, query_columns, timestamp, partition_by, ttl,
          wal, wal_span, dedup_keys, owner, options, engine, like, empty)
  MEMBERS(Optimize, table, partition, cleanup, deduplicate, columns)
  MEMBERS(Drop, kind, names, if_exists, cascade, is_stream, deletes_topic)
  MEMBERS(AlterTable, table, action, column, if_exists, if_not_exists, names, expressions, ttl, options, key)
  MEMBERS(Assignment, column, value, place, width)
  MEMBERS(OnConflict, action, columns, constraint, assignments, where, span)
  MEMBERS(Insert, with, table, alias, columns, query, on_conflict, returning)
  MEMBERS(Update, with, table, alias, assignments, from, where, returning)
  MEMBERS(Delete, with, table, alias, from, where, returning)
  MEMBERS(Truncate, table, if_exists)
  MEMBERS(CopyFrom, table, columns, path, options, from_host)
  MEMBERS(CopyTo, query, path, options)
  MEMBERS(StartFrom, kind, timestamp, span)
  MEMBERS(CreateLiveView, name, if_not_exists, flush_every, in_memory, partition_by, ttl, start_from, query,
          query_text, owner)
  MEMBERS(CreateView, name, or_replace, materialized, if_not_exists, columns, options, query, query_text,
          with_data, has_storage_hints, is_private, owner)
  MEMBERS(Refresh, every, period, offset, randomize, depends_on, settings, append, span)
  MEMBERS(CreateTableView, name, or_replace, if_not_exists, refresh, to, table, table_text, empty, populate,
          query, query_text, owner)
  MEMBERS(ModifyView, name, refresh, query)
  MEMBERS(System, action, view)
  MEMBERS(AlterView, kind, name, action, from_transaction, options, if_exists)
  MEMBERS(CheckView, name)
  MEMBERS(Subscribe, query, from_commit, limit)
  MEMBERS(CreateStream, name, is_table, or_replace, if_not_exists, read_only, inserts, inserted_columns,
          columns, options, query, owner)
  MEMBERS(ControlQuery, action, id)
  MEMBERS(PrintTopic, topic, from_offset, limit, as_bytes)
  MEMBERS(Produce, topic, query, to_index)
  MEMBERS(ShowCreate, kind, name)
  MEMBERS(Describe, name, query, extended)
  MEMBERS(Set, name, value, is_local)
  MEMBERS(ShowSetting, name)
  MEMBERS(CallProcedure, query)
  MEMBERS(CreateExtension, name)
  MEMBERS(CreateIndex, name, if_not_exists, unique, table, items)
  MEMBERS(DropIndex, name)
  MEMBERS(Needless, notice)
  MEMBERS(Explain, analyze, statement, idle_options)
  MEMBERS(Transaction, action, read_only, isolation, immediate, savepoint)
  MEMBERS(Hosting, command, options)
  MEMBERS(ChangeAccount, action, kind, name, is_conditional, password, groups)
  MEMBERS(ChangeGrants::Privilege, name, columns)
  MEMBERS(ChangeGrants::Target, relation, columns, excludes)
  MEMBERS(ChangeGrants, revokes, has_option, verifies, privileges, on_all_tables, targets, grantees)
  MEMBERS(ShowAccess, subject, account)

  std::string text_;
  bool has_limit_by_ = false;
};

#undef MEMBERS

}  // namespace

std::string outline(const ast::Statement& statement) { return Outline::of(statement); }
std::string outline(const ast::Select& select) { return Outline::of(select); }

}  // namespace freshet::printer
