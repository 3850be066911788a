#include "format/csv_splitter.h"

#include <array>
#include <cstring>

#include "base/simd.h"
#include "format/text_format.h"
#include "time/scanner.h"

namespace freshet {
namespace {

constexpr std::string_view kLayoutHint =
    "skip any title with the option SKIP (--skip), or name the delimiter with DELIMITER (--delimiter)";

const char* end_of_line(const char* at) {
  while (*at != '\n' && *at != '\r') ++at;
  return at;
}

const char* skip_spaces(const char* at, char delimiter) {
  while (*at == ' ' && delimiter != ' ') ++at;
  return at;
}

std::string_view between(const char* begin, const char* end) {
  return {begin, static_cast<size_t>(end - begin)};
}

std::string_view halve_quotes(std::string_view text, char* copy) {
  size_t length = 0;
  for (size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) copy[length++] = text[i];
  return {copy, length};
}

// Such as "(3 rows)".
bool is_footer(size_t fields, size_t width) { return fields == 1 && width > 2; }

}  // namespace

// Finds the bytes that can end a field: delimiters, quotes and line breaks. It marks those of a block at a
// time, so that finding one need not wait for memory. The input's padding ends a search.
class CsvSplitter::Stops {
 public:
  Stops(const char* at, char delimiter) : delimiter_(delimiter), block_(at), marks_(mark(at, delimiter)) {}

  // The one after the last that it gave.
  const char* next() {
    marks_ &= marks_ - 1;
    return current();
  }

  // The first from `at` on, which is after any that it gave before its last.
  const char* find(const char* at) {
    const char* stop = current();
    while (stop < at) stop = next();
    return stop;
  }

  // The same for `c` or a line break.
  const char* find(const char* at, char c) {
    const char* stop = find(at);
    while (*stop != c && *stop != '\n' && *stop != '\r') stop = next();
    return stop;
  }

 private:
  static constexpr size_t kBlockBytes = 64;
  static_assert(std::endian::native == std::endian::little && Unread::kPadding >= kBlockBytes);

  const char* current() {
    while (marks_ == 0) marks_ = mark(block_ += kBlockBytes, delimiter_);
    return block_ + std::countr_zero(marks_);
  }

  [[gnu::noinline]] static uint64_t mark(const char* block, char delimiter) {
    uint64_t marks = 0;
    for (size_t i = 0; i < kBlockBytes; i += sizeof(SixteenBytes)) {
      SixteenBytes bytes;
      std::memcpy(&bytes, block + i, sizeof bytes);
      const auto found =
          (bytes == static_cast<uint8_t>(delimiter)) | (bytes == '"') | (bytes == '\n') | (bytes == '\r');
      std::array<uint64_t, 2> halves{};
      std::memcpy(halves.data(), &found, sizeof found);
      marks |= (bits_of_flags(halves[0]) << i) | (bits_of_flags(halves[1]) << (i + 8));
    }
    return marks;
  }

  char delimiter_;
  const char* block_;
  uint64_t marks_;
};

char guess_delimiter(std::string_view text, char otherwise) {
  std::array<size_t, kUsualDelimiters.size()> counts{};
  // Commas that may belong to a number or to a sentence.
  size_t between_digits = 0;
  size_t before_spaces = 0;
  bool quoted = false;
  bool may_open = true;
  for (size_t i = 0; i < text.size() && (quoted || (text[i] != '\n' && text[i] != '\r')); ++i) {
    const char c = text[i];
    if (c == '"' && (quoted || may_open)) {
      quoted = !quoted;
      may_open = true;
    } else if (!quoted) {
      const size_t which = kUsualDelimiters.find(c);
      if (which != std::string_view::npos) ++counts[which];
      may_open = which != std::string_view::npos || (may_open && c == ' ');
      if (c != ',' || i == 0 || i + 1 == text.size()) continue;
      between_digits += TimeScanner::is_digit(text[i - 1]) && TimeScanner::is_digit(text[i + 1]) ? 1 : 0;
      before_spaces += text[i + 1] == ' ' ? 1 : 0;
    }
  }
  size_t& commas = counts[kUsualDelimiters.find(',')];
  if (commas == between_digits + before_spaces) {
    const size_t all = std::exchange(commas, 0);
    if (before_spaces > std::ranges::max(counts)) commas = all;
  }
  const auto most = static_cast<size_t>(std::ranges::max_element(counts) - counts.begin());
  return counts[most] == 0 ? otherwise : kUsualDelimiters[most];
}

void CsvSplitter::learn_spacing(std::string_view header) {
  spaced_ = false;
  for (size_t i = 0; i + 1 < header.size(); ++i) {
    if (header[i] != delimiter_) continue;
    spaced_ = header[i + 1] == ' ';
    if (!spaced_) return;
  }
}

void CsvSplitter::expect(std::vector<std::string> names, size_t required) {
  names_ = std::move(names);
  required_ = required;
  trailing_delimiter_.reset();
}

// Goes from an opening quote to the delimiter or line break after the closing one.
inline CsvSplitter::Outcome CsvSplitter::take_quoted(Unread& input, Stops& stops, Cells& cells,
                                                     std::string_view& text) const {
  const char* begin = input.at + 1;
  const char* at = begin;
  bool doubled = false;
  for (;; ++at) {
    at = stops.find(at, '"');
    if (at == input.end) return input.last ? Outcome::kUnclosedQuote : Outcome::kIncomplete;
    if (*at != '"') {
      if (*at == '\r' || at[-1] != '\r') ++input.line;
    } else if (at[1] == '"') {
      doubled = true;
      ++at;
    } else {
      break;
    }
  }
  text = between(begin, at);
  input.at = skip_spaces(at + 1, delimiter_);
  if (*input.at != delimiter_ && *input.at != '\n' && *input.at != '\r') return Outcome::kTextAfterQuote;
  if (doubled) {
    char* copy = cells.allocate_text(text.size());
    if (copy == nullptr) return Outcome::kNoMemory;
    text = halve_quotes(text, copy);
  }
  return Outcome::kDone;
}

// Sets the cells of the first `width` fields. The input moves only if the row is whole and well-formed.
CsvSplitter::Outcome CsvSplitter::take_row(Unread& input, Stops& stops, Cells& cells, size_t width,
                                           Row& row) const {
  const char delimiter = delimiter_;
  const std::string_view null_text = null_text_;
  Unread rest = input;
  for (size_t field = 0;; ++field, ++rest.at) {
    const char* begin = rest.at;
    std::string_view text;
    CellKind kind = CellKind::kUntyped;
    rest.at = skip_spaces(begin, delimiter);
    if (*rest.at == '"') {
      if (const Outcome outcome = take_quoted(rest, stops, cells, text); outcome != Outcome::kDone) {
        row = {field + 1, begin, between(input.at, begin)};
        return outcome;
      }
    } else {
      const char* first = spaced_ && field != 0 ? rest.at : begin;
      rest.at = stops.find(rest.at, delimiter);
      text = between(first, rest.at);
      if (text.empty() || text == null_text) kind = CellKind::kNull;
    }
    if (field < width) cells.set(field, text, kind);
    if (*rest.at != delimiter) {
      row = {field + 1, begin, between(input.at, rest.at)};
      break;
    }
  }
  const char* next = rest.at + (*rest.at == '\r' && rest.at[1] == '\n' ? 2 : 1);
  if (next > input.end && !input.last) return Outcome::kIncomplete;
  input.at = std::min(next, input.end);
  input.line = rest.line + 1;
  return Outcome::kDone;
}

std::string CsvSplitter::name_of(size_t field) const {
  return field < names_.size() ? names_[field] : std::string();
}

// A quote that was never meant to open a field may have swallowed good rows, so only the line on which it
// stands is given up.
Fault CsvSplitter::quote_fault(Outcome outcome, const Row& row, Unread& input) const {
  const char* line_end = end_of_line(row.last_field);
  const uint64_t line = input.line + count_line_breaks(row.text);
  input.at = row.last_field;
  input.line = line;
  std::string_view ignored;
  input.take_line(ignored);
  const std::string value = excerpt(between(row.last_field, line_end));
  return {line, name_of(row.fields - 1),
          outcome == Outcome::kUnclosedQuote
              ? concat("the quote that opens ", value, " is never closed")
              : concat("the quote that opens ", value, " is not closed at the end of a field"),
          "a quote inside a quoted field is written twice"};
}

std::optional<Fault> CsvSplitter::check_encoding(const Row& row, uint64_t line, const Cells& cells) const {
  if (is_valid_utf8(row.text)) return std::nullopt;
  for (size_t field = 0; field < std::min(row.fields, names_.size()); ++field) {
    const std::string_view text = cells.texts(field)[cells.rows()];
    if (!is_valid_utf8(text)) return encoding_fault(line, names_[field], text);
    line += count_line_breaks(text);
  }
  return encoding_fault(line, {}, row.text);
}

bool CsvSplitter::is_blank(std::string_view text) const {
  return std::ranges::all_of(text,
                             [&](char c) { return c == delimiter_ || c == ' ' || c == '\n' || c == '\r'; });
}

// Spaces pad it, or it is from a program that quotes every field.
bool CsvSplitter::looks_empty(const Row& row) const {
  const auto is_mark = [&](char c) { return c == '"' || c == delimiter_; };
  return is_blank(row.text) ||
         (drops_quoted_empty_rows_ && row.fields > 1 && row.text.size() + 1 == 3 * row.fields &&
          std::ranges::all_of(row.text, is_mark) && row.text.find(R"(""")") == std::string_view::npos);
}

// It may lack its last fields, or have spare delimiters.
bool CsvSplitter::excuse_last_row(const Row& row, uint64_t line) {
  const size_t width = names_.size();
  if (row.fields > width)
    return is_blank(row.text.substr(row.text.size() - (row.fields - width))) && row.text.back() == delimiter_;
  last_row_notice_ = is_footer(row.fields, width)
                         ? concat("ignored the last line, ", line, ", which is no row: ", excerpt(row.text))
                         : concat("the last line, ", line, ", has ", row.fields, " of ", width,
                                  " fields, and the rest are NULL; check that the file was not cut off");
  return true;
}

std::optional<Fault> CsvSplitter::check_width(const Row& row, uint64_t line) {
  const size_t width = names_.size();
  const bool trailing = row.fields == width + 1 && row.text.back() == delimiter_;
  if (!trailing_delimiter_) {
    trailing_delimiter_ = trailing;
    first_row_line_ = line;
  }
  // If not even the first row fits, the header is the likelier to have been misread.
  const std::string_view layout_hint = line == first_row_line_ ? kLayoutHint : "";
  if (row.fields < required_) {
    return Fault{line, names_[row.fields],
                 concat("expected ", required_, " fields but found ", row.fields, " in ", excerpt(row.text)),
                 std::string(layout_hint)};
  }
  if (row.fields > width && !(trailing && *trailing_delimiter_)) {
    return Fault{line,
                 {},
                 concat("expected ", width, " fields but found ", row.fields, " in ", excerpt(row.text)),
                 concat("a field that holds the delimiter must be in double quotes",
                        layout_hint.empty() ? "" : "; ", layout_hint)};
  }
  return std::nullopt;
}

// Takes rows for as long as they need none of the rules above, as nearly all do: each has just its fields, no
// quote, and something in its first.
void CsvSplitter::take_plain_rows(Unread& input, Stops& all_stops, Cells& cells) const {
  // Copies, which stores to cells cannot alias.
  const size_t width = names_.size();
  const char delimiter = delimiter_;
  const std::string_view null_text = null_text_;
  while (!cells.full() && static_cast<uint8_t>(*input.at) > ' ' && *input.at != delimiter) {
    Stops stops = all_stops;
    Cells::RowWriter row = cells.next_row();
    const char* begin = input.at;
    const char* stop = stops.find(begin);
    for (size_t field = 1;; ++field, begin = stop + 1, stop = stops.next()) {
      const std::string_view text = between(begin, stop);
      row.put(text, text.empty() || text == null_text ? CellKind::kNull : CellKind::kUntyped);
      if (field == width) break;
      if (*stop != delimiter) return;
    }
    const char* next = stop + (*stop == '\r' && stop[1] == '\n' ? 2 : 1);
    if ((*stop != '\n' && *stop != '\r') || next > input.end || !is_valid_utf8(between(input.at, stop)))
      return;
    cells.add_row(input.line++);
    input.at = next;
    all_stops = stops;
  }
}

SplitResult CsvSplitter::split(Unread& input, Cells& cells) {
  const size_t width = names_.size();
  if (input.at == input.end) return std::nullopt;
  Stops stops(input.at, delimiter_);
  while (true) {
    // The first row settles whether rows may end in a delimiter.
    if (trailing_delimiter_ && !spaced_ && width != 0) take_plain_rows(input, stops, cells);
    if (input.at == input.end || cells.full()) break;
    const Unread start = input;
    const uint64_t line = input.line;
    Row row;
    const Outcome outcome = take_row(input, stops, cells, width, row);
    if (outcome == Outcome::kIncomplete) break;
    if (outcome == Outcome::kNoMemory) return out_of_memory();
    if (outcome != Outcome::kDone) {
      // The rest of the line must be at hand, to be given up.
      if (!input.last && end_of_line(row.last_field) + 1 >= input.end) break;
      return quote_fault(outcome, row, input);
    }
    if (row.fields == 1 && trim(row.text).empty()) continue;
    if (row.text.size() + 1 == row.fields || (drops_empty_rows_ && looks_empty(row))) {
      ++empty_rows_;
      if (drops_empty_rows_) continue;
    } else if (auto fault = check_encoding(row, line, cells)) {
      return fault;
    } else if (fault = check_width(row, line); fault) {
      if (!has_header_ || !is_blank(input.text())) return fault;
      // Only more input can tell whether it is the last.
      if (!input.last) {
        input = start;
        break;
      }
      if (!excuse_last_row(row, line)) return fault;
      if (is_footer(row.fields, width)) continue;
    }
    for (size_t field = row.fields; field < width; ++field) cells.set(field, {}, CellKind::kNull);
    cells.add_row(line);
  }
  return std::nullopt;
}

SplitResult CsvSplitter::split_first(Unread& input, Cells& cells, std::vector<std::string>& fields) {
  const uint64_t line = input.line;
  TRY_ALLOC(cells.reset(kMostColumns, 0));
  Row row;
  Stops stops(input.at, delimiter_);
  const Outcome outcome = take_row(input, stops, cells, kMostColumns, row);
  if (outcome == Outcome::kIncomplete) return std::nullopt;
  if (outcome == Outcome::kNoMemory) return out_of_memory();
  if (outcome != Outcome::kDone) return quote_fault(outcome, row, input);
  if (row.fields > kMostColumns)
    return Fault{line, {}, concat("there are more than ", kMostColumns, " columns")};
  for (size_t field = 0; field < row.fields; ++field) fields.emplace_back(trim(cells.texts(field)[0]));
  return std::nullopt;
}

}  // namespace freshet
