// What the items of a select list are called.
#pragma once

#include "plan/expressions/expression_binder.h"

namespace freshet {

// What an item is called when it has no alias.
std::string natural_name(const ast::Expr& expr);

class OutputNamer {
 public:
  // `outputs` are those that have been named so far. All must outlive it.
  OutputNamer(const BindContext& context, const Scope& scope, std::span<const ast::SelectItem> items,
              const std::vector<SelectState::Output>& outputs)
      : context_(context), scope_(scope), items_(items), outputs_(outputs) {}

  std::string name_of(const ast::Expr& expr, const std::optional<ast::Name>& alias, const Expression& bound);
  // For one of the columns of a `*`.
  std::string name_of(const SelectState::Output& starred) const;

 private:
  std::string joined_name(size_t field, const std::string& name) const;
  std::string ksql_name(const ast::Expr& expr, const std::optional<ast::Name>& alias,
                        const Expression& bound);
  std::string unused_name(const std::string& stem);

  const BindContext& context_;
  const Scope& scope_;
  std::span<const ast::SelectItem> items_;
  const std::vector<SelectState::Output>& outputs_;
  std::map<std::string, size_t> last_suffix_;
};

}  // namespace freshet
