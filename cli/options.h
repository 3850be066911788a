// The command line.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats.h"
#include "freshet.h"
#include "kafka/settings.h"
#include "server/settings.h"

namespace freshet::cli {

enum class Command {
  kSql,
  kShell,
  kImport,
  kDemo,
  kCheck,
  kBackup,
  kProduce,
  kConsume,
  kIngest,
  kQuery,
  kServe,
  kKafka,
  kView
};

// These neither create the database nor do its background work.
inline bool only_reads(Command command) { return command == Command::kCheck || command == Command::kBackup; }

// One -c or -f.
struct ScriptArgument {
  bool is_path = false;
  std::string text;
};

struct ImportOptions {
  std::string table;
  std::string path;
  std::string format;  // empty to let the engine decide
  bool skip_errors = false;
  bool has_header = true;
  std::optional<uint32_t> skipped_lines;
  // By their names in COPY; empty for those that were not given.
  std::map<std::string, std::string> texts;
};

struct TopicOptions {
  std::string topic;
  std::string path = "-";
  // Between a line's key and its value. Without one, a line is a value.
  std::string key_separator;
  std::optional<int64_t> timestamp;
  uint64_t offset = 0;
  std::optional<uint64_t> limit;
};

// For ingest, query and mv.
struct LogOptions {
  std::string path;
  std::string index = "main";
  std::optional<std::string> source;
  std::optional<std::string> retention;
  std::string query;
  std::optional<std::string> since;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::string view_action;
  std::string view;
  bool force = false;
  bool dry_run = false;
  bool cascade = false;
};

// For --server.
struct RemoteOptions {
  std::string url;
  std::string user;
  std::string password_file;
  std::string authority_file;
};

struct Options {
  Command command = Command::kSql;
  std::optional<std::string> db;
  std::optional<std::string> now;
  Format format = Format::kTable;
  uint64_t memory_limit = 0;
  uint32_t threads = 1;
  uint32_t sync = FRESHET_SYNC_FULL;
  std::vector<ScriptArgument> scripts;
  ImportOptions import;
  TopicOptions topic;
  LogOptions logs;
  ServerSettings server;
  RemoteOptions remote;
  // For kafka, and for serve with a script.
  bool runs_pipeline = false;
  KafkaSettings kafka;
  std::string backup_target;
};

// Gives nothing if it has answered --help or --version. Throws on a usage error.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace freshet::cli
