// How a target says that something does not hold.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "base/result.h"

namespace freshet {

[[noreturn]] inline void report_finding(std::string_view what) {
  std::fprintf(stderr, "finding: %s\n", std::string(what).c_str());
  std::abort();
}

template <class T>
T must(Result<T> result) {
  if (!result) report_finding(result.error().message());
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

inline void require_equal(std::string_view what, std::string_view first, std::string_view second) {
  if (first != second) report_finding(concat(what, ":\n", first, "\nagainst\n", second));
}

// A refusal is shown to people, whatever bytes caused it.
inline void require_readable(const Error& error) {
  if (error.message().empty() || !is_valid_utf8(error.message()) || !is_valid_utf8(error.hint()))
    report_finding(concat("an unreadable message: ", error.message()));
}

}  // namespace freshet
