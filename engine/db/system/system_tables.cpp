#include "db/system/system_tables.h"

#include <ranges>

#include "db/database.h"
#include "db/system/described.h"

namespace freshet {
namespace {

constexpr TypeId kText = TypeId::kText;
constexpr TypeId kCount = TypeId::kInt64;

Value count(uint64_t number) { return Value::integer(static_cast<int64_t>(number)); }

Value unit_of(const ast::Duration& duration) {
  std::string name(ast::unit_name(duration.unit));
  for (char& letter : name) letter = static_cast<char>(letter - 'a' + 'A');
  return Value::text(name);
}

Value view_name(const View& view) { return Value::text(view.output().name); }
Value view_error(const View& view) { return text_or_null(view.report().error); }
const Relation& base_of(const View& view) { return *view.sources()[0]; }
const LiveClauses& clauses_of(const View& view) { return *view.definition().live; }

// With that of the views which it reads. One may be reached in many ways, so each is worked out once.
uint64_t lag_of(const ViewSet& views, const View& view, std::map<const View*, uint64_t>& known) {
  if (const auto found = known.find(&view); found != known.end()) return found->second;
  uint64_t inherited = 0;
  for (const auto& source : view.sources()) {
    if (const View* other = source->warning.empty() ? nullptr : views.of(*source))
      inherited = std::max(inherited, lag_of(views, *other, known));
  }
  return known[&view] = inherited + view.source_commits() - view.report().commits_seen;
}

Value commits_behind(const ViewSet& views, const View& view) {
  std::map<const View*, uint64_t> known;
  return count(lag_of(views, view, known));
}

// Of the version that is being built, if one is.
Value progress_of(const ViewSet& views, const View& view) {
  for (const View* version : views.all() | std::views::reverse) {
    if (version != &view && same_name(version->output().name, view.output().name))
      return Value::real(version->report().seeded);
  }
  return view.report().status == ViewStatus::kSeeding ? Value::real(view.report().seeded)
                                                      : Value(TypeId::kFloat64);
}

bool is_pipe_view(const View& view) { return view.output().query && view.output().query->is_pipe; }

// A pipe query's view has LynxDB's words.
Value status_of(const ViewSet& views, const View& view) {
  static constexpr std::array<std::string_view, 5> kStatuses{"active", "paused", "error", "seeding",
                                                             "waiting"};
  const ViewStatus status = view.report().status;
  if (is_pipe_view(view) && status == ViewStatus::kSeeding) return Value::text("backfilling");
  if (is_pipe_view(view) && !progress_of(views, view).is_null()) return Value::text("rebuilding");
  return Value::text(kStatuses[static_cast<size_t>(status)]);
}

Value kind_of_view(const View& view) {
  if (view.output().stream)
    return Value::text(view.output().stream->query_id.empty() ? "topic table" : "persistent");
  if (is_pipe_view(view)) return Value::text("rollup");
  if (view.definition().continuous) return Value::text("continuous");
  if (const auto& target = view.definition().target)
    return Value::text(target->schedule ? "refreshable" : "insert-triggered");
  return Value::text(view.definition().live ? "live" : "materialized");
}

Value source_names(const View& view) {
  std::string names;
  for (const auto& source : view.sources()) {
    const std::string_view name =
        source->stream ? owner_name(source->name, source->stream->role) : source->name;
    if (name != view.output().name) names += concat(names.empty() ? "" : ", ", name);
  }
  return Value::text(names);
}

Value retention_of(const View& view) {
  return view.definition().retention ? Value::interval(*view.definition().retention)
                                     : Value(TypeId::kInterval);
}

std::vector<Described<View>> view_columns(const ViewSet& views) {
  return {
      {"name", kText, view_name},
      {"kind", kText, kind_of_view},
      {"status", kText, [&views](const View& view) { return status_of(views, view); }},
      {"version", kCount, [](const View& view) { return count(view.report().version); }},
      {"lag_commits", kCount, [&views](const View& view) { return commits_behind(views, view); }},
      {"state_bytes", kCount, [](const View& view) { return count(view.report().state_bytes); }},
      {"error", kText, view_error},
      {"rows", kCount, [](const View& view) { return count(view.output().rows.rows()); }},
      {"late_rows", kCount, [](const View& view) { return count(view.report().counts.late); }},
      {"repaired_rows", kCount,
       [](const View& view) { return count(view.report().counts.repair.rows_replayed); }},
      {"frozen_before", TypeId::kTimestamp,
       [](const View& view) { return time_or_null(view.frozen_until()); }},
      {"skipped_rows", kCount, [](const View& view) { return count(view.report().skipped_rows); }},
      {"progress", TypeId::kFloat64, [&views](const View& view) { return progress_of(views, view); }},
      {"retention", TypeId::kInterval, retention_of},
      {"sources", kText, source_names},
      {"sql", kText, [](const View& view) { return Value::text(view.output().query_sql); }},
  };
}

Value flush_lag_micros(const View& view, int64_t now) {
  const ViewReport& report = view.report();
  const bool waits = report.commits_flushed != report.commits_seen;
  return Value::integer(waits ? std::max<int64_t>(now - report.flushed_at, 0) : 0);
}

std::vector<Described<View>> live_view_columns(const Database& database) {
  static constexpr std::array<std::string_view, 4> kStatuses{"active", "active", "invalid", "seeding"};
  return {
      {"view_name", kText, view_name},
      {"base_table_name", kText, [](const View& view) { return Value::text(base_of(view).name); }},
      {"view_sql", kText, [](const View& view) { return Value::text(view.output().query_sql); }},
      {"view_status", kText,
       [](const View& view) { return Value::text(kStatuses[static_cast<size_t>(view.report().status)]); }},
      {"invalidation_reason", kText, view_error},
      {"flush_every_interval", kCount,
       [](const View& view) { return Value::integer(clauses_of(view).flush_every.count); }},
      {"flush_every_interval_unit", kText,
       [](const View& view) { return unit_of(clauses_of(view).flush_every); }},
      {"in_memory_interval", kCount,
       [](const View& view) { return Value::integer(clauses_of(view).in_memory.count); }},
      {"in_memory_interval_unit", kText,
       [](const View& view) { return unit_of(clauses_of(view).in_memory); }},
      {"in_mem_bytes", kCount, [](const View& view) { return count(view.output().rows.resident().bytes); }},
      {"in_mem_rows", kCount, [](const View& view) { return count(view.output().rows.resident().rows); }},
      {"o3_rejected_count", kCount,
       [](const View& view) { return count(view.report().counts.early_and_late); }},
      {"below_lower_bound_count", kCount,
       [](const View& view) { return count(view.report().counts.early_in_order); }},
      {"lag_seqtxn", kCount,
       [](const View& view) { return count(base_of(view).commits - view.report().commits_flushed); }},
      {"lag_micros", kCount,
       [&database](const View& view) { return flush_lag_micros(view, database.now()); }},
      {"last_processed_seqtxn", kCount, [](const View& view) { return count(view.report().commits_seen); }},
      {"applied_watermark", kCount, [](const View& view) { return count(view.report().commits_flushed); }},
      {"view_lower_bound_timestamp", TypeId::kTimestamp,
       [](const View& view) { return time_or_null(clauses_of(view).start_time); }},
      {"seed_target_seqtxn", kCount,
       [](const View& view) {
         return view.report().status == ViewStatus::kSeeding ? count(base_of(view).commits) : Value(kCount);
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
         return text_or_null(table.time_column && !table.engine ? table.fields[*table.time_column].name : "");
       }},
      {"partitionBy", kText,
       [](const Relation& table) { return Value::text(partition_name(table.partition_by)); }},
      {"walEnabled", TypeId::kBoolean,
       [](const Relation& table) {
         return Value::boolean(table.wal || table.kind == ast::ObjectKind::kLiveView);
       }},
      {"dedup", TypeId::kBoolean,
       [](const Relation& table) { return Value::boolean(!table.dedup_keys.empty()); }},
      {"ttlValue", kCount, [](const Relation& table) { return Value::integer(table.ttl.count); }},
      {"ttlUnit", kText, [](const Relation& table) { return Value::text(partition_name(table.ttl.unit)); }},
      {"table_row_count", kCount,
       [](const Relation& table) {
         return table.kind == ast::ObjectKind::kView ? Value(kCount) : count(table.rows.rows());
       }},
  };
}

SystemTable all_permissions() {
  const auto list = [] {
    ValueRows rows;
    for (const Permission permission : permissions_in(kEveryPermission)) {
      const Permissions bit = bit_of(permission);
      rows.push_back({Value::text(permission_name(permission)),
                      Value::text((bit & kAllOnColumn) != 0     ? "Column"
                                  : (bit & kAllOnRelation) != 0 ? "Table"
                                                                : "Database")});
    }
    return rows;
  };
  return SystemTable{"all_permissions", {{"permission", kText}, {"level", kText}}, list}.shown_to_all();
}

}  // namespace

std::vector<SystemTable> system_tables(const Database& database) {
  const auto views = [&database](bool only_live) {
    std::vector<const View*> all;
    for (const auto& view : database.views().listed()) {
      const Relation& output = view->output();
      // A declared table is a view only in how it is kept, which matters if that fails.
      if (output.stream && output.stream->query_id.empty() && view->report().status != ViewStatus::kError)
        continue;
      if (!only_live || view->definition().live) all.push_back(view.get());
    }
    return all;
  };
  const auto relations = [&database] {
    std::vector<const Relation*> all;
    for (const auto& [name, relation] : database.catalog().relations())
      if (!is_inner_table(*relation)) all.push_back(relation.get());
    return all;
  };
  return {describe<View>("freshet_views", view_columns(database.views()), std::bind_front(views, false))
              .shown_with("name"),
          describe<View>("live_views", live_view_columns(database), std::bind_front(views, true))
              .shown_with("view_name"),
          describe<Relation>("tables", table_columns(), relations).shown_with("table_name"),
          all_permissions()};
}

}  // namespace freshet
