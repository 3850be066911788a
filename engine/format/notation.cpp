#include "format/notation.h"

#include "format/csv_header.h"
#include "format/written_number.h"
#include "time/parse.h"

namespace freshet {
namespace {

using Standard = Result<std::optional<std::string>>;

constexpr std::string_view kDecimalMarks = ".,";

bool is_time_type(const Type& type) {
  return type.id() == TypeId::kTimestamp || type.id() == TypeId::kTimestampNs || type.id() == TypeId::kDate;
}

bool is_number_type(const Type& type) { return type.is_numeric() || type.is_decimal(); }

Error two_readings(std::string_view text, std::string_view readings, std::string_view option) {
  return fail(ErrorCode::kData, excerpt(text), " is ambiguous: ", readings)
      .with_hint(concat("say which with the option ", option));
}

Standard standard_number(const Notation& notation, std::string_view text, const Type& type) {
  constexpr std::string_view kOption = "DECIMAL '.' or DECIMAL ',' (--decimal)";
  const char mark = notation.decimal_mark.value_or('.');
  std::optional<WrittenNumber> number = scan_written_number(text, mark);
  const std::optional<WrittenNumber> other = scan_written_number(text, other_mark(mark));
  if (!number && !other) return std::nullopt;
  if (!number) {
    return fail(ErrorCode::kData, "cannot convert ", excerpt(text), " to ", type.name(),
                ", as the decimal mark of its column is '", mark, '\'')
        .with_hint(concat("mend the value, or set the mark with the option ", kOption));
  }
  const bool is_whole = type.is_integer() || type.is_uint64();
  const bool doubts_dot = !notation.decimal_mark && (is_whole || notation.dots_may_group);
  if (other &&
      ((number->is_grouped_by_mark && !notation.has_groups) || (other->is_grouped_by_mark && doubts_dot)))
    return two_readings(text, concat("it may be ", number->standard, " or ", other->standard), kOption);
  // A spreadsheet or a data frame writes whole numbers so too.
  std::string& standard = number->standard;
  if (const size_t last = standard.find_last_not_of('0');
      is_whole && number->has_fraction && standard[last] == '.')
    standard.resize(last);
  return std::move(standard);
}

Standard standard_date(const Notation& notation, std::string_view text, const WrittenDate& written) {
  constexpr std::string_view kOption = "DATES 'dmy', 'mdy' or 'ymd' (--dates)";
  const std::optional<int64_t> day_first = written.date(DateOrder::kDayFirst);
  const std::optional<int64_t> month_first = written.date(DateOrder::kMonthFirst);
  if (notation.takes_any_date) return written.with_time(day_first.value_or(0));
  if (written.is_plain()) return written.with_time(*day_first);
  if (written.has_short_year() && !notation.dates_are_stated)
    return two_readings(text, "its year may be the first number or the last", kOption);
  if (notation.dates) {
    if (const std::optional<int64_t> date = written.date(*notation.dates)) return written.with_time(*date);
    return fail(ErrorCode::kData, excerpt(text), " is no date in the order that ",
                notation.dates_are_stated ? "the option DATES gives" : "earlier dates have")
        .with_hint(concat("mend the value, or set the order with the option ", kOption));
  }
  // Wherever dots are written, the day comes first.
  if (day_first && month_first && day_first != month_first && written.separator() != '.')
    return two_readings(text, "the day or the month may come first", kOption);
  if (!day_first && written.separator() == '.') {
    return fail(ErrorCode::kData, excerpt(text), " is no date with the day first, as dates with dots have it")
        .with_hint(concat("mend the value, or set the order with the option ", kOption));
  }
  return written.with_time(day_first ? *day_first : *month_first);
}

Standard standard_time(const Notation& notation, std::string_view text) {
  if (const auto digits = notation.epoch_digits ? notation.epoch_digits : likely_epoch_digits(text)) {
    if (std::optional<std::string> standard = epoch_as_text(text, *digits)) return standard;
  }
  if (parse_date(text)) return std::nullopt;
  if (const std::optional<WrittenDate> written = WrittenDate::scan(text))
    return standard_date(notation, text, *written);
  if (notation.epoch_digits || !epoch_as_text(text, 9)) return std::nullopt;
  return two_readings(text, "its size does not tell what it counts",
                      "EPOCH 's', 'ms', 'us' or 'ns' (--epoch); save a spreadsheet's dates as text");
}

bool is_named_as_time(std::string_view name) {
  const std::string folded = loose_name(name);
  return std::ranges::count(std::array<std::string_view, 5>{"ts", "time", "_time", "datetime", "date"},
                            folded) != 0 ||
         folded.ends_with("timestamp") || folded.ends_with("_ts") || folded.ends_with("_at");
}

}  // namespace

Notation Notation::settled() const {
  return {
      .decimal_mark = decimal_mark, .has_groups = true, .epoch_digits = epoch_digits, .takes_any_date = true};
}

bool Notation::applies_to(const Type& type) { return is_number_type(type) || is_time_type(type); }

bool Notation::misleads_casts(const Type& type) const {
  if (is_time_type(type)) return epoch_digits.has_value();
  // A cast to an integer takes no dot.
  const bool doubts_dot = !decimal_mark && dots_may_group && !type.is_integer();
  return is_number_type(type) && (decimal_mark == ',' || doubts_dot);
}

Standard Notation::standardise(std::string_view text, const Type& type) const {
  return is_time_type(type) ? standard_time(*this, text) : standard_number(*this, text, type);
}

Result<bool> Notation::standardise(Cells& cells, size_t column, const Type& type) const {
  const Vector texts = cells.vector(column, false);
  bool all_good = true;
  for (size_t row = 0; row < cells.rows(); ++row) {
    if (texts.is_null(row) || cells.kinds(column)[row] >= CellKind::kNested) continue;
    const Standard standard = standardise(texts.text(row), type);
    all_good = all_good && standard.has_value();
    if (standard && *standard) TRY_ALLOC(cells.replace(column, row, **standard, CellKind::kStandardised));
  }
  return all_good;
}

NotationSample::NotationSample(std::span<const Type> types, const Notation& stated, bool has_local_numbers)
    : stated_(stated) {
  for (const Type& type : types) {
    Seen& seen = columns_.emplace_back();
    seen.is_typed = type.id() != TypeId::kNull;
    seen.may_be_numbers = has_local_numbers && (!seen.is_typed || is_number_type(type));
    seen.may_be_dates = !seen.is_typed || is_time_type(type);
    seen.may_be_epochs = !seen.is_typed;
  }
}

void NotationSample::observe(Cells& cells) {
  for (size_t column = 0; column < columns_.size(); ++column) {
    Seen& seen = columns_[column];
    if (!seen.may_be_numbers && !seen.may_be_dates && !seen.may_be_epochs) continue;
    const Vector texts = cells.vector(column, false);
    for (size_t row = 0; row < cells.rows(); ++row) {
      if (texts.is_null(row)) continue;
      seen.has_values = true;
      if (seen.may_be_numbers) observe_number(seen, texts.text(row));
      observe_time(seen, texts.text(row));
    }
  }
  gather_signs();
}

// A value that either mark would fit shows nothing.
void NotationSample::observe_number(Seen& seen, std::string_view text) const {
  if (text.find_first_not_of("0123456789") == std::string_view::npos) return;
  const std::array readings{scan_written_number(text, kDecimalMarks[0]),
                            scan_written_number(text, kDecimalMarks[1])};
  if (text.find(',') != std::string_view::npos || (readings[0] && readings[0]->standard != text))
    seen.has_written_number = true;
  // Telephone numbers, open ranges and the marks of footnotes are made of these.
  if ((readings[0] && readings[0]->has_fraction) ||
      text.find_first_not_of("0123456789 .+-()") != std::string_view::npos)
    seen.has_sure_number = true;
  if (!readings[0] && !readings[1]) seen.may_be_numbers = seen.is_typed;
  if (readings[0].has_value() == readings[1].has_value()) return;
  const size_t mark = readings[0] ? 0 : 1;
  // Dots alone are as likely to be a version or an address.
  if (!seen.is_typed && mark == 1 && !readings[1]->has_fraction && stated_.decimal_mark != ',') return;
  seen.decimal[mark] = true;
  seen.groups[mark] = seen.groups[mark] || readings[mark]->is_grouped_by_mark;
}

void NotationSample::observe_time(Seen& seen, std::string_view text) const {
  seen.may_be_epochs =
      seen.may_be_epochs && (stated_.epoch_digits ? epoch_as_text(text, *stated_.epoch_digits).has_value()
                                                  : likely_epoch_digits(text).has_value());
  if (!seen.may_be_dates || (text.size() > 4 && text[4] == '-' && parse_date(text))) return;
  const std::optional<WrittenDate> written = WrittenDate::scan(text);
  // Three short numbers are a date only with slashes.
  if (!written || (!written->has_month_name() &&
                   (written->separator() == ' ' || written->separator() == ',' ||
                    (written->has_short_year() && !stated_.dates && written->separator() != '/')))) {
    seen.may_be_dates = seen.is_typed;
    return;
  }
  seen.has_written_date = true;
  const bool day_first = written->date(DateOrder::kDayFirst).has_value();
  if (!written->has_short_year() && day_first != written->date(DateOrder::kMonthFirst).has_value())
    seen.order[day_first ? 0 : 1] = true;
}

void NotationSample::gather_signs() {
  Signs& all = file_ = {};
  for (const Seen& seen : columns_) {
    for (size_t i = 0; i < 2; ++i) {
      all.decimal[i] = all.decimal[i] || (seen.may_be_numbers && seen.decimal[i]);
      all.groups[i] = all.groups[i] || (seen.may_be_numbers && seen.groups[i]);
      all.order[i] = all.order[i] || (seen.may_be_dates && seen.order[i]);
    }
  }
}

// What the column shows counts, or if that is nothing, what the other columns agree on.
Notation NotationSample::notation_of(size_t column) const {
  const Seen& own = columns_[column];
  const auto shown = [&](std::array<bool, 2> Signs::* sign) -> std::optional<size_t> {
    const std::array<bool, 2>& signs = (own.*sign)[0] || (own.*sign)[1] ? own.*sign : file_.*sign;
    return signs[0] == signs[1] ? std::nullopt : std::optional<size_t>(signs[0] ? 0 : 1);
  };
  Notation notation = stated_;
  if (const std::optional<size_t> mark = shown(&Signs::decimal); mark && !notation.decimal_mark) {
    notation.decimal_mark = kDecimalMarks[*mark];
    notation.has_groups = file_.groups[*mark];
  }
  if (const std::optional<size_t> order = shown(&Signs::order); order && !notation.dates)
    notation.dates = static_cast<DateOrder>(*order);
  // A column that has both orders is read by the first, so that the others are refused.
  if (own.order[0] && own.order[1] && !notation.dates) notation.dates = DateOrder::kDayFirst;
  return notation;
}

std::optional<Type> NotationSample::written_type(size_t column, std::string_view name) const {
  const Seen& seen = columns_[column];
  if (seen.has_values &&
      ((seen.may_be_epochs && is_named_as_time(name)) || (seen.may_be_dates && seen.has_written_date)))
    return TypeId::kTimestamp;
  const bool is_written = seen.has_written_number && seen.has_sure_number;
  if (seen.may_be_numbers && (is_written || (seen.has_values && notation_of(column).decimal_mark == ',')))
    return TypeId::kFloat64;
  return std::nullopt;
}

}  // namespace freshet
