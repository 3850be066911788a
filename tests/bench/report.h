// Where figures go: to the terminal, and to the files from which tests/bench/publish.py writes the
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

// Names the workload or the size that the next figures are for. False if the command line chose another.
[[nodiscard]] bool start_case(std::string_view name);
// Empty for all.
void choose_case(std::string_view name);

// For a label: "10M" for 10,000,000, "5k" for 5,000.
std::string count_of(size_t number);

void print_figure(const std::string& label, double value, const char* unit = "");
// A missed target is no failure.
void print_target(const std::string& label, double value, Target target, const char* unit = "");

// Takes the figures that have been printed, a line for each: its case, label, value and unit, and any
// target's bound and value, with tabs between.
std::string take_figures();

}  // namespace bench
