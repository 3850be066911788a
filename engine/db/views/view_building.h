// Computing new views, and new versions of old ones.
#pragma once

#include "db/execution.h"

namespace freshet {

// Each logs the statement and commits it. Large views go on seeding in the background, if the host ticks.

Status add_view(Execution& run, ViewDefinition definition);

// These build the relation's dependents again too. `definition` or `view` takes the place of the one of its
// name. With `keeps_history`, the output of rows that have expired stays.
Status replace_view(Execution& run, ViewDefinition definition, bool keeps_history);
// For a plain view, or a declared stream.
Status replace_relation(Execution& run, std::shared_ptr<Relation> view);

}  // namespace freshet
