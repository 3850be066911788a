// What Arrow's format strings mean, and checked access to its buffers.
#pragma once

#include <cstring>

#include "column/type.h"
#include "format/arrow_abi.h"
#include "time/calendar.h"

namespace freshet {

struct MonthDayNano {
  int32_t months;
  int32_t days;
  int64_t nanos;
};

// How an Arrow format lays out its values, and the type that holds them here.
struct ArrowEncoding {
  enum class Storage : uint8_t {
    kNone,
    kStruct,
    kBits,
    kInt8,
    kInt16,
    kInt32,
    kInt64,
    kUInt8,
    kUInt16,
    kUInt32,
    kUInt64,
    kFloat32,
    kFloat64,
    kOffsets32,
    kOffsets64,
    kViews,
    kMonths,
    kDayTime,
    kMonthDayNano,
    kFixedBytes,
    kList32,
    kList64,
    kFixedList,
  };

  std::string_view format;  // if it ends in a colon, a time zone or numbers follow
  Storage storage;
  TypeId type;
  // From the stored unit to days or microseconds.
  int32_t multiplier = 1;
  int32_t divisor = 1;
};

// Null for a format that is not supported.
const ArrowEncoding* find_encoding(std::string_view format);

// The bytes of each value of a decimal or a fixed-size binary, or the elements of a fixed-size list. 0 if it
// is malformed.
size_t fixed_size_of(std::string_view format);

inline bool is_live(const ArrowSchema* schema) {
  return schema != nullptr && schema->release != nullptr && schema->format != nullptr;
}

inline std::string_view name_of(const ArrowSchema& schema) {
  return schema.name == nullptr ? "" : schema.name;
}

// The type that holds a child's values. Errors name the column.
Result<Type> arrow_type(const ArrowSchema* schema, size_t depth = 0);

// Checks all that can be known without reading values: that the array is live, has the buffers that its
// storage calls for, and has at least `rows` rows.
Status check_arrow_array(const ArrowArray* array, ArrowEncoding::Storage storage, int64_t rows);

// Null if no row is NULL.
inline const void* validity_of(const ArrowArray& array) {
  return array.null_count == 0 ? nullptr : array.buffers[0];
}

inline bool is_aligned(const void* buffer) { return reinterpret_cast<uintptr_t>(buffer) % 8 == 0; }

// Arrow recommends alignment, but does not require it.
template <class T>
T load(const void* buffer, size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(buffer) + (index * sizeof(T)), sizeof(T));
  return value;
}

inline uint8_t load_bit(const void* bits, size_t index) {
  return (load<uint8_t>(bits, index / 8) >> (index % 8)) & 1;
}

// Views the values from buffer position `first` on, and checks that text is UTF-8. A NULL gets empty text.
// On failure, `bad_row` is the position within `texts`.
Status load_texts(const ArrowArray& array, const ArrowEncoding& encoding, size_t first, const uint8_t* nulls,
                  std::span<std::string_view> texts, size_t& bad_row);
// Starts to load the texts of these rows of the array.
void prefetch_texts(const ArrowArray& array, const ArrowEncoding& encoding, std::span<const size_t> rows);

}  // namespace freshet
