// Runs statements through the C ABI, and gives what happened as the text that test files hold.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "freshet.h"

namespace freshet::test {

struct Outcome {
  std::optional<std::string> error;
  std::string position;  // line:column within the statement
  std::string hint;
  std::vector<std::string> notices;
  std::string names;  // empty unless the statement is a query
  std::string types;
  std::string changed;
  std::vector<std::string> rows;
};

// An in-memory database that may use files, with a manual clock at 2026-01-01.
class Database {
 public:
  Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // Finishes due background work, then runs one statement.
  Outcome run(const std::string& sql);

 private:
  freshet_db* db_ = nullptr;
  freshet_connection* connection_ = nullptr;
};

}  // namespace freshet::test
