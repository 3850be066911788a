// A script for both the engine and the model. It stays meaningful when any of its parts is left out.
#pragma once

#include "database.h"
#include "view.h"

namespace property {

struct Step {
  enum class Kind : uint8_t {
    kInsert,
    kAppend,
    kArrow,
    kUpdate,
    kDelete,
    kBadStatement,
    kCreate,
    kDrop,
    kPause,
    kResume,
    kRebuild,
    kTick,
    kQuery,  // a view's query, ad hoc
    kCheck,  // the table and every view
  };

  Kind kind = Kind::kCheck;
  std::vector<Row> rows;
  std::vector<Assignment> assignments;
  Expression condition;
  std::string sql;
  // Beyond its name, only kCreate and kQuery read it.
  View view;
};

struct Scenario {
  Schema schema;
  int64_t now = 0;
  std::vector<Step> steps;
};

enum class Scale : uint8_t {
  kTiny,   // tens of rows
  kSmall,  // hundreds
  kLarge,  // many segments
};

Scenario random_scenario(uint64_t seed, Scale scale);

struct Failure {
  std::string reason;
  // The statements up to the one that showed it.
  std::string script;
};

// Given an allocator, this arms it for each step, and allows for what the engine may do once it is refused.
std::optional<Failure> play(const Scenario& scenario, Allocator* allocator = nullptr);

// Leaves out steps, rows and columns for as long as the scenario still fails, within a bounded effort.
Failure shrink(Scenario scenario, Failure failure);

}  // namespace property
