// From a value that a client sends to a text that the engine converts.
#pragma once

#include <string_view>

#include "server/postgres/wire/types.h"

namespace freshet::cli::postgres {

// Appends the text, which for an array is JSON. Throws a SqlError for a malformed array or binary value; the
// rest is for the engine to judge.
void append_engine_text(std::string& out, WireType type, std::string_view value, bool binary);

}  // namespace freshet::cli::postgres
