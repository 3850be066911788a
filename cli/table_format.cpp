#include <algorithm>
#include <vector>

#include "display.h"
#include "formats.h"

namespace freshet::cli {
namespace {

// Rows are held back, to learn the widths, only until there are this many rows or bytes.
constexpr size_t kPieceRows = 1000;
constexpr size_t kPieceBytes = size_t{1} << 20;
// A wider value is shown whole, but the other rows are not padded to match it.
constexpr size_t kWidestColumn = 120;

class TableFormatter final : public Formatter {
 public:
  explicit TableFormatter(freshet_result* result) : result_(result) {
    for (size_t column = 0; column < freshet_result_column_count(result); ++column) {
      columns_.push_back({.right_aligned = is_number(freshet_result_column_type(result, column))});
      names_.push_back(measure(column, freshet_result_column_name(result, column)));
    }
  }

  void add_row(std::string& text) override {
    for (size_t column = 0; column < columns_.size(); ++column) {
      cells_.push_back(
          measure(column, freshet_result_is_null(result_, column) ? "NULL" : value_text(result_, column)));
      held_bytes_ += cells_.back().text.size();
    }
    if (++rows_ % kPieceRows == 0 || held_bytes_ >= kPieceBytes) add_piece(text);
  }

  void finish(std::string& text) override {
    add_piece(text);
    text += "(" + count_of_rows(rows_) + ")\n";
  }

  std::string_view broken_ending() const override { return "(incomplete: the query failed)\n"; }

 private:
  struct Column {
    size_t width = 0;
    bool right_aligned = false;
  };

  struct Cell {
    std::string text;
    size_t width = 0;
  };

  // Widens the column to hold the value. The header is repeated whenever the widths have changed.
  Cell measure(size_t column, std::string_view value) {
    Cell cell = {printable(value)};
    cell.width = std::min(display_width(cell.text), kWidestColumn);
    if (cell.width > columns_[column].width) {
      columns_[column].width = cell.width;
      header_due_ = true;
    }
    return cell;
  }

  void add_piece(std::string& text) {
    if (header_due_) {
      add_line(names_.data(), text);
      for (const Column& column : columns_) {
        text.append(column.width + 2, '-');
        text += &column == &columns_.back() ? '\n' : '+';
      }
    }
    for (size_t first = 0; first < cells_.size(); first += columns_.size()) add_line(&cells_[first], text);
    cells_.clear();
    held_bytes_ = 0;
    header_due_ = false;
  }

  void add_line(const Cell* cell, std::string& text) const {
    for (const Column& column : columns_) {
      const size_t padding = column.width - cell->width;
      text.append(1 + (column.right_aligned ? padding : 0), ' ');
      text += (cell++)->text;
      if (&column == &columns_.back()) break;
      text.append(1 + (column.right_aligned ? 0 : padding), ' ');
      text += '|';
    }
    text += '\n';
  }

  freshet_result* result_;
  std::vector<Column> columns_;
  std::vector<Cell> names_;
  std::vector<Cell> cells_;  // the rows held back, one after another
  size_t held_bytes_ = 0;
  uint64_t rows_ = 0;
  bool header_due_ = true;
};

}  // namespace

std::unique_ptr<Formatter> make_table_formatter(freshet_result* result) {
  return std::make_unique<TableFormatter>(result);
}

}  // namespace freshet::cli
