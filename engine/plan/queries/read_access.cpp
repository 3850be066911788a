#include "plan/queries/read_access.h"

#include "plan/optimizer/pruning.h"

namespace freshet {
namespace {

Status check_scans(const BindContext& context, const Plan& plan) {
  for (const Plan& input : plan.inputs) TRY(check_scans(context, input));
  const auto* scan = plan.as<ScanStep>();
  if (scan == nullptr || scan->is_vouched_for) return {};
  for (const BindContext::PartialRead& read : context.partial_reads) {
    if (read.stored != scan->relation.get()) continue;
    // The designated timestamp comes with any other, so it is the last to be blamed.
    std::vector<size_t> columns = scan->columns;
    std::erase(columns, read.stored->fields.size());
    if (const auto time = std::ranges::find(columns, read.stored->time_column); time != columns.end())
      std::rotate(time, time + 1, columns.end());
    for (const size_t column : columns)
      TRY(located(context.access->check_column(Permission::kSelect, *read.stored, column, read.name),
                  read.span));
  }
  return {};
}

}  // namespace

Status note_read(BindContext& context, const Relation& named, const Relation& stored, Span span) {
  if (!context.checks_reads()) return {};
  const std::string_view name = granted_name(named);
  Status whole = context.access->check(Permission::kSelect, stored, name);
  if (whole || named.kind == ast::ObjectKind::kView) return located(std::move(whole), span);
  context.partial_reads.push_back({&stored, std::string(name), span, true});
  return {};
}

void note_changed(BindContext& context, const Relation& table, Span span) {
  if (context.checks_reads() && !context.access->check(Permission::kSelect, table))
    context.partial_reads.push_back({&table, std::string(granted_name(table)), span, false});
}

Status check_columns_read(const BindContext& context, const Plan& plan) {
  if (!context.checks_reads() || context.partial_reads.empty()) return {};
  Plan needed = plan;
  prune(needed);
  TRY(check_scans(context, needed));
  for (const BindContext::PartialRead& read : context.partial_reads) {
    if (read.needs_a_column && !context.access->has_any(bit_of(Permission::kSelect), read.name))
      return context.access->denial(Permission::kSelect, read.name).at(read.span);
  }
  return {};
}

Status check_columns_read(const BindContext& context, const Relation& table,
                          std::span<const Expression> values) {
  for (size_t column = 0; context.checks_reads() && column < table.fields.size(); ++column) {
    for (const Expression& value : values) {
      if (const Expression* use =
              value.find([&](const Expression& node) { return node.is_column() && node.index == column; }))
        TRY(located(context.access->check_column(Permission::kSelect, table, column), use->span));
    }
  }
  return {};
}

void hide_warnings(BindContext& context) {
  if (!context.checks_reads() || context.notices.empty()) return;
  for (const auto& [name, view] : context.catalog.relations()) {
    if (!view->warning.empty() && !context.access->sees(name) && context.notices.erase(view->warning) != 0)
      context.notices.emplace("a view that writes to a table of this query is not up to date");
  }
}

void vouch_for(Plan& plan) {
  if (auto* scan = plan.as<ScanStep>()) scan->is_vouched_for = true;
  std::ranges::for_each(plan.inputs, vouch_for);
}

Result<Plan> scan_system_table(BindContext& context, const SystemTable& table, Span span) {
  const bool sees_all = !context.checks_reads() || context.access->is_admin();
  if (table.rows_for && (sees_all || !context.defines_view)) {
    context.uses_parameter_values = true;
    const auto rows = [rows_for = table.rows_for, access = sees_all ? nullptr : context.access,
                       parameters = context.session_parameters != nullptr
                                        ? *context.session_parameters
                                        : SessionParameters()] { return rows_for(access, parameters); };
    return Plan{SystemStep{rows, table.name}, {}, table.fields, {}};
  }
  if (sees_all) return Plan{SystemStep{table.rows, table.name}, {}, table.fields, {}};
  // A view would show its readers every row.
  if (!table.shows || context.defines_view)
    return context.access->denial(Permission::kSelect, table.name).at(span);
  const auto shown = [rows = table.rows, shows = table.shows, access = context.access] {
    ValueRows all = rows();
    std::erase_if(all, [&](const std::vector<Value>& row) { return !shows(*access, row); });
    return all;
  };
  return Plan{SystemStep{shown, table.name}, {}, table.fields, {}};
}

}  // namespace freshet
