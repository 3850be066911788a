// The options of a COPY with a client, which are PostgreSQL's.
#pragma once

#include <span>
#include <vector>

#include "server/postgres/wire/types.h"

namespace freshet::cli::postgres {

// Names and values, as freshet_statement_option() gives them.
using StatementOptions = std::vector<std::pair<std::string, std::string>>;

struct CopyOptions {
  enum class Format : uint8_t { kText, kCsv, kBinary };

  // Throws a SqlError for one that is unknown, or that does not go with the others.
  CopyOptions(const StatementOptions& given, std::span<const Column> columns, bool reading);

  bool is_binary() const { return format == Format::kBinary; }

  Format format = Format::kText;
  char delimiter = '\t';
  char quote = '"';
  char escape = '"';
  std::string null = "\\N";
  bool has_header = false;
  bool matches_header = false;
  // A flag for each column.
  std::vector<bool> force_quote;
  std::vector<bool> force_null;
  std::vector<bool> force_not_null;

 private:
  void set(const std::string& name, const std::string& value, std::span<const Column> columns, bool reading);
};

// How binary data starts.
inline constexpr std::string_view kCopySignature("PGCOPY\n\377\r\n\0", 11);

}  // namespace freshet::cli::postgres
