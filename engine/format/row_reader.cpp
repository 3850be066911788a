#include "format/row_reader.h"

#include <numeric>

#include "format/cell_converter.h"

namespace freshet {
namespace {

class FedRows final : public TargetReader {
 public:
  FedRows(Memory& memory, const RowFeed& feed, std::string name)
      : feed_(feed), name_(std::move(name)), cells_(memory), converter_(memory) {}

  Status bind(std::vector<TargetColumn> target) override {
    for (const TargetColumn& column : target) names_.push_back(column.name);
    fields_.resize(target.size());
    std::vector<size_t> places(target.size());
    std::iota(places.begin(), places.end(), 0);
    return converter_.bind(std::move(target), places);
  }

  Result<TargetBatch> next() override {
    TRY_ALLOC(cells_.reset(fields_.size(), kMostBatchBytes));
    for (size_t bytes = 0; more_ && !cells_.full() && bytes < kMostBatchBytes;) {
      TRY_ASSIGN(more_, feed_(fields_));
      if (more_) TRY(add_row(bytes));
    }
    if (cells_.rows() == 0) return TargetBatch{};
    return converter_.convert(cells_, [this](size_t row, size_t column, const Error& cause) -> Status {
      return Error(cause).within(place(cells_.line(row), column));
    });
  }

  std::vector<std::string> notices() const override { return {}; }

 private:
  static constexpr size_t kMostBatchBytes = size_t{1} << 20;

  std::string place(uint64_t row, size_t column) const {
    return concat(name_, ", row ", row, ", column ", excerpt(names_[column]));
  }

  Status add_row(size_t& bytes) {
    ++rows_;
    for (size_t column = 0; column < fields_.size(); ++column) {
      const std::string_view field = fields_[column];
      if (!is_valid_utf8(field))
        return fail(ErrorCode::kData, place(rows_, column), ": ", excerpt(field), " is not valid UTF-8");
      char* copy = cells_.allocate_text(field.size());
      TRY_ALLOC(copy);
      std::ranges::copy(field, copy);
      cells_.set(column, {copy, field.size()},
                 field.data() == nullptr ? CellKind::kNull : CellKind::kUntyped);
      bytes += field.size();
    }
    cells_.add_row(rows_);
    return {};
  }

  const RowFeed& feed_;
  std::string name_;
  Cells cells_;
  CellConverter converter_;
  std::vector<std::string> names_;
  std::vector<std::string_view> fields_;
  uint64_t rows_ = 0;
  bool more_ = true;
};

}  // namespace

std::unique_ptr<TargetReader> read_fed_rows(Memory& memory, const RowFeed& feed, std::string name) {
  return std::make_unique<FedRows>(memory, feed, std::move(name));
}

}  // namespace freshet
