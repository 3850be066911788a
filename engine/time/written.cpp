#include "time/written.h"

#include "time/calendar.h"
#include "time/format.h"
#include "time/scanner.h"

namespace freshet {
namespace {

// In full, or by at least its first three letters.
bool is_short_for(std::string_view word, std::string_view name) {
  return word.size() >= 3 && same_name(word, name.substr(0, word.size()));
}

bool is_weekday(std::string_view word) {
  return std::ranges::any_of(
      std::array{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"},
      [&](std::string_view name) { return is_short_for(word, name); });
}

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view other) { return same_name(word, other); });
}

struct EpochNumber {
  int64_t sign = 1;
  std::string_view whole;
  std::string_view fraction;
};

std::optional<EpochNumber> scan_epoch(std::string_view text) {
  TimeScanner in(text);
  EpochNumber number{in.accept('-') ? -1 : 1, in.take_while(TimeScanner::is_digit)};
  if (in.accept('.')) number.fraction = in.take_while(TimeScanner::is_digit);
  return in.done() && !number.whole.empty() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<int64_t> month_named(std::string_view word) {
  for (int month = 1; month <= 12; ++month) {
    if (is_short_for(word, month_name(month))) return month;
  }
  return std::nullopt;
}

// Takes the three parts of a date, with a time before or after the last, and words that add nothing.
class WrittenDateScanner {
 public:
  explicit WrittenDateScanner(std::string_view text) : in_(text) {}

  std::optional<WrittenDate> scan() && {
    while (!in_.done()) {
      if (!(in_.at_digit() ? take_number() : TimeScanner::is_letter(in_.peek()) ? take_word() : take_mark()))
        return std::nullopt;
    }
    if (parts_ != date_.parts_.size()) return std::nullopt;
    if (hour_) date_.time_ = concat('T', *hour_, after_hour_, offset_);
    return std::move(date_);
  }

 private:
  bool add_part(int64_t value, size_t digits) {
    if (parts_ == date_.parts_.size()) return false;
    date_.parts_[parts_++] = {value, digits};
    if (parts_ == 1) date_.separator_ = in_.peek();
    return true;
  }

  bool take_number() {
    const size_t before = in_.rest().size();
    int64_t value = 0;
    in_.number(1, 4, value);
    const size_t digits = before - in_.rest().size();
    if (in_.at_digit() || digits == 3) return false;
    const bool is_hour = !hour_ && digits <= 2 && (in_.peek() == ':' || parts_ == date_.parts_.size());
    if (!is_hour) return add_part(value, digits);
    hour_ = value;
    after_hour_ = in_.take_while([](char c) { return TimeScanner::is_digit(c) || c == ':' || c == '.'; });
    // "3 PM" has no minutes, but a bare number is no time.
    return !after_hour_.empty() || is_any_of(trim(in_.rest()).substr(0, 2), {"am", "pm"});
  }

  bool take_word() {
    const std::string_view word = in_.letters();
    if (const std::optional<int64_t> month = month_named(word); month && !date_.named_month_) {
      date_.named_month_ = parts_;
      return add_part(*month, 0);
    }
    if (hour_ && is_any_of(word, {"am", "pm"})) {
      if (*hour_ < 1 || *hour_ > 12) return false;
      hour_ = (*hour_ % 12) + (same_name(word, "pm") ? 12 : 0);
      return true;
    }
    // The name of another zone counts only as a remark on an offset.
    if (hour_ && (!offset_.empty() || is_any_of(word, {"z", "utc", "gmt"}))) return true;
    return is_weekday(word) || (parts_ != 0 && is_any_of(word, {"t", "at", "of", "st", "nd", "rd", "th"}));
  }

  bool take_mark() {
    const char mark = in_.peek();
    if (hour_ && in_.at_sign()) {
      const bool is_first = offset_.empty();
      offset_ =
          in_.take_while([](char c) { return TimeScanner::is_digit(c) || c == ':' || c == '+' || c == '-'; });
      return is_first;
    }
    // Browsers and Java put a narrow space before AM.
    for (const std::string_view space : {"\u202f", "\u00a0"}) {
      if (!in_.rest().starts_with(space)) continue;
      in_.skip(space.size());
      return true;
    }
    in_.skip(1);
    return std::string_view(offset_.empty() ? " ,./-:" : " ()").find(mark) != std::string_view::npos &&
           (parts_ != 0 || mark == ',' || mark == ' ');
  }

  TimeScanner in_;
  WrittenDate date_;
  size_t parts_ = 0;
  std::optional<int64_t> hour_;
  std::string_view after_hour_;
  std::string_view offset_;
};

std::optional<WrittenDate> WrittenDate::scan(std::string_view text) {
  std::optional<WrittenDate> written = WrittenDateScanner(text).scan();
  const auto fits = [&](DateOrder order) { return written->date(order).has_value(); };
  return written && std::ranges::any_of(
                        std::array{DateOrder::kDayFirst, DateOrder::kMonthFirst, DateOrder::kYearFirst}, fits)
             ? written
             : std::nullopt;
}

std::optional<int64_t> WrittenDate::date(DateOrder order) const {
  // The places of the year, the month and the day.
  constexpr std::array<std::array<size_t, 3>, 3> kPlaces{{{2, 1, 0}, {2, 0, 1}, {0, 1, 2}}};
  if (named_month_ == 0) order = DateOrder::kMonthFirst;
  if (named_month_ == 1 && (order == DateOrder::kMonthFirst || parts_[2].digits == 4))
    order = DateOrder::kDayFirst;
  if (parts_[0].digits == 4) order = DateOrder::kYearFirst;
  const auto [year, month, day] = kPlaces[static_cast<size_t>(order)];
  if (named_month_.value_or(month) != month || parts_[year].digits < 2 || parts_[month].digits == 4 ||
      parts_[day].digits == 4)
    return std::nullopt;
  const int64_t century = parts_[year].digits == 4 ? 0 : parts_[year].value < 69 ? 2000 : 1900;
  return date_from_fields(century + parts_[year].value, parts_[month].value, parts_[day].value);
}

std::string WrittenDate::with_time(int64_t date) const { return format_date(date) + time_; }

std::optional<size_t> likely_epoch_digits(std::string_view number) {
  constexpr std::string_view kSecondsIn1980 = "315532800";
  const std::optional<EpochNumber> parts = scan_epoch(number);
  if (!parts || parts->sign < 0 || parts->whole.starts_with('0')) return std::nullopt;
  for (const size_t digits : std::array<size_t, 4>{0, 3, 6, 9}) {
    const size_t least = kSecondsIn1980.size() + digits;
    if (parts->whole.size() == least + 1 || (parts->whole.size() == least && parts->whole >= kSecondsIn1980))
      return digits;
  }
  return std::nullopt;
}

std::optional<std::string> epoch_as_text(std::string_view number, size_t unit_digits) {
  const std::optional<EpochNumber> parts = scan_epoch(number);
  if (!parts) return std::nullopt;
  const std::string digits = concat(std::string(unit_digits + 1, '0'), parts->whole);
  int64_t seconds = 0;
  for (const char digit : std::string_view(digits).substr(0, digits.size() - unit_digits)) {
    seconds = (seconds * 10) + (digit - '0');
    if (seconds > kMaxTimestamp / kMicrosPerSecond) return std::nullopt;
  }
  const int64_t nanos =
      parts->sign *
      TimeScanner(concat(digits.substr(digits.size() - unit_digits), parts->fraction)).billionths();
  const int64_t fraction_micros = floor_div(nanos, kNanosPerMicro);
  const int64_t micros = (parts->sign * seconds * kMicrosPerSecond) + fraction_micros;
  if (!is_valid_timestamp(micros)) return std::nullopt;
  std::string text = format_timestamp(micros);
  text.pop_back();
  append_padded(text, static_cast<uint64_t>(nanos - (fraction_micros * kNanosPerMicro)), 3);
  return text;
}

}  // namespace freshet
