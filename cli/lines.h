// Reading a file line by line, as it comes.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::cli {

// Replaces `lines` with those of the text, without their ends, and without those that are blank.
void split_lines(std::string_view text, std::vector<std::string_view>& lines, size_t most = SIZE_MAX);

// Throws if the input starts as UTF-16 or gzip does.
void check_is_text(const std::string& name, std::string_view start);

// Gives `take` the whole lines of each read, without their ends, and without those that are blank. It is
// called at least once. "-" is standard input.
void read_lines(const std::string& path, const std::function<void(std::span<const std::string_view>)>& take);

}  // namespace freshet::cli
