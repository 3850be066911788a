#include "harness.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>
#include <stdexcept>

namespace bench {

Latency::Latency(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  mean = 1e6 * std::accumulate(seconds.begin(), seconds.end(), 0.0) / static_cast<double>(seconds.size());
  p50 = 1e6 * seconds[seconds.size() / 2];
  p99 = 1e6 * seconds[seconds.size() * 99 / 100];
  p999 = 1e6 * seconds[seconds.size() * 999 / 1000];
  slowest = 1e6 * seconds.back();
}

bool takes_part(std::string_view side) {
  return chosen_sides.empty() || std::ranges::find(chosen_sides, side) != chosen_sides.end();
}

void preload(Contender& contender, const Trades& trades, size_t rows, const Sizes& sizes) {
  for (size_t row = 0; row < rows; row += sizes.batch)
    contender.append(trades, row, std::min(row + sizes.batch, rows));
}

Figures expected_figures(const Workload& workload, const Trades& trades, size_t begin) {
  const std::unique_ptr<Contender> loop = workload.make_loop(trades);
  loop->append(trades, 0, begin);
  Figures figures;
  for (size_t row = begin; row < trades.size(); ++row) {
    loop->append(trades, row, row + 1);
    for (const double figure : loop->newest()) figures.push_back(figure);
  }
  return figures;
}

void require_same(const std::string& who, std::span<const double> actual, std::span<const double> expected) {
  const auto close = [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(b); };
  const auto [got, wanted] = std::ranges::mismatch(actual, expected, close);
  if (got == actual.end() && wanted == expected.end()) return;
  std::ostringstream message;
  message.precision(17);
  if (actual.size() != expected.size()) {
    message << who << " gave " << actual.size() << " figures, not " << expected.size();
  } else {
    message << who << " gave " << *got << ", not " << *wanted << ", for figure " << got - actual.begin();
  }
  throw std::runtime_error(message.str());
}

}  // namespace bench
