#pragma once

#include "base/ring.h"
#include "function/aggregate_cell.h"

namespace freshet {

// The arguments of the rows that wait to enter a frame. Those of the `entered` rows in it come first, if they
// will be needed to take those rows back.
template <class Input>
struct FrameQueue : Ring<Cell<Input>> {
  uint32_t entered;  // in the ring's padding
};

// What an aggregate keeps for a frame that moves.
template <class State, class Input>
struct alignas(8) FramedState {
  State state;
  FrameQueue<Input> queue;
};

}  // namespace freshet
