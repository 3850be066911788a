// CSV, TSV and JSON lines, read for a new table. The first byte chooses the options. The outcome must not
// depend on how the bytes arrive, and rows that were read must survive being written and read again.
#include "column/dictionary.h"
#include "finding.h"
#include "format/text_reader.h"
#include "format/text_writer.h"
#include "function/cast.h"

namespace freshet {
namespace {

class PieceInput final : public InputStream {
 public:
  PieceInput(std::string_view bytes, size_t piece) : bytes_(bytes), piece_(piece) {}

  Result<size_t> read(std::span<char> buffer) override {
    const size_t count = bytes_.copy(buffer.data(), std::min(buffer.size(), piece_));
    bytes_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view bytes_;
  size_t piece_;
};

class TextOutput final : public OutputStream {
 public:
  explicit TextOutput(std::string& text) : text_(&text) {}

  Status write(std::string_view bytes) override {
    *text_ += bytes;
    return {};
  }
  Status finish() override { return {}; }

 private:
  std::string* text_;
};

ReadOptions options_from(uint8_t choice) {
  ReadOptions options;
  if (choice % 4 != 0) options.format = static_cast<TextFormat>((choice % 4) - 1);
  options.header = (choice & 4) == 0;
  options.skip_errors = (choice & 8) != 0;
  if ((choice & 16) != 0) options.notation.decimal_mark = ',';
  if ((choice & 32) != 0) {
    options.notation.dates = DateOrder::kDayFirst;
    options.notation.dates_are_stated = true;
  }
  if ((choice & 64) != 0) options.null_text = "NA";
  return options;
}

struct Reading {
  std::vector<Field> fields;
  std::string values;
  // The rows as a CSV file.
  std::string written;
};

// Infers the fields if there are none.
Result<Reading> read_text(Memory& memory, PieceInput input, ReadOptions options, std::vector<Field> fields) {
  TRY_ASSIGN(const auto reader, TextReader::open(memory, input, std::move(options)));
  if (fields.empty()) {
    TRY_ASSIGN(fields, reader->infer_fields());
  }
  std::vector<TargetColumn> target;
  for (Field& field : fields) {
    if (field.type.id() == TypeId::kSymbol) field.type = Type::symbol(std::make_shared<Dictionary>(memory));
    target.push_back({field.name, field.type});
  }
  TRY(reader->bind(std::move(target)));
  Reading reading{std::move(fields)};
  TextOutput output(reading.written);
  WriteOptions writing;
  writing.header = false;
  TextWriter writer = must(TextWriter::open(output, reading.fields, writing));
  while (true) {
    TRY_ASSIGN(const TargetBatch next, reader->next());
    if (next.batch.rows == 0) break;
    must(writer.write(next.batch));
    for (size_t row = 0; row < next.batch.rows; ++row) {
      std::string line;
      for (const Vector& column : next.batch.columns) {
        if (!column.is_null(row)) append_text(line += '=', column, row);
        line += '|';
      }
      // In CSV, a row of nothing but NULL is a blank row.
      if (line.size() > next.batch.columns.size()) reading.values += line;
    }
  }
  must(writer.finish());
  for (const std::string& notice : reader->notices()) require_readable(fail(ErrorCode::kData, notice));
  if (!is_valid_utf8(reading.values)) report_finding("text that is not UTF-8 was read");
  return reading;
}

void try_text(uint8_t choice, std::string_view bytes) {
  Memory memory;
  const auto whole = read_text(memory, {bytes, SIZE_MAX}, options_from(choice), {});
  const auto pieces = read_text(memory, {bytes, 1 + (bytes.size() % 7)}, options_from(choice), {});
  require_equal("read whole and in pieces", whole ? whole->values : whole.error().message(),
                pieces ? pieces->values : pieces.error().message());
  if (!whole) {
    require_readable(whole.error());
    return;
  }
  // A zero byte in the first line is taken for a sign of another encoding.
  if (whole->values.empty() || whole->values.find('\0') != std::string::npos) return;
  ReadOptions plain;
  plain.format = TextFormat::kCsv;
  plain.delimiter = ',';
  plain.header = false;
  const Reading again = must(read_text(memory, {whole->written, SIZE_MAX}, plain, whole->fields));
  require_equal("read, and read again once written", whole->values, again.values);
}

}  // namespace
}  // namespace freshet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0) freshet::try_text(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
