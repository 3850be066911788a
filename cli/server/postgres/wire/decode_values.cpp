#include "server/postgres/wire/decode_values.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <span>
#include <vector>

#include "server/postgres/wire/bytes.h"
#include "server/postgres/wire/epoch.h"
#include "text.h"

namespace freshet::cli::postgres {
namespace {

constexpr size_t kMostDimensions = 6;
constexpr std::string_view kSpaces = " \t\n\r\v\f";

void append_padded(std::string& out, int64_t number, size_t width) {
  const std::string digits = std::to_string(number);
  out.append(width - std::min(width, digits.size()), '0').append(digits);
}

void append_hex(std::string& out, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const char byte : bytes) {
    out += kDigits[static_cast<uint8_t>(byte) >> 4U];
    out += kDigits[static_cast<uint8_t>(byte) & 0xfU];
  }
}

void read_real(std::string& out, auto value) {
  std::array<char, 32> digits{};
  if (std::isnan(value)) {
    out += "NaN";
  } else {
    out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  }
}

void read_date(std::string& out, int64_t days) {
  using std::chrono::sys_days;
  using std::chrono::year;
  if (days < (sys_days(year(1) / 1 / 1) - kEpoch).count() ||
      days > (sys_days(year(9999) / 12 / 31) - kEpoch).count())
    throw SqlError(kDatetimeOverflow, "date out of range", "years go from 1 to 9999");
  const std::chrono::year_month_day date = kEpoch + std::chrono::days(days);
  append_padded(out, static_cast<int>(date.year()), 4);
  append_padded(out += '-', static_cast<unsigned>(date.month()), 2);
  append_padded(out += '-', static_cast<unsigned>(date.day()), 2);
}

void read_timestamp(std::string& out, int64_t micros) {
  constexpr int64_t kDay = std::chrono::microseconds(std::chrono::days(1)).count();
  const int64_t rest = micros % kDay;
  read_date(out, (micros / kDay) - (rest < 0 ? 1 : 0));
  const std::chrono::hh_mm_ss clock(std::chrono::microseconds(rest < 0 ? rest + kDay : rest));
  append_padded(out += ' ', clock.hours().count(), 2);
  append_padded(out += ':', clock.minutes().count(), 2);
  append_padded(out += ':', clock.seconds().count(), 2);
  append_padded(out += '.', clock.subseconds().count(), 6);
}

void read_interval(std::string& out, ByteReader& in) {
  out += std::to_string(in.integer<int64_t>()) + " microseconds ";
  out += std::to_string(in.integer<int32_t>()) + " days ";
  out += std::to_string(in.integer<int32_t>()) + " months";
}

void read_numeric(std::string& out, ByteReader& in) {
  // Far more than a DECIMAL has. It keeps a few bytes from asking for a great many.
  constexpr int kMostPlaces = 80;
  const auto count = in.integer<uint16_t>();
  const int weight = in.integer<int16_t>();
  const auto sign = in.integer<uint16_t>();
  const auto scale = in.integer<uint16_t>();
  if ((sign != 0 && sign != 0x4000) || weight * 4 > kMostPlaces || scale > kMostPlaces)
    throw SqlError(kNumericOutOfRange, "a numeric value is out of range for DECIMAL");
  std::vector<uint16_t> digits;
  while (digits.size() < count) {
    if (digits.emplace_back(in.integer<uint16_t>()) > 9999) in.refuse("a digit is too large");
  }
  const auto digit_at = [&](int power) {
    return power <= weight && weight - power < count ? digits[static_cast<size_t>(weight - power)] : 0;
  };
  if (sign != 0) out += '-';
  for (int power = std::max(weight, 0); power >= 0; --power)
    append_padded(out, digit_at(power), power < weight ? 4 : 1);
  if (scale == 0) return;
  const size_t end = (out += '.').size() + scale;
  for (int power = -1; out.size() < end; --power) append_padded(out, digit_at(power), 4);
  out.resize(end);
}

int64_t read_integer(ByteReader& in, int16_t bytes) {
  return bytes == 2 ? in.integer<int16_t>() : bytes == 4 ? in.integer<int32_t>() : in.integer<int64_t>();
}

void read_scalar(std::string& out, const ScalarType& type, std::string_view value) {
  ByteReader in(value, kInvalidBinary, "binary value");
  switch (type.form) {
    case Form::kBoolean: out += in.integer<uint8_t>() != 0 ? "true" : "false"; break;
    case Form::kInteger: out += std::to_string(read_integer(in, type.bytes)); break;
    case Form::kOid: out += std::to_string(in.integer<uint32_t>()); break;
    case Form::kReal:
      if (type.bytes == 4) {
        read_real(out, std::bit_cast<float>(in.integer<uint32_t>()));
      } else {
        read_real(out, std::bit_cast<double>(in.integer<uint64_t>()));
      }
      break;
    case Form::kNumeric: read_numeric(out, in); break;
    case Form::kDate: read_date(out, in.integer<int32_t>()); break;
    case Form::kTimestamp: read_timestamp(out, in.integer<int64_t>()); break;
    case Form::kInterval: read_interval(out, in); break;
    case Form::kUuid: append_hex(out, in.bytes(16)); break;
    case Form::kBytea: append_hex(out += "\\x", in.bytes(in.left())); break;
    case Form::kJsonb:
      if (in.integer<uint8_t>() != 1) in.refuse("its version of jsonb is unknown");
      [[fallthrough]];
    case Form::kText: out += in.bytes(in.left());
  }
  in.expect_end();
}

void append_json_element(std::string& out, std::string_view text) {
  out += '"';
  for (const char c : text) {
    if (static_cast<uint8_t>(c) < ' ') {
      append_hex(out += "\\u00", {&c, 1});
    } else {
      out.append(c == '"' || c == '\\' ? "\\" : "") += c;
    }
  }
  out += '"';
}

void append_element(std::string& out, const ScalarType& type, std::string_view text) {
  if (std::string_view(type.in_sql) == "JSON") {
    out += text;
  } else {
    append_json_element(out, text);
  }
}

void read_dimensions(std::string& out, ByteReader& in, const ScalarType& type,
                     std::span<const int32_t> lengths) {
  if (lengths.empty()) {
    const std::optional<std::string_view> value = in.value();
    if (!value) {
      out += "null";
      return;
    }
    std::string text;
    read_scalar(text, type, *value);
    append_element(out, type, text);
    return;
  }
  out += '[';
  for (int32_t i = 0; i < lengths[0]; ++i)
    read_dimensions(i == 0 ? out : out += ',', in, type, lengths.subspan(1));
  out += ']';
}

void read_binary_array(std::string& out, const ScalarType& type, std::string_view value) {
  ByteReader in(value, kInvalidBinary, "binary array");
  const auto dimensions = in.integer<uint32_t>();
  in.integer<uint32_t>();  // whether it has a NULL
  const auto oid = in.integer<uint32_t>();
  if (dimensions > kMostDimensions) in.refuse("it has too many dimensions");
  // A client that does not know the type of an array of text leaves that open.
  const WireType elements = type_with_oid(oid).value_or(WireType{&type});
  if (elements.is_array) in.refuse("its elements are arrays");
  std::vector<int32_t> lengths;
  while (lengths.size() < dimensions) {
    if (lengths.emplace_back(in.integer<int32_t>()) < 0) in.refuse("a length is negative");
    in.integer<int32_t>();  // the first index
  }
  if (lengths.empty() || std::ranges::count(lengths, 0) != 0) lengths = {0};
  read_dimensions(out, in, *elements.scalar, lengths);
  in.expect_end();
}

// {1,"two words",NULL}
class ArrayText {
 public:
  ArrayText(std::string& out, const ScalarType& type, std::string_view text)
      : out_(out), type_(type), whole_(text), rest_(text) {}

  void read() {
    read_list(1);
    skip_spaces();
    if (!rest_.empty()) refuse();
  }

 private:
  [[noreturn]] void refuse() const {
    throw SqlError(kInvalidText, "malformed array literal: " + excerpt(whole_));
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpaces), rest_.size())); }

  bool accept(char mark) {
    skip_spaces();
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  char take() {
    if (rest_.empty()) refuse();
    const char taken = rest_[0];
    rest_.remove_prefix(1);
    return taken;
  }

  void read_list(size_t depth) {
    if (depth > kMostDimensions || !accept('{')) refuse();
    out_ += '[';
    for (bool more = !accept('}'); more;) {
      skip_spaces();
      rest_.starts_with('{') ? read_list(depth + 1) : read_element();
      more = accept(',');
      if (!more && !accept('}')) refuse();
      if (more) out_ += ',';
    }
    out_ += ']';
  }

  void read_element() {
    const bool is_quoted = accept('"');
    const std::string_view ends = is_quoted ? "\"" : ",{}\"";
    std::string text;
    size_t kept = 0;  // up to its last character that is no bare space
    bool is_literal = is_quoted;
    while (rest_.empty() || ends.find(rest_[0]) == std::string_view::npos) {
      const char next = take();
      text += next == '\\' ? take() : next;
      is_literal = is_literal || next == '\\';
      if (is_quoted || kSpaces.find(next) == std::string_view::npos) kept = text.size();
    }
    text.resize(kept);
    if (is_quoted) take();
    if (!is_quoted && text.empty()) refuse();
    if (!is_literal && same_ignoring_case(text, "null")) {
      out_ += "null";
    } else {
      append_element(out_, type_, text);
    }
  }

  std::string& out_;
  const ScalarType& type_;
  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

void append_engine_text(std::string& out, WireType type, std::string_view value, bool binary) {
  if (binary) {
    (type.is_array ? read_binary_array : read_scalar)(out, *type.scalar, value);
  } else if (type.is_array && !value.starts_with('[')) {
    ArrayText(out, *type.scalar, value).read();
  } else {
    out += value;
  }
}

}  // namespace freshet::cli::postgres
