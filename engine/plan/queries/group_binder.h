// GROUP BY, HAVING and the filling of gaps.
#pragma once

#include "plan/expressions/expression_binder.h"
#include "plan/queries/sample_binder.h"

namespace freshet {

// The first key that follows the designated timestamp. Windows must know it before the keys can be bound,
// since those may name the select list.
std::optional<Expression> find_time_key(BindContext& context, const ast::Select& select, const Scope& scope);

// The place of the item that a number in this clause stands for.
Result<size_t> output_at(const ast::Expr& position, const SelectState& state, std::string_view clause);

// What a SELECT computes from its groups, besides the windows of its SelectState.
struct GroupResults {
  // The select list, and then any hidden outputs.
  std::span<Expression> outputs;
  // Null if there is none.
  Expression* qualify = nullptr;
};

// Groups the rows of the plan, which `binder` has the scope and the state of. The results and the windows
// then read the groups in place of the rows.
Status add_groups(const ExpressionBinder& binder, const ast::Select& select, std::optional<Sampling> sampling,
                  GroupResults results, Plan& plan);

}  // namespace freshet
