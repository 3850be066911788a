// Text as a terminal shows it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace freshet::cli {

// Replaces with escapes whatever could move the cursor or disguise the text: control characters, changes
// of direction and malformed UTF-8.
std::string printable(std::string_view text);

// The same, but line breaks stay.
std::string printable_lines(std::string_view text);

// The terminal columns that printable text takes.
size_t display_width(std::string_view text);

// "1 row", "2 rows".
std::string count_of_rows(uint64_t rows);

// "~400x", for a view that is read in place of a table; empty below two.
std::string speedup(uint64_t rows_read, uint64_t rows_covered);

}  // namespace freshet::cli
