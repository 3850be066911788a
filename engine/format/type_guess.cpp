#include "format/type_guess.h"

#include "format/converter.h"
#include "format/written_number.h"

namespace freshet {
namespace {

constexpr size_t kLongestSymbol = 64;
constexpr uint32_t kMostSymbols = 10000;
// How often a symbol occurs on average, at least.
constexpr size_t kSymbolRepeats = 4;

// What a value looks like. The casts have the last word on whether it is one.
constexpr uint8_t kBoolean = 1;
constexpr uint8_t kInteger = 2;
constexpr uint8_t kReal = 4;
constexpr uint8_t kNotFinite = 8;
constexpr uint8_t kDate = 16;
constexpr uint8_t kTimestamp = 32;
constexpr uint8_t kOther = 64;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

size_t count_leading_digits(std::string_view text) {
  return static_cast<size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
}

bool fits_bigint(std::string_view digits, bool negative) {
  const std::string_view limit = negative ? "9223372036854775808" : "9223372036854775807";
  return digits.size() < limit.size() || (digits.size() == limit.size() && digits <= limit);
}

uint8_t shape_of(std::string_view text, CellKind kind) {
  constexpr size_t kDateLength = 10;
  const bool has_sign = text.front() == '-' || text.front() == '+';
  const std::string_view body = text.substr(has_sign ? 1 : 0);
  const size_t digits = count_leading_digits(body);
  if (!has_sign && digits == 4 && text.size() >= kDateLength && (text[4] == '-' || text[4] == '/')) {
    return text.size() == kDateLength ? kDate : kTimestamp;
  }
  if (digits == 0 && (same_name(body, "nan") || same_name(body, "infinity") || same_name(body, "inf"))) {
    return kNotFinite;
  }
  if (kind == CellKind::kString || kind == CellKind::kNested || body.empty()) return kOther;
  if (digits == 0 && body.front() != '.') {
    return same_name(text, "true") || same_name(text, "false") ? kBoolean : kOther;
  }
  if (digits > 1 && body.front() == '0') return kOther;
  if (digits < body.size()) return kReal;
  return text.front() != '+' && fits_bigint(body, has_sign) ? kInteger : kOther;
}

// Such as "$101.5", "-€3" or "(5)". It is text, but was likely meant as a number.
bool is_amount(std::string_view text) {
  constexpr size_t kLongestPrefix = 6;
  const auto is_number = [](std::string_view rest) {
    return scan_written_number(rest, '.') || scan_written_number(rest, ',');
  };
  for (const std::string_view currency : {"$", "\u20ac", "\u00a3", "\u00a5", "\u20b9"}) {
    if (const size_t at = text.substr(0, kLongestPrefix).find(currency); at != std::string_view::npos)
      return is_number(concat(text.substr(0, at), trim(text.substr(at + currency.size()))));
  }
  return (text.starts_with('(') || text.starts_with("\u2212")) && is_number(text);
}

TypeId type_for(uint8_t shapes) {
  const auto only = [shapes](int allowed) { return (shapes & ~allowed) == 0; };
  if (shapes == 0) return TypeId::kText;
  if (only(kBoolean)) return TypeId::kBoolean;
  if (only(kInteger)) return TypeId::kInt64;
  if (only(kInteger | kReal | kNotFinite)) return TypeId::kFloat64;
  if (only(kDate)) return TypeId::kDate;
  if (only(kDate | kTimestamp)) return TypeId::kTimestamp;
  return TypeId::kText;
}

}  // namespace

Status TypeGuess::observe(Cells& cells, size_t column) {
  const size_t rows = cells.rows();
  const Vector texts = cells.vector(column, false);
  const CellKind* kinds = cells.kinds(column);
  for (size_t row = 0; row < rows; ++row) {
    if (texts.is_null(row)) continue;
    const std::string_view text = texts.values<std::string_view>()[row];
    ++values_;
    const uint8_t shape = shape_of(text, kinds[row]);
    shapes_ |= shape;
    if (shape == kOther && !is_amount(text)) ++plain_texts_;
    if (type_for(shapes_) == TypeId::kText) note_misfit(text, cells.line(row));
    if (text.size() > kLongestSymbol || kinds[row] == CellKind::kNested) may_be_symbol_ = false;
  }
  if (const TypeId type = type_for(shapes_); type != TypeId::kText) TRY(try_converting(cells, texts, type));
  return count_distinct(texts, rows);
}

Status TypeGuess::try_converting(const Cells& cells, const Vector& texts, TypeId type) {
  TRY_ASSIGN(Converter converter, Converter::bind(*memory_, TypeId::kText, type));
  auto converted = converter.convert(texts, cells.rows());
  if (converted) return {};
  if (converted.error().code() == ErrorCode::kMemory) return std::move(converted.error());
  size_t row = 0;
  while (row + 1 < cells.rows() && converter.convert(texts.skip(row), 1)) ++row;
  note_misfit(texts.text(row), cells.line(row));
  shapes_ |= kOther;
  return {};
}

void TypeGuess::note_misfit(std::string_view text, uint64_t line) {
  if (misfit_.empty()) misfit_ = concat(excerpt(text), " on line ", line);
}

std::string TypeGuess::misfit() const { return plain_texts_ * 2 < values_ ? misfit_ : std::string(); }

// Texts whose hashes agree count as one, which is near enough.
Status TypeGuess::count_distinct(const Vector& texts, size_t rows) {
  for (size_t row = 0; row < rows && may_be_symbol_; ++row) {
    if (texts.is_null(row)) continue;
    const uint64_t hash = hash_bytes(texts.values<std::string_view>()[row]);
    if (distinct_.find(hash, [](uint32_t /*id*/) { return true; }) != HashIndex::kAbsent) continue;
    TRY_ALLOC(distinct_.insert(hash, distinct_count_));
    may_be_symbol_ = ++distinct_count_ <= kMostSymbols;
  }
  return {};
}

TypeId TypeGuess::type() const {
  const TypeId type = type_for(shapes_);
  const bool repeats = may_be_symbol_ && values_ != 0 && distinct_count_ * kSymbolRepeats <= values_;
  return type == TypeId::kText && repeats ? TypeId::kSymbol : type;
}

}  // namespace freshet
