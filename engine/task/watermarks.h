// Stream time after a repartition. A task gets rows from all others, which may be at very different times, as
// when they work through a backlog or one has been down. Were its stream time the greatest that it had seen,
// it would drop the rows of the slower ones as late. So each sender announces its time to all, behind its
// rows, and a receiver's stream time does not pass the least.
#pragma once

#include "task/exchange.h"

namespace freshet {

struct HoldingPlan {
  std::set<std::string> exchanges;
  size_t time_field = 0;
};

// Passes its rows as they are, and limits the stream time of the step above. Its second input is the inbox.
ExchangeStep make_holding_step(HoldingPlan plan, Sender& sender);

// After each step. A sender that is still at the end of its input a while after it has learnt of a later time
// announces that, so that a quiet partition holds nothing back for long.
Status announce_times(Sender& sender, int64_t now, bool is_at_end);

}  // namespace freshet
