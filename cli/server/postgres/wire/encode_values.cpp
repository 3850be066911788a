#include "server/postgres/wire/encode_values.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <vector>

#include "json_library.h"
#include "server/postgres/wire/bytes.h"
#include "server/postgres/wire/epoch.h"
#include "text.h"

namespace freshet::cli::postgres {
namespace {

// The engine's texts are all well formed, and have their parts at fixed places.
constexpr size_t kDateLength = std::string_view("2026-01-02").size();
constexpr size_t kClockLength = std::string_view("03:04:05.678901").size();

template <class T>
T number_in(std::string_view text, auto... base) {
  T number{};
  std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number, base...);
  return number;
}

// The shortest digits that read back, with an exponent only outside the range of the type's sure digits.
template <class Real>
void append_real_text(std::string& out, std::string_view text) {
  const auto value = number_in<Real>(text);
  if (!std::isfinite(value)) {
    out += text;
    return;
  }
  const Real size = std::abs(value);
  const bool is_plain = size == 0 || (size >= Real(1e-4) && size < Real(sizeof(Real) == 4 ? 1e6 : 1e15));
  std::array<char, 40> digits{};
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                          is_plain ? std::chars_format::fixed : std::chars_format::scientific)
                                .ptr);
}

void append_timestamp_text(std::string& out, std::string_view text) {
  std::string_view clock = text.substr(kDateLength + 1, kClockLength);
  while (clock.back() == '0') clock.remove_suffix(1);
  if (clock.back() == '.') clock.remove_suffix(1);
  out.append(text.substr(0, kDateLength)).append(" ").append(clock).append("+00");
}

void append_scalar_text(std::string& out, const ScalarType& type, std::string_view text) {
  if (type.form == Form::kBoolean) {
    out += text[0];
  } else if (type.form == Form::kReal) {
    (type.bytes == 4 ? append_real_text<float> : append_real_text<double>)(out, text);
  } else if (type.form == Form::kTimestamp) {
    append_timestamp_text(out, text);
  } else {
    out += text;
  }
}

std::chrono::days days_in(std::string_view date) {
  const std::chrono::year_month_day day = std::chrono::year(number_in<int>(date)) /
                                          number_in<int>(date.substr(5)) / number_in<int>(date.substr(8));
  return std::chrono::sys_days(day) - kEpoch;
}

// [+|-]hours:mm:ss[.fraction]. The sum wraps, so that the least interval has a size too.
int64_t micros_in(std::string_view clock) {
  const bool is_negative = clock.starts_with('-');
  if (is_negative || clock.starts_with('+')) clock.remove_prefix(1);
  const size_t colon = clock.find(':');
  const uint64_t seconds = (number_in<uint64_t>(clock) * 3600) +
                           (number_in<uint64_t>(clock.substr(colon + 1)) * 60) +
                           number_in<uint64_t>(clock.substr(colon + 4));
  std::string fraction(clock.substr(std::min(colon + 7, clock.size())));
  fraction.resize(6, '0');
  const uint64_t micros = (seconds * 1'000'000) + number_in<uint64_t>(fraction);
  return static_cast<int64_t>(is_negative ? 0 - micros : micros);
}

// From "1 year 2 mons -3 days +04:05:06".
void append_binary_interval(std::string& out, std::string_view text) {
  int64_t months = 0;
  int64_t days = 0;
  for (size_t space = text.find(' '); space != std::string_view::npos; space = text.find(' ')) {
    const auto count = number_in<int64_t>(text.substr(text.starts_with('+') ? 1 : 0));
    const char unit = text[space + 1];
    (unit == 'd' ? days : months) += unit == 'y' ? count * 12 : count;
    const size_t end = text.find(' ', space + 1);
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  }
  append_integer<int64_t>(out, text.empty() ? 0 : micros_in(text));
  append_integer<int32_t>(out, days);
  append_integer<int32_t>(out, months);
}

// Digits of base 10,000, and the power of the first.
void append_binary_numeric(std::string& out, std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  std::string padded(3 - ((whole.size() + 3) % 4), '0');
  padded.append(whole).append(fraction).append(3 - ((fraction.size() + 3) % 4), '0');
  int weight = static_cast<int>((whole.size() + 3) / 4) - 1;
  std::string_view digits = padded;
  for (; digits.starts_with("0000"); --weight) digits.remove_prefix(4);
  while (digits.ends_with("0000")) digits.remove_suffix(4);
  append_integer<int16_t>(out, digits.size() / 4);
  append_integer<int16_t>(out, digits.empty() ? 0 : weight);
  append_integer<uint16_t>(out, is_negative ? 0x4000 : 0);
  append_integer<int16_t>(out, fraction.size());
  for (; !digits.empty(); digits.remove_prefix(4))
    append_integer<int16_t>(out, number_in<int>(digits.substr(0, 4)));
}

// Passes over the hyphens of a UUID.
void append_from_hex(std::string& out, std::string_view digits) {
  for (; !digits.empty(); digits.remove_prefix(2)) {
    if (digits.starts_with('-')) digits.remove_prefix(1);
    out += static_cast<char>(number_in<uint8_t>(digits.substr(0, 2), 16));
  }
}

void append_scalar_binary(std::string& out, const ScalarType& type, std::string_view text) {
  switch (type.form) {
    case Form::kBoolean: out += static_cast<char>(text[0] == 't'); break;
    case Form::kInteger:
      append_integer<int64_t>(out, number_in<int64_t>(text));
      out.erase(out.size() - sizeof(int64_t), sizeof(int64_t) - static_cast<size_t>(type.bytes));
      break;
    case Form::kReal:
      if (type.bytes == 4) {
        append_integer<uint32_t>(out, std::bit_cast<uint32_t>(number_in<float>(text)));
      } else {
        append_integer<uint64_t>(out, std::bit_cast<uint64_t>(number_in<double>(text)));
      }
      break;
    case Form::kNumeric: append_binary_numeric(out, text); break;
    case Form::kDate: append_integer<int32_t>(out, days_in(text).count()); break;
    case Form::kTimestamp:
      append_integer<int64_t>(out, std::chrono::microseconds(days_in(text)).count() +
                                       micros_in(text.substr(kDateLength + 1, kClockLength)));
      break;
    case Form::kInterval: append_binary_interval(out, text); break;
    case Form::kUuid: append_from_hex(out, text); break;
    case Form::kBytea: append_from_hex(out, text.substr(2)); break;
    default: out += text;
  }
}

// The texts of the values in a JSON array that is not nested.
struct Elements : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Elements> {
  explicit Elements(std::string_view json) {
    rapidjson::MemoryStream stream(json.data(), json.size());
    rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, *this);
  }

  bool Null() { return add(std::nullopt); }
  bool Bool(bool value) { return add(value ? "true" : "false"); }
  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    return add(std::string(text, length));
  }

  bool add(std::optional<std::string> text) {
    texts.push_back(std::move(text));
    return true;
  }

  std::vector<std::optional<std::string>> texts;
};

void append_text_element(std::string& out, const std::string& text) {
  if (!text.empty() && !same_ignoring_case(text, "null") &&
      text.find_first_of("{}\",\\ \t\n\r\v\f") == std::string::npos) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) out.append(c == '"' || c == '\\' ? "\\" : "") += c;
  out += '"';
}

void append_array_text(std::string& out, const ScalarType& type, const Elements& elements) {
  out += '{';
  std::string text;
  for (const std::optional<std::string>& element : elements.texts) {
    if (&element != elements.texts.data()) out += ',';
    if (!element) {
      out += "NULL";
      continue;
    }
    text.clear();
    append_scalar_text(text, type, *element);
    append_text_element(out, text);
  }
  out += '}';
}

void append_array_binary(std::string& out, const ScalarType& type, const Elements& elements) {
  const auto& texts = elements.texts;
  append_integer<int32_t>(out, texts.empty() ? 0 : 1);
  append_integer<int32_t>(out, std::ranges::any_of(texts, [](const auto& text) { return !text; }) ? 1 : 0);
  append_integer<uint32_t>(out, type.oid);
  if (texts.empty()) return;
  append_integer<int32_t>(out, texts.size());
  append_integer<int32_t>(out, 1);  // the first index
  for (const std::optional<std::string>& text : texts) {
    if (text) {
      append_counted(out, [&] { append_scalar_binary(out, type, *text); });
    } else {
      append_integer<int32_t>(out, -1);
    }
  }
}

}  // namespace

void append_value(std::string& out, WireType type, std::string_view text, bool binary) {
  if (type.is_array) {
    (binary ? append_array_binary : append_array_text)(out, *type.scalar, Elements(text));
  } else {
    (binary ? append_scalar_binary : append_scalar_text)(out, *type.scalar, text);
  }
}

}  // namespace freshet::cli::postgres
