#include <cmath>

#include "time/arithmetic.h"
#include "time/parse.h"
#include "time/scanner.h"
#include "time/unit.h"

namespace freshet {
namespace {

// A decimal number, whose whole part stays exact. Both parts carry the sign.
struct Quantity {
  int64_t sign = 1;
  int64_t whole = 0;
  double fraction = 0;
};

// Each step returns false for text that is malformed or too large.
class IntervalParser {
 public:
  explicit IntervalParser(std::string_view text) : scanner_(trim(text)) {}

  std::optional<Interval> parse() {
    if (!(scanner_.accept('P') ? iso_fields() : verbose_fields())) return std::nullopt;
    Result<Interval> interval = make_interval(months_, days_, micros_);
    if (interval && ago_) interval = negate_interval(*interval);
    return interval ? std::optional(*interval) : std::nullopt;
  }

 private:
  static bool add_product(int64_t& sum, int64_t count, int64_t unit) {
    int64_t product = 0;
    return !__builtin_mul_overflow(count, unit, &product) && !__builtin_add_overflow(sum, product, &sum);
  }

  bool quantity(Quantity& amount) {
    amount = {.sign = scanner_.sign()};
    scanner_.skip_spaces();
    bool has_digits = scanner_.number(1, 18, amount.whole);
    amount.whole *= amount.sign;
    if (scanner_.accept('.')) {
      const std::string_view digits = scanner_.take_while(TimeScanner::is_digit);
      for (size_t i = digits.size(); i > 0; --i)
        amount.fraction = (amount.fraction + (digits[i - 1] - '0')) / 10;
      amount.fraction *= static_cast<double>(amount.sign);
      has_digits = has_digits || !digits.empty();
    }
    return has_digits && !scanner_.at_digit() && scanner_.peek() != '.';
  }

  // As in PostgreSQL, part of a year is whole months, and part of a month is days and time.
  bool add(const Quantity& amount, const Interval& unit) {
    if (!add_product(months_, amount.whole, unit.months) || !add_product(days_, amount.whole, unit.days) ||
        !add_product(micros_, amount.whole, unit.micros)) {
      return false;
    }
    if (unit.months > 1) return add_product(months_, std::llrint(amount.fraction * unit.months), 1);
    if (unit.micros != 0)
      return add_product(micros_, std::llrint(amount.fraction * static_cast<double>(unit.micros)), 1);
    const int64_t days = (int64_t{unit.months} * 30) + unit.days;
    const int64_t micros = std::llrint(amount.fraction * static_cast<double>(days * kMicrosPerDay));
    return add_product(days_, micros / kMicrosPerDay, 1) && add_product(micros_, micros % kMicrosPerDay, 1);
  }

  // After "hours:".
  bool clock_time(const Quantity& hours) {
    int64_t minutes = 0;
    Quantity seconds;
    if (hours.fraction != 0 || !scanner_.number(1, 2, minutes)) return false;
    if (scanner_.accept(':') && !(scanner_.at_digit() && quantity(seconds))) return false;
    if (minutes >= 60 || seconds.whole >= 60 || scanner_.at_digit()) return false;
    return add(hours, {.micros = kMicrosPerHour}) &&
           add_product(micros_, hours.sign * minutes, kMicrosPerMinute) &&
           add(seconds, {.micros = hours.sign * kMicrosPerSecond});
  }

  // After "years-". A date such as 2024-01-31 must not pass for this and a negative field.
  bool years_and_months(const Quantity& years) {
    int64_t months = 0;
    return years.fraction == 0 && scanner_.number(1, 2, months) && months < 12 &&
           (scanner_.done() || scanner_.skip_spaces()) && add(years, {.months = 12}) &&
           add_product(months_, years.sign, months);
  }

  // A number without a unit is days before a clock time, and seconds at the end.
  bool bare_number(const Quantity& amount) {
    if (scanner_.done()) return add(amount, {.micros = kMicrosPerSecond});
    TimeScanner ahead = scanner_;
    int64_t hours = 0;
    ahead.sign();
    return ahead.number(1, 18, hours) && ahead.accept(':') && add(amount, {.days = 1});
  }

  bool verbose_field(bool first) {
    Quantity amount;
    if (!quantity(amount)) return false;
    if (scanner_.accept(':')) return clock_time(amount);
    if (scanner_.accept('-')) return years_and_months(amount);
    const bool spaced = scanner_.skip_spaces();
    const std::string_view name = scanner_.letters();
    if (name.empty()) return bare_number(amount);
    std::optional<Interval> unit;
    if (first && !spaced && name.size() == 1 && scanner_.done()) unit = unit_lettered(name.front());
    if (!unit) unit = unit_named(name);
    return unit && add(amount, *unit);
  }

  bool verbose_fields() {
    if (scanner_.accept('@')) scanner_.skip_spaces();
    for (bool first = true; first || !scanner_.done(); first = false) {
      if (!verbose_field(first)) return false;
      scanner_.accept(',');
      scanner_.skip_spaces();
      ago_ = scanner_.rest().size() == 3 && same_name(scanner_.rest(), "ago");
      if (ago_) break;
    }
    return true;
  }

  // Reads the fields that `designators` names, each at most once and in that order.
  bool iso_group(std::string_view designators, std::string_view letters) {
    size_t next = 0;
    while (!scanner_.done() && scanner_.peek() != 'T') {
      Quantity amount;
      if (!quantity(amount)) return false;
      next = designators.find(scanner_.peek(), next);
      if (next == std::string_view::npos) return false;
      scanner_.skip(1);
      if (!add(amount, unit_lettered(letters[next++]).value_or(Interval{}))) return false;
    }
    return true;
  }

  bool iso_fields() {
    if (scanner_.done() || !iso_group("YMWD", "yMwd")) return false;
    if (scanner_.accept('T') && (scanner_.done() || !iso_group("HMS", "hms"))) return false;
    return scanner_.done();
  }

  TimeScanner scanner_;
  int64_t months_ = 0;
  int64_t days_ = 0;
  int64_t micros_ = 0;
  bool ago_ = false;
};

}  // namespace

Result<Interval> parse_interval(std::string_view text) {
  if (const std::optional<Interval> interval = IntervalParser(text).parse()) return *interval;
  return fail(ErrorCode::kData, "cannot convert ", excerpt(text), " to INTERVAL")
      .with_hint("an interval looks like '5 minutes', '1 day 02:30:00' or '90d'");
}

}  // namespace freshet
