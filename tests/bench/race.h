// Throughput: contenders take turns to append batches, and read their newest result after each.
#pragma once

#include <deque>
#include <functional>

#include "harness.h"

namespace bench {

class Race {
 public:
  struct Entrant {
    std::string name;
    std::unique_ptr<Contender> contender;
    const Trades* trades;
    size_t batches_per_run;
    // Rows a second of CPU, in its best run.
    double rate = 0;
    // What it read after each timed batch.
    Figures seen;
  };

  explicit Race(const Sizes& sizes) : sizes_(sizes) {}

  // How many trades an entrant needs.
  size_t rows() const { return sizes_.preloaded + sizes_.runs * sizes_.batches_per_run * sizes_.batch; }

  // Gives null if --only leaves out its `side`. The trades must outlast the run.
  Entrant* enter(std::string_view side, std::string name, const Trades& trades,
                 const std::function<std::unique_ptr<Contender>()>& make);
  // Preloads and times each.
  void run();
  void print_rates() const;
  // Requires that each read what the first did, as far as it went.
  void require_agreement() const;

 private:
  void take_turn(Entrant& entrant, size_t run) const;

  Sizes sizes_;
  std::deque<Entrant> entrants_;
};

}  // namespace bench
