#include "format/cells.h"

#include "function/json.h"

namespace freshet {
namespace {

// Few enough to stay in the processor's cache between splitting and converting.
constexpr size_t kCellsPerBatch = 32000;
// Not a power of two, at which all the columns would compete for the same cache sets.
constexpr size_t kMostRows = kBatchRows - 72;

bool may_be_space(char c) { return static_cast<uint8_t>(c) <= ' '; }

}  // namespace

Fault encoding_fault(uint64_t line, std::string column, std::string_view value) {
  return {line, std::move(column), concat(excerpt(value), " is not valid UTF-8"), "save the file as UTF-8"};
}

bool Cells::reset(size_t width, size_t input_bytes) {
  width_ = width;
  capacity_ = std::min({kMostRows, (kCellsPerBatch / std::max<size_t>(width, 1)) + 1, input_bytes + 1});
  lines_.clear();
  unescaped_.clear();
  const size_t count = width * capacity_;
  return texts_.resize(count) && kinds_.resize(count) && nulls_.resize(count) && lines_.reserve(capacity_);
}

Vector Cells::vector(size_t column, bool stays_text) {
  std::string_view* texts = &texts_[column * capacity_];
  const CellKind* kinds = &kinds_[column * capacity_];
  uint8_t* nulls = &nulls_[column * capacity_];
  const size_t count = rows();
  bool any_null = false;
  for (size_t row = 0; row < count; ++row) {
    bool null = kinds[row] >= CellKind::kNull;
    if (!stays_text) {
      std::string_view& text = texts[row];
      if (!text.empty() && (may_be_space(text.front()) || may_be_space(text.back()))) text = trim(text);
      null = null || text.empty();
    }
    nulls[row] = null ? 1 : 0;
    any_null = any_null || null;
  }
  return {&text_type_, texts, any_null ? nulls : nullptr};
}

bool Cells::replace(size_t column, size_t row, std::string_view text, CellKind kind) {
  char* copy = allocate_text(text.size());
  if (copy == nullptr) return false;
  std::ranges::copy(text, copy);
  texts_[(column * capacity_) + row] = {copy, text.size()};
  kinds_[(column * capacity_) + row] = kind;
  return true;
}

bool Cells::quote_strings(size_t column) {
  std::string json;
  for (size_t row = 0; row < rows(); ++row) {
    if (kinds(column)[row] != CellKind::kString) continue;
    json.clear();
    append_json_string(json, texts(column)[row]);
    if (!replace(column, row, json, CellKind::kUntyped)) return false;
  }
  return true;
}

void Cells::keep(Selection rows) {
  for (size_t column = 0; column < width_; ++column) {
    const size_t first = column * capacity_;
    for (size_t i = 0; i < rows.size(); ++i) {
      texts_[first + i] = texts_[first + rows[i]];
      kinds_[first + i] = kinds_[first + rows[i]];
    }
  }
  for (size_t i = 0; i < rows.size(); ++i) lines_[i] = lines_[rows[i]];
  lines_.truncate(rows.size());
}

}  // namespace freshet
