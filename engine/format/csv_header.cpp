#include "format/csv_header.h"

#include <set>

#include "format/csv_splitter.h"

namespace freshet {
namespace {

constexpr size_t kMostTitleRows = 40;

bool is_figure(const std::string& value) {
  const size_t first = value.find_first_not_of("+-.(");
  return first != std::string::npos && value[first] >= '0' && value[first] <= '9';
}

struct LeadingRow {
  Unread start;
  size_t width = 0;
  // Those of its fields that are not empty.
  std::vector<std::string> values;
  bool follows_blank = false;
  // As a spreadsheet saves a title: only its first field is filled, and it has more.
  bool is_padded = false;

  bool has_figure() const { return std::ranges::any_of(values, is_figure); }
};

// A title may have a stray quote, so a line that does not split is one field.
Result<std::vector<LeadingRow>> leading_rows(Unread input, Cells& cells, std::optional<char> delimiter) {
  std::vector<LeadingRow> rows;
  for (bool follows_blank = false; input.at != input.end && rows.size() <= kMostTitleRows;) {
    LeadingRow row{.start = input, .follows_blank = follows_blank};
    CsvSplitter splitter(delimiter ? *delimiter : guess_delimiter(input.text()), "");
    TRY_ASSIGN(const std::optional<Fault> fault, splitter.split_first(input, cells, row.values));
    if (fault) row.values = {"?"};
    row.width = row.values.size();
    if (row.width == 0) break;
    const bool starts_filled = !row.values[0].empty();
    std::erase(row.values, std::string());
    row.is_padded = starts_filled && row.values.size() == 1 && row.width > 1;
    follows_blank = row.values.empty();
    if (!follows_blank) rows.push_back(std::move(row));
  }
  return rows;
}

size_t row_like_a_header(std::span<const LeadingRow> rows) {
  size_t widest_above = rows[0].values.size();
  for (size_t i = 1; i + 1 < rows.size(); widest_above = std::max(widest_above, rows[i++].values.size())) {
    const LeadingRow& row = rows[i];
    const size_t width = row.values.size();
    const bool follows_title = widest_above == 1 && rows[0].is_padded;
    // After a blank row, later headings may be figures, such as years.
    const bool stands_out = row.follows_blank ? width > widest_above && !is_figure(row.values[0])
                                              : width >= 2 * widest_above && !row.has_figure() &&
                                                    (follows_title || rows[i + 1].has_figure());
    if (stands_out && rows[i + 1].width >= width) return i;
    // Rows of data have begun.
    if (width > 2 && row.has_figure()) break;
  }
  return 0;
}

size_t row_that_names_most(std::span<const LeadingRow> rows, std::span<const std::string> columns) {
  std::set<std::string> wanted;
  for (const std::string& column : columns) wanted.insert(loose_name(column));
  size_t best = 0;
  size_t most = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    std::set<std::string> named;
    for (const std::string& value : rows[i].values) {
      if (wanted.contains(loose_name(value))) named.insert(loose_name(value));
    }
    if (named.size() > most) std::tie(best, most) = std::pair(i, named.size());
    // Rows of data may hold the names of columns too.
    if (most != 0 && (most > 1 || rows[best].values.size() > 2)) break;
  }
  return best;
}

}  // namespace

std::string loose_name(std::string_view name) {
  std::string spaced = fold_name(name);
  for (size_t at = 0; (at = spaced.find("\u00a0", at)) != std::string::npos;) spaced.replace(at, 2, " ");
  std::string plain(trim(spaced));
  std::ranges::replace_if(plain, [](char c) { return c == ' ' || c == '-' || c == '\n' || c == '\r'; }, '_');
  plain.erase(std::unique(plain.begin(), plain.end(), [](char a, char b) { return a == '_' && b == '_'; }),
              plain.end());
  return plain;
}

Status skip_title(Unread& input, Cells& cells, std::optional<char> delimiter,
                  std::span<const std::string> columns) {
  TRY_ASSIGN(const std::vector<LeadingRow> rows, leading_rows(input, cells, delimiter));
  if (!rows.empty())
    input = rows[columns.empty() ? row_like_a_header(rows) : row_that_names_most(rows, columns)].start;
  return {};
}

}  // namespace freshet
