// Grouping a stream, in windows or without.
#pragma once

#include "plan/expressions/typing.h"
#include "plan/plan.h"

namespace freshet {

// Takes WINDOW and TUMBLINGWINDOW() out of the query, and gives the window with its grace.
Result<ast::StreamWindow> take_window(BindContext& context, ast::Select& select, bool emits_final);

// `plan` is a GroupStep, perhaps under a filter, and becomes `step`. The records' tail starts at
// `time_field`.
Status group_records(Plan& plan, StreamGroupStep step, size_t time_field);

}  // namespace freshet
