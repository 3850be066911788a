#include "column/sort.h"

#include "column/compare.h"

namespace freshet {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

// A row, and a number that orders it by the first column as far as 64 bits can.
struct Entry {
  uint64_t prefix;
  uint32_t row;
};

uint64_t ascending_prefix(const Vector& values, size_t row) {
  switch (values.type->layout()) {
    case Layout::kByte: return values.values<uint8_t>()[row];
    case Layout::kInteger: return static_cast<uint64_t>(values.values<int64_t>()[row]) ^ kSignBit;
    case Layout::kReal: {
      const double value = values.values<double>()[row];
      const auto bits = std::bit_cast<uint64_t>(value + 0.0);
      if (std::isnan(value)) return UINT64_MAX;
      return (bits & kSignBit) != 0 ? ~bits : bits ^ kSignBit;
    }
    case Layout::kInterval:
      return static_cast<uint64_t>(length_of(values.values<Interval>()[row]).days) ^ kSignBit;
    case Layout::kText:
    case Layout::kCode: break;
  }
  const std::string_view text = values.text(row);
  uint64_t prefix = 0;
  for (size_t i = 0; i < sizeof prefix; ++i) {
    prefix = (prefix << 8) | (i < text.size() ? static_cast<uint8_t>(text[i]) : 0U);
  }
  return prefix;
}

uint64_t prefix_of(const SortColumn& column, size_t row) {
  if (column.values.is_null(row)) return column.direction.nulls_first ? 0 : UINT64_MAX;
  const uint64_t prefix = ascending_prefix(column.values, row);
  return column.direction.descending ? ~prefix : prefix;
}

bool prefix_decides(const Vector& values) {
  const Layout layout = values.type->layout();
  return values.nulls == nullptr &&
         (layout == Layout::kByte || layout == Layout::kInteger || layout == Layout::kReal);
}

void fill_entries(const SortColumn& column, std::span<Entry> entries) {
  if (column.values.nulls != nullptr || column.values.type->layout() != Layout::kInteger) {
    for (uint32_t row = 0; row < entries.size(); ++row) entries[row] = {prefix_of(column, row), row};
    return;
  }
  const uint64_t flip = column.direction.descending ? ~kSignBit : kSignBit;
  const auto* values = column.values.values<uint64_t>();
  for (uint32_t row = 0; row < entries.size(); ++row) entries[row] = {values[row] ^ flip, row};
}

// Rows that arrive by time are in order but for a few. This moves the entries that are not behind an earlier
// one to the front, and counts them. It gives 0 as soon as the others prove to be many.
template <class Less>
size_t keep_rising(std::span<Entry> entries, const Less& less) {
  constexpr size_t kFewStrays = 64;
  // The strays so far lie between the rising entries and the next one.
  size_t rising = std::min<size_t>(entries.size(), 1);
  for (size_t next = 1; next < entries.size(); ++next) {
    if (!less(entries[next], entries[rising - 1])) {
      std::swap(entries[rising++], entries[next]);
    } else if (next - rising > rising + kFewStrays) {
      return 0;
    }
  }
  return rising;
}

}  // namespace

int compare_in_order(const Vector& a, size_t a_row, const Vector& b, size_t b_row, SortDirection direction) {
  if (a.is_null(a_row) != b.is_null(b_row)) return a.is_null(a_row) == direction.nulls_first ? -1 : 1;
  const int order = compare(a, a_row, b, b_row);
  return direction.descending ? compare(0, order) : order;
}

int compare_rows(std::span<const SortColumn> columns, size_t a, size_t b) {
  for (const auto& [values, direction] : columns) {
    if (const int order = compare_in_order(values, a, values, b, direction); order != 0) return order;
  }
  return 0;
}

bool sort_rows(std::span<const SortColumn> columns, size_t rows, bool reverse_ties, Buffer<uint32_t>& order) {
  if (rows >= UINT32_MAX || !order.resize(rows)) return false;
  if (columns.empty()) {
    for (size_t i = 0; i < rows; ++i) order[i] = static_cast<uint32_t>(reverse_ties ? rows - 1 - i : i);
    return true;
  }
  Buffer<Entry> entries(order.memory());
  if (!entries.resize(rows)) return false;
  fill_entries(columns[0], entries);
  const auto undecided = columns.subspan(prefix_decides(columns[0].values) ? 1 : 0);
  const auto less = [&](const Entry& a, const Entry& b) {
    if (a.prefix != b.prefix) return a.prefix < b.prefix;
    const int rest = undecided.empty() ? 0 : compare_rows(undecided, a.row, b.row);
    if (rest != 0) return rest < 0;
    return reverse_ties ? a.row > b.row : a.row < b.row;
  };
  const Entry* rising = entries.begin();
  Entry* const rising_end = entries.begin() + keep_rising(entries, less);
  std::sort(rising_end, entries.end(), less);
  uint32_t* next = order.data();
  for (const Entry& stray : std::span(rising_end, entries.end())) {
    for (; rising != rising_end && less(*rising, stray); ++rising) *next++ = rising->row;
    *next++ = stray.row;
  }
  for (; rising != rising_end; ++rising) *next++ = rising->row;
  return true;
}

}  // namespace freshet
