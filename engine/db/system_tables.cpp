#include "db/system_tables.h"

#include "db/database.h"

namespace freshet {
namespace {

// A column of a system table whose rows each describe a Subject.
template <class Subject>
struct Described {
  const char* name;
  TypeId type;
  Value (*value)(const Subject&);
};

template <class Subject>
SystemTable describe(std::string name, std::vector<Described<Subject>> columns,
                     std::function<std::vector<const Subject*>()> subjects) {
  SystemTable table{std::move(name), {}, {}};
  for (const auto& column : columns) table.fields.push_back({column.name, column.type});
  table.rows = [columns = std::move(columns), subjects = std::move(subjects)] {
    ValueRows rows;
    for (const Subject* subject : subjects()) {
      auto& row = rows.emplace_back();
      for (const auto& column : columns) row.push_back(column.value(*subject));
    }
    return rows;
  };
  return table;
}

constexpr TypeId kText = TypeId::kText;
constexpr TypeId kCount = TypeId::kInt64;

Value count(uint64_t number) { return Value::integer(static_cast<int64_t>(number)); }
Value text_or_null(std::string_view text) { return text.empty() ? Value(kText) : Value::text(text); }

Value unit_of(const ast::Duration& duration) {
  std::string name(ast::unit_name(duration.unit));
  for (char& letter : name) letter = static_cast<char>(letter - 'a' + 'A');
  return Value::text(name);
}

Value view_name(const View& view) { return Value::text(view.output().name); }
Value view_error(const View& view) { return text_or_null(view.report().error); }
Value view_lag(const View& view) { return count(view.source().commits - view.report().commits_seen); }

std::vector<Described<View>> view_columns() {
  static constexpr std::array<std::string_view, 3> kStatuses{"active", "paused", "error"};
  return {
      {"name", kText, view_name},
      {"kind", kText, [](const View&) { return Value::text("live"); }},
      {"status", kText,
       [](const View& view) { return Value::text(kStatuses[static_cast<size_t>(view.report().status)]); }},
      {"version", kCount, [](const View& view) { return count(view.report().version); }},
      {"lag_commits", kCount, view_lag},
      {"state_bytes", kCount, [](const View& view) { return count(view.report().state_bytes); }},
      {"error", kText, view_error},
      {"rows", kCount, [](const View& view) { return count(view.output().rows.rows()); }},
      {"late_rows", kCount, [](const View& view) { return count(view.report().counts.late); }},
      {"repaired_rows", kCount,
       [](const View& view) { return count(view.report().counts.repair.rows_replayed); }},
  };
}

std::vector<Described<View>> live_view_columns() {
  return {
      {"view_name", kText, view_name},
      {"base_table_name", kText, [](const View& view) { return Value::text(view.source().name); }},
      {"view_sql", kText, [](const View& view) { return Value::text(view.output().query_sql); }},
      {"view_status", kText,
       [](const View& view) {
         return Value::text(view.report().status == ViewStatus::kError ? "invalid" : "active");
       }},
      {"invalidation_reason", kText, view_error},
      {"flush_every_interval", kCount,
       [](const View& view) { return Value::integer(view.definition().flush_every.count); }},
      {"flush_every_interval_unit", kText,
       [](const View& view) { return unit_of(view.definition().flush_every); }},
      {"in_memory_interval", kCount,
       [](const View& view) { return Value::integer(view.definition().in_memory.count); }},
      {"in_memory_interval_unit", kText,
       [](const View& view) { return unit_of(view.definition().in_memory); }},
      {"in_mem_bytes", kCount, [](const View& view) { return count(view.output().rows.bytes()); }},
      {"in_mem_rows", kCount, [](const View& view) { return count(view.output().rows.rows()); }},
      {"o3_rejected_count", kCount,
       [](const View& view) { return count(view.report().counts.early_and_late); }},
      {"below_lower_bound_count", kCount,
       [](const View& view) { return count(view.report().counts.early_in_order); }},
      {"lag_seqtxn", kCount, view_lag},
      // Nothing waits for a flush in a database that has no files.
      {"lag_micros", kCount, [](const View&) { return count(0); }},
      {"last_processed_seqtxn", kCount, [](const View& view) { return count(view.report().commits_seen); }},
      {"view_lower_bound_timestamp", TypeId::kTimestamp,
       [](const View& view) {
         const std::optional<int64_t>& time = view.definition().start_time;
         return time ? Value::integer(*time, TypeId::kTimestamp) : Value(TypeId::kTimestamp);
       }},
      {"o3_replay_scan_rows", kCount,
       [](const View& view) { return count(view.report().counts.repair.rows_scanned); }},
  };
}

std::vector<Described<Relation>> table_columns() {
  static constexpr std::string_view kTypeLetters = "TVLM";  // in the order of ast::ObjectKind
  return {
      {"table_name", kText, [](const Relation& table) { return Value::text(table.name); }},
      {"table_type", kText,
       [](const Relation& table) {
         return Value::text(kTypeLetters.substr(static_cast<size_t>(table.kind), 1));
       }},
      {"designatedTimestamp", kText,
       [](const Relation& table) {
         return text_or_null(table.time_column ? table.fields[*table.time_column].name : "");
       }},
      {"partitionBy", kText,
       [](const Relation& table) { return Value::text(partition_name(table.partition_by)); }},
      {"walEnabled", TypeId::kBoolean,
       [](const Relation& table) {
         return Value::boolean(table.wal || table.kind == ast::ObjectKind::kLiveView);
       }},
      {"dedup", TypeId::kBoolean,
       [](const Relation& table) { return Value::boolean(!table.dedup_keys.empty()); }},
      {"table_row_count", kCount,
       [](const Relation& table) {
         return table.kind == ast::ObjectKind::kView ? Value(kCount) : count(table.rows.rows());
       }},
  };
}

}  // namespace

std::vector<SystemTable> system_tables(const Database& database) {
  const auto views = [&database] {
    std::vector<const View*> all;
    for (const auto& view : database.views()) all.push_back(view.get());
    return all;
  };
  const auto relations = [&database] {
    std::vector<const Relation*> all;
    for (const auto& [name, relation] : database.catalog().relations()) all.push_back(relation.get());
    return all;
  };
  return {describe<View>("freshet_views", view_columns(), views),
          describe<View>("live_views", live_view_columns(), views),
          describe<Relation>("tables", table_columns(), relations)};
}

}  // namespace freshet
