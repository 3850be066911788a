// The sizes past which a statement is refused. docs/limits.md lists them, with those of single functions and
// formats.
#pragma once

#include "base/result.h"

namespace freshet {

inline constexpr size_t kMostStatementBytes = size_t{128} << 20;
// A syntax tree is not charged to the memory limit.
inline constexpr size_t kMostStatementTokens = 8'000'000;
// Of a table, a result or a file.
inline constexpr size_t kMostColumns = 4096;
// Finding their order takes time by the cube of their number.
inline constexpr size_t kMostJoins = 127;
// Those that differ in their partition or need their own sort. Each is a level of the plan.
inline constexpr size_t kMostWindowsInQuery = 100;
inline constexpr size_t kLongestViewChain = 100;
inline constexpr int64_t kMostFrameRows = 1'000'000'000;
inline constexpr int64_t kMostWindowsOfRow = 100'000;
inline constexpr uint64_t kMostFilledRows = 100'000'000;

// "a table may have at most 4096 columns"
template <class Count>
Error past_limit(std::string_view subject, Count most, std::string_view things) {
  return fail(ErrorCode::kUnsupported, subject, " at most ", most, ' ', things);
}

}  // namespace freshet
