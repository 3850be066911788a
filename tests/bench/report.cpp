#include "report.h"

#include <array>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace bench {
namespace {

constexpr std::array kBoundNames{"at least", "at most", "under"};

std::ofstream figures_file;
std::string case_name;

void record(const std::string& label, double value, const char* unit, const std::string& target) {
  std::fflush(stdout);
  if (!figures_file.is_open()) return;
  figures_file << case_name << '\t' << label << '\t' << value << '\t' << unit << '\t' << target << '\n';
  if (!figures_file.flush()) throw std::runtime_error("cannot record the figure '" + label + "'");
}

}  // namespace

bool Target::is_met_by(double figure) const {
  if (bound == Bound::kAtLeast) return figure >= value;
  return bound == Bound::kAtMost ? figure <= value : figure < value;
}

void record_figures_in(const std::string& path) {
  figures_file = std::ofstream(path);
  if (!figures_file) throw std::runtime_error("cannot write " + path);
  case_name.clear();
}

void start_case(std::string_view name) {
  case_name = name;
  std::printf(" %s\n", case_name.c_str());
  std::fflush(stdout);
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
