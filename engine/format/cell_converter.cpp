#include "format/cell_converter.h"

namespace freshet {

Status CellConverter::bind(std::vector<TargetColumn> target, std::span<const size_t> places,
                           std::span<const Notation> notations) {
  target_ = std::move(target);
  vectors_.resize(target_.size());
  omitted_.resize(target_.size());
  for (size_t column = 0; column < places.size(); ++column) {
    if (places[column] == kUnused) continue;
    const Type& type = target_[places[column]].type;
    TRY_ASSIGN(auto converter, Converter::bind(kept_.memory(), TypeId::kText, type));
    Source& source = sources_.emplace_back(Source{column, places[column], std::move(converter)});
    if (notations.empty() || !Notation::applies_to(type)) continue;
    source.notation = notations[column];
    source.standardises = source.notation->misleads_casts(type);
  }
  for (size_t place = 0; place < target_.size(); ++place) {
    if (std::ranges::find(places, place) == places.end()) absent_.push_back(place);
  }
  return {};
}

// False if some cell is bad.
Result<bool> CellConverter::cast_column(Source& source, Cells& cells) {
  TRY_ASSIGN(const bool is_clear, source.standardises ? source.notation->standardise(
                                                            cells, source.column, target_[source.place].type)
                                                      : true);
  Result<Vector> converted = source.converter.convert(source.texts, cells.rows());
  if (converted) {
    vectors_[source.place] = *converted;
    return is_clear;
  }
  if (converted.error().code() == ErrorCode::kMemory) return std::move(converted.error());
  if (!source.notation || std::exchange(source.standardises, true)) return false;
  return cast_column(source, cells);
}

// Converts all but the symbols, which cannot be bad and must not be interned for rows that are dropped.
// False if some cell is bad.
Result<bool> CellConverter::convert_fallible(Cells& cells) {
  bool all_good = true;
  for (Source& source : sources_) {
    const TargetColumn& target = target_[source.place];
    if (target.type.id() == TypeId::kJson) TRY_ALLOC(cells.quote_strings(source.column));
    source.texts = cells.vector(source.column, target.type.is_text());
    source.has_bad_cell = false;
    if (target.not_null && source.texts.nulls != nullptr) {
      for (size_t row = 0; row < cells.rows() && !source.has_bad_cell; ++row) {
        source.has_bad_cell = source.texts.is_null(row) && !check_cell(source, cells, row);
      }
    }
    if (target.type.id() != TypeId::kSymbol) {
      TRY_ASSIGN(const bool is_good, cast_column(source, cells));
      source.has_bad_cell = source.has_bad_cell || !is_good;
    }
    all_good = all_good && !source.has_bad_cell;
  }
  return all_good;
}

Status CellConverter::check_cell(Source& source, const Cells& cells, size_t row) {
  const TargetColumn& target = target_[source.place];
  if (source.texts.is_null(row)) {
    const bool omitted = cells.kinds(source.column)[row] == CellKind::kOmitted;
    if (!target.not_null || (omitted && target.has_default)) return {};
    return fail(ErrorCode::kData, "the value is ", omitted ? "missing" : "NULL",
                ", but the column is NOT NULL");
  }
  if (source.standardises && cells.kinds(source.column)[row] < CellKind::kNested)
    TRY(source.notation->standardise(source.texts.text(row), target.type));
  if (!target.type.is_text() || target.type.is_enum())
    TRY(source.converter.convert(source.texts.skip(row), 1));
  return {};
}

Status CellConverter::drop_bad_rows(Cells& cells, const Reject& reject) {
  kept_.clear();
  TRY_ALLOC(kept_.reserve(cells.rows()));
  for (size_t row = 0; row < cells.rows(); ++row) {
    bool good = true;
    for (Source& source : sources_) {
      if (!good || !source.has_bad_cell) continue;
      Status checked = check_cell(source, cells, row);
      if (checked) continue;
      if (checked.error().code() == ErrorCode::kMemory) return checked;
      TRY(reject(row, source.column, checked.error()));
      good = false;
    }
    if (good) kept_.push_reserved(static_cast<uint32_t>(row));
  }
  cells.keep(kept_);
  return {};
}

Status CellConverter::mark_omitted(const Cells& cells) {
  const size_t rows = cells.rows();
  TRY_ALLOC(omitted_flags_.resize(rows * (sources_.size() + 1)));
  uint8_t* flags = omitted_flags_.data();
  if (!absent_.empty()) {
    TRY_ALLOC(zeros_.resize(rows, {}));
    std::fill_n(flags, rows, 1);
  }
  for (const size_t place : absent_) {
    vectors_[place] = {&target_[place].type, zeros_.data(), flags};
    omitted_[place] = flags;
  }
  for (const Source& source : sources_) {
    flags += rows;
    omitted_[source.place] = nullptr;
    if (source.texts.nulls == nullptr) continue;
    const CellKind* kinds = cells.kinds(source.column);
    for (size_t row = 0; row < rows; ++row) {
      flags[row] = kinds[row] == CellKind::kOmitted ? 1 : 0;
      if (flags[row] != 0) omitted_[source.place] = flags;
    }
  }
  return {};
}

Result<TargetBatch> CellConverter::convert(Cells& cells, const Reject& reject) {
  TRY_ASSIGN(const bool all_good, convert_fallible(cells));
  if (!all_good) {
    TRY(drop_bad_rows(cells, reject));
    if (cells.rows() == 0) return TargetBatch{};
  }
  for (Source& source : sources_) {
    const Type& type = target_[source.place].type;
    if (all_good && type.id() != TypeId::kSymbol) continue;
    if (!all_good) source.texts = cells.vector(source.column, type.is_text());
    TRY_ASSIGN(vectors_[source.place], source.converter.convert(source.texts, cells.rows()));
  }
  TRY(mark_omitted(cells));
  return TargetBatch{{vectors_, cells.rows()}, omitted_};
}

}  // namespace freshet
