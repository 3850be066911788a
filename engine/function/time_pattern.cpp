#include "function/time_pattern.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.h"
#include "time/scanner.h"

namespace freshet {
namespace {

// Longer spellings come before their prefixes.
// clang-format off
constexpr auto kQuestDbTokens = std::to_array<TimeToken>({
    {"yyyy", TimePart::kYear, 4, 4}, {"yy", TimePart::kShortYear, 2, 2}, {"y", TimePart::kYear, 1, 4},
    {"MMMM", TimePart::kMonthName}, {"MMM", TimePart::kMonthName, 0, 3}, {"MM", TimePart::kMonth, 2, 2},
    {"M", TimePart::kMonth, 1, 2}, {"dd", TimePart::kDay, 2, 2}, {"d", TimePart::kDay, 1, 2},
    {"EEEE", TimePart::kDayName}, {"EEE", TimePart::kDayName, 0, 3}, {"EE", TimePart::kDayName},
    {"E", TimePart::kDayName, 0, 3}, {"HH", TimePart::kHour, 2, 2}, {"H", TimePart::kHour, 1, 2},
    {"hh", TimePart::kClockHour, 2, 2}, {"h", TimePart::kClockHour, 1, 2}, {"a", TimePart::kHalfDay},
    {"mm", TimePart::kMinute, 2, 2}, {"m", TimePart::kMinute, 1, 2}, {"ss", TimePart::kSecond, 2, 2},
    {"s", TimePart::kSecond, 1, 2}, {"SSSSSS", TimePart::kFraction}, {"SSS", TimePart::kMilli, 3, 3},
    {"S", TimePart::kMilli, 1, 3}, {"UUU", TimePart::kMicro, 3, 3}, {"U+", TimePart::kFraction},
    {"U", TimePart::kMicro, 1, 3}, {"NNN", TimePart::kNano, 3, 3}, {"Z", TimePart::kZone},
    {"z", TimePart::kZone}, {"XXX", TimePart::kZone}, {"X", TimePart::kZone},
});

// In any letter case. Each is padded, unless FM comes before it.
constexpr auto kPostgresTokens = std::to_array<TimeToken>({
    {"YYYY", TimePart::kYear, 4, 4}, {"YY", TimePart::kShortYear, 2, 2}, {"IYYY", TimePart::kIsoYear, 4, 4},
    {"IW", TimePart::kIsoWeek, 2, 2}, {"Q", TimePart::kQuarter, 1, 1}, {"MONTH", TimePart::kMonthName},
    {"MON", TimePart::kMonthName, 0, 3}, {"MM", TimePart::kMonth, 2, 2}, {"DDD", TimePart::kDayOfYear, 3, 3},
    {"DD", TimePart::kDay, 2, 2}, {"DAY", TimePart::kDayName}, {"DY", TimePart::kDayName, 0, 3},
    {"HH24", TimePart::kHour, 2, 2}, {"HH12", TimePart::kClockHour, 2, 2}, {"HH", TimePart::kClockHour, 2, 2},
    {"AM", TimePart::kHalfDay}, {"PM", TimePart::kHalfDay}, {"MI", TimePart::kMinute, 2, 2},
    {"SS", TimePart::kSecond, 2, 2}, {"MS", TimePart::kMilli, 3, 3}, {"US", TimePart::kFraction},
    {"TZ", TimePart::kZone}, {"OF", TimePart::kZone},
});

// Each follows a percent sign, and a number has no padding if a minus comes between.
constexpr auto kPercentTokens = std::to_array<TimeToken>({
    {"Y", TimePart::kYear, 4, 4}, {"y", TimePart::kShortYear, 2, 2}, {"G", TimePart::kIsoYear, 4, 4},
    {"V", TimePart::kIsoWeek, 2, 2}, {"B", TimePart::kMonthName}, {"b", TimePart::kMonthName, 0, 3},
    {"m", TimePart::kMonth, 2, 2}, {"d", TimePart::kDay, 2, 2}, {"j", TimePart::kDayOfYear, 3, 3},
    {"A", TimePart::kDayName}, {"a", TimePart::kDayName, 0, 3}, {"H", TimePart::kHour, 2, 2},
    {"I", TimePart::kClockHour, 2, 2}, {"p", TimePart::kHalfDay}, {"M", TimePart::kMinute, 2, 2},
    {"S", TimePart::kSecond, 2, 2}, {"g", TimePart::kMilli, 3, 3}, {"f", TimePart::kFraction},
    {"z", TimePart::kZone}, {"Z", TimePart::kZone}, {"%", TimePart::kLiteral, 0, 0, '%'},
});

// ClickHouse's letters that strftime() lacks, or takes otherwise.
constexpr auto kClickHouseMeanings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"%i", "%M"}, {"%M", "%B"}, {"%W", "%A"}, {"%h", "%I"}, {"%s", "%S"}, {"%c", "%m"}, {"%R", "%H:%M"},
    {"%D", "%m/%d/%y"}, {"%r", "%I:%M %p"}, {"%n", "\n"}, {"%t", "\t"},
});
// clang-format on

TimeToken literal_token(char c) { return {.letters = {}, .part = TimePart::kLiteral, .literal = c}; }

Error unknown_pattern(std::string_view rest, std::string_view text, std::string_view example) {
  return fail(ErrorCode::kInvalid, "unknown pattern at ", excerpt(rest), " in the time format ",
              excerpt(text))
      .with_hint(concat("a format looks like ", example));
}

// Null if there is none.
const TimeToken* token_starting(std::span<const TimeToken> tokens, std::string_view text) {
  for (const TimeToken& token : tokens) {
    if (text.starts_with(token.letters)) return &token;
  }
  return nullptr;
}

// Takes one of PostgreSQL's patterns off the text, if it starts with one.
std::optional<TimeToken> take_postgres_token(std::string_view& text) {
  const bool filled = !same_name(text.substr(0, 2), "FM");
  const std::string_view rest = text.substr(filled ? 0 : 2);
  // The seconds since midnight, which are not SS twice.
  if (same_name(rest.substr(0, 4), "SSSS")) return std::nullopt;
  for (TimeToken token : kPostgresTokens) {
    if (!same_name(rest.substr(0, token.letters.size()), token.letters)) continue;
    token.lenient = token.part != TimePart::kMilli;
    token.padded = filled && token.most == 0;
    if (!filled && token.lenient) token.width = 1;
    if (rest[0] >= 'a') token.letter_case = LetterCase::kLower;
    if (rest.starts_with(token.letters)) token.letter_case = LetterCase::kUpper;
    text = rest.substr(token.letters.size());
    return token;
  }
  return std::nullopt;
}

Status add_percent_tokens(std::string_view text, TimePattern& pattern) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      pattern.push_back(literal_token(text[i]));
      continue;
    }
    const std::string_view rest = text.substr(i++);
    const bool bare = rest.starts_with("%-");
    const std::string_view letter = text.substr(i += bare ? 1 : 0, 1);
    if (letter == "F" || letter == "T") {
      TRY(add_percent_tokens(letter == "F" ? "%Y-%m-%d" : "%H:%M:%S", pattern));
      continue;
    }
    const TimeToken* known = token_starting(kPercentTokens, letter);
    if (known == nullptr) return unknown_pattern(rest, text, "'%Y-%m-%d %H:%M:%S.%f'");
    TimeToken& token = pattern.emplace_back(*known);
    if (bare) token.width = 1;
    if (token.part == TimePart::kZone) token.letters = letter == "z" ? "OF" : "TZ";
  }
  return {};
}

}  // namespace

Result<TimePattern> questdb_pattern(std::string_view text) {
  constexpr std::string_view kExample = "'yyyy-MM-dd HH:mm:ss.SSSUUU'";
  TimePattern pattern;
  bool quoted = false;
  for (std::string_view rest = text; !rest.empty();) {
    const char first = rest.front();
    if (rest.starts_with("''")) {
      pattern.push_back(literal_token(first));
      rest.remove_prefix(1);
    } else if (first == '\'') {
      quoted = !quoted;
    } else if (quoted || first == 'T' || !TimeScanner::is_letter(first)) {
      pattern.push_back(literal_token(first));
    } else {
      const TimeToken* token = token_starting(kQuestDbTokens, rest);
      if (token == nullptr) {
        return fail(ErrorCode::kInvalid, "unknown letter '", first, "' in the time format ", excerpt(text))
            .with_hint(concat("a format looks like ", kExample));
      }
      // A run of one letter is one pattern: SS is not the milliseconds twice.
      if (rest.substr(token->letters.size()).starts_with(first)) return unknown_pattern(rest, text, kExample);
      pattern.push_back(*token);
      rest.remove_prefix(token->letters.size() - 1);
    }
    rest.remove_prefix(1);
  }
  if (quoted) return fail(ErrorCode::kInvalid, "unclosed quote in the time format ", excerpt(text));
  return pattern;
}

Result<TimePattern> postgres_pattern(std::string_view text) {
  TimePattern pattern;
  bool quoted = false;
  for (std::string_view rest = text; !rest.empty();) {
    const char first = rest.front();
    if (const std::optional<TimeToken> token = quoted ? std::nullopt : take_postgres_token(rest)) {
      pattern.push_back(*token);
      continue;
    }
    if (first == '"') {
      quoted = !quoted;
    } else if (quoted || first == 'T' || first == 'Z' || !TimeScanner::is_letter(first)) {
      pattern.push_back(literal_token(first));
      pattern.back().lenient = true;
    } else {
      return unknown_pattern(rest, text, "'YYYY-MM-DD HH24:MI:SS.US'; put other letters in double quotes");
    }
    rest.remove_prefix(1);
  }
  return pattern;
}

Result<TimePattern> strftime_pattern(std::string_view text) {
  TimePattern pattern;
  TRY(add_percent_tokens(text, pattern));
  return pattern;
}

Result<TimePattern> clickhouse_pattern(std::string_view text) {
  std::string common;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view own = rest.substr(0, rest.front() == '%' ? 2 : 1);
    rest.remove_prefix(own.size());
    if (own == "%z" || own == "%g")
      return fail(ErrorCode::kUnsupported, "the pattern ", own, " is not supported");
    const auto* meaning =
        std::ranges::find(kClickHouseMeanings, own, [](const auto& pair) { return pair.first; });
    common += meaning != kClickHouseMeanings.end() ? meaning->second : own;
  }
  return strftime_pattern(common);
}

}  // namespace freshet
