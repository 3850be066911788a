// The program's commands. Each throws Failure.
#pragma once

#include "session.h"

namespace freshet::cli {

void run_shell(Endpoint& endpoint);
void run_import(const Session& session, const ImportOptions& options);
void run_produce(const Session& session, const TopicOptions& options);
void run_consume(const Session& session, const TopicOptions& options);
void run_demo(const Session& session);
void run_check(const Session& session);
void run_backup(const Session& session, const std::string& target);

}  // namespace freshet::cli
