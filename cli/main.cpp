#include <cstdlib>
#include <new>

#include "commands.h"
#include "failure.h"
#include "io.h"
#include "kafka/commands.h"
#include "logs.h"
#include "script.h"
#include "server/serve.h"

namespace freshet::cli {
namespace {

void run_sql(Session& session, const std::vector<ScriptArgument>& scripts) {
  if (scripts.empty()) run_file(session, "-");
  for (const ScriptArgument& script : scripts) {
    if (script.is_path) {
      run_file(session, script.text);
    } else {
      run_text(session, "<command>", script.text);
    }
  }
}

int serve([[maybe_unused]] const Options& options) {
#ifdef FRESHET_WITH_SERVER
  run_server(options);
  return EXIT_SUCCESS;
#else
  throw Failure("this build has no server", "configure it with -DFRESHET_BUILD_SERVER=ON");
#endif
}

int run(const Options& options) {
  if (options.command == Command::kServe) return serve(options);
#ifdef FRESHET_WITH_KAFKA
  if (options.command == Command::kKafka) {
    run_kafka(options);
    return EXIT_SUCCESS;
  }
#endif
  Session session(options);
  int status = EXIT_SUCCESS;
  try {
    switch (options.command) {
      case Command::kSql: run_sql(session, options.scripts); break;
      case Command::kShell: run_shell(session); break;
      case Command::kImport:
        run_import(session, options.import);
        if (!options.db)
          write_message("notice: without --db the database is in memory, so the rows are not kept\n");
        break;
      case Command::kProduce: run_produce(session, options.topic); break;
      case Command::kConsume: run_consume(session, options.topic); break;
      case Command::kIngest: run_ingest(session, options.logs); break;
      case Command::kQuery: run_query(session, options.logs); break;
      case Command::kView: run_view_command(session, options.logs); break;
      case Command::kServe:
      case Command::kKafka: break;
      case Command::kDemo: run_demo(session); break;
      case Command::kCheck: run_check(session); break;
      case Command::kBackup: run_backup(session, options.backup_target); break;
    }
  } catch (const Failure& failure) {
    session.print_notices();
    failure.report();
    status = EXIT_FAILURE;
  }
  session.abandon_transaction();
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
