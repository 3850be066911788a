#include "task/reshaper.h"

namespace freshet {

Reshaper::Reshaper(Memory& memory, const Relation& from, std::span<const Field> to, size_t time_field)
    : time_source_(from.timestamp_column()), time_field_(time_field), made_(memory, types_of(to)) {
  for (const Field& field : to) sources_.push_back(from.find_column(field.name));
}

Status Reshaper::fill(size_t column, const Batch& rows, int64_t time) {
  Column& made = made_[column];
  if (sources_[column]) {
    const Vector& symbols = rows.columns[*sources_[column]];
    for (size_t row = 0; row < rows.rows; ++row)
      TRY_ALLOC(symbols.is_null(row) ? made.push_nulls(1) : made.push(symbols.text(row)));
    return {};
  }
  if (column != time_field_) {
    TRY_ALLOC(made.push_nulls(rows.rows));
    return {};
  }
  for (size_t row = 0; row < rows.rows; ++row) {
    if (time_source_) {
      const Vector& ticks = rows.columns[*time_source_];
      time = TimeScale(*ticks.type).micros_at(ticks.values<int64_t>()[row]) / kMicrosPerMilli;
    }
    TRY_ALLOC(made.push(std::max<int64_t>(time, 0)));
  }
  return {};
}

Result<std::vector<Vector>*> Reshaper::reshape(const Batch& rows, int64_t time) {
  made_.clear();
  vectors_.clear();
  for (size_t i = 0; i < sources_.size(); ++i) {
    const bool is_as_given = sources_[i] && rows.columns[*sources_[i]].type->id() != TypeId::kSymbol;
    if (!is_as_given) TRY(fill(i, rows, time));
    vectors_.push_back(is_as_given ? rows.columns[*sources_[i]] : made_[i].vector());
  }
  return &vectors_;
}

}  // namespace freshet
