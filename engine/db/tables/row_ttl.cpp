#include "db/tables/row_ttl.h"

#include "db/database.h"
#include "plan/expressions/expression_binder.h"
#include "time/arithmetic.h"

namespace freshet {
namespace {

constexpr int64_t kOverdueAfter = kMicrosPerMinute;

Error other_ttl_form() {
  return fail(ErrorCode::kUnsupported, "this form of TTL is not supported")
      .with_hint(
          "write column + INTERVAL n unit, with a Date or a DateTime, alone or in toDate or toDateTime");
}

// Sets the column and the grain.
Status bind_ttl_time(const Relation& table, const ast::Expr& expr, RowTtl& ttl) {
  if (expr.kind == ast::ExprKind::kColumn) {
    TRY_ASSIGN(ttl.column, table.column({expr.text}));
    const Type& type = table.fields[ttl.column].type;
    if (TimeScale::suits(type) || type.id() == TypeId::kDate) return {};
    return fail(ErrorCode::kInvalid, "the column must be a Date or a DateTime, not ", type.name());
  }
  const bool is_day = expr.text == "todate" || expr.text == "tostartofday";
  if (expr.kind != ast::ExprKind::kCall || expr.arguments.size() != 1 ||
      (!is_day && expr.text != "todatetime"))
    return other_ttl_form();
  ttl.grain = std::max(ttl.grain, is_day ? kMicrosPerDay : kMicrosPerSecond);
  return bind_ttl_time(table, expr.arguments[0], ttl);
}

std::optional<Interval> constant_interval(BindContext& context, const ast::Expr& expr) {
  const Result<Expression> bound = bind_standalone(context, expr, "TTL");
  if (!bound || !bound->is_constant() || bound->type.id() != TypeId::kInterval || bound->value.is_null())
    return std::nullopt;
  return bound->value.as_interval();
}

int64_t oldest_time(const Relation& table) { return table.rows.segments().front()->first().time; }

bool has_expired_rows(const Relation& table, int64_t now) {
  return table.rows.rows() != 0 && oldest_time(table) < table.first_live(now);
}

}  // namespace

Result<RowTtl> bind_row_ttl(BindContext& context, const Relation& table, const ast::Expr& expr) {
  RowTtl ttl;
  const ast::Expr* time = &expr;
  for (size_t side = 0; expr.text == "+" && expr.arguments.size() == 2 && side < 2; ++side) {
    if (const auto lifetime = constant_interval(context, expr.arguments[side])) {
      ttl.lifetime = *lifetime;
      time = &expr.arguments[1 - side];
    }
  }
  const Interval& lifetime = ttl.lifetime;
  if (lifetime.months < 0 || lifetime.days < 0 || lifetime.micros < 0)
    return fail(ErrorCode::kInvalid, "the interval cannot be negative");
  if (lifetime.months != 0 && (lifetime.days != 0 || lifetime.micros != 0)) return other_ttl_form();
  TRY(bind_ttl_time(table, *time, ttl));
  return ttl;
}

Result<std::optional<TimeRange>> overdue_rows(const Relation& table, int64_t now) {
  if (!has_expired_rows(table, std::max(now - kOverdueAfter, kMinTimestamp))) return std::nullopt;
  return table.rows.times_within({.last = table.first_live(now) - 1});
}

std::optional<int64_t> next_overdue(const Relation& table, int64_t now) {
  if (table.rows.rows() == 0) return std::nullopt;
  const RowTtl ttl = *table.row_ttl();
  const int64_t oldest = table.time_scale().micros_at(oldest_time(table));
  const Result<int64_t> end = add_interval(floor_div(oldest, ttl.grain) * ttl.grain, ttl.lifetime);
  if (!end) return std::nullopt;
  return (*end + kOverdueAfter > now ? *end : now) + kOverdueAfter;
}

Status remove_expired_rows(Database& database, const Relation& relation) {
  if (!relation.has_row_ttl() || !relation.listed || relation.staged || database.is_recovering()) return {};
  const int64_t now = database.now();
  if (!has_expired_rows(relation, now)) return {};
  TRY_ASSIGN(const auto expired, relation.rows.times_within({.last = relation.first_live(now) - 1}));
  return database.expire(*database.catalog().find(relation.name), {&*expired, 1}, now);
}

}  // namespace freshet
