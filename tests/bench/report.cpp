#include "report.h"

#include <array>
#include <cstdio>
#include <sstream>
#include <utility>

namespace bench {
namespace {

constexpr std::array kBoundNames{"at least", "at most", "under"};

std::ostringstream recorded;
std::string chosen_case;
std::string case_name;

void record(const std::string& label, double value, const char* unit, const std::string& target) {
  std::fflush(stdout);
  recorded << case_name << '\t' << label << '\t' << value << '\t' << unit << '\t' << target << '\n';
}

}  // namespace

bool Target::is_met_by(double figure) const {
  if (bound == Bound::kAtLeast) return figure >= value;
  return bound == Bound::kAtMost ? figure <= value : figure < value;
}

bool start_case(std::string_view name) {
  if (!chosen_case.empty() && name != chosen_case) return false;
  case_name = name;
  std::printf(" %s\n", case_name.c_str());
  std::fflush(stdout);
  return true;
}

void choose_case(std::string_view name) { chosen_case = name; }

std::string take_figures() {
  case_name.clear();
  return std::exchange(recorded, {}).str();
}

std::string count_of(size_t number) {
  if (number == 0 || number % 1000 != 0) return std::to_string(number);
  return number % 1'000'000 == 0 ? std::to_string(number / 1'000'000) + "M"
                                 : std::to_string(number / 1000) + "k";
}

void print_figure(const std::string& label, double value, const char* unit) {
  std::printf("  %-44s %10.3f %s\n", label.c_str(), value, unit);
  record(label, value, unit, "\t");
}

void print_target(const std::string& label, double value, Target target, const char* unit) {
  const char* bound = kBoundNames[static_cast<size_t>(target.bound)];
  std::printf("  %-44s %10.3f %-8s target %s %g: %s\n", label.c_str(), value, unit, bound, target.value,
              target.is_met_by(value) ? "met" : "MISSED");
  std::ostringstream fields;
  fields << bound << '\t' << target.value;
  record(label, value, unit, fields.str());
}

}  // namespace bench
