// The statements that write, copy and follow rows.
#include <algorithm>

#include "printer/writer.h"

namespace freshet::printer {
namespace {

void write_assignments(Writer& out, const std::vector<ast::Assignment>& assignments) {
  for (auto first = assignments.begin(); first != assignments.end();) {
    const auto end =
        std::find_if(first + 1, assignments.end(), [](const auto& next) { return next.place == 0; });
    const bool is_row = first->width == 0 && end - first > 1;
    const bool is_list = is_row || first->width != 0;
    out << when(first != assignments.begin(), ",") << when(is_list, "(");
    for (auto each = first; each != end; ++each) out << when(each != first, ",") << each->column;
    out << when(is_list, ")") << "=" << when(is_row, "ROW(") << first->value;
    for (auto each = first + 1; is_row && each != end; ++each) out << "," << each->value;
    out << when(is_row, ")");
    first = end;
  }
}

// Whether it can be one of ClickHouse's ALTER TABLE statements, which nothing else may show to be in that
// dialect.
template <class Write>
bool is_mutation(const Writer& out, const Write& write) {
  return out.is_clickhouse() && write.where && write.with.empty() && !write.alias && !write.from &&
         write.returning.empty();
}

bool starts_with_values(const ast::Query& query) {
  if (!query.with.empty()) return false;
  const auto* operation = std::get_if<ast::SetOperation>(&query.body);
  return operation != nullptr ? starts_with_values(*operation->left)
                              : std::holds_alternative<ast::Values>(query.body);
}

bool has_default(const ast::Values& values) {
  return std::ranges::any_of(values.rows, [](const ast::ValuesRow& row) {
    return std::ranges::count(row.values, ast::ExprKind::kDefault, &ast::Expr::kind) != 0;
  });
}

}  // namespace

// VALUES is read as a list of rows, which may say DEFAULT. As the start of a query it needs parentheses.
void write_inserted(Writer& out, const std::vector<ast::Name>& columns, const ast::Query& query,
                    bool is_followed) {
  out << clause("(", columns, ")");
  const auto* values = std::get_if<ast::Values>(&query.body);
  if (!starts_with_values(query)) {
    out << Source{query, is_followed};
  } else if (values != nullptr && !query.has_tail() && query.emit == ast::Emit::kNone &&
             (!out.is_clickhouse() || has_default(*values))) {
    out << *values;
  } else {
    out << "(" << query << ")" << word_for(query.emit, {"", "EMIT CHANGES", "EMIT FINAL"});
  }
}

Writer& operator<<(Writer& out, const ast::Insert& insert) {
  using Action = ast::OnConflict::Action;
  const auto& conflict = insert.on_conflict;
  const bool replaces = conflict && conflict->action == Action::kReplace;
  out << clause("WITH", insert.with) << "INSERT" << when(replaces, "OR REPLACE") << "INTO" << insert.table
      << clause("AS", insert.alias) << when(!insert.query, "DEFAULT VALUES");
  if (insert.query) write_inserted(out, insert.columns, *insert.query, conflict.has_value());
  if (conflict && !replaces) {
    out << "ON CONFLICT" << clause("(", conflict->columns, ")")
        << clause("ON CONSTRAINT", conflict->constraint)
        << (conflict->action == Action::kNothing ? "DO NOTHING" : "DO UPDATE SET");
    write_assignments(out, conflict->assignments);
    out << clause("WHERE", conflict->where);
  }
  return out << clause("RETURNING", insert.returning);
}

Writer& operator<<(Writer& out, const ast::Update& update) {
  if (is_mutation(out, update)) {
    out << "ALTER TABLE" << update.table << "UPDATE";
  } else {
    out << clause("WITH", update.with) << "UPDATE" << update.table << clause("AS", update.alias) << "SET";
  }
  write_assignments(out, update.assignments);
  write_sources(out, "FROM", update.from);
  return out << clause("WHERE", update.where) << clause("RETURNING", update.returning);
}

Writer& operator<<(Writer& out, const ast::Delete& removal) {
  if (is_mutation(out, removal))
    return out << "ALTER TABLE" << removal.table << "DELETE WHERE" << *removal.where;
  out << clause("WITH", removal.with) << "DELETE FROM" << removal.table << clause("AS", removal.alias);
  write_sources(out, "USING", removal.from);
  return out << clause("WHERE", removal.where) << clause("RETURNING", removal.returning);
}

Writer& operator<<(Writer& out, const ast::Truncate& truncate) {
  return out << "TRUNCATE TABLE" << when(truncate.if_exists, "IF EXISTS") << truncate.table;
}

Writer& operator<<(Writer& out, const ast::CopyFrom& copy) {
  return out << "COPY" << copy.table << clause("(", copy.columns, ")") << "FROM"
             << (copy.from_host ? "STDIN" : string_literal(copy.path.text)) << clause("(", copy.options, ")");
}

Writer& operator<<(Writer& out, const ast::CopyTo& copy) {
  return out << "COPY (" << *copy.query << ") TO" << string_literal(copy.path.text)
             << clause("(", copy.options, ")");
}

Writer& operator<<(Writer& out, const ast::Produce& produce) {
  return out << "INSERT INTO" << (produce.to_index ? "INDEX" : "TOPIC") << string_literal(produce.topic.text)
             << *produce.query;
}

Writer& operator<<(Writer& out, const ast::PrintTopic& print) {
  return out << "PRINT" << print.topic << "FROM OFFSET" << print.from_offset << clause("LIMIT", print.limit);
}

Writer& operator<<(Writer& out, const ast::Subscribe& subscribe) {
  if (subscribe.query->emit != ast::Emit::kNone)
    return out << Source{*subscribe.query} << clause("LIMIT", subscribe.limit);
  return out << "SUBSCRIBE TO (" << *subscribe.query << ")" << clause("FROM COMMIT", subscribe.from_commit);
}

}  // namespace freshet::printer
