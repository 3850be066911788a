// ClickHouse's formats, as far as they are supported.
#pragma once

#include <string>
#include <string_view>

namespace freshet::cli {

struct ClickHouseFormat {
  enum class Family {
    kTabSeparated,
    kCsv,
    kJsonEachRow,
    // The next three have commas between their rows.
    // One object, whose member `data` has the rows.
    kJsonDocument,
    // One object, with a member for each row.
    kJsonObject,
    kValues,
    kPretty,
    kNull,
  };

  // Throws Refusal if there is none of that name.
  static ClickHouseFormat named(std::string_view name);

  const char* content_type() const;
  bool is_json() const { return family >= Family::kJsonEachRow && family <= Family::kJsonObject; }

  std::string name;
  Family family = Family::kTabSeparated;
  // In JSON, a row is an array and not an object.
  bool is_compact = false;
  // In JSON, every value is a string. In TabSeparated, none is escaped.
  bool is_all_text = false;
  // The rows that come first: one of names, and one of types.
  size_t header_rows = 0;
  char delimiter = '\t';
};

// ClickHouse's escapes, as in a string or a field of TabSeparated.
void append_escaped(std::string_view value, std::string& text);
std::string unescaped(std::string_view text);

}  // namespace freshet::cli
