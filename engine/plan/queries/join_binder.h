#pragma once

#include "plan/expressions/scope.h"
#include "plan/expressions/typing.h"
#include "plan/plan.h"

namespace freshet {

// An item of FROM: its rows, and a name for each of their fields.
struct Source {
  Plan plan;
  Scope scope;
};

// `outer_values` are what the kOuter nodes of a LATERAL right side stand for, over the left.
Result<Source> bind_join(BindContext& context, const ast::Join& join, Source left, Source right,
                         std::span<const Expression> outer_values, Span span);

}  // namespace freshet
