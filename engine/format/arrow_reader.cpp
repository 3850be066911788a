#include "format/arrow_reader.h"

#include "format/arrow_column.h"

namespace freshet {
namespace {

Status check_struct(const ArrowSchema& schema) {
  if (!is_live(&schema) || schema.n_children < 0 || (schema.n_children > 0 && schema.children == nullptr)) {
    return fail(ErrorCode::kMisuse, "the Arrow schema is released or malformed");
  }
  if (std::string_view(schema.format) != "+s") {
    return fail(ErrorCode::kMisuse, "expected an Arrow struct (a record batch) but found the format ",
                excerpt(schema.format));
  }
  return {};
}

Error unknown_column(std::string_view name, std::span<const TargetColumn> target) {
  std::vector<std::string_view> names;
  for (const TargetColumn& column : target) names.push_back(column.name);
  return fail(ErrorCode::kNotFound, "the table has no column ", excerpt(name))
      .with_hint(did_you_mean(name, names));
}

}  // namespace

Result<std::vector<Field>> arrow_fields(const ArrowSchema& schema) {
  TRY(check_struct(schema));
  std::vector<Field> fields;
  for (int64_t i = 0; i < schema.n_children; ++i) {
    TRY_ASSIGN(Type type, arrow_type(schema.children[i]));
    fields.push_back({std::string(name_of(*schema.children[i])), std::move(type)});
  }
  return fields;
}

ArrowReader::ArrowReader(Memory& memory, std::vector<TargetColumn> target)
    : target_(std::move(target)),
      vectors_(target_.size()),
      omitted_(target_.size()),
      ones_(memory),
      zeros_(memory) {}

ArrowReader::~ArrowReader() = default;

bool ArrowReader::is_bound_to(const ArrowSchema& schema) const {
  if (!bound_ || std::cmp_not_equal(schema.n_children, columns_.size())) return false;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!columns_[i].is_bound_to(schema.children[i])) return false;
  }
  return true;
}

Status ArrowReader::bind(const ArrowSchema& schema) {
  bound_ = false;
  columns_.clear();
  places_.clear();
  absent_.clear();
  TRY_ASSIGN(const std::vector<Field> fields, arrow_fields(schema));
  if (fields.empty()) return fail(ErrorCode::kInvalid, "the Arrow schema has no columns");
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string& name = fields[i].name;
    const auto found = std::ranges::find_if(
        target_, [&](const TargetColumn& column) { return same_name(column.name, name); });
    if (found == target_.end()) return unknown_column(name, target_);
    const auto place = static_cast<size_t>(found - target_.begin());
    if (std::ranges::find(places_, place) != places_.end()) {
      return fail(ErrorCode::kInvalid, "the Arrow schema names the column ", excerpt(name), " twice");
    }
    TRY_ASSIGN(ArrowColumn column, ArrowColumn::bind(ones_.memory(), *schema.children[i], found->type));
    columns_.push_back(std::move(column));
    places_.push_back(place);
    omitted_[place] = nullptr;
  }
  for (size_t place = 0; place < target_.size(); ++place) {
    if (std::ranges::find(places_, place) != places_.end()) continue;
    if (target_[place].not_null && !target_[place].has_default) {
      return fail(ErrorCode::kConstraint, "column ", excerpt(target_[place].name),
                  " is NOT NULL, but the Arrow schema lacks it");
    }
    absent_.push_back(place);
  }
  bound_ = true;
  return {};
}

Status ArrowReader::open(const ArrowSchema& schema, const ArrowArray& array) {
  array_ = nullptr;
  TRY(check_struct(schema));
  if (!is_bound_to(schema)) TRY(bind(schema));
  TRY(check_arrow_array(&array, ArrowEncoding::Storage::kStruct, 0));
  if (array.n_children != schema.n_children || array.children == nullptr) {
    return fail(ErrorCode::kMisuse, "the Arrow array does not have the ", schema.n_children,
                " children of its schema");
  }
  for (size_t i = 0; i < columns_.size(); ++i) TRY(columns_[i].open(array, array.children[i]));
  array_ = &array;
  done_ = 0;
  return {};
}

Status ArrowReader::fill_omitted(size_t rows) {
  if (ones_.size() < rows) {
    TRY_ALLOC(zeros_.resize(rows, {}));
    TRY_ALLOC(ones_.resize(rows, 1));
  }
  for (const size_t place : absent_) {
    vectors_[place] = {&target_[place].type, zeros_.data(), ones_.data()};
    omitted_[place] = ones_.data();
  }
  return {};
}

Result<TargetBatch> ArrowReader::next() {
  if (array_ == nullptr) return TargetBatch{};
  const size_t rows = std::min(kLargestWrite, static_cast<size_t>(array_->length) - done_);
  if (rows == 0) return TargetBatch{};
  for (size_t i = 0; i < columns_.size(); ++i) {
    Vector& vector = vectors_[places_[i]];
    TRY_ASSIGN(vector, columns_[i].read(done_, rows));
    if (vector.nulls == nullptr || !target_[places_[i]].not_null) continue;
    if (const auto row = static_cast<size_t>(std::find(vector.nulls, vector.nulls + rows, 1) - vector.nulls);
        row < rows) {
      return columns_[i].at_row(fail(ErrorCode::kConstraint, "the value is NULL, but the column is NOT NULL"),
                                done_ + row);
    }
  }
  if (!absent_.empty()) TRY(fill_omitted(rows));
  done_ += rows;
  return TargetBatch{{vectors_, rows}, omitted_};
}

}  // namespace freshet
