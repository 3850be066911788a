// Where the program's statements run: in a database that it has opened, or on a server.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats.h"
#include "interrupt.h"

namespace freshet::cli {

// A small result. A value is its text, or nothing for NULL.
struct TextTable {
  using Row = std::vector<std::optional<std::string>>;

  std::vector<std::string> columns;
  std::vector<Row> rows;
};

// Everything here throws Failure.
class Endpoint : public Interruptible {
 public:
  explicit Endpoint(Format chosen) : format(chosen) {}

  // Runs one statement, and prints its rows, its notices and the events of subscriptions.
  virtual void execute(std::string_view sql) const = 0;
  // Runs one statement, and prints nothing.
  virtual TextTable fetch(std::string_view sql) const = 0;
  virtual void check_syntax(std::string_view sql) const = 0;
  // Commits an event for each line.
  virtual void ingest(const std::string& index, const std::string& source,
                      std::span<const std::string_view> lines) const = 0;

  virtual bool has_subscriptions() const = 0;
  // Whether print_events() has something to print. It does not throw.
  virtual bool has_news() const = 0;
  virtual void print_events() const = 0;
  virtual void print_notices() const = 0;
  // Rolls back a transaction that is still open, and says so.
  virtual void abandon_transaction() const = 0;

  Format format;
  // What the shell adds after each statement, on standard error.
  bool show_changes = false;
  bool show_time = false;
};

}  // namespace freshet::cli
