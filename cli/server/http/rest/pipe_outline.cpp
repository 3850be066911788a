#include "server/http/rest/pipe_outline.h"

#include "text.h"

namespace freshet::cli {
namespace {

using Words = std::vector<std::string_view>;

// A word takes in what is in quotes or parentheses. Spaces and commas end one, and a bar ends a command.
std::vector<Words> split_commands(std::string_view query) {
  std::vector<Words> commands(1);
  size_t start = 0;
  size_t depth = 0;
  char quote = '\0';
  for (size_t at = 0; at <= query.size(); ++at) {
    const char c = at < query.size() ? query[at] : ' ';
    if (quote != '\0') {
      if (c == '\\') ++at;
      if (c == quote) quote = '\0';
    } else if (c == '"' || c == '`') {
      quote = c;
    } else if (c == '(' || (c == ')' && depth != 0)) {
      depth = c == '(' ? depth + 1 : depth - 1;
    } else if (depth == 0 && (c == '|' || c == ',' || kSpace.find(c) != std::string_view::npos)) {
      if (at > start) commands.back().push_back(query.substr(start, at - start));
      if (c == '|') commands.emplace_back();
      start = at + 1;
    }
  }
  return commands;
}

std::string field_name(std::string_view word) {
  const bool is_quoted = word.size() > 1 && (word[0] == '"' || word[0] == '`' || word[0] == '\'');
  return std::string(is_quoted ? word.substr(1, word.size() - 2) : word);
}

}  // namespace

PipeOutline::PipeOutline(std::string_view query) {
  const std::vector<Words> commands = split_commands(query);
  const auto found = std::ranges::find_if(commands, [](const Words& words) {
    const std::string name = words.size() > 1 ? to_lower(words[0]) : "";
    return name == "stats" || name == "timechart" || name == "top" || name == "rare";
  });
  if (found == commands.end()) return;
  const Words& words = *found;
  command = to_lower(words[0]);
  bool is_in_groups = command == "top" || command == "rare";
  if (is_in_groups) aggregations.emplace_back("count");
  if (command == "timechart") group_by.emplace_back("_time");
  for (size_t i = 1; i < words.size(); ++i) {
    const bool has_name = i + 2 < words.size() && same_ignoring_case(words[i + 1], "as");
    const bool is_option = words[i].find('=') < words[i].find('(') || parse_number<uint64_t>(words[i]);
    if (same_ignoring_case(words[i], "by")) {
      is_in_groups = true;
    } else if (!is_option && is_in_groups) {
      group_by.push_back(field_name(words[has_name ? i + 2 : i]));
    } else if (!is_option) {
      aggregations.emplace_back(words[i]);
    }
    if (has_name) i += 2;
  }
}

}  // namespace freshet::cli
