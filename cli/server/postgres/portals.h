// The prepared statements and the portals that a connection holds, within its limits.
#pragma once

#include <map>

#include "server/postgres/row_stream.h"

namespace freshet::cli::postgres {

// A statement as a client has sent it.
struct Parsed {
  Prepared prepared;
  // The text that holds it, and where in that it starts.
  std::shared_ptr<const std::string> sql;
  size_t offset = 0;
  // The columns that the client has been told to expect of it.
  std::optional<std::vector<Column>> promised;
};

// A statement with its values, or a cursor.
struct Portal {
  // kPastCommit is for a cursor WITH HOLD, until its transaction has committed.
  enum class Life : uint8_t { kTransaction, kPastCommit, kConnection };

  std::shared_ptr<Parsed> statement;
  Parameters values;
  Formats formats;
  // As that of its statement, which it hides.
  std::optional<std::vector<Column>> promised;
  bool has_run = false;
  // An error has cost the client some of its rows, so it gives no more.
  bool has_gap = false;
  // From its run until it closes, if it gives rows.
  std::optional<RowStream> rows;
  Life life = Life::kTransaction;
};

// The empty name is that of the unnamed one, which a new one replaces. Whatever adds or finds throws a
// SqlError.
class Portals {
 public:
  // The named statements may have `most_bytes` of text together, and the portals as many of values.
  explicit Portals(uint64_t most_bytes) : most_bytes_(most_bytes) {}

  void add_statement(std::string_view name, std::shared_ptr<Parsed> statement);
  std::shared_ptr<Parsed> statement(std::string_view name) const;
  // Without a name, all.
  void close_statement(std::optional<std::string_view> name);

  void add_portal(std::string_view name, std::shared_ptr<Portal> portal);
  std::shared_ptr<Portal> portal(std::string_view name) const;
  void close_portal(std::optional<std::string_view> name);
  bool has_portals() const { return !portals_.empty(); }
  void end_transaction(bool has_committed);

 private:
  uint64_t most_bytes_;
  uint64_t statement_bytes_ = 0;
  std::map<std::string, std::shared_ptr<Parsed>, std::less<>> statements_;
  std::map<std::string, std::shared_ptr<Portal>, std::less<>> portals_;
};

}  // namespace freshet::cli::postgres
