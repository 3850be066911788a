// Reading rows that the host has split into fields.
#pragma once

#include <functional>

#include "format/text_reader.h"

namespace freshet {

// Gives the next row's fields, which last until the next call, and a NULL as a view without data. False at
// the end.
using RowFeed = std::function<Result<bool>(std::span<std::string_view> fields)>;

// Each row has a field for each column of the target. `feed` must outlive the reader. `name` is for messages.
std::unique_ptr<TargetReader> read_fed_rows(Memory& memory, const RowFeed& feed, std::string name);

}  // namespace freshet
