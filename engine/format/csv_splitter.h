// Splitting CSV and TSV into cells.
#pragma once

#include <vector>

#include "format/cells.h"

namespace freshet {

// The likeliest delimiter of the row that `text` starts with, or `otherwise` if it shows none.
char guess_delimiter(std::string_view text, char otherwise = ',');

class CsvSplitter {
 public:
  CsvSplitter(char delimiter, std::string null_text)
      : delimiter_(delimiter), null_text_(std::move(null_text)) {}

  // Takes one row, whatever its width. `fields` stays empty if the input holds no whole row.
  SplitResult split_first(Unread& input, Cells& cells, std::vector<std::string>& fields);

  // If a space follows each delimiter of the header, as in `a, b`, such spaces are no part of any field.
  void learn_spacing(std::string_view header);

  // Rows must have a field for each name, though they may stop after `required` fields.
  void expect(std::vector<std::string> names, size_t required);
  const std::vector<std::string>& names() const { return names_; }

  // A file with a header is one that a person may have edited, and its last row may be ragged.
  void expect_header() { has_header_ = true; }

  // An empty row has delimiters and spaces, and nothing else. With `quoted_too`, so is a row of only "".
  void drop_empty_rows(bool quoted_too) {
    drops_empty_rows_ = true;
    drops_quoted_empty_rows_ = quoted_too;
  }
  uint64_t empty_rows() const { return empty_rows_; }
  // What became of a last row that was short, if there was one.
  const std::string& last_row_notice() const { return last_row_notice_; }
  void forget_rows() {
    empty_rows_ = 0;
    last_row_notice_.clear();
  }

  SplitResult split(Unread& input, Cells& cells);

 private:
  class Stops;

  enum class Outcome : uint8_t { kDone, kIncomplete, kUnclosedQuote, kTextAfterQuote, kNoMemory };

  struct Row {
    size_t fields = 0;
    const char* last_field = nullptr;
    // The whole row; if it is malformed, as far as the fault.
    std::string_view text;
  };

  Outcome take_row(Unread& input, Stops& stops, Cells& cells, size_t width, Row& row) const;
  void take_plain_rows(Unread& input, Stops& all_stops, Cells& cells) const;
  Outcome take_quoted(Unread& input, Stops& stops, Cells& cells, std::string_view& text) const;
  std::optional<Fault> check_encoding(const Row& row, uint64_t line, const Cells& cells) const;
  std::optional<Fault> check_width(const Row& row, uint64_t line);
  bool is_blank(std::string_view text) const;
  bool looks_empty(const Row& row) const;
  bool excuse_last_row(const Row& row, uint64_t line);
  Fault quote_fault(Outcome outcome, const Row& row, Unread& input) const;
  std::string name_of(size_t field) const;

  char delimiter_;
  std::string null_text_;
  bool spaced_ = false;
  bool has_header_ = false;
  std::vector<std::string> names_;
  size_t required_ = 0;
  // Whether the first row ended in a delimiter that the header lacks, which lets the others do so too.
  std::optional<bool> trailing_delimiter_;
  uint64_t first_row_line_ = 0;
  bool drops_empty_rows_ = false;
  bool drops_quoted_empty_rows_ = false;
  uint64_t empty_rows_ = 0;
  std::string last_row_notice_;
};

}  // namespace freshet
