// The base64 of RFC 4648.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace freshet {

constexpr size_t base64_size(size_t bytes) { return (bytes + 2) / 3 * 4; }

// `text` has room for base64_size().
void encode_base64(std::string_view bytes, char* text);
void append_base64(std::string& text, std::string_view bytes);

// `bytes` has room for as many as the text is long. Gives their number, or nothing if the text is not base64.
// White space is skipped, and the padding may be missing.
std::optional<size_t> decode_base64(std::string_view text, char* bytes);

}  // namespace freshet
