#include "format/arrow_column.h"

#include <cstring>

#include "base/simd.h"
#include "column/decimal.h"
#include "column/dictionary.h"
#include "column/nested.h"
#include "time/calendar.h"

namespace freshet {
namespace {

using Storage = ArrowEncoding::Storage;

// A longer dictionary shares them, as a slot for each entry would miss the processor's caches.
constexpr size_t kMostEntrySlots = 65536;
constexpr size_t kFetchedTogether = 256;

template <class T>
void widen(const void* values, size_t first, std::span<int64_t> wide) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8_t is a number here.
  for (size_t i = 0; i < wide.size(); ++i) wide[i] = static_cast<int64_t>(load<T>(values, first + i));
}

// The first row that is not NULL and not within the bounds, or `rows`.
size_t find_outside(const int64_t* values, const uint8_t* nulls, size_t rows, int64_t least, int64_t most) {
  if (all_within({values, rows}, least, most)) return rows;
  const uint64_t span = static_cast<uint64_t>(most) - static_cast<uint64_t>(least);
  for (size_t row = 0; row < rows; ++row) {
    if (static_cast<uint64_t>(values[row]) - static_cast<uint64_t>(least) > span) [[unlikely]] {
      if (nulls == nullptr || nulls[row] == 0) return row;
    }
  }
  return rows;
}

// What lies under a NULL may wrap around.
int64_t scale_up(int64_t value, int32_t multiplier) {
  return static_cast<int64_t>(static_cast<uint64_t>(value) * static_cast<uint64_t>(multiplier));
}

}  // namespace

ArrowColumn::ArrowColumn(Memory& memory, const ArrowSchema& schema, const Type& decoded, Converter converter)
    : name_(name_of(schema)),
      format_(schema.format),
      encoding_(find_encoding(schema.format)),
      entry_encoding_(schema.dictionary == nullptr ? nullptr : find_encoding(schema.dictionary->format)),
      fixed_size_(fixed_size_of(schema.format)),
      decoded_(memory, decoded),
      converter_(std::move(converter)),
      nulls_(memory),
      integers_(memory),
      codes_(memory),
      used_entries_(memory),
      entry_places_(memory),
      entry_codes_(memory),
      entry_nulls_(memory),
      entry_texts_(memory) {}

Result<ArrowColumn> ArrowColumn::bind(Memory& memory, const ArrowSchema& schema, const Type& target) {
  TRY_ASSIGN(Type decoded, arrow_type(&schema));
  const bool interns_entries = schema.dictionary != nullptr && target.id() == TypeId::kSymbol;
  if (interns_entries || decoded.id() == TypeId::kNull) decoded = target;
  auto converter = Converter::bind(memory, decoded, target);
  if (!converter) return std::move(converter.error()).within(concat("column ", excerpt(name_of(schema))));
  ArrowColumn column(memory, schema, decoded, std::move(*converter));
  for (size_t i = 0; Type(column.encoding_->type).is_nested() && i < decoded.fields().size(); ++i) {
    TRY_ASSIGN(ArrowColumn child, bind(memory, *schema.children[i], decoded.fields()[i].type));
    column.children_.push_back(std::move(child));
  }
  return column;
}

bool ArrowColumn::is_bound_to(const ArrowSchema* schema) const {
  if (!is_live(schema) || format_ != schema->format || name_ != name_of(*schema)) return false;
  for (size_t i = 0; i < children_.size(); ++i) {
    if (std::cmp_not_equal(schema->n_children, children_.size()) || schema->children == nullptr ||
        !children_[i].is_bound_to(schema->children[i]))
      return false;
  }
  const ArrowSchema* entries = schema->dictionary;
  if (entry_encoding_ == nullptr) return entries == nullptr;
  return is_live(entries) && entries->dictionary == nullptr && entry_encoding_->format == entries->format;
}

Error ArrowColumn::at_row(Error error, size_t row) const {
  if (error.code() == ErrorCode::kMemory) return error;
  return std::move(error).within(concat("row ", row + 1, ", column ", excerpt(name_)));
}

Status ArrowColumn::open(const ArrowArray& parent, const ArrowArray* array) {
  Status checked = check_arrow_array(array, encoding_->storage, parent.offset + parent.length);
  if (checked && entry_encoding_ != nullptr) {
    checked = check_arrow_array(array->dictionary, entry_encoding_->storage, 0);
  }
  if (checked && !children_.empty()) checked = open_children(*array);
  if (!checked) return std::move(checked.error()).within(concat("column ", excerpt(name_)));
  parent_ = &parent;
  array_ = array;
  if (entry_encoding_ == nullptr) return {};
  TRY(forget_entries());
  const auto slots = std::min<uint64_t>(static_cast<uint64_t>(array->dictionary->length), kMostEntrySlots);
  TRY_ALLOC(entry_places_.resize(std::bit_ceil(static_cast<size_t>(slots)), 0));
  return {};
}

// It empties only the slots that are in use, so that a short batch does not pay for a long dictionary.
Status ArrowColumn::forget_entries() {
  for (size_t place = 1; place < used_entries_.size(); ++place)
    entry_places_[used_entries_[place] & (entry_places_.size() - 1)] = 0;
  TRY_ALLOC(used_entries_.resize(1, SIZE_MAX) && entry_codes_.resize(1, Dictionary::kNullCode) &&
            entry_texts_.resize(1, {}));
  return {};
}

Status ArrowColumn::open_children(const ArrowArray& array) {
  // Elements are not in step with the rows of their list.
  static constexpr ArrowArray kNoParent{};
  if (std::cmp_not_equal(array.n_children, children_.size()) || array.children == nullptr)
    return fail(ErrorCode::kMisuse, "the Arrow array does not have the children of its schema");
  for (size_t i = 0; i < children_.size(); ++i)
    TRY(children_[i].open(encoding_->type == TypeId::kList ? kNoParent : array, array.children[i]));
  return {};
}

// A row that is NULL in the parent is NULL in every column.
Result<const uint8_t*> ArrowColumn::read_nulls(size_t rows) {
  const bool all_null = encoding_->storage == Storage::kNone;
  const void* own = all_null ? nullptr : validity_of(*array_);
  const void* parents = validity_of(*parent_);
  if (!all_null && own == nullptr && parents == nullptr) return nullptr;
  nulls_.clear();
  TRY_ALLOC(nulls_.resize(rows, all_null ? 1 : 0));
  uint8_t* nulls = nulls_.data();
  const auto add_nulls = [rows, nulls](const void* validity, size_t first) {
    if (validity == nullptr) return;
    for (size_t row = 0; row < rows; ++row) nulls[row] |= load_bit(validity, first + row) ^ 1U;
  };
  add_nulls(own, first_);
  add_nulls(parents, static_cast<size_t>(parent_->offset) + first_row_);
  return std::memchr(nulls, 1, rows) == nullptr ? nullptr : nulls;
}

Result<const int64_t*> ArrowColumn::read_integers(size_t rows, const uint8_t* nulls) {
  const void* values = array_->buffers[1];
  const Storage storage = encoding_->storage;
  if (storage == Storage::kInt64 && is_aligned(values)) return static_cast<const int64_t*>(values) + first_;
  TRY_ALLOC(integers_.resize(rows));
  switch (storage) {
    case Storage::kInt8: widen<int8_t>(values, first_, integers_); break;
    case Storage::kInt16: widen<int16_t>(values, first_, integers_); break;
    case Storage::kInt32: widen<int32_t>(values, first_, integers_); break;
    case Storage::kUInt8: widen<uint8_t>(values, first_, integers_); break;
    case Storage::kUInt16: widen<uint16_t>(values, first_, integers_); break;
    case Storage::kUInt32: widen<uint32_t>(values, first_, integers_); break;
    default: widen<int64_t>(values, first_, integers_); break;
  }
  if (decoded_.type().is_uint64()) {
    for (int64_t& value : integers_) value = hold_uint64(static_cast<uint64_t>(value));
  } else if (storage == Storage::kUInt64) {
    if (const size_t row = find_outside(integers_.data(), nulls, rows, 0, INT64_MAX); row < rows) {
      return at_row(
          fail(ErrorCode::kOverflow, static_cast<uint64_t>(integers_[row]), " is out of range for BIGINT"),
          first_row_ + row);
    }
  }
  return integers_.data();
}

// Dates, timestamps and durations. An instant rounds down, and a duration toward zero.
Result<const void*> ArrowColumn::read_times(size_t rows, const uint8_t* nulls) {
  TRY_ASSIGN(const int64_t* stored, read_integers(rows, nulls));
  const TypeId type = encoding_->type;
  const int32_t multiplier = encoding_->multiplier;
  const int32_t divisor = encoding_->divisor;
  const int64_t* values = stored;
  if (type != TypeId::kInterval && (multiplier != 1 || divisor != 1)) {
    auto* scaled = decoded_.extend<int64_t>(rows);
    TRY_ALLOC(scaled);
    values = scaled;
    for (size_t row = 0; row < rows; ++row) {
      scaled[row] = divisor == 1 ? scale_up(stored[row], multiplier) : floor_div(stored[row], divisor);
    }
  }
  std::pair<int64_t, int64_t> range = {INT64_MIN, INT64_MAX};
  if (type == TypeId::kDate) range = {kMinDate, kMaxDate};
  if (type == TypeId::kTimestamp) range = {kMinTimestamp, kMaxTimestamp};
  const size_t bad = find_outside(multiplier == 1 ? values : stored, nulls, rows, range.first / multiplier,
                                  range.second / multiplier);
  if (bad < rows) {
    return at_row(fail(ErrorCode::kOverflow, stored[bad], " in the Arrow format ", excerpt(format_),
                       " is out of range for ", Type(type).name()),
                  first_row_ + bad);
  }
  if (type != TypeId::kInterval) return values;
  auto* intervals = decoded_.extend<Interval>(rows);
  TRY_ALLOC(intervals);
  for (size_t row = 0; row < rows; ++row)
    intervals[row] = {0, 0, scale_up(stored[row], multiplier) / divisor};
  return intervals;
}

Result<const void*> ArrowColumn::read_intervals(size_t rows) {
  const void* values = array_->buffers[1];
  auto* intervals = decoded_.extend<Interval>(rows);
  TRY_ALLOC(intervals);
  for (size_t row = 0; row < rows; ++row) {
    const size_t at = first_ + row;
    if (encoding_->storage == Storage::kMonths) {
      intervals[row] = {load<int32_t>(values, at), 0, 0};
    } else if (encoding_->storage == Storage::kDayTime) {
      intervals[row] = {0, load<int32_t>(values, 2 * at),
                        load<int32_t>(values, (2 * at) + 1) * kMicrosPerMilli};
    } else {
      const auto value = load<MonthDayNano>(values, at);
      intervals[row] = {value.months, value.days, value.nanos / kNanosPerMicro};
    }
  }
  return intervals;
}

Result<const void*> ArrowColumn::read_reals(size_t rows) {
  const void* values = array_->buffers[1];
  const bool wide = encoding_->storage == Storage::kFloat64;
  if (wide && is_aligned(values)) return static_cast<const double*>(values) + first_;
  auto* reals = decoded_.extend<double>(rows);
  TRY_ALLOC(reals);
  const size_t first = first_;
  for (size_t row = 0; row < rows; ++row) {
    reals[row] = wide ? load<double>(values, first + row) : load<float>(values, first + row);
  }
  return reals;
}

Result<const void*> ArrowColumn::read_texts(size_t rows, const uint8_t* nulls) {
  auto* texts = decoded_.extend<std::string_view>(rows);
  TRY_ALLOC(texts);
  size_t bad_row = 0;
  Status read = load_texts(*array_, *encoding_, first_, nulls, {texts, rows}, bad_row);
  if (!read) return at_row(std::move(read.error()), first_row_ + bad_row);
  return texts;
}

Result<const void*> ArrowColumn::read_fixed_bytes(size_t rows, const uint8_t* nulls) {
  auto* values = decoded_.extend<std::string_view>(rows);
  TRY_ALLOC(values);
  const char* bytes = static_cast<const char*>(array_->buffers[1]) + (first_ * fixed_size_);
  for (size_t row = 0; row < rows; ++row)
    values[row] = {bytes + (row * fixed_size_), nulls != nullptr && nulls[row] != 0 ? 0 : fixed_size_};
  return values;
}

Result<const void*> ArrowColumn::read_decimals(size_t rows, const uint8_t* nulls) {
  TRY_ALLOC(decoded_.push_nulls(rows));
  for (size_t row = 0; row < rows; ++row) {
    if (nulls != nullptr && nulls[row] != 0) continue;
    const uint8_t* bytes = static_cast<const uint8_t*>(array_->buffers[1]) + ((first_ + row) * fixed_size_);
    std::array<uint64_t, 4> words{};
    words.fill(bytes[fixed_size_ - 1] >= 0x80 ? UINT64_MAX : 0);
    std::memcpy(words.data(), bytes, fixed_size_);
    if (!has_digits(Int256(words), decoded_.type().precision()))
      return at_row(fail(ErrorCode::kOverflow, "the value is out of range for ", decoded_.type().name()),
                    first_row_ + row);
    TRY_ALLOC(set_decimal(decoded_, row, Int256(words)));
  }
  return decoded_.vector().data;
}

Result<Vector> ArrowColumn::read_child(ArrowColumn& child, size_t first, size_t rows) {
  if (rows == 0) return Vector{};
  Result<Vector> values = child.read(first, rows);
  if (values || values.error().code() == ErrorCode::kMemory) return values;
  return std::move(values.error()).within(concat("column ", excerpt(name_)));
}

Result<const void*> ArrowColumn::read_lists(size_t rows, const uint8_t* nulls) {
  const auto offset_at = [&](size_t row) -> uint64_t {
    if (encoding_->storage == Storage::kFixedList) return uint64_t{first_ + row} * fixed_size_;
    return static_cast<uint64_t>(encoding_->storage == Storage::kList32
                                     ? load<int32_t>(array_->buffers[1], first_ + row)
                                     : load<int64_t>(array_->buffers[1], first_ + row));
  };
  for (size_t row = 0; row < rows; ++row) {
    if (offset_at(row) > offset_at(row + 1) ||
        std::cmp_greater(offset_at(row + 1), array_->children[0]->length))
      return at_row(fail(ErrorCode::kMisuse, "the offsets of the list are not within its elements"),
                    first_row_ + row);
  }
  const auto place = [&](size_t row) { return static_cast<size_t>(offset_at(row) - offset_at(0)); };
  TRY_ASSIGN(const Vector elements, read_child(children_[0], static_cast<size_t>(offset_at(0)), place(rows)));
  Buffer<char> bytes(decoded_.memory());
  for (size_t row = 0; row < rows; ++row) {
    bytes.clear();
    if (nulls == nullptr || nulls[row] == 0)
      TRY_ALLOC(append_members(bytes, {&elements, 1}, place(row), place(row + 1)));
    TRY_ALLOC(decoded_.push(std::string_view(bytes.data(), bytes.size())));
  }
  return decoded_.vector().data;
}

Result<const void*> ArrowColumn::read_structs(size_t rows) {
  std::vector<Vector> fields;
  for (ArrowColumn& child : children_) {
    TRY_ASSIGN(fields.emplace_back(), read_child(child, first_ - static_cast<size_t>(array_->offset), rows));
  }
  Buffer<char> bytes(decoded_.memory());
  for (size_t row = 0; row < rows; ++row) {
    bytes.clear();
    TRY_ALLOC(append_members(bytes, fields, row, row + 1));
    TRY_ALLOC(decoded_.push(std::string_view(bytes.data(), bytes.size())));
  }
  return decoded_.vector().data;
}

// Adds to `used_entries_` those that it does not find there, and leaves each row's place in `codes_`.
Status ArrowColumn::note_entries(std::span<const int64_t> indexes, const uint8_t* nulls) {
  const int64_t entries = array_->dictionary->length;
  size_t bad = entries == 0 ? 0 : find_outside(indexes.data(), nulls, indexes.size(), 0, entries - 1);
  while (entries == 0 && nulls != nullptr && bad < indexes.size() && nulls[bad] != 0) ++bad;
  if (bad < indexes.size()) {
    return at_row(
        fail(ErrorCode::kData, "index ", indexes[bad], " is outside the dictionary of ", entries, " entries"),
        first_row_ + bad);
  }
  auto count = static_cast<uint32_t>(used_entries_.size());
  TRY_ALLOC(indexes.size() < UINT32_MAX - count && codes_.resize(indexes.size()) &&
            used_entries_.resize(count + indexes.size()));
  size_t* used = used_entries_.data();
  uint32_t* places = entry_places_.data();
  uint32_t* row_places = codes_.data();
  const size_t last_slot = entry_places_.size() - 1;
  for (size_t row = 0; row < indexes.size(); ++row) {
    if (nulls != nullptr && nulls[row] != 0) {
      row_places[row] = 0;
      continue;
    }
    const auto index = static_cast<size_t>(indexes[row]);
    uint32_t& place = places[index & last_slot];
    if (used[place] != index) {
      place = count++;
      used[place] = index;
    }
    row_places[row] = place;
  }
  used_entries_.truncate(count);
  return {};
}

// Gives codes to the used entries from `first` on, all together, so that their cache misses overlap.
Status ArrowColumn::resolve_entries(size_t first, std::span<const int64_t> indexes) {
  const ArrowArray& entries = *array_->dictionary;
  const void* validity = validity_of(entries);
  const std::span<const size_t> pending = std::span(used_entries_).subspan(first);
  TRY_ALLOC(entry_texts_.resize(used_entries_.size()) && entry_codes_.resize(used_entries_.size()) &&
            entry_nulls_.resize(pending.size()));
  const std::span texts = std::span(entry_texts_).subspan(first);
  for (size_t i = 0; i < pending.size(); ++i) {
    if (i % kFetchedTogether == 0)
      prefetch_texts(entries, *entry_encoding_,
                     pending.subspan(i, std::min(kFetchedTogether, pending.size() - i)));
    const size_t at = static_cast<size_t>(entries.offset) + pending[i];
    entry_nulls_[i] = validity != nullptr && load_bit(validity, at) == 0 ? 1 : 0;
    texts[i] = {};
    size_t ignored = 0;
    if (entry_nulls_[i] != 0) continue;
    if (Status read = load_texts(entries, *entry_encoding_, at, nullptr, texts.subspan(i, 1), ignored);
        !read) {
      const auto row = std::ranges::find(indexes, static_cast<int64_t>(pending[i])) - indexes.begin();
      return at_row(std::move(read.error()), first_row_ + static_cast<size_t>(row));
    }
  }
  uint32_t* codes = entry_codes_.data() + first;
  if (decoded_.type().id() == TypeId::kSymbol) {
    TRY_ALLOC(decoded_.type().dictionary().intern_all(texts, entry_nulls_.data(), codes));
    return {};
  }
  for (size_t i = 0; i < pending.size(); ++i)
    codes[i] = entry_nulls_[i] != 0 ? Dictionary::kNullCode : static_cast<uint32_t>(first + i);
  return {};
}

Result<const void*> ArrowColumn::read_dictionary(size_t rows, const uint8_t*& nulls) {
  TRY_ASSIGN(const int64_t* indexes, read_integers(rows, nulls));
  if (used_entries_.size() > 2 * kMostEntrySlots) TRY(forget_entries());
  const size_t resolved = used_entries_.size();
  TRY(note_entries({indexes, rows}, nulls));
  TRY(resolve_entries(resolved, {indexes, rows}));
  uint32_t* codes = codes_.data();
  const uint32_t* known = entry_codes_.data();
  unsigned any_null = 0;
  for (size_t row = 0; row < rows; ++row) {
    codes[row] = known[codes[row]];
    any_null |= flag(codes[row] == Dictionary::kNullCode);
  }
  if (any_null != 0) {
    TRY_ALLOC(nulls_.resize(rows));
    for (size_t row = 0; row < rows; ++row) nulls_[row] = codes[row] == Dictionary::kNullCode ? 1 : 0;
    nulls = nulls_.data();
  }
  if (decoded_.type().id() == TypeId::kSymbol) return codes;
  auto* texts = decoded_.extend<std::string_view>(rows);
  TRY_ALLOC(texts);
  for (size_t row = 0; row < rows; ++row) texts[row] = entry_texts_[codes[row]];
  return texts;
}

Result<const void*> ArrowColumn::read_values(size_t rows, const uint8_t*& nulls) {
  if (entry_encoding_ != nullptr) return read_dictionary(rows, nulls);
  switch (encoding_->type) {
    case TypeId::kNull: TRY_ALLOC(decoded_.push_nulls(rows)); return decoded_.vector().data;
    case TypeId::kBoolean: {
      auto* flags = decoded_.extend<uint8_t>(rows);
      TRY_ALLOC(flags);
      for (size_t row = 0; row < rows; ++row) flags[row] = load_bit(array_->buffers[1], first_ + row);
      return flags;
    }
    case TypeId::kFloat32:
    case TypeId::kFloat64: return read_reals(rows);
    case TypeId::kText: return read_texts(rows, nulls);
    case TypeId::kBlob:
      return encoding_->storage == Storage::kFixedBytes ? read_fixed_bytes(rows, nulls)
                                                        : read_texts(rows, nulls);
    case TypeId::kDecimal: return read_decimals(rows, nulls);
    case TypeId::kList: return read_lists(rows, nulls);
    case TypeId::kStruct: return read_structs(rows);
    case TypeId::kDate:
    case TypeId::kTimestamp: return read_times(rows, nulls);
    case TypeId::kInterval:
      return encoding_->storage == Storage::kInt64 ? read_times(rows, nulls) : read_intervals(rows);
    default: {
      TRY_ASSIGN(const int64_t* integers, read_integers(rows, nulls));
      return integers;
    }
  }
}

Result<Vector> ArrowColumn::read(size_t first, size_t rows) {
  first_row_ = first;
  first_ = static_cast<size_t>(parent_->offset + array_->offset) + first;
  decoded_.clear();
  TRY_ASSIGN(const uint8_t* nulls, read_nulls(rows));
  TRY_ASSIGN(const void* values, read_values(rows, nulls));
  const Vector decoded{&decoded_.type(), values, nulls};
  auto converted = converter_.convert(decoded, rows);
  if (converted || converted.error().code() == ErrorCode::kMemory) return converted;
  for (size_t row = 0; row < rows; ++row) {
    auto one = converter_.convert(decoded.skip(row), 1);
    if (!one) return at_row(std::move(one.error()), first + row);
  }
  return converted;
}

}  // namespace freshet
