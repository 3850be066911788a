// SET and SHOW.
#include "db/execution.h"
#include "plan/expressions/durations.h"
#include "plan/expressions/expression_binder.h"

namespace freshet {
namespace {

struct Setting {
  std::string_view name;
  TypeId type;
  // What DEFAULT stands for; empty if there is none.
  std::string_view initial;
  Status (*apply)(Execution&, const Value&);
  // Null if it is always what it was at first.
  Value (*current)(Execution&) = nullptr;

  // Whether it is the database's, and not the connection's.
  bool is_shared() const {
    return name == "clock" || name.starts_with("cairo.") || name.starts_with("live.");
  }
};

Status set_clock(Execution& run, const Value& value) {
  TRY(run.database.set_clock(value.as_integer()));
  run.database.housekeeper().finish_due_work();
  return {};
}

// In the order of ast::Dialect.
constexpr auto kDialects = std::to_array<std::string_view>({"standard", "clickhouse", "ksql"});

Status set_dialect(Execution& run, const Value& value) {
  const auto* found = std::ranges::find(kDialects, fold_name(value.as_text()));
  if (found == kDialects.end())
    return fail(ErrorCode::kUnsupported, "the dialects are 'standard', 'clickhouse' and 'ksql'");
  run.session.set_dialect(static_cast<ast::Dialect>(found - kDialects.begin()));
  return {};
}

Status set_workers(Execution& run, const Value& value) {
  if (value.as_integer() < 0) return fail(ErrorCode::kInvalid, "a worker count must not be negative");
  if (value.as_integer() > 1)
    run.session.notify("the number of workers has no effect: each commit refreshes its own views");
  run.database.live_settings().workers = value.as_integer();
  return {};
}

Status set_in_memory_max(Execution& run, const Value& value) {
  TRY_ASSIGN(const int64_t micros, micros_in(value.as_interval(), {}));
  if (micros <= 0) return fail(ErrorCode::kInvalid, "the limit must be positive");
  run.database.live_settings().in_memory_max = micros;
  return {};
}

Status set_busy_timeout(Execution& run, const Value& value) {
  if (value.as_integer() < 0) return fail(ErrorCode::kInvalid, "a timeout must not be negative");
  run.session.set_busy_millis(value.as_integer());
  return {};
}

Status keep_setting(Execution& run, const Value& /*value*/) {
  run.session.notify("this setting has no effect");
  return {};
}

Status set_first_offset(Execution& run, const Value& value) {
  if (!same_name(value.as_text(), "earliest"))
    run.session.notify("this setting has no effect: a new query reads its sources from the start");
  return {};
}

constexpr auto kSettings = std::to_array<Setting>({
    {"auto.offset.reset", TypeId::kText, "earliest", set_first_offset},
    {"busy_timeout", TypeId::kInt32, "5000", set_busy_timeout,
     [](Execution& run) { return Value::integer(run.session.busy_millis()); }},
    {"clock", TypeId::kTimestamp, "", set_clock,
     [](Execution& run) { return Value::integer(run.database.now(), TypeId::kTimestamp); }},
    {"dialect", TypeId::kText, "standard", set_dialect,
     [](Execution& run) { return Value::text(kDialects[static_cast<size_t>(run.session.dialect())]); }},
    {"rewrite", TypeId::kBoolean, "on",
     [](Execution& run, const Value& value) {
       run.session.set_rewrites(value.as_boolean());
       return Status();
     },
     [](Execution& run) { return Value::text(run.session.rewrites() ? "on" : "off"); }},
    {"cairo.live.view.enabled", TypeId::kBoolean, "true",
     [](Execution& run, const Value& value) {
       run.database.live_settings().enabled = value.as_boolean();
       return Status();
     },
     [](Execution& run) { return Value::boolean(run.database.live_settings().enabled); }},
    {"cairo.live.view.in.memory.max", TypeId::kInterval, "1h", set_in_memory_max,
     [](Execution& run) { return Value::interval({.micros = run.database.live_settings().in_memory_max}); }},
    {"live.view.refresh.worker.count", TypeId::kInt64, "1", set_workers,
     [](Execution& run) { return Value::integer(run.database.live_settings().workers); }},
    // Jobs need no workers, so any number of them can be scheduled.
    {"timescaledb.max_background_workers", TypeId::kInt32, "16", keep_setting},
    {"timescaledb.enable_cagg_window_functions", TypeId::kBoolean, "off",
     [](Execution& run, const Value& value) {
       run.session.allow_rollup_windows(value.as_boolean());
       return Status();
     },
     [](Execution& run) { return Value::text(run.session.allows_rollup_windows() ? "on" : "off"); }},
    {"timescaledb.telemetry_level", TypeId::kText, "off", keep_setting},
    {"timescaledb.license", TypeId::kText, "apache", keep_setting},
});

Result<Value> value_for(Execution& run, const Setting& setting, const ast::Expr& expr) {
  if (expr.kind == ast::ExprKind::kDefault && !setting.initial.empty())
    return cast_value(Value::text(setting.initial), setting.type);
  TRY_ASSIGN(Expression bound, bind_standalone(run.binding, expr, "SET"));
  TRY_ASSIGN(bound, convert(run.binding, std::move(bound), setting.type));
  TRY_ASSIGN(Value value, evaluate_once(run.runtime, bound));
  if (value.is_null()) return fail(ErrorCode::kInvalid, "a setting cannot be NULL");
  return value;
}

Result<const Setting*> find_setting(const ast::Name& name) {
  const auto* setting = std::ranges::find(kSettings, name.text, &Setting::name);
  if (setting != kSettings.end()) return setting;
  std::vector<std::string_view> names;
  names.reserve(kSettings.size());
  for (const Setting& known : kSettings) names.push_back(known.name);
  return fail(ErrorCode::kNotFound, "unknown setting ", excerpt(name.text))
      .at(name.span)
      .with_hint(did_you_mean(name.text, names));
}

Status set_parameter(Execution& run, const ast::Set& statement) {
  using Level = SessionParameters::Level;
  const Level level = statement.is_local ? Level::kTransaction : Level::kSession;
  if (statement.value.kind == ast::ExprKind::kDefault)
    return run.session.set_parameter(statement.name.text, std::nullopt, level);
  TRY_ASSIGN(const Expression bound, bind_standalone(run.binding, statement.value, "SET"));
  TRY_ASSIGN(Value value, evaluate_once(run.runtime, bound));
  if (value.is_null()) return fail(ErrorCode::kInvalid, "a setting cannot be NULL");
  TRY_ASSIGN(value, cast_value(value, TypeId::kText));
  return run.session.set_parameter(statement.name.text, value.as_text(), level);
}

}  // namespace

bool sets_only_session(const ast::Set& statement) {
  return statement.name.text.empty() || SessionParameters::exists(statement.name.text) ||
         (statement.name.text == "dialect" && statement.value.kind == ast::ExprKind::kString);
}

Status execute(Execution& run, const ast::Set& statement) {
  if (statement.name.text.empty()) {
    run.session.reset_settings();
    return {};
  }
  if (SessionParameters::exists(statement.name.text))
    return located(set_parameter(run, statement), statement.value.span);
  if (statement.is_local)
    return fail(ErrorCode::kUnsupported, "SET LOCAL is not supported for ", excerpt(statement.name.text));
  // These only tune other systems.
  const auto is_prefix = [&](std::string_view prefix) { return statement.name.text.starts_with(prefix); };
  if (std::ranges::any_of(std::array{"timescaledb.", "max_", "min_", "allow_", "optimize_", "ksql.", "cache.",
                                     "commit.", "processing."},
                          is_prefix) &&
      !find_setting(statement.name))
    return keep_setting(run, Value());
  TRY_ASSIGN(const Setting* setting, find_setting(statement.name));
  if (setting->is_shared()) TRY(run.session.access().check(Permission::kSystemAdmin));
  TRY_ASSIGN(const Value value, located(value_for(run, *setting, statement.value), statement.value.span));
  return located(setting->apply(run, value), statement.value.span);
}

// As in PostgreSQL, it is text.
Status execute(Execution& run, const ast::ShowSetting& statement) {
  if (const std::string& name = statement.name.text; SessionParameters::exists(name)) {
    run.give({{std::string(SessionParameters::proper_name(name)), TypeId::kText}},
             {{Value::text(run.session.parameters().shown(name))}});
    return {};
  }
  TRY_ASSIGN(const Setting* setting, find_setting(statement.name));
  const Database::Lock lock = run.database.lock_for_writing();
  TRY_ASSIGN(const Value text,
             cast_value(setting->current != nullptr ? setting->current(run) : Value::text(setting->initial),
                        TypeId::kText));
  run.give({{statement.name.text, TypeId::kText}}, {{text}});
  return {};
}

}  // namespace freshet
