// Filling gaps: a row for each bucket and each key, with the keys in the order in which they first appear.
#include "base/limits.h"
#include "exec/join_keys.h"
#include "exec/operator.h"
#include "function/interpolation.h"

namespace freshet {
namespace {

class GapFiller final : public Operator {
 public:
  GapFiller(Runtime& runtime, const Plan& plan)
      : step_(*plan.as<FillStep>()),
        types_(types_of(plan.fields)),
        key_count_(types_.size() - step_.fillers.size() - 1),
        settings_(runtime, step_.settings),
        keys_(runtime.memory, std::span(types_).subspan(1, key_count_)),
        held_(runtime.memory, types_),
        output_(runtime.memory, types_),
        row_keys_(runtime.memory),
        next_(runtime.memory),
        places_(runtime.memory),
        cells_(runtime.memory),
        rows_(runtime.memory) {}

  Result<Batch> push(const Batch& input) override {
    TRY_ASSIGN(const Selection ids, keys_.intern(input.columns.subspan(1, key_count_), input.rows));
    TRY_ALLOC(held_.append(input) && row_keys_.append(ids));
    return Batch{};
  }

  Result<Batch> drain() override {
    if (!std::exchange(started_, true)) TRY(start());
    // A LIMIT may want only the first rows of too many.
    if (++batches_ > kBatchesBeforeRefusal) TRY(Status(size_));
    output_.clear();
    cells_.clear();
    while (cells_.size() < kBatchRows) {
      const bool in_range = !places_.empty() && bucket_ < range_.end;
      if (key_ == 0 && rows_given_ < null_row() && (!in_range || time_of(rows_given_) < bucket_)) {
        TRY_ALLOC(add_cell(row_keys_[rows_given_], time_of(rows_given_)));
        continue;
      }
      if (!in_range) break;
      TRY_ALLOC(add_cell(key_, bucket_));
      if (++key_ < places_.size()) continue;
      key_ = 0;
      bucket_ = range_.steps.next(bucket_);
    }
    if (cells_.empty()) return Batch{};
    TRY_ALLOC(rows_.resize(cells_.size()));
    for (size_t i = 0; i < cells_.size(); ++i) rows_[i] = cells_[i].key;
    const Batch keys = keys_.keys(0, keys_.size());
    for (size_t i = 0; i < key_count_; ++i) TRY_ALLOC(output_[i + 1].append(keys.columns[i], rows_));
    for (size_t i = 0; i < step_.fillers.size(); ++i) TRY(fill(1 + key_count_ + i, step_.fillers[i]));
    output_.set_rows(cells_.size());
    return output_.batch();
  }

  void close() override {
    keys_ = KeyTable(next_.memory(), std::span(types_).subspan(1, key_count_));
    held_.release();
    row_keys_.release();
    next_.release();
    places_.release();
    started_ = false;
    key_ = 0;
    rows_given_ = 0;
    batches_ = 0;
  }

 private:
  using Kind = FillStep::Filler::Kind;

  static constexpr size_t kBatchesBeforeRefusal = 16;

  // A key's last row up to a bucket, and its first after it.
  struct Place {
    uint32_t before;
    uint32_t after;
  };

  struct Cell {
    uint32_t key;
    Place place;
  };

  // After the input's rows come one of NULLs, and one of the constants.
  uint32_t null_row() const { return static_cast<uint32_t>(row_keys_.size()); }
  int64_t time_of(uint32_t row) const { return held_[0].vector().values<int64_t>()[row]; }

  bool add_cell(uint32_t key, int64_t bucket) {
    Place& place = places_[key];
    if (place.after != null_row() && time_of(place.after) == bucket) {
      place = {place.after, next_[place.after]};
      ++rows_given_;
    }
    return cells_.push({key, place}) && output_[0].push(bucket);
  }

  Status find_range() {
    TRY_ASSIGN(const Batch settings, settings_.evaluate({{}, 1}));
    std::vector<Value> values;
    values.reserve(settings.columns.size());
    for (const Vector& setting : settings.columns) values.push_back(Value::at(setting, 0));
    std::optional<Period> rows;
    if (!row_keys_.empty()) {
      // NULLs are last.
      if (held_[0].vector().is_null(null_row() - 1))
        return fail(ErrorCode::kData, "invalid time_bucket_gapfill argument: ts cannot be NULL")
            .with_hint("leave out such rows in WHERE");
      rows = {time_of(0), std::min(time_of(null_row() - 1), INT64_MAX - 1) + 1};
    }
    TRY_ASSIGN(range_, step_.range(values, rows));
    bucket_ = range_.steps.first;
    return {};
  }

  // Buckets differ little in width, though the first may start at the earliest time there is.
  Status check_size() const {
    const int64_t second = bucket_ < range_.end ? range_.steps.next(bucket_) : INT64_MAX;
    if (second >= range_.end) return {};
    const auto between_times = [](int64_t from, int64_t to) {
      return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
    };
    const uint64_t buckets =
        between_times(bucket_, range_.end) / between_times(second, range_.steps.next(second));
    if (keys_.size() == 0 && key_count_ != 0) return {};
    if (buckets <= kMostFilledRows / (key_count_ == 0 ? 1 : keys_.size())) return {};
    return past_limit("filling gaps may give", kMostFilledRows, "rows")
        .with_hint("use wider buckets, fewer keys or a shorter range of time");
  }

  Status start() {
    TRY(find_range());
    size_ = check_size();
    TRY_ALLOC(places_.resize(key_count_ == 0 ? 1 : keys_.size(), {null_row(), null_row()}) &&
              next_.resize(null_row()));
    for (uint32_t row = null_row(); row-- > 0;)
      next_[row] = std::exchange(places_[row_keys_[row]].after, row);
    TRY_ALLOC(append_null_rows(held_, 1));
    for (size_t i = 0; i < step_.fillers.size(); ++i) {
      const FillStep::Filler& filler = step_.fillers[i];
      Column& values = held_[1 + key_count_ + i];
      if (filler.kind == Kind::kConstant) TRY_ALLOC(values.append(filler.constant.vector(), 1));
      if (filler.kind == Kind::kLastKnown) TRY_ALLOC(carry_over_nulls(values));
    }
    return {};
  }

  bool carry_over_nulls(Column& column) const {
    const Vector values = column.vector();
    Buffer<uint32_t> sources(column.memory());
    if (!sources.resize(column.size(), null_row())) return false;
    for (uint32_t row = 0; row < null_row(); ++row) {
      if (!values.is_null(row)) sources[row] = row;
      if (next_[row] != null_row()) sources[next_[row]] = sources[row];
    }
    Column carried(column.memory(), column.type());
    if (!carried.append(values, sources)) return false;
    column = std::move(carried);
    return true;
  }

  Status fill(size_t column, const FillStep::Filler& filler) {
    const int64_t* buckets = output_[0].values<int64_t>();
    const Vector values = held_[column].vector();
    const uint32_t missing = null_row() + (filler.kind == Kind::kConstant ? 1 : 0);
    const bool carries = filler.kind == Kind::kPrevious || filler.kind == Kind::kLastKnown;
    const auto is_gap = [&](size_t i) {
      return cells_[i].place.before == null_row() || time_of(cells_[i].place.before) != buckets[i];
    };
    for (size_t i = 0; i < cells_.size(); ++i) {
      const Place place = cells_[i].place;
      rows_[i] = filler.kind == Kind::kNext ? place.after : (carries || !is_gap(i) ? place.before : missing);
    }
    Column& results = output_[column];
    TRY_ALLOC(results.append(values, rows_));
    for (size_t i = 0; i < cells_.size() && filler.kind == Kind::kLinear; ++i) {
      const Place place = cells_[i].place;
      if (!is_gap(i) || values.is_null(place.before) || values.is_null(place.after)) continue;
      if (values.type->is_real()) {
        results.values<double>()[i] = between<double>(values, place, buckets[i]);
      } else {
        TRY_ASSIGN(results.values<int64_t>()[i], between<int64_t>(values, place, buckets[i]));
      }
      results.null_flags()[i] = 0;
    }
    return {};
  }

  template <class T>
  std::conditional_t<std::is_same_v<T, double>, double, Result<T>> between(const Vector& values, Place place,
                                                                           int64_t time) const {
    const auto point = [&](uint32_t row) { return TimedValue<T>{time_of(row), values.values<T>()[row]}; };
    return interpolated(time, point(place.before), point(place.after), *values.type);
  }

  FillStep step_;
  std::vector<Type> types_;
  size_t key_count_;
  Evaluator settings_;
  KeyTable keys_;
  Chunk held_;
  Chunk output_;
  Buffer<uint32_t> row_keys_;
  // The next row of each row's key.
  Buffer<uint32_t> next_;
  Buffer<Place> places_;
  Buffer<Cell> cells_;
  Buffer<uint32_t> rows_;
  bool started_ = false;
  Status size_;
  size_t batches_ = 0;
  int64_t bucket_ = 0;
  FillStep::Range range_;
  uint32_t rows_given_ = 0;
  uint32_t key_ = 0;
};

}  // namespace

OperatorPtr make_fill(Runtime& runtime, const Plan& plan) {
  return std::make_unique<GapFiller>(runtime, plan);
}

}  // namespace freshet
