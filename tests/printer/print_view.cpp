// The statements that make and look after views and persistent queries.
#include "printer/writer.h"
#include "time/calendar.h"

namespace freshet::printer {
namespace {

void write_period(Writer& out, std::string_view words, const Interval& period) {
  out << words;
  if (period.months != 0) out << period.months << "MONTH";
  if (period.months == 0 || period.micros != 0) out << period.micros / kMicrosPerSecond << "SECOND";
}

void write_refresh(Writer& out, const ast::Refresh& refresh) {
  const auto is_given = [](const Interval& period) { return period.months != 0 || period.micros != 0; };
  write_period(out, refresh.every ? "REFRESH EVERY" : "REFRESH AFTER", refresh.period);
  if (is_given(refresh.offset)) write_period(out, "OFFSET", refresh.offset);
  if (is_given(refresh.randomize)) write_period(out, "RANDOMIZE FOR", refresh.randomize);
  out << clause("DEPENDS ON", refresh.depends_on) << clause("SETTINGS", refresh.settings)
      << when(refresh.append, "APPEND");
}

}  // namespace

Writer& operator<<(Writer& out, const ast::CreateLiveView& view) {
  return out << "CREATE LIVE VIEW" << when(view.if_not_exists, "IF NOT EXISTS") << view.name << "FLUSH EVERY"
             << view.flush_every << clause("IN MEMORY", view.in_memory)
             << clause("PARTITION BY", view.partition_by) << clause("TTL", view.ttl) << "START FROM"
             << word_for(view.start_from.kind,
                         {"NOW", "BEGINNING", string_literal(view.start_from.timestamp)})
             << "AS" << *view.query << clause("OWNED BY", view.owner);
}

Writer& operator<<(Writer& out, const ast::CreateView& view) {
  return out << "CREATE" << when(view.or_replace, "OR REPLACE") << when(view.materialized, "MATERIALIZED")
             << "VIEW" << when(view.if_not_exists, "IF NOT EXISTS") << view.name
             << clause("(", view.columns, ")") << clause("WITH (", view.options, ")") << "AS"
             << Source{*view.query, view.has_storage_hints || !view.with_data}
             << when(view.has_storage_hints, "PARTITION BY NONE") << when(!view.with_data, "WITH NO DATA")
             << clause("OWNED BY", view.owner);
}

Writer& operator<<(Writer& out, const ast::CreateTableView& view) {
  // Something must tell it from the other kind of materialized view.
  const bool is_plain = !view.refresh && !view.to && !view.table_text.known() && !view.populate;
  out << "CREATE" << when(view.or_replace, "OR REPLACE") << "MATERIALIZED VIEW"
      << when(view.if_not_exists, "IF NOT EXISTS") << view.name << when(is_plain, "ON CLUSTER c");
  if (view.refresh) write_refresh(out, *view.refresh);
  write_table_body(out << clause("TO", view.to), view.table);
  return out << when(view.empty, "EMPTY") << when(view.populate, "POPULATE") << "AS" << *view.query
             << clause("OWNED BY", view.owner);
}

Writer& operator<<(Writer& out, const ast::ModifyView& modify) {
  out << "ALTER TABLE" << modify.name << "MODIFY" << clause("QUERY", modify.query);
  if (modify.refresh) write_refresh(out, *modify.refresh);
  return out;
}

Writer& operator<<(Writer& out, const ast::AlterView& alter) {
  if (alter.action == ast::AlterView::Action::kRefresh)
    return out << "REFRESH MATERIALIZED VIEW" << alter.name;
  return out << "ALTER" << words_for(alter.kind) << when(alter.if_exists, "IF EXISTS") << alter.name
             << word_for(alter.action, {"SUSPEND WAL", "RESUME WAL", "PAUSE", "RESUME", "REBUILD", "SET"})
             << clause("FROM TXN", alter.from_transaction) << clause("(", alter.options, ")");
}

Writer& operator<<(Writer& out, const ast::CheckView& check) { return out << "CHECK VIEW" << check.name; }

Writer& operator<<(Writer& out, const ast::System& system) {
  return out << "SYSTEM"
             << word_for(system.action, {"REFRESH", "WAIT", "STOP", "START", "PAUSE", "CANCEL", "FLUSH LOGS"})
             << clause("VIEW", system.view)
             << when(!system.view && system.action != ast::System::Action::kFlushLogs, "VIEWS");
}

Writer& operator<<(Writer& out, const ast::ControlQuery& control) {
  return out << word_for(control.action, {"PAUSE", "RESUME", "TERMINATE", "EXPLAIN"})
             << clause("", control.id) << when(!control.id, "ALL");
}

}  // namespace freshet::printer
