#include "options.h"

#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "failure.h"

namespace freshet::cli {
namespace {

constexpr const char* kUsageHint = "freshet --help lists the commands and options";

// CLI11 would wrap a negative size round to a huge one.
std::string check_not_negative(const std::string& size) {
  return size.find('-') == std::string::npos ? "" : "a size cannot be negative";
}

uint32_t parse_sync(const std::string& name) {
  if (name == "full") return FRESHET_SYNC_FULL;
  if (name == "interval") return FRESHET_SYNC_INTERVAL;
  if (name == "off") return FRESHET_SYNC_OFF;
  throw Failure("unknown sync mode '" + name + "'", "the modes are full, interval and off");
}

CLI::Option* add_size_option(CLI::App& app, const std::string& name, uint64_t& size,
                             const std::string& help) {
  return app.add_option(name, size, help)
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->transform(CLI::Validator(check_not_negative, ""))  // transforms run last to first
      ->option_text("SIZE");
}

void add_time_option(CLI::App& app, const std::string& name, std::chrono::milliseconds& time,
                     const std::string& help) {
  const std::map<std::string, double> milliseconds = {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};
  const std::string usual =
      time.count() < 1000 ? std::to_string(time.count()) + "ms" : std::to_string(time.count() / 1000) + "s";
  const auto store = [&time](double count) { time = std::chrono::milliseconds(static_cast<int64_t>(count)); };
  app.add_option_function<double>(name, store, help + "; " + usual + " by default")
      ->transform(CLI::AsNumberWithUnit(milliseconds, CLI::AsNumberWithUnit::UNIT_REQUIRED))
      ->check(CLI::Range(1.0, 2e9))
      ->option_text("TIME");
}

void add_global_options(CLI::App& app, Options& options) {
  CLI::Option* db =
      app.add_option("--db", options.db, "The database's directory; without it, the database is in memory")
          ->option_text("DIR");
  app.add_option_function<std::string>(
         "--sync", [&options](const std::string& name) { options.sync = parse_sync(name); },
         "When commits are made safe from a power cut: full, interval or off")
      ->needs(db)
      ->option_text("MODE");
  app.add_option("--now", options.now, "Start a manual clock at this time")->option_text("TIMESTAMP");
  app.add_option_function<std::string>(
         "-F,--format", [&options](const std::string& name) { options.format = parse_format(name); },
         "How results are printed: table, csv, safe-csv (for spreadsheets), json or ndjson")
      ->option_text("FORMAT");
  add_size_option(app, "--memory-limit", options.memory_limit,
                  "The most memory that data may take, such as 64MB");
  app.add_option("--threads", options.threads, "How many threads may share a large commit, backfill or scan")
      ->check(CLI::Range(1, FRESHET_MOST_THREADS))
      ->option_text("N");
}

void add_remote_options(CLI::App& app, RemoteOptions& options) {
  CLI::Option* server =
      app.add_option("--server", options.url, "Use a server in place of --db, such as http://localhost:3100")
          ->option_text("URL")
          ->excludes("--db", "--now", "--memory-limit", "--threads");
  app.add_option("--user", options.user, "Who to be there; admin by default")
      ->option_text("NAME")
      ->needs(server);
  app.add_option("--password-file", options.password_file,
                 "The user's password; FRESHET_PASSWORD gives it too")
      ->option_text("FILE")
      ->needs(server);
  app.add_option("--ca-cert", options.authority_file,
                 "The PEM certificate to trust, in place of the system's")
      ->option_text("FILE")
      ->needs(server);
}

CLI::App* add_import_command(CLI::App& app, ImportOptions& options) {
  CLI::App* command =
      app.add_subcommand("import", "Load CSV, TSV or JSON lines, creating the table if needed");
  command->add_option("TABLE", options.table, "The table to add the rows to")->required();
  command->add_option("FILE", options.path, "The file to read, or - for standard input")->required();
  command->add_option("--input-format", options.format, "By default, the extension or the first line decides")
      ->check(CLI::IsMember({"csv", "tsv", "jsonl"}));
  command->add_flag("--skip-errors", options.skip_errors,
                    "Skip and report bad rows, instead of loading nothing");
  command->add_flag("!--no-header", options.has_header,
                    "The first line is a row, and columns match by position");
  command->add_option("--skip", options.skipped_lines,
                      "The lines above the header; by default, a title is looked for");
  command->add_option("--delimiter", options.texts["DELIMITER"], "By default, the header decides");
  command->add_option("--null", options.texts["NULL"], "The text that stands for no value, such as NA");
  command->add_option("--decimal", options.texts["DECIMAL"], "The decimal mark, '.' or ','");
  command->add_option("--dates", options.texts["DATES"], "The order of a date's numbers: dmy, mdy or ymd");
  command->add_option("--epoch", options.texts["EPOCH"], "The unit of times since 1970: s, ms, us or ns");
  return command;
}

CLI::App* add_produce_command(CLI::App& app, TopicOptions& options) {
  CLI::App* command = app.add_subcommand("produce", "Add a record to a topic for each line of a file");
  command->add_option("TOPIC", options.topic, "A topic that a stream or a table names")->required();
  command->add_option("FILE", options.path, "The file to read; standard input by default");
  command->add_option("--key-separator", options.key_separator,
                      "Each line starts with a key and this; with nothing after it, it is a tombstone");
  command->add_option("--timestamp", options.timestamp, "In milliseconds since 1970; the clock's by default");
  return command;
}

CLI::App* add_consume_command(CLI::App& app, TopicOptions& options) {
  CLI::App* command = app.add_subcommand("consume", "Print the records of a topic");
  command->add_option("TOPIC", options.topic, "The topic to read")->required();
  command->add_option("--offset", options.offset, "Of the first record, from 0")
      ->check(CLI::NonNegativeNumber);
  command->add_option("--limit", options.limit, "The most records to print")->check(CLI::NonNegativeNumber);
  return command;
}

CLI::App* add_ingest_command(CLI::App& app, LogOptions& options) {
  CLI::App* command =
      app.add_subcommand("ingest", "Add log events: JSON lines, key=value lines or plain lines");
  command->add_option("FILE", options.path, "The file to read, or - for standard input")->required();
  command->add_option("--index", options.index, "The index to add them to; main by default");
  command->add_option("--source", options.source, "For events that name none; the file's name by default");
  command->add_option("--retention", options.retention,
                      "How long the index keeps events from now on, such as 30d");
  return command;
}

CLI::App* add_query_command(CLI::App& app, LogOptions& options) {
  CLI::App* command = app.add_subcommand("query", "Run a pipe query over log events");
  command->add_option("QUERY", options.query, "Such as 'level=error | stats count by source'")->required();
  CLI::Option* since =
      command->add_option("--since", options.since, "Only events from this long ago on, such as 7d");
  command->add_option("--from", options.from, "Only events from this time on: a timestamp, -1h or now")
      ->excludes(since);
  command->add_option("--to", options.to, "Only events up to and including this time");
  return command;
}

CLI::App* add_view_command(CLI::App& app, LogOptions& options) {
  CLI::App* command = app.add_subcommand("mv", "Manage materialized views")->require_subcommand(1);
  const auto add = [&](const std::string& action, const std::string& description) {
    CLI::App* verb = command->add_subcommand(action, description)->callback([&options, action] {
      options.view_action = action;
    });
    if (action != "list") verb->add_option("NAME", options.view, "The view")->required();
    return verb;
  };
  CLI::App* create = add("create", "Make a view of a pipe query, or rebuild one with a new query");
  create->add_option("QUERY", options.query, "The pipe query")->required();
  create->add_option("--retention", options.retention,
                     "How long it keeps a bucket after its end, such as 90d");
  add("list", "List the views");
  add("status", "Show a view's status, query and retention");
  add("pause", "Stop a view from taking new events");
  add("resume", "Let a paused view catch up");
  add("backfill", "Compute a view again");
  CLI::App* drop = add("drop", "Delete a view and its rows");
  drop->add_flag("--force", options.force, "Do not ask first");
  drop->add_flag("--dry-run", options.dry_run, "Only show what would be deleted");
  drop->add_flag("--cascade", options.cascade, "Delete the views that read it too");
  return command;
}

void add_limit_options(CLI::App& command, Limits& limits) {
  add_size_option(command, "--max-request-size", limits.request_bytes, "The largest request; 64MB by default")
      ->check(CLI::PositiveNumber);
  add_size_option(command, "--max-copy-size", limits.copy_bytes,
                  "The largest COPY FROM STDIN; 1GB by default")
      ->check(CLI::PositiveNumber);
  add_size_option(command, "--max-result-buffer", limits.buffer_bytes,
                  "The most that is held for one reply or subscriber; 16MB by default")
      ->check(CLI::PositiveNumber);
  command.add_option("--max-connections", limits.connections, "For each protocol; 256 by default")
      ->check(CLI::PositiveNumber)
      ->option_text("COUNT");
  add_time_option(command, "--statement-timeout", limits.statement, "The longest that a statement runs");
  add_time_option(command, "--idle-transaction-timeout", limits.idle_transaction,
                  "The longest that a transaction waits for its next statement");
  add_time_option(command, "--idle-writer-timeout", limits.idle_writer,
                  "The longest that it does so while it keeps other writers waiting");
  add_time_option(command, "--client-timeout", limits.stall, "The longest that a client stalls mid-request");
  add_time_option(command, "--drain-timeout", limits.drain, "How long requests get to finish after SIGTERM");
}

CLI::App* add_serve_command(CLI::App& app, ServerSettings& settings) {
  CLI::App* command = app.add_subcommand("serve", "Serve the database over HTTP and PostgreSQL's protocol");
  command
      ->add_option("--listen,--host", settings.address,
                   "localhost by default; any other needs an admin password")
      ->option_text("ADDRESS");
  command->add_option("--port", settings.http_port, "For HTTP; 3100 by default, and 0 for any that is free")
      ->option_text("PORT");
  CLI::Option* postgres =
      command->add_option("--pg-port", settings.postgres_port, "For PostgreSQL's protocol; 5432 by default")
          ->option_text("PORT");
  command->add_flag("--no-pg", settings.without_postgres, "Serve HTTP only")->excludes(postgres);
  CLI::Option* certificate =
      command->add_option("--tls-cert", settings.tls_certificate, "A PEM certificate, for both protocols")
          ->option_text("FILE");
  certificate->needs(
      command->add_option("--tls-key", settings.tls_key, "Its key")->option_text("FILE")->needs(certificate));
  command
      ->add_option("--admin-password-file", settings.admin_password_file,
                   "Set admin's password from a file; FRESHET_ADMIN_PASSWORD does too")
      ->option_text("FILE");
  command->add_option("--allow-origin", settings.allowed_origins, "Let web pages from this origin in")
      ->allow_extra_args(false)
      ->option_text("ORIGIN");
  command->add_option("--allow-host", settings.allowed_hosts, "Answer to this name too, as behind a proxy")
      ->allow_extra_args(false)
      ->option_text("NAME");
  add_limit_options(*command, settings.limits);
  return command;
}

CLI::App* add_kafka_options(CLI::App* command, KafkaSettings& settings) {
  const auto add = [&](const std::string& name, auto& value, const std::string& text,
                       const std::string& help) {
    return command->add_option(name, value, help)->option_text(text);
  };
  add("--brokers", settings.brokers, "HOST:PORT,...",
      "The Kafka cluster on whose topics the script of -f runs");
  add("--group", settings.group, "NAME", "Workers with one group share the work; by default freshet-SINK");
  add("--kafka-config", settings.properties_file, "FILE",
      "Lines of key=value for librdkafka, as for SASL and TLS");
  add("-X,--kafka-property", settings.properties, "KEY=VALUE", "One more of those")->allow_extra_args(false);
  add_time_option(*command, "--commit-interval", settings.commit_interval, "Between Kafka transactions");
  return command;
}

// Its script is not run as the others are.
void take_pipeline(Options& options) {
  KafkaSettings& kafka = options.kafka;
  options.runs_pipeline = options.command == Command::kKafka || !kafka.brokers.empty() ||
                          !kafka.properties_file.empty() || !kafka.properties.empty() || !kafka.group.empty();
  if (!options.runs_pipeline) return;
#ifndef FRESHET_WITH_KAFKA
  throw Failure("this build has no Kafka client", "configure it with -DFRESHET_BUILD_KAFKA=ON");
#endif
  if (options.scripts.size() != 1) throw Failure("a pipeline needs one script, from -f or -c", kUsageHint);
  if (!options.db) throw Failure("a pipeline needs --db DIR", kUsageHint);
  if (options.now) throw Failure("a pipeline runs by the real clock, so it takes no --now", kUsageHint);
  (options.scripts[0].is_path ? kafka.script_path : kafka.script) = options.scripts[0].text;
  options.scripts.clear();
}

// Adds an option whose values, with those of others like it, are listed in the order given.
void add_script_option(CLI::App& app, Options& options, bool is_path) {
  const auto add = [&options, is_path](const std::string& text) {
    options.scripts.push_back({is_path, text});
  };
  app.add_option_function<std::string>(is_path ? "-f,--file" : "-c,--command", add,
                                       is_path ? "Run the statements in a file, or - for standard input"
                                               : "Run these statements; -c and -f may be repeated")
      ->trigger_on_parse()
      ->option_text(is_path ? "FILE" : "SQL");
}

void check_place(const Options& options, bool needs_db) {
  const bool can_be_remote = options.command == Command::kIngest || options.command == Command::kQuery ||
                             options.command == Command::kView;
  if (options.remote.url.empty() && needs_db && !options.db)
    throw Failure(
        can_be_remote ? "this command needs --db DIR or --server URL" : "this command needs --db DIR",
        kUsageHint);
  if (!options.remote.url.empty() && !can_be_remote)
    throw Failure("this command does not work with --server", "SQL, ingest, query and mv do");
}

}  // namespace

std::optional<Options> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app(
      "Freshet: a SQL engine whose views stay up to date.\n"
      "Without a command it runs -c and -f, or else standard input: as a shell, if that is a terminal.",
      "freshet");
  app.fallthrough()->require_subcommand(0, 1);
  app.set_version_flag("--version", std::string("freshet ") + freshet_version());
  add_global_options(app, options);
  add_remote_options(app, options.remote);
  add_script_option(app, options, /*is_path=*/false);
  add_script_option(app, options, /*is_path=*/true);
  CLI::App* backup = app.add_subcommand("backup", "Copy --db into another directory");
  backup->add_option("TARGET", options.backup_target, "A new or empty directory")->required();
  struct Subcommand {
    const CLI::App* app;
    Command command;
    bool needs_db;
  };
  const std::vector<Subcommand> subcommands{
      {backup, Command::kBackup, true},
      {app.add_subcommand("check", "Verify every checksum and every view of --db"), Command::kCheck, true},
      {app.add_subcommand("demo", "Show a view updating over a generated feed of trades"), Command::kDemo,
       false},
      {add_import_command(app, options.import), Command::kImport, false},
      {add_produce_command(app, options.topic), Command::kProduce, true},
      {add_consume_command(app, options.topic), Command::kConsume, true},
      {add_ingest_command(app, options.logs), Command::kIngest, true},
      {add_query_command(app, options.logs), Command::kQuery, true},
      {add_view_command(app, options.logs), Command::kView, true},
      {add_kafka_options(add_serve_command(app, options.server), options.kafka), Command::kServe, false},
      {add_kafka_options(
           app.add_subcommand("kafka", "Run the script of -f over Kafka's topics, exactly once"),
           options.kafka),
       Command::kKafka, true},
  };
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Failure(error.what(), kUsageHint);
  }
  if (options.scripts.empty() && isatty(STDIN_FILENO) != 0) options.command = Command::kShell;
  for (const Subcommand& subcommand : subcommands) {
    if (!subcommand.app->parsed()) continue;
    options.command = subcommand.command;
    check_place(options, subcommand.needs_db);
  }
  take_pipeline(options);
  if (options.command != Command::kSql && !options.scripts.empty()) {
    throw Failure("-c and -f cannot be used with a command", kUsageHint);
  }
  return options;
}

}  // namespace freshet::cli
