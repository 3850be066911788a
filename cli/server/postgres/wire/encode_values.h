// From the engine's text of a value to what PostgreSQL would send.
#pragma once

#include <string_view>

#include "server/postgres/wire/types.h"

namespace freshet::cli::postgres {

// `text` is what freshet_result_text() gives for a column that wire_type_of() makes this type.
void append_value(std::string& out, WireType type, std::string_view text, bool binary);

}  // namespace freshet::cli::postgres
