#include "format/csv_header.h"

#include <set>

#include "format/csv_splitter.h"
#include "time/scanner.h"
#include "time/written.h"

namespace freshet {
namespace {

constexpr size_t kMostTitleRows = 40;

bool is_figure(const std::string& value) {
  const size_t first = value.find_first_not_of("+-.(");
  return first != std::string::npos && value[first] >= '0' && value[first] <= '9';
}

struct LeadingRow {
  Unread start;
  char delimiter = 0;
  size_t width = 0;
  // Those of its fields that are not empty.
  std::vector<std::string> values;
  bool follows_blank = false;
  // As a spreadsheet saves a title: only its first field is filled, and it has more.
  bool is_padded = false;
  // Its delimiters that a space follows, as in a sentence.
  size_t spaced = 0;
  // It has a figure after a space, and that after a month's name, as in "January 2026".
  bool mentions_figure = false;
  bool mentions_date = false;

  bool is_spaced() const { return spaced != 0 && spaced + 1 == width; }
  bool has_figure() const { return std::ranges::any_of(values, is_figure); }
};

void note_wording(LeadingRow& row, std::string_view line) {
  for (size_t i = 1; i + 1 < line.size(); ++i) {
    if (line[i] != ' ') continue;
    row.spaced += line[i - 1] == row.delimiter ? 1 : 0;
    if (!TimeScanner::is_digit(line[i + 1])) continue;
    const size_t word = line.find_last_of(" ,;", i - 1) + 1;
    row.mentions_figure = true;
    row.mentions_date = row.mentions_date || month_named(line.substr(word, i - word));
  }
}

// A title may have a stray quote, so a line that does not split is one field.
Result<std::vector<LeadingRow>> leading_rows(Unread input, Cells& cells, std::optional<char> delimiter) {
  std::vector<LeadingRow> rows;
  for (bool follows_blank = false; input.at != input.end && rows.size() <= kMostTitleRows;) {
    LeadingRow row{.start = input, .follows_blank = follows_blank};
    row.delimiter = delimiter ? *delimiter : guess_delimiter(input.text());
    CsvSplitter splitter(row.delimiter, "");
    TRY_ASSIGN(const std::optional<Fault> fault, splitter.split_first(input, cells, row.values));
    if (fault) row.values = {"?"};
    row.width = row.values.size();
    if (row.width == 0) break;
    note_wording(row, {row.start.at, input.at});
    const bool starts_filled = !row.values[0].empty();
    std::erase(row.values, std::string());
    row.is_padded = starts_filled && row.values.size() == 1 && row.width > 1;
    follows_blank = row.values.empty();
    if (!follows_blank) rows.push_back(std::move(row));
  }
  return rows;
}

// Whether a line that may hold the delimiter is plainly no header, given the two rows that would follow a
// title.
bool is_title_above(const LeadingRow& line, const LeadingRow& header, const LeadingRow& first, bool is_top) {
  if (header.has_figure() || header.values.size() < 2) return false;
  // It is rather a row whose text lacks its quotes.
  if (header.spaced != 0 && !header.is_spaced()) return false;
  const bool is_sentence = line.is_spaced() && !header.is_spaced();
  if (line.width < header.values.size()) {
    const bool may_be_short_header = is_top && line.width > 1 && !line.has_figure() && !line.mentions_figure;
    return is_sentence || (first.has_figure() && !may_be_short_header);
  }
  const bool fits_rows = line.width == header.width && !line.mentions_date;
  return is_sentence && ((line.mentions_figure && !fits_rows) || line.delimiter != header.delimiter) &&
         first.has_figure();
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
    const auto is_title = [&](const LeadingRow& line) {
      return is_title_above(line, row, rows[i + 1], &line == rows.data());
    };
    if ((stands_out || std::ranges::all_of(rows.first(i), is_title)) && rows[i + 1].width >= width) return i;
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
