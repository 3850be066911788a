// Syntax that other systems have and Freshet lacks. The grammar knows none of it: it is recognised only once
// a statement has failed to parse, so it reserves no word.
#pragma once

#include <string_view>

#include "base/result.h"

namespace freshet {

inline constexpr const char* kInPlaceOfLambda = "unnest() the array, and collect it with array_agg()";

// "<what> is not supported", with `instead` as its hint.
Error not_supported(std::string_view what, std::string_view instead);

// The error for such syntax, if that is what `text` failed at. Else the error as it is.
Error name_missing_syntax(std::string_view text, Error error);

}  // namespace freshet
