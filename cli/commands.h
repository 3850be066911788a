// The program's commands. Each throws Failure.
#pragma once

#include "session.h"

namespace freshet::cli {

void run_shell(Session& session);
void run_import(const Session& session, const ImportOptions& options);
void run_demo(const Session& session);

}  // namespace freshet::cli
