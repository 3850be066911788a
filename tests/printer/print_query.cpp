// Queries, and the tables and joins that they read.
#include "printer/printer.h"
#include "printer/writer.h"

namespace freshet::printer {
namespace {

using ast::JoinKind;
using ast::TableRef;
using SetKind = ast::SetOperation::Kind;

// Whether it is a join that needs no parentheses to take an alias or a designated timestamp.
bool is_bare_join(const TableRef& table) { return table.join && !table.alias && !table.timestamp; }

bool is_plain_cross_join(const TableRef& table) {
  return is_bare_join(table) && table.join->kind == JoinKind::kCross && !table.join->any;
}

bool is_array_join(const TableRef& table) {
  if (!is_plain_cross_join(table)) return false;
  const TableRef& right = table.join->right;
  return right.name.name.text == "unnest" && right.name.schema.text.empty() && right.arguments.size() == 1 &&
         right.arguments[0].kind != ast::ExprKind::kNamedArgument && right.alias &&
         right.column_aliases.empty() && !right.timestamp && !right.ordinality;
}

void write_join(Writer& out, const TableRef& table, bool array_joins);

void write_table(Writer& out, const TableRef& table, bool array_joins) {
  switch (table.kind) {
    case TableRef::Kind::kTable: out << table.name; break;
    case TableRef::Kind::kFunction:
      out << spelling(out, table.name) + '(' << table.arguments << ")"
          << when(table.ordinality, "WITH ORDINALITY");
      break;
    case TableRef::Kind::kSubquery:
      out << when(table.lateral, "LATERAL") << "(" << *table.query << ")";
      break;
    case TableRef::Kind::kJoin:
      write_join(out << "(", table, array_joins);
      out << ")";
      break;
  }
  out << clause("TIMESTAMP(", table.timestamp, ")") << when(table.final, "FINAL") << clause("AS", table.alias)
      << clause("(", table.column_aliases, ")");
}

void write_joined(Writer& out, const TableRef& table, bool array_joins) {
  is_bare_join(table) ? write_join(out, table, array_joins) : write_table(out, table, array_joins);
}

void write_join(Writer& out, const TableRef& table, bool array_joins) {
  const ast::Join& join = *table.join;
  write_joined(out, join.left, array_joins);
  if (array_joins && is_array_join({.join = table.join})) {
    out << "ARRAY JOIN" << join.right.arguments << "AS" << *join.right.alias;
    return;
  }
  out << when(join.natural, "NATURAL") << when(join.any, "ANY")
      << word_for(join.kind, {"CROSS", "", "LEFT", "RIGHT", "FULL", "ASOF", "LT"})
      << when(join.says_left, "LEFT") << "JOIN";
  write_table(out, join.right, array_joins);
  if (const auto& within = join.within) {
    out << "WITHIN (" << within->before << "MILLISECONDS," << within->after << "MILLISECONDS)"
        << clause("GRACE PERIOD", within->grace, "MILLISECONDS");
  }
  const bool says_on = join.kind >= JoinKind::kAsof && !join.says_using;
  out << clause("ON", join.on) << clause(says_on ? "ON (" : "USING (", join.using_columns, ")")
      << clause("TOLERANCE", join.tolerance);
}

// After a comma, a lateral table would be joined to what is before it, and only then to what follows.
bool starts_with_lateral(const TableRef& table) {
  return is_bare_join(table) ? starts_with_lateral(table.join->left) : table.lateral && table.query;
}

void write_stream_window(Writer& out, const ast::StreamWindow& window) {
  out << "WINDOW" << word_for(window.kind, {"", "TUMBLING (SIZE", "HOPPING (SIZE", "SESSION ("})
      << window.size << "MILLISECONDS";
  if (window.kind == ast::StreamWindow::Kind::kHopping)
    out << ", ADVANCE BY" << window.advance << "MILLISECONDS";
  out << clause(", RETENTION", window.retention, "MILLISECONDS")
      << clause(", GRACE PERIOD", window.grace, "MILLISECONDS") << ")";
}

void write_fill(Writer& out, const ast::Fill& fill) {
  out << word_for(fill.kind, {"NONE", "NULL", "PREV", "LINEAR", ""});
  if (fill.kind != ast::Fill::Kind::kConstant) return;
  const ast::Expr* first = &fill.constant;
  while (!first->arguments.empty()) first = first->arguments.data();
  const bool may_start_with_null = first->kind == ast::ExprKind::kNull;
  out << when(may_start_with_null, "(") << fill.constant << when(may_start_with_null, ")");
}

void write_sample_by(Writer& out, const ast::SampleBy& sample) {
  out << "SAMPLE BY" << sample.interval << clause("FROM", sample.from) << clause("TO", sample.to);
  for (const ast::Fill& fill : sample.fill)
    write_fill(out << (&fill == sample.fill.data() ? "FILL(" : ","), fill);
  out << when(!sample.fill.empty(), ")")
      << when(sample.align_to_first_observation, "ALIGN TO FIRST OBSERVATION")
      << when(sample.zone || sample.offset, "ALIGN TO CALENDAR") << clause("TIME ZONE", sample.zone)
      << clause("WITH OFFSET", sample.offset);
}

void write_grouping_sets(Writer& out, const ast::Select& select) {
  // Each level would multiply the length of the text.
  if (out.in_grouping_sets) {
    out.obstacle = "grouping sets within a key of others";
    return;
  }
  out.in_grouping_sets = out.has_grouping_sets = true;
  out << "GROUP BY GROUPING SETS (";
  for (const std::vector<size_t>& set : select.grouping_sets) {
    out << when(&set != select.grouping_sets.data(), ",") << when(set.size() != 1, "(");
    for (const size_t& place : set) out << when(&place != set.data(), ",") << select.group_by[place];
    out << when(set.size() != 1, ")");
  }
  out << ")";
  out.in_grouping_sets = false;
}

void write_body(Writer& out, const ast::Select& select) {
  out << "SELECT" << when(select.distinct, "DISTINCT") << clause("ON (", select.distinct_on, ")")
      << select.items << clause("FROM", select.from);
  if (select.window) write_stream_window(out, *select.window);
  if (const auto& where = select.where; out.is_shallow && out.is_clickhouse() && where &&
                                        where->kind == ast::ExprKind::kAnd && where->arguments.size() == 2) {
    out << "PREWHERE" << where->arguments[0] << "WHERE" << where->arguments[1];
  } else {
    out << clause("WHERE", where);
  }
  if (const auto& latest = select.latest_on)
    out << "LATEST ON" << latest->timestamp << "PARTITION BY" << latest->partition_by;
  if (select.sample_by) write_sample_by(out, *select.sample_by);
  if (select.grouping_sets.empty()) {
    out << clause("GROUP BY", select.group_by) << when(select.group_by_all, "GROUP BY ALL");
  } else {
    write_grouping_sets(out, select);
  }
  out << clause("PARTITION BY", select.partition_by) << clause("HAVING", select.having);
  for (const ast::NamedWindow& window : select.windows)
    out << (&window == select.windows.data() ? "WINDOW" : ",") << window.name << "AS" << window.spec;
  out << clause("QUALIFY", select.qualify);
}

void write_body(Writer& out, const ast::Values& values) { out << values; }

void write_body(Writer& out, const ast::SetOperation& operation);

int tightness(SetKind kind) { return kind == SetKind::kIntersect ? 2 : 1; }

void write_term(Writer& out, const ast::Query& query, int least_tightness) {
  const auto* operation = std::get_if<ast::SetOperation>(&query.body);
  if (!query.with.empty() || query.has_tail() || query.joins_use_nulls ||
      (operation != nullptr && tightness(operation->kind) < least_tightness)) {
    out << "(" << query << ")";
  } else {
    std::visit([&](const auto& body) { write_body(out, body); }, query.body);
  }
}

void write_body(Writer& out, const ast::SetOperation& operation) {
  write_term(out, *operation.left, tightness(operation.kind));
  out << word_for(operation.kind, {"UNION", "INTERSECT", "EXCEPT"}) << when(operation.all, "ALL");
  write_term(out, *operation.right, tightness(operation.kind) + 1);
}

// The q of a query that the parser makes of `(q LIMIT 1) ORDER BY x` and the like, or null.
const ast::Query* enclosed_query(const ast::Query& query) {
  const auto* select = std::get_if<ast::Select>(&query.body);
  if (select == nullptr || !select->from || !select->from->query) return nullptr;
  const ast::QueryPtr& inner = select->from->query;
  if (!(query.has_tail() && inner->has_tail()) && (query.with.empty() || inner->with.empty())) return nullptr;
  const auto plain = grammar::select_all({.kind = TableRef::Kind::kSubquery, .query = inner});
  return outline(*select) == outline(std::get<ast::Select>(plain->body)) ? inner.get() : nullptr;
}

}  // namespace

Writer& operator<<(Writer& out, const ast::TableRef& from_list) {
  if (is_plain_cross_join(from_list) && !starts_with_lateral(from_list.join->right)) {
    write_joined(out << from_list.join->left << ",", from_list.join->right, false);
  } else {
    write_joined(out, from_list, false);
  }
  return out;
}

void write_sources(Writer& out, std::string_view keyword, const std::optional<ast::TableRef>& from_list) {
  if (from_list && out.is_clickhouse()) {
    write_joined(out << keyword, *from_list, true);
  } else {
    out << clause(keyword, from_list);
  }
}

Writer& operator<<(Writer& out, const ast::SelectItem& item) {
  return out << item.expression << clause("AS", item.alias);
}

Writer& operator<<(Writer& out, const ast::Values& values) {
  for (const ast::ValuesRow& row : values.rows)
    out << (&row == values.rows.data() ? "VALUES (" : ", (") << row.values << ")";
  return out;
}

Writer& operator<<(Writer& out, const ast::CommonTable& table) {
  if (table.is_value) {
    return out << when(!out.is_shallow, "(") << std::get<ast::Select>(table.query->body).items
               << when(!out.is_shallow, ")") << "AS" << table.name;
  }
  return out << table.name << clause("(", table.columns, ")") << "AS"
             << when(table.materialized, "MATERIALIZED") << "(" << *table.query << ")";
}

Writer& operator<<(Writer& out, const ast::Query& query) {
  out.is_pipe = out.is_pipe || query.is_pipe;
  out << clause("WITH", query.with);
  if (const ast::Query* inner = out.is_shallow ? enclosed_query(query) : nullptr) {
    out << "(" << *inner << ")";
  } else {
    std::visit([&](const auto& body) { write_body(out, body); }, query.body);
  }
  out << clause("ORDER BY", query.order_by);
  if (query.limit_by) out << "LIMIT" << query.limit_by->count << "BY" << query.limit_by->keys;
  out << clause("LIMIT", query.limit) << clause(",", query.limit_end) << clause("OFFSET", query.offset);
  // This also shows the dialect, where the clause that chose it has left no trace.
  if (out.is_clickhouse()) out << "SETTINGS join_use_nulls =" << (query.joins_use_nulls ? "1" : "0");
  return out;
}

Writer& operator<<(Writer& out, const Source& source) {
  const bool is_enclosed = source.is_followed && !out.is_shallow;
  return out << when(is_enclosed, "(") << source.query << when(is_enclosed, ")")
             << word_for(source.query.emit, {"", "EMIT CHANGES", "EMIT FINAL"});
}

}  // namespace freshet::printer
