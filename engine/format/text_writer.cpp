#include "format/text_writer.h"

#include <algorithm>

#include "function/cast.h"
#include "function/cast_text.h"
#include "function/json.h"

namespace freshet {
namespace {

constexpr size_t kFlushBytes = size_t{64} << 10;

bool looks_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of(" \n");
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
}

// Also whatever could mislead a reader that judges the format by the first line.
bool needs_quotes(std::string_view text, char delimiter) {
  if (text.empty() || trim(text).size() != text.size()) return true;
  if (starts_json(text) || text.starts_with("sep=") || text.starts_with(kByteOrderMark)) return true;
  return std::ranges::any_of(text, [delimiter](char c) {
    return c == delimiter || c == '"' || c == '\n' || c == '\r' ||
           (delimiter != '\t' && std::ranges::find(kUsualDelimiters, c) != kUsualDelimiters.end());
  });
}

}  // namespace

TextWriter::TextWriter(OutputStream& output, WriteOptions options, TextFormat format)
    : output_(&output),
      options_(std::move(options)),
      format_(format),
      delimiter_(options_.delimiter.value_or(format == TextFormat::kTsv ? '\t' : ',')) {}

Result<TextWriter> TextWriter::open(OutputStream& output, std::span<const Field> fields,
                                    WriteOptions options) {
  const TextFormat format = stated_format(options).value_or(TextFormat::kCsv);
  TRY(check_options(options, format));
  if (format == TextFormat::kJsonLines && options.guard_formulas) {
    return fail(ErrorCode::kInvalid, "guarding formulas does not apply to JSON lines");
  }
  TextWriter writer(output, std::move(options), format);
  TRY(writer.start(fields));
  return writer;
}

Status TextWriter::start(std::span<const Field> fields) {
  width_ = fields.size();
  for (size_t column = 0; column < width_; ++column) {
    const std::string& name = fields[column].name;
    if (format_ == TextFormat::kJsonLines) {
      if (std::ranges::any_of(fields.first(column),
                              [&](const Field& f) { return same_name(f.name, name); })) {
        return fail(ErrorCode::kInvalid, "two columns are named ", excerpt(name), ", which JSON cannot hold")
            .with_hint("rename one with AS");
      }
      std::string& key = json_keys_.emplace_back(column == 0 ? "" : ",");
      append_json_string(key, name);
      key.push_back(':');
    } else if (options_.header) {
      add_cell(name, options_.guard_formulas);
      // With no tab beside it, a comma in it would be taken for the delimiter.
      if (width_ == 1 && pending_ == name && needs_quotes(name, ',')) pending_ = quote(name, '"');
      pending_.push_back(column + 1 == width_ ? '\n' : delimiter_);
    }
  }
  return {};
}

void TextWriter::add_cell(std::string_view text, bool guarded) {
  if (guarded && looks_like_formula(text)) {
    pending_ += quote(concat('\'', text), '"');
  } else if (needs_quotes(text, delimiter_) || text == options_.null_text) {
    pending_ += quote(text, '"');
  } else {
    pending_ += text;
  }
}

void TextWriter::add_delimited_row(const Batch& batch, size_t row) {
  // A row of only delimiters would be taken for a blank one.
  bool needs_mark =
      options_.header && std::ranges::all_of(batch.columns.first(width_),
                                             [&](const Vector& vector) { return vector.is_null(row); });
  for (size_t column = 0; column < width_; ++column) {
    const Vector& vector = batch.columns[column];
    if (column != 0) pending_.push_back(delimiter_);
    if (vector.is_null(row)) {
      if (needs_mark && options_.null_text.empty() && !vector.type->is_text()) {
        pending_ += "\"\"";
        needs_mark = false;
      } else if (width_ > 1 || !trim(options_.null_text).empty()) {
        pending_ += options_.null_text;
      } else if (vector.type->is_text()) {
        // A blank line would be no row at all, and "" is the empty text.
        pending_.push_back(delimiter_);
      } else {
        pending_ += "\"\"";
      }
    } else if (vector.type->is_text()) {
      add_cell(vector.text(row), options_.guard_formulas);
    } else {
      value_.clear();
      append_text(value_, vector, row);
      // A log event's field may hold any text.
      add_cell(value_, options_.guard_formulas && looks_like_formula(value_) &&
                           !parse_real(value_, TypeId::kFloat64));
    }
  }
  pending_.push_back('\n');
}

void TextWriter::add_json_row(const Batch& batch, size_t row) {
  pending_.push_back('{');
  for (size_t column = 0; column < width_; ++column) {
    pending_ += json_keys_[column];
    append_json(pending_, batch.columns[column], row);
  }
  pending_ += "}\n";
}

Status TextWriter::write(const Batch& batch) {
  for (size_t row = 0; row < batch.rows; ++row) {
    if (format_ == TextFormat::kJsonLines) {
      add_json_row(batch, row);
    } else {
      add_delimited_row(batch, row);
    }
    if (pending_.size() >= kFlushBytes) TRY(flush());
  }
  return {};
}

Status TextWriter::flush() {
  if (!pending_.empty()) TRY(output_->write(pending_));
  pending_.clear();
  return {};
}

Status TextWriter::finish() {
  TRY(flush());
  return output_->finish();
}

}  // namespace freshet
