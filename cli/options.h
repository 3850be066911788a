// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats.h"

namespace freshet::cli {

enum class Command { kSql, kImport, kDemo };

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
};

struct Options {
  Command command = Command::kSql;
  std::optional<std::string> db;
  std::optional<std::string> now;
  Format format = Format::kTable;
  uint64_t memory_limit = 0;
  std::vector<ScriptArgument> scripts;
  ImportOptions import;
};

// Gives nothing if it has answered --help or --version. Throws on a usage error.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace freshet::cli
