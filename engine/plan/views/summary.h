// A grouping of one table's rows, described so that a view's can be compared with a query's.
#pragma once

#include "plan/building.h"

namespace freshet {

// All its expressions are over the table's columns.
struct Grouping {
  std::shared_ptr<Relation> table;
  Conditions filter;
  std::vector<Expression> keys;
  std::vector<StatefulExpression> aggregates;
};

// Nothing unless the plan, which is not optimised, groups rows of one table that it only filters and
// projects.
std::optional<Grouping> grouping_of(const Plan& plan);

// How the results for parts of a group make the result for the whole.
struct PartMerging {
  enum class Kind : uint8_t {
    kNone,
    kResults,  // by `function` of them
    kState,    // from their states, which all of a `family` share
    kByTime,   // by the same function, if the parts cover different times
  };

  Kind kind = Kind::kNone;
  std::string_view function;
  std::string_view family;
};

PartMerging merging_of(const StatefulExpression& call);
// Whether they read the same values, and either give the same or, with `by_state`, keep the same state.
bool are_alike(const StatefulExpression& a, const StatefulExpression& b, bool by_state);
// The call that gives this one's state.
StatefulExpression state_call(StatefulExpression call);

// What a view's rows say about those of its table.
struct ViewSummary {
  // A column of the view for each, if it has one.
  struct Stored {
    std::optional<size_t> result;
    std::optional<size_t> state;
  };
  // A key that is a bucket of a TIMESTAMP column.
  struct Time {
    size_t key;
    size_t column;
  };

  Grouping grouping;
  std::vector<size_t> key_columns;
  std::vector<Stored> aggregates;
  std::optional<Time> time;
  // Why it can answer no other query, if that is so.
  std::string flaw;
};

// Gives the plan of a view, which is not optimised, more last fields: the states and results that merging its
// groups takes, and that its query does not give. Null unless it is a grouping of one table.
std::shared_ptr<const ViewSummary> summarise(Plan& plan);

}  // namespace freshet
