#pragma once

#include "plan/expressions/expression_binder.h"

namespace freshet {

// The window with all that it takes from the one it names. An anchor comes along only with `OVER w`.
Result<ast::WindowSpec> resolve_window(const ast::WindowSpec& spec, std::span<const ast::NamedWindow> named);
// The same for the definition named[index].
Result<ast::WindowSpec> resolve_definition(std::span<const ast::NamedWindow> named, size_t index);

// Binds a resolved window. It has no calls yet, and `streams` is what holds for a framed function.
Result<Window> bind_window(const ExpressionBinder& binder, const ast::WindowSpec& spec);

// Whether the input's own order will do for the window.
bool follows_input_order(const Window& window);

}  // namespace freshet
