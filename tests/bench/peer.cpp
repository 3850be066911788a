#include "peer.h"

#include <cstdio>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "harness.h"
#include "system.h"

namespace bench {

std::optional<Figures> run_peer(const std::string& side, const std::vector<std::string>& job) {
  if (!takes_part(side)) return std::nullopt;
  const Scratch scratch;
  const std::string output = scratch.path("numbers");
  std::vector<std::string> command{"python3", "-B", FRESHET_PEERS, output, side};
  command.insert(command.end(), job.begin(), job.end());
  const int status = run_program(command).value_or(kNoPackage);
  if (status == kNoPackage) {
    std::printf("  %s: NOT RUN, as python3 lacks its package, which ./dev bench provides\n", side.c_str());
    return std::nullopt;
  }
  if (status != 0) throw std::runtime_error(side + " failed");
  std::ifstream file(output);
  return Figures(std::istream_iterator<double>(file), {});
}

}  // namespace bench
