// Timestamps to and from text in a format of the user's.
#include "function/scalar_registry.h"
#include "function/time_pattern.h"
#include "time/calendar.h"
#include "time/format.h"
#include "time/parse.h"
#include "time/scanner.h"

namespace freshet {
namespace {

constexpr size_t kNumberParts = static_cast<size_t>(TimePart::kIsoYear) + 1;

constexpr size_t kLongestName = std::string_view("September").size();

// A format to write by.
template <Result<TimePattern> (*Parse)(std::string_view)>
struct OutputFormat {
  TimePattern pattern;
  std::string scratch;

  static Result<OutputFormat> parse(std::string_view text, ZoneCache& /*zones*/) {
    TRY_ASSIGN(TimePattern pattern, Parse(text));
    return OutputFormat{std::move(pattern)};
  }
};

// A format to read by. It is PostgreSQL's if it has letters that QuestDB's cannot have.
template <bool kPostgresOnly>
struct InputFormat {
  TimePattern pattern;
  bool is_postgres;

  static Result<InputFormat> parse(std::string_view text, ZoneCache& /*zones*/) {
    if constexpr (!kPostgresOnly) {
      Result<TimePattern> pattern = questdb_pattern(text);
      if (pattern) return InputFormat{std::move(*pattern), false};
      if (text.find_first_of("YDI") == std::string_view::npos) return std::move(pattern.error());
    }
    TRY_ASSIGN(TimePattern pattern, postgres_pattern(text));
    const auto field_of = [](const TimeToken& token) {
      return token.part == TimePart::kMonthName ? TimePart::kMonth : token.part;
    };
    for (const TimeToken& token : pattern) {
      if (field_of(token) < TimePart::kMilli && std::ranges::count(pattern, field_of(token), field_of) > 1) {
        return fail(ErrorCode::kInvalid, "the time format ", excerpt(text), " has the field of ",
                    token.letters, " twice")
            .with_hint(
                "in this kind of format, MM is the month and MI the minute, in either case of letters");
      }
      if (token.part >= TimePart::kDayOfYear && token.part <= TimePart::kIsoYear)
        return fail(ErrorCode::kUnsupported, "the pattern ", token.letters, " can be written, but not read");
    }
    return InputFormat{std::move(pattern), true};
  }
};

std::string_view shortened(std::string_view name, const TimeToken& token) {
  return token.most == 0 ? name : name.substr(0, token.most);
}

void append_name(std::string& text, std::string_view name, const TimeToken& token) {
  append_in_case(text, shortened(name, token), token.letter_case);
  if (token.padded) text.append(kLongestName - name.size(), ' ');
}

std::string_view utc_name(const TimeToken& token) {
  if (token.letters == "OF") return "+00";
  return token.letters == "Z" || token.letters.starts_with('X') ? "Z" : "UTC";
}

// As Java writes one, but a zone's name is its offset too.
void append_offset(std::string& text, int64_t micros, const TimeToken& token) {
  if (micros == 0) {
    text.append(token.letters == "Z" ? "+0000" : utc_name(token));
    return;
  }
  const auto minutes = static_cast<uint64_t>(std::abs(micros / kMicrosPerMinute));
  text.push_back(micros < 0 ? '-' : '+');
  append_padded(text, minutes / 60, 2);
  if (token.letters == "X" && minutes % 60 == 0) return;
  if (token.letters == "XXX" || token.letters == "z") text.push_back(':');
  append_padded(text, minutes % 60, 2);
}

class Numbers {
 public:
  explicit Numbers(int64_t timestamp) {
    const int64_t day = floor_div(timestamp, kMicrosPerDay);
    const CivilDate date = civil_from_days(day);
    const int64_t time = floor_mod(timestamp, kMicrosPerDay);
    const int64_t hour = time / kMicrosPerHour;
    const IsoWeek week = iso_week_of(day);
    values_ = {date.year,
               date.year % 100,
               date.month,
               date.day,
               hour,
               ((hour + 11) % 12) + 1,
               time / kMicrosPerMinute % 60,
               time / kMicrosPerSecond % 60,
               time / kMicrosPerMilli % 1000,
               time % 1000,
               0,
               day - days_from_civil({date.year, 1, 1}) + 1,
               (date.month + 2) / 3,
               week.week,
               week.year};
  }

  int64_t& operator[](TimePart part) { return values_[static_cast<size_t>(part)]; }

 private:
  std::array<int64_t, kNumberParts> values_{};
};

// Replaces the text. Without an offset, the zone is UTC by name.
void write_time(std::string& text, const TimePattern& pattern, int64_t timestamp, int64_t spare_nanos = 0,
                std::optional<int64_t> offset = {}) {
  Numbers numbers(timestamp);
  numbers[TimePart::kNano] = spare_nanos;
  text.clear();
  for (const TimeToken& token : pattern) {
    switch (token.part) {
      case TimePart::kLiteral: text.push_back(token.literal); break;
      case TimePart::kFraction:
        append_padded(text, static_cast<uint64_t>(floor_mod(timestamp, kMicrosPerSecond)), 6);
        break;
      case TimePart::kMonthName:
        append_name(text, month_name(static_cast<int>(numbers[TimePart::kMonth])), token);
        break;
      case TimePart::kDayName:
        append_name(text, weekday_name(iso_weekday(floor_div(timestamp, kMicrosPerDay))), token);
        break;
      case TimePart::kHalfDay:
        append_in_case(text, numbers[TimePart::kHour] < 12 ? "AM" : "PM",
                       token.letter_case == LetterCase::kLower ? LetterCase::kLower : LetterCase::kUpper);
        break;
      case TimePart::kZone:
        offset ? append_offset(text, *offset, token) : append_part(text, utc_name(token));
        break;
      default: append_padded(text, static_cast<uint64_t>(numbers[token.part]), token.width);
    }
  }
}

template <Result<TimePattern> (*Parse)(std::string_view)>
Result<std::string_view> write_timestamp(OutputFormat<Parse>& format, int64_t timestamp, Column& result) {
  write_time(format.scratch, format.pattern, timestamp);
  return keep_text(result, format.scratch);
}

Result<std::string_view> write_wall_clock(OutputFormat<questdb_pattern>& format, int64_t wall_clock,
                                          int64_t instant, Column& result) {
  write_time(format.scratch, format.pattern, wall_clock, 0, wall_clock - instant);
  return keep_text(result, format.scratch);
}

Result<std::string_view> write_timestamp_ns(OutputFormat<questdb_pattern>& format, int64_t nanos,
                                            Column& result) {
  write_time(format.scratch, format.pattern, floor_div(nanos, kNanosPerMicro),
             floor_mod(nanos, kNanosPerMicro));
  return keep_text(result, format.scratch);
}

// Reads one timestamp. What the format leaves out is as at the start of 1970.
class FormatReader {
 public:
  explicit FormatReader(std::string_view text) : scanner_(text) {}

  std::optional<int64_t> read(const TimePattern& pattern) {
    for (const TimeToken& token : pattern) {
      if (!read_token(token)) return std::nullopt;
    }
    if (!pattern.empty()) pass_spaces(pattern.back());
    const std::optional<int64_t> date =
        date_from_fields(numbers_[TimePart::kYear], numbers_[TimePart::kMonth], numbers_[TimePart::kDay]);
    const int64_t hour = numbers_[TimePart::kHour] + (afternoon_ && numbers_[TimePart::kHour] < 12 ? 12 : 0);
    if (!scanner_.done() || !date || hour > 23 || numbers_[TimePart::kMinute] > 59 ||
        numbers_[TimePart::kSecond] > 59)
      return std::nullopt;
    const int64_t timestamp =
        (*date * kMicrosPerDay) + (hour * kMicrosPerHour) + (numbers_[TimePart::kMinute] * kMicrosPerMinute) +
        (numbers_[TimePart::kSecond] * kMicrosPerSecond) + (numbers_[TimePart::kMilli] * kMicrosPerMilli) +
        numbers_[TimePart::kMicro] - offset_;
    return is_valid_timestamp(timestamp) ? std::optional(timestamp) : std::nullopt;
  }

 private:
  bool accept_word(std::string_view word) {
    if (scanner_.rest().size() < word.size() || !same_name(scanner_.rest().substr(0, word.size()), word))
      return false;
    scanner_.skip(word.size());
    return true;
  }

  // The name's number, from 1; or 0 if there is none.
  int read_name(std::string_view (*name_of)(int), int count, const TimeToken& token) {
    for (int number = 1; number <= count; ++number) {
      if (accept_word(shortened(name_of(number), token))) return number;
    }
    return 0;
  }

  bool read_number(const TimeToken& token) {
    int64_t& value = numbers_[token.part];
    if (!scanner_.number(token.lenient ? 1 : token.width, token.most, value)) return false;
    if (token.part == TimePart::kShortYear) numbers_[TimePart::kYear] = value + (value < 70 ? 2000 : 1900);
    if (token.part != TimePart::kClockHour) return true;
    numbers_[TimePart::kHour] = value % 12;
    return value <= 12;
  }

  void pass_spaces(const TimeToken& token) {
    while (token.lenient && scanner_.accept(' ')) continue;
  }

  bool read_token(const TimeToken& token) {
    pass_spaces(token);
    switch (token.part) {
      case TimePart::kLiteral:
        return (token.lenient && token.literal == ' ') || scanner_.accept(token.literal);
      case TimePart::kFraction:
        if (!scanner_.at_digit()) return false;
        numbers_[TimePart::kMicro] = scanner_.millionths();
        return true;
      case TimePart::kMonthName:
        numbers_[TimePart::kMonth] = read_name(month_name, 12, token);
        return numbers_[TimePart::kMonth] != 0;
      case TimePart::kDayName: return read_name(weekday_name, 7, token) != 0;
      case TimePart::kHalfDay: afternoon_ = accept_word("PM"); return afternoon_ || accept_word("AM");
      case TimePart::kZone: return scan_utc_offset(scanner_, offset_);
      default: return read_number(token);
    }
  }

  TimeScanner scanner_;
  Numbers numbers_{0};
  int64_t offset_ = 0;
  bool afternoon_ = false;
};

// Text that does not follow the format gives NULL with QuestDB's letters, and an error with PostgreSQL's.
template <bool kPostgresOnly>
Result<std::optional<int64_t>> read_timestamp(const InputFormat<kPostgresOnly>& input,
                                              std::string_view text) {
  const std::optional<int64_t> timestamp = FormatReader(text).read(input.pattern);
  if (timestamp || !input.is_postgres) return timestamp;
  return fail(ErrorCode::kData, excerpt(text), " is not a time in the given format");
}

Result<int64_t> read_date(const InputFormat<true>& input, std::string_view text) {
  TRY_ASSIGN(const std::optional<int64_t> timestamp, read_timestamp(input, text));
  return floor_div(*timestamp, kMicrosPerDay);
}

using enum Slot;

constexpr auto kTimeFormatOverloads = std::to_array<Overload>({
    {"to_str", {kTimestamp, kText}, kText, with_setting<write_timestamp<questdb_pattern>, 1>},
    {"to_str", {kTimestampNs, kText}, kText, with_setting<write_timestamp_ns, 1>},
    {"format_wall_clock", {kTimestamp, kText, kTimestamp}, kText, with_setting<write_wall_clock, 1>},
    {"to_timestamp", {kText}, kTimestamp, each_row<parse_timestamp>},
    {"to_timestamp", {kText, kText}, kTimestamp, with_setting<read_timestamp<false>, 1>},
    {"to_char", {kTimestamp, kText}, kText, with_setting<write_timestamp<postgres_pattern>, 1>},
    {"strftime", {kTimestamp, kText}, kText, with_setting<write_timestamp<strftime_pattern>, 1>},
    {"strftime", {kText, kTimestamp}, kText, with_setting<write_timestamp<strftime_pattern>, 0>},
    {"clickhouse_format", {kTimestamp, kText}, kText, with_setting<write_timestamp<clickhouse_pattern>, 1>},
    {"to_date", {kText, kText}, kDate, with_setting<read_date, 1>},
});

}  // namespace

std::span<const Overload> time_format_functions() { return kTimeFormatOverloads; }

}  // namespace freshet
