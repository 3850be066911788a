#include "server/postgres/wire/copy_decoder.h"

#include <cctype>
#include <utility>

#include "server/postgres/wire/bytes.h"
#include "server/postgres/wire/decode_values.h"
#include "text.h"

namespace freshet::cli::postgres {
namespace {

constexpr std::string_view kEndMarker = "\\.";

[[noreturn]] void refuse_data(const std::string& reason) { throw SqlError(kBadCopyFormat, reason); }

int digit_value(int byte, int base) {
  const int value = byte < 0 || std::isxdigit(byte) == 0 ? base
                    : byte <= '9'                        ? byte - '0'
                                                         : std::tolower(byte) - 'a' + 10;
  return value < base ? value : -1;
}

}  // namespace

CopyDecoder::CopyDecoder(const CopyOptions& options, std::span<const Column> columns, size_t most_row_bytes,
                         Source source)
    : options_(options),
      columns_(columns),
      most_row_bytes_(most_row_bytes),
      source_(std::move(source)),
      fields_(columns.size()) {}

std::span<const CopyDecoder::Field> CopyDecoder::next() {
  std::string_view column;
  try {
    if (rows_++ == 0) read_start();
    if (!(options_.is_binary() ? read_binary_row() : read_row())) return {};
    for (size_t i = 0; i < fields_.size(); ++i) {
      column = columns_[i].name;
      if (!fields_[i].is_null) convert(fields_[i], columns_[i]);
    }
    return fields_;
  } catch (const SqlError& error) {
    const std::string place = is_in_header_ ? "header" : "row " + std::to_string(rows_);
    throw SqlError(
        error.sqlstate,
        "COPY, " + place + (column.empty() ? "" : ", column " + excerpt(column)) + ": " + error.what(),
        error.hint);
  }
}

int CopyDecoder::peek() {
  if (unread_.empty()) unread_ = source_();
  return unread_.empty() ? kEnd : static_cast<uint8_t>(unread_[0]);
}

int CopyDecoder::take() {
  const int byte = peek();
  if (byte == kEnd) return byte;
  if (++row_bytes_ > most_row_bytes_) {
    throw SqlError(kLimitExceeded, "it is longer than " + std::to_string(most_row_bytes_) + " bytes",
                   "is a quote left open? The server's --max-request-size sets the limit");
  }
  unread_.remove_prefix(1);
  return byte;
}

bool CopyDecoder::accept(char byte) { return peek() == static_cast<uint8_t>(byte) && take() != kEnd; }

bool CopyDecoder::ends_line(int byte) {
  if (byte == '\r') accept('\n');
  return byte == '\r' || byte == '\n' || byte == kEnd;
}

void CopyDecoder::take_bytes(size_t count, std::string& into) {
  for (into.clear(); into.size() < count;) {
    const int byte = take();
    if (byte == kEnd) refuse_data("the data ends too soon");
    into += static_cast<char>(byte);
  }
}

template <class T>
T CopyDecoder::take_integer() {
  take_bytes(sizeof(T), written_);
  return ByteReader(written_, kBadCopyFormat, "data").integer<T>();
}

void CopyDecoder::read_start() {
  is_in_header_ = true;
  if (options_.is_binary()) {
    take_bytes(kCopySignature.size(), written_);
    // The high flags are those that a reader must understand.
    if (written_ != kCopySignature || take_integer<uint32_t>() >> 16U != 0)
      refuse_data("the data is not in PostgreSQL's binary format");
    take_bytes(take_integer<uint32_t>(), written_);
  } else {
    if (peek() != kEnd) unread_ = without_byte_order_mark(unread_);
    const bool has_names = options_.has_header && read_row();
    for (size_t i = 0; has_names && options_.matches_header && i < fields_.size(); ++i) {
      if (!same_ignoring_case(fields_[i].text, columns_[i].name))
        refuse_data("expected " + excerpt(columns_[i].name) + ", but found " + excerpt(fields_[i].text));
    }
  }
  is_in_header_ = false;
}

bool CopyDecoder::read_row() {
  row_bytes_ = 0;
  if (peek() == kEnd) return false;
  const bool counts = !is_in_header_ || options_.matches_header;
  size_t count = 0;
  for (bool goes_on = true; goes_on; ++count) {
    if (count == fields_.size() && counts) refuse_data("extra data after last expected column");
    const size_t column = std::min(count, fields_.size() - 1);
    fields_[column].text.clear();
    written_.clear();
    goes_on = options_.format == CopyOptions::Format::kCsv ? read_csv_field(fields_[column], column)
                                                           : read_text_field(fields_[column]);
    if (count == 0 && !goes_on && written_ == kEndMarker) {
      source_ = [] { return std::string_view(); };
      unread_ = {};
      return false;
    }
  }
  if (count < fields_.size() && counts)
    refuse_data("missing data for column " + excerpt(columns_[count].name));
  return true;
}

bool CopyDecoder::read_binary_row() {
  row_bytes_ = 0;
  if (peek() == kEnd) return false;
  const auto count = take_integer<int16_t>();
  if (count == -1) {
    if (peek() != kEnd) refuse_data("data follows the end marker");
    return false;
  }
  if (std::cmp_not_equal(count, fields_.size()))
    refuse_data("it has " + std::to_string(count) + " fields for " + std::to_string(fields_.size()) +
                " columns");
  for (Field& field : fields_) {
    const auto length = take_integer<int32_t>();
    if (length < -1) refuse_data("a length is negative");
    field.is_null = length == -1;
    take_bytes(field.is_null ? 0 : static_cast<size_t>(length), field.text);
  }
  return true;
}

bool CopyDecoder::read_text_field(Field& field) {
  int byte = take();
  for (; byte != static_cast<uint8_t>(options_.delimiter) && !ends_line(byte); byte = take()) {
    written_ += static_cast<char>(byte);
    field.text += byte == '\\' ? read_escape() : static_cast<char>(byte);
  }
  field.is_null = written_ == options_.null;
  return byte == static_cast<uint8_t>(options_.delimiter);
}

char CopyDecoder::read_escape() {
  constexpr std::string_view kLetters = "bfnrtv";
  constexpr std::string_view kMeanings = "\b\f\n\r\t\v";
  if (peek() == kEnd) refuse_data("the data ends in a backslash");
  const auto take_written = [this] { return (written_ += static_cast<char>(take())).back(); };
  const char first = take_written();
  const int base = first == 'x' ? 16 : 8;
  int value = first == 'x' ? 0 : digit_value(first, base);
  if (value < 0 || (first == 'x' && digit_value(peek(), base) < 0)) {
    const size_t letter = kLetters.find(first);
    return letter == std::string_view::npos ? first : kMeanings[letter];
  }
  for (int more = 2; more > 0 && digit_value(peek(), base) >= 0; --more)
    value = (value * base) + digit_value(take_written(), base);
  return static_cast<char>(value & 0xff);
}

bool CopyDecoder::read_csv_field(Field& field, size_t column) {
  bool is_quoted = false;
  int byte = take();
  for (; byte != static_cast<uint8_t>(options_.delimiter) && !ends_line(byte); byte = take()) {
    if (byte == static_cast<uint8_t>(options_.quote)) {
      is_quoted = true;
      read_quoted(field.text);
    } else {
      field.text += static_cast<char>(byte);
    }
  }
  if (!is_quoted && field.text == kEndMarker) written_ = kEndMarker;
  field.is_null = field.text == options_.null &&
                  (is_quoted ? options_.force_null[column] : !options_.force_not_null[column]);
  return byte == static_cast<uint8_t>(options_.delimiter);
}

void CopyDecoder::read_quoted(std::string& text) {
  while (true) {
    const int byte = take();
    if (byte == kEnd) refuse_data("unterminated CSV quoted field");
    const char taken = static_cast<char>(byte);
    if (taken == options_.escape && accept(options_.quote)) {
      text += options_.quote;
    } else if (taken == options_.escape && accept(options_.escape)) {
      text += options_.escape;
    } else if (taken == options_.quote) {
      return;
    } else {
      text += taken;
    }
  }
}

void CopyDecoder::convert(Field& field, const Column& column) {
  if (options_.is_binary() || column.type.is_array) {
    converted_.clear();
    append_engine_text(converted_, column.type, field.text, options_.is_binary());
    field.text.swap(converted_);
  }
  // The engine would take a blank for NULL, as it does in a file.
  if (field.text.find_first_not_of(" \t\r\n") != std::string::npos ||
      column.type == wire_type_of(FRESHET_TYPE_TEXT))
    return;
  if (column.type.scalar->form != Form::kBytea)
    throw SqlError(kInvalidText,
                   "cannot convert " + excerpt(field.text) + " to " + column.type.scalar->in_sql);
  converted_.clear();
  append_engine_text(converted_, column.type, field.text, true);
  field.text.swap(converted_);
}

}  // namespace freshet::cli::postgres
