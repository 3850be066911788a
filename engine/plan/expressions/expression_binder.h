// Gives names and types to the expressions of one clause.
#pragma once

#include "plan/expressions/scope.h"
#include "plan/expressions/typing.h"
#include "plan/window.h"

namespace freshet {

struct Plan;

// What the clauses of one SELECT share.
struct SelectState {
  struct Output {
    std::string name;
    Expression expression;
  };

  std::span<const ast::NamedWindow> named_windows;
  // The designated timestamp of the rows that are grouped.
  std::optional<Expression> input_time;
  std::vector<Output> outputs;
  // What kAggregate and kWindow nodes point at. Each window here has one call.
  std::vector<StatefulExpression> aggregates;
  std::vector<Window> windows;
  // The call in the select list that gives several rows for one, if there is one.
  const ast::Expr* set_call = nullptr;
  bool has_fill_marker = false;  // see gapfill_calls.h
};

// kInWindows is kAfterColumns within a window function's call, and otherwise kNever.
enum class AliasUse : uint8_t { kNever, kInWindows, kAfterColumns, kBeforeColumns };

// What a clause allows.
struct Clause {
  std::string_view name;
  SelectState* select = nullptr;
  bool aggregates = false;
  bool windows = false;
  AliasUse aliases = AliasUse::kNever;
  // The rows that a function such as unnest() may multiply.
  Plan* rows = nullptr;
};

class ExpressionBinder {
 public:
  ExpressionBinder(BindContext& context, const Scope& scope, Clause clause)
      : context_(context), scope_(scope), clause_(clause) {}

  BindContext& context() const { return context_; }
  const Scope& scope() const { return scope_; }
  const Clause& clause() const { return clause_; }

  Result<Expression> bind(const ast::Expr& expr) const;
  // What stands before a dot, as a column, which may be a struct.
  Result<Expression> bind_path(const ast::QualifiedName& path) const;
  Result<Expression> bind_condition(const ast::Expr& expr) const;
  Result<std::vector<Expression>> bind_all(std::span<const ast::Expr> exprs) const;
  // A node whose arguments are bound already.
  Result<Expression> combine(const ast::Expr& expr, std::vector<Expression> arguments) const;
  // As Subqueries::bind().
  Result<Expression> bind_subquery(const ast::Expr& expr, std::vector<Expression> operands,
                                   size_t width = 1) const;

 private:
  Result<Expression> bind_leaf(const ast::Expr& expr) const;
  Result<Expression> bind_column(const ast::Expr& expr) const;
  Result<std::optional<Expression>> find_column(const ast::Expr& expr, bool with_aliases) const;
  Result<Expression> bind_alias(const ast::Expr& expr, const Expression& aliased) const;

  BindContext& context_;
  const Scope& scope_;
  Clause clause_;
};

// An expression that can name no column.
Result<Expression> bind_standalone(BindContext& context, const ast::Expr& expr, std::string_view clause);

SortDirection direction_of(const ast::OrderItem& item);

}  // namespace freshet
