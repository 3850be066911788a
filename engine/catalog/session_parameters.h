// The settings that PostgreSQL's clients expect a connection to have.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "catalog/catalog.h"

namespace freshet {

// Names ignore case.
class SessionParameters {
 public:
  // Each hides those before it.
  enum class Level : uint8_t { kDefault, kSession, kTransaction };

  static std::vector<std::string_view> names();
  static bool exists(std::string_view name);
  // In the case that PostgreSQL gives it.
  static std::string_view proper_name(std::string_view name);

  // A length of time is in milliseconds. The text is terminated, and lasts until the next change.
  std::string_view get(std::string_view name) const;
  int64_t millis(std::string_view name) const;
  // The same, but that a length of time has its unit.
  std::string shown(std::string_view name) const;

  // Without a value, that of the level below holds again. Gives a notice, or "".
  Result<std::string> set(std::string_view name, std::optional<std::string_view> value, Level level);
  // Says whether the level had any value.
  bool clear(Level level) { return !std::exchange(values_[static_cast<size_t>(level)], {}).empty(); }

 private:
  std::array<std::map<std::string_view, std::string>, 3> values_;
};

}  // namespace freshet
