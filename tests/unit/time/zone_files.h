// The system's time zone files, for tests.
#pragma once

#include <fstream>
#include <iterator>
#include <string>

namespace freshet {

// Empty if there is no such zone.
inline std::string zone_file(const std::string& name) {
  std::ifstream file("/usr/share/zoneinfo/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace freshet
