// Where figures go: to the terminal, and to the files from which scripts/publish_figures.py writes the
// manual's.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bench {

struct Target {
  enum class Bound : uint8_t { kAtLeast, kAtMost, kUnder };

  bool is_met_by(double figure) const;

  Bound bound;
  double value;
};

constexpr Target at_least(double value) { return {Target::Bound::kAtLeast, value}; }
constexpr Target at_most(double value) { return {Target::Bound::kAtMost, value}; }
constexpr Target under(double value) { return {Target::Bound::kUnder, value}; }

// The figures from now on go to this file too, in place of what it has. A line holds the case, the label, the
// value, the unit, and any target's bound and value, with tabs between.
void record_figures_in(const std::string& path);
// Names the workload or the size that the next figures are for, which becomes a column of a table.
void start_case(std::string_view name);

void print_figure(const std::string& label, double value, const char* unit = "");
// A missed target is no failure.
void print_target(const std::string& label, double value, Target target, const char* unit = "");

}  // namespace bench
