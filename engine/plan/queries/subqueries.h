// Subqueries in expressions. Binding one gives a kSubquery node, and lowering then joins its rows to those of
// the query around it.
#pragma once

#include "plan/expressions/expression_binder.h"
#include "plan/queries/decorrelation.h"

namespace freshet {

// How a subquery, or a LATERAL item, reaches the columns of the query around it.
struct Correlation {
  const ExpressionBinder& outer;
  // What the kOuter nodes stand for, over the outer query's rows.
  std::vector<Expression> values;

  // The kOuter node for an expression of the outer query.
  Expression capture(Expression value);
  // The outer query's own, or null.
  Correlation* parent() const;
};

struct CommonTables;

// Where a query stands in its statement.
struct Surroundings {
  const CommonTables* common = nullptr;
  Correlation* correlation = nullptr;
  size_t depth = 0;
  std::shared_ptr<PlanBudget> budget = std::make_shared<PlanBudget>();
};

// Those of one query. A Scope that points here allows them.
class Subqueries {
 public:
  explicit Subqueries(BindContext& context, Surroundings around = {})
      : context_(context), around_(std::move(around)) {}

  Correlation* correlation() const { return around_.correlation; }
  PlanBudget& budget() const { return *around_.budget; }

  const Surroundings& surroundings() const { return around_; }

  // `operands` holds the left side of IN, ANY or ALL, or the members of a row there. A subquery that is a
  // value must give `width` columns, and several become a struct.
  Result<Expression> bind(const ExpressionBinder& binder, const ast::Expr& expr,
                          std::vector<Expression> operands, size_t width);

  // Makes expressions over the plan ordinary ones. The plan keeps its rows, and may gain last fields.
  Status lower(Plan& plan, std::span<Expression> expressions);
  Status lower(Plan& plan, std::span<Expression* const> expressions);
  // Keeps the rows for which all the conditions hold. The fields stay as they are.
  Status filter(Plan& plan, Conditions conditions);
  // For a plan of VALUES whose cells may hold subqueries or outer columns.
  Status lower_values(Plan& plan);

 private:
  struct Subquery {
    ast::ExprKind kind;
    // For ANY: the comparison. The node's last arguments, one for each column, are its left side, and the
    // others are the outer values.
    std::string op;
    Plan plan;
    bool used = false;
  };
  // Which rows of a subquery match the left side: those for which the comparison is true, or those for which
  // it is not false and that side has a NULL.
  enum class Match : uint8_t { kTrue, kNullOnLeft, kNullOnRight };
  // By the index of their nodes.
  using Lowered = std::map<size_t, Expression>;

  Status lower_once(Plan& plan, Expression& expression, Lowered& lowered);
  Status filter_by(Plan& plan, Expression condition);
  Status join_matches(JoinStep::Kind kind, Plan& plan, const Expression& node, Match match = Match::kTrue);
  Result<Expression> join_result(Plan& plan, const Expression& node);
  Result<Expression> join_value(Plan& plan, const Expression& node);
  Result<Expression> join_total(Plan& plan, std::span<const Expression> values, Plan inner);
  Result<Expression> join_unknown(Plan& plan, const Expression& node);
  Result<Expression> join_unknown_row(Plan& plan, const Expression& node);
  Result<Plan> rows_of(const Expression& node);

  BindContext& context_;
  Surroundings around_;
  std::vector<Subquery> bound_;
};

}  // namespace freshet
