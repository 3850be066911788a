#include "race.h"

#include <algorithm>

#include "system.h"

namespace bench {
namespace {

constexpr size_t kMostBytesPerRow = 256;

}  // namespace

Race::Entrant* Race::enter(std::string_view side, std::string name, const Trades& trades,
                           const std::function<std::unique_ptr<Contender>()>& make) {
  if (!takes_part(side)) return nullptr;
  entrants_.push_back({std::move(name), make(), &trades, sizes_.batches_per_run});
  return &entrants_.back();
}

void Race::run() {
  for (const Entrant& entrant : entrants_)
    preload(*entrant.contender, *entrant.trades, sizes_.preloaded, sizes_);
  for (size_t run = 0; run < sizes_.runs; ++run) {
    for (Entrant& entrant : entrants_) take_turn(entrant, run);
  }
}

// Each run goes on from the last, so it has to write to fresh memory.
void Race::take_turn(Entrant& entrant, size_t run) const {
  const size_t rows = entrant.batches_per_run * sizes_.batch;
  const size_t begin = sizes_.preloaded + run * rows;
  warm_free_memory(rows * kMostBytesPerRow);
  const double seconds = cpu_seconds_for([&] {
    for (size_t row = begin; row < begin + rows; row += sizes_.batch) {
      entrant.contender->append(*entrant.trades, row, row + sizes_.batch);
      for (const double figure : entrant.contender->newest()) entrant.seen.push_back(figure);
    }
  });
  entrant.rate = std::max(entrant.rate, static_cast<double>(rows) / seconds);
}

void Race::print_rates() const {
  for (const Entrant& entrant : entrants_) print_figure(entrant.name, entrant.rate / 1e6, "M rows/s");
}

void Race::require_agreement() const {
  for (const Entrant& entrant : entrants_) {
    const Entrant& first = entrants_.front();
    const size_t figures = first.seen.size() / first.batches_per_run * entrant.batches_per_run;
    require_same(entrant.name, entrant.seen,
                 std::span(first.seen).first(std::min(figures, first.seen.size())));
  }
}

}  // namespace bench
