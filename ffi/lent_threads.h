#pragma once

#include "base/result.h"
#include "freshet.h"
#include "host/executor.h"

namespace freshet {

// The threads that the options lend: the host's own, or else a pool. Null if they lend none.
Result<std::unique_ptr<Executor>> lent_threads(const freshet_options& options);

}  // namespace freshet
