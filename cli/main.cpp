#include <cstdlib>
#include <new>

#include "commands.h"
#include "failure.h"
#include "kafka/commands.h"
#include "logs.h"
#include "output.h"
#include "script.h"
#include "server/http/remote.h"
#include "server/serve.h"

namespace freshet::cli {
namespace {

void run_sql(const Endpoint& endpoint, const std::vector<ScriptArgument>& scripts) {
  if (scripts.empty()) run_file(endpoint, "-");
  for (const ScriptArgument& script : scripts) {
    if (script.is_path) {
      run_file(endpoint, script.text);
    } else {
      run_text(endpoint, "<command>", script.text);
    }
  }
}

// The commands that work on a server too.
void run_anywhere(Endpoint& endpoint, const Options& options) {
  switch (options.command) {
    case Command::kShell: run_shell(endpoint); break;
    case Command::kIngest: run_ingest(endpoint, options.logs); break;
    case Command::kQuery: run_query(endpoint, options.logs); break;
    case Command::kView: run_view_command(endpoint, options.logs); break;
    default: run_sql(endpoint, options.scripts); break;
  }
}

void run_here(Session& session, const Options& options) {
  switch (options.command) {
    case Command::kImport:
      run_import(session, options.import);
      if (!options.db)
        write_message("notice: without --db the database is in memory, so the rows are not kept\n");
      break;
    case Command::kProduce: run_produce(session, options.topic); break;
    case Command::kConsume: run_consume(session, options.topic); break;
    case Command::kDemo: run_demo(session); break;
    case Command::kCheck: run_check(session); break;
    case Command::kBackup: run_backup(session, options.backup_target); break;
    default: run_anywhere(session, options); break;
  }
}

// Gives the exit status.
int run_and_report(const Endpoint& endpoint, const auto& command) {
  int status = EXIT_SUCCESS;
  try {
    command();
  } catch (const Failure& failure) {
    endpoint.print_notices();
    failure.report();
    status = EXIT_FAILURE;
  }
  endpoint.abandon_transaction();
  return status;
}

int run_networked([[maybe_unused]] const Options& options) {
#ifdef FRESHET_WITH_SERVER
  if (options.command == Command::kServe) {
    run_server(options);
    return EXIT_SUCCESS;
  }
  const std::unique_ptr<Endpoint> server = connect_to_server(options);
  return run_and_report(*server, [&] { run_anywhere(*server, options); });
#else
  throw Failure("this build has neither serve nor --server", "configure it with -DFRESHET_BUILD_SERVER=ON");
#endif
}

int run(const Options& options) {
  if (options.command == Command::kServe || !options.remote.url.empty()) return run_networked(options);
#ifdef FRESHET_WITH_KAFKA
  if (options.command == Command::kKafka) {
    run_kafka(options);
    return EXIT_SUCCESS;
  }
#endif
  Session session(options);
  const int status = run_and_report(session, [&] { run_here(session, options); });
  if (!only_reads(options.command)) session.finish_due_work();
  session.print_notices();
  return status;
}

}  // namespace
}  // namespace freshet::cli

int main(int argc, char** argv) {
  namespace cli = freshet::cli;
  try {
    const auto options = cli::parse_options(argc, argv);
    return options ? cli::run(*options) : EXIT_SUCCESS;
  } catch (const cli::Failure& failure) {
    failure.report();
  } catch (const std::bad_alloc&) {
    cli::Failure("out of memory").report();
  }
  return EXIT_FAILURE;
}
