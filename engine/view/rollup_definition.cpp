#include "view/rollup_definition.h"

#include "plan/views/rollup_plan.h"
#include "view/timescale_options.h"

namespace freshet {
namespace {

constexpr int64_t kRawChunksPerChunk = 10;
}  // namespace

ast::QueryPtr with_bucket_column(const ast::QueryPtr& query) {
  const auto is_bucket = [](const ast::Expr& expr) {
    return expr.kind == ast::ExprKind::kCall && expr.text == "time_bucket";
  };
  const auto* select = std::get_if<ast::Select>(&query->body);
  if (select == nullptr || std::ranges::any_of(select->items, is_bucket, &ast::SelectItem::expression))
    return query;
  const auto key = std::ranges::find_if(select->group_by, is_bucket);
  if (key == select->group_by.end()) return query;
  auto whole = std::make_shared<ast::Query>(*query);
  std::get<ast::Select>(whole->body).items.push_back({*key, ast::Name{"time_partition_col"}});
  return whole;
}

Result<std::optional<ContinuousClauses>> continuous_clauses(const ast::CreateView& statement) {
  bool is_continuous = false;
  ContinuousClauses clauses{.with_data = statement.with_data};
  for (const ast::Option& option : statement.options) {
    const std::string_view name = timescale_option(option.name);
    if (name != "continuous" && name != "materialized_only") continue;
    TRY_ASSIGN(const Value value, option_value(option, TypeId::kBoolean));
    (name == "continuous" ? is_continuous : clauses.materialized_only) = value.as_boolean();
  }
  return is_continuous ? std::optional(clauses) : std::nullopt;
}

Status plan_continuous(BindContext& context, ViewDefinition& view, Plan plan, ColumnStore& store) {
  Relation& output = *view.output;
  TRY_ASSIGN(RollupPlan rollup, plan_rollup(context, *output.query, std::move(plan), store));
  view.sources = rollup.sources;
  view.plan = rollup.rows;
  output.time_column = rollup.bucket_field;
  output.has_arrival = false;
  output.rows = RowSet(store, output.shape());
  output.rollup = std::make_shared<const RollupPlan>(std::move(rollup));
  return {};
}

Result<Hypertable> rollup_hypertable(BindContext& context, const RollupPlan& plan,
                                     std::span<const ast::Option> options) {
  const int64_t raw_width = plan.root().hypertable->chunk_width;
  const bool can_widen = raw_width <= plan.root().time_scale().tick_from(kWidestChunk) / kRawChunksPerChunk;
  Hypertable hypertable{context.catalog.unused_hypertable_id(),
                        can_widen ? raw_width * kRawChunksPerChunk : raw_width};
  for (const ast::Option& option : options) {
    if (option.name.text == "retention") {
      return fail(ErrorCode::kUnsupported, "a continuous aggregate has no option retention")
          .at(option.name.span)
          .with_hint("use add_retention_policy()");
    }
    if (const std::string_view name = timescale_option(option.name);
        name != "continuous" && name != "materialized_only")
      TRY(apply_chunk_option(context, option, TimeScale(plan.bucket.type), hypertable));
  }
  return hypertable;
}

}  // namespace freshet
