// Holds an upload until it is whole, so that the engine never waits for a client.
#pragma once

#include <optional>
#include <string>

#include "server/descriptor.h"

namespace freshet::cli::postgres {

// All but the last megabyte goes to a temporary file that has no name. Both functions throw a SqlError.
class Spool {
 public:
  explicit Spool(uint64_t most_bytes) : most_bytes_(most_bytes) {}

  void append(std::string_view bytes);
  // After the last append: the next bytes, which last until the next call; none at the end.
  std::string_view next();

 private:
  void spill();

  uint64_t most_bytes_;
  std::optional<Descriptor> file_;
  uint64_t written_ = 0;
  uint64_t read_ = 0;
  std::string tail_;
  std::string piece_;
};

}  // namespace freshet::cli::postgres
