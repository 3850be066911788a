// Which task has which rows, and the exchanges that a plan needs to bring those of a key together.
#pragma once

#include "task/exchange.h"

namespace freshet {

struct Placement {
  // Rows that agree in all these parts are in one task. A part lists the columns that hold it, and so says
  // nothing if there are none. With no parts, one task has all the rows.
  std::vector<std::vector<size_t>> key = std::vector<std::vector<size_t>>(1);
  // Without one, it is an exchange's hash that has placed them.
  std::optional<TopicKey> like;
  // A record without a key may be anywhere.
  bool scatters_nulls = false;
  bool only_appends = false;
  // Whether a row's next version may be in another task.
  bool rows_move = false;
  // For records: the last exchanges that they have come through, which have mixed their times.
  std::set<std::string> mixers;

  // Whether rows that agree in these columns are in one task.
  bool gathers(std::span<const size_t> columns) const;
};

// What planning has learnt of a script.
struct Placements {
  // Two topics whose rows meet where they are.
  struct Pair {
    std::string view;
    std::string left;
    std::string right;
  };

  // By folded name, for all but the declared streams.
  std::map<std::string, Placement> of_relations;
  std::vector<Pair> pairs;
  // The topics to whose keys an exchange sends rows.
  std::set<std::string> followed_topics;
};

// Adds exchanges to a maintained plan, and notes where its output is. The same script always gives the same.
Status split_plan(Placements& known, Sender& sender, const Catalog& catalog, const Relation& output,
                  Plan& plan);
// Notes where a table's rows are, which an insert-triggered view with this plan fills.
Status place_filled_table(Placements& known, const Catalog& catalog, const Relation& table, Plan plan);

// Whether the plan would lose something if the relation's rows expired as soon as it had taken them.
bool needs_old_rows(const Plan& plan, const Relation& relation);

Error undistributable(std::string_view reason);

}  // namespace freshet
