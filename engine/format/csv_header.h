// Finding the header of a CSV file, below any title.
#pragma once

#include "format/cells.h"

namespace freshet {

// Folded, and with an underscore for each run of spaces, hyphens and underscores.
std::string loose_name(std::string_view name);

// Moves the input to the header, if that is among its first rows and not the very first. With `columns`, the
// header is the row that names most of them. Without, it is a row of words that is as wide as the next, while
// those above it are narrower or read as sentences. Each row may have its own delimiter, unless one is given.
Status skip_title(Unread& input, Cells& cells, std::optional<char> delimiter,
                  std::span<const std::string> columns);

}  // namespace freshet
