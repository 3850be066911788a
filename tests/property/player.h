#pragma once

#include <optional>

#include "database.h"
#include "random.h"
#include "scenario.h"
#include "sim/faulty_disk.h"

namespace property {

// Plays random statements on a database, and keeps the first failure with the script that led to it.
class Player {
 protected:
  explicit Player(uint64_t seed) : random_(seed) {}

  void fail(const std::string& reason) {
    if (!failure_) failure_ = Failure{.reason = reason, .script = script_};
  }
  void require(bool holds, const std::string& reason) {
    if (!holds) fail(reason);
  }
  void require(const Outcome& outcome) { require(outcome.ok(), outcome.message); }

  // The query is left out of the script.
  std::vector<Row> read(const std::string& query) {
    Outcome outcome = database_.run(query);
    if (!outcome.ok()) fail(query + ": " + outcome.message);
    return std::move(outcome.rows);
  }

  Random random_;
  freshet::sim::FaultyDisk disk_;
  Database database_;
  std::string script_;
  std::optional<Failure> failure_;
};

}  // namespace property
