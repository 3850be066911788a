// Answers the messages of a client that has logged in.
#pragma once

#include "server/postgres/context.h"

namespace freshet::cli::postgres {

// Returns when the client says goodbye. Otherwise it ends with a FatalError or ClientGone.
void converse(Context& context);

}  // namespace freshet::cli::postgres
