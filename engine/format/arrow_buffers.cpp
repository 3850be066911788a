#include "format/arrow_buffers.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/simd.h"
#include "function/cast_nested.h"

namespace freshet {
namespace {

using Storage = ArrowEncoding::Storage;

constexpr auto kEncodings = std::to_array<ArrowEncoding>({
    {"n", Storage::kNone, TypeId::kNull},
    {"b", Storage::kBits, TypeId::kBoolean},
    {"c", Storage::kInt8, TypeId::kInt8},
    {"s", Storage::kInt16, TypeId::kInt16},
    {"i", Storage::kInt32, TypeId::kInt32},
    {"l", Storage::kInt64, TypeId::kInt64},
    {"C", Storage::kUInt8, TypeId::kInt16},
    {"S", Storage::kUInt16, TypeId::kInt32},
    {"I", Storage::kUInt32, TypeId::kInt64},
    {"L", Storage::kUInt64, TypeId::kInt64},
    {"f", Storage::kFloat32, TypeId::kFloat32},
    {"g", Storage::kFloat64, TypeId::kFloat64},
    {"u", Storage::kOffsets32, TypeId::kText},
    {"U", Storage::kOffsets64, TypeId::kText},
    {"vu", Storage::kViews, TypeId::kText},
    {"z", Storage::kOffsets32, TypeId::kBlob},
    {"Z", Storage::kOffsets64, TypeId::kBlob},
    {"vz", Storage::kViews, TypeId::kBlob},
    {"w:", Storage::kFixedBytes, TypeId::kBlob},
    {"d:", Storage::kFixedBytes, TypeId::kDecimal},
    {"+l", Storage::kList32, TypeId::kList},
    {"+L", Storage::kList64, TypeId::kList},
    {"+w:", Storage::kFixedList, TypeId::kList},
    {"+s", Storage::kStruct, TypeId::kStruct},
    {"tdD", Storage::kInt32, TypeId::kDate},
    {"tdm", Storage::kInt64, TypeId::kDate, 1, kMicrosPerDay / kMicrosPerMilli},
    {"tss:", Storage::kInt64, TypeId::kTimestamp, kMicrosPerSecond},
    {"tsm:", Storage::kInt64, TypeId::kTimestamp, kMicrosPerMilli},
    {"tsu:", Storage::kInt64, TypeId::kTimestamp},
    {"tsn:", Storage::kInt64, TypeId::kTimestampNs},
    {"tDs", Storage::kInt64, TypeId::kInterval, kMicrosPerSecond},
    {"tDm", Storage::kInt64, TypeId::kInterval, kMicrosPerMilli},
    {"tDu", Storage::kInt64, TypeId::kInterval},
    {"tDn", Storage::kInt64, TypeId::kInterval, 1, kNanosPerMicro},
    {"tiM", Storage::kMonths, TypeId::kInterval},
    {"tiD", Storage::kDayTime, TypeId::kInterval},
    {"tin", Storage::kMonthDayNano, TypeId::kInterval},
});

// So that a sum of offsets, times the widest value, is still a size_t.
constexpr auto kMostArrowRows = static_cast<int64_t>(SIZE_MAX / 64);

// A string view, and the buffers before and after the ones that it may point into.
constexpr size_t kViewBytes = 16;
constexpr int32_t kInlineBytes = 12;
constexpr int64_t kFirstDataBuffer = 2;
constexpr int64_t kFixedViewBuffers = 3;

bool has_buffer_count(const ArrowArray& array, Storage storage) {
  switch (storage) {
    case Storage::kNone: return array.n_buffers == 0 || array.n_buffers == 1;  // some producers add one
    case Storage::kFixedList:
    case Storage::kStruct: return array.n_buffers == 1;
    case Storage::kOffsets32:
    case Storage::kOffsets64: return array.n_buffers == 3;
    case Storage::kViews: return array.n_buffers >= kFixedViewBuffers;
    default: return array.n_buffers == 2;
  }
}

bool is_null(const uint8_t* nulls, size_t row) { return nulls != nullptr && nulls[row] != 0; }

Status check_each_text(std::span<const std::string_view> texts, size_t& bad_row) {
  for (bad_row = 0; bad_row < texts.size(); ++bad_row) {
    if (!is_valid_utf8(texts[bad_row])) {
      return fail(ErrorCode::kData, excerpt(texts[bad_row]), " is not valid UTF-8");
    }
  }
  return {};
}

// If the bytes as a whole are UTF-8 and no value starts inside a character, each value is UTF-8 too.
template <class Offset>
Status load_by_offsets(const ArrowArray& array, bool is_text, size_t first, const uint8_t* nulls,
                       std::span<std::string_view> texts, size_t& bad_row) {
  const void* offsets = array.buffers[1];
  const auto* data = static_cast<const char*>(array.buffers[2]);
  const auto start = int64_t{load<Offset>(offsets, first)};
  const auto stop = int64_t{load<Offset>(offsets, first + texts.size())};
  bad_row = 0;
  if (start < 0 || stop < start || static_cast<uint64_t>(stop) > SIZE_MAX / 2 ||
      (data == nullptr && stop != 0)) {
    return fail(ErrorCode::kMisuse, "the text offsets ", start, " to ", stop, " are not within a buffer");
  }
  bool splits_character = false;
  int64_t begin = start;
  for (size_t row = 0; row < texts.size(); ++row) {
    const auto end = int64_t{load<Offset>(offsets, first + row + 1)};
    if (end < begin || end > stop) {
      bad_row = row;
      return fail(ErrorCode::kMisuse, "the text offset ", end, " is out of order");
    }
    if (begin != stop && (static_cast<uint8_t>(data[begin]) & 0xc0) == 0x80) splits_character = true;
    texts[row] = {data + begin, is_null(nulls, row) ? 0 : static_cast<size_t>(end - begin)};
    begin = end;
  }
  if (!is_text) return {};
  if (!splits_character && is_valid_utf8({data + start, static_cast<size_t>(stop - start)})) return {};
  return check_each_text(texts, bad_row);
}

Status load_by_views(const ArrowArray& array, bool is_text, size_t first, const uint8_t* nulls,
                     std::span<std::string_view> texts, size_t& bad_row) {
  const int64_t data_buffers = array.n_buffers - kFixedViewBuffers;
  const void* sizes = array.buffers[array.n_buffers - 1];
  uint8_t bits = 0;
  for (size_t row = 0; row < texts.size(); ++row) {
    const char* view = static_cast<const char*>(array.buffers[1]) + ((first + row) * kViewBytes);
    const int32_t length = is_null(nulls, row) ? 0 : load<int32_t>(view, 0);
    const char* data = view + sizeof(int32_t);
    if (length < 0 || length > kInlineBytes) {
      const auto buffer = load<int32_t>(view, 2);
      const auto offset = load<int32_t>(view, 3);
      if (length < 0 || offset < 0 || buffer < 0 || buffer >= data_buffers || sizes == nullptr ||
          array.buffers[kFirstDataBuffer + buffer] == nullptr ||
          int64_t{offset} + length > load<int64_t>(sizes, static_cast<size_t>(buffer))) {
        bad_row = row;
        return fail(ErrorCode::kMisuse, "the string view is not within a buffer");
      }
      data = static_cast<const char*>(array.buffers[kFirstDataBuffer + buffer]) + offset;
    }
    texts[row] = {data, static_cast<size_t>(length)};
    for (const char c : texts[row]) bits |= static_cast<uint8_t>(c);
  }
  return bits < 0x80 || !is_text ? Status() : check_each_text(texts, bad_row);
}

// The numbers after a format's colon; none if they are malformed.
std::vector<uint16_t> numbers_in(std::string_view format) {
  std::vector<uint16_t> numbers;
  const char* end = format.data() + format.size();
  for (const char* at = format.data() + std::min(format.find(':'), format.size()); at != end;) {
    const auto [stop, problem] = std::from_chars(at + 1, end, numbers.emplace_back());
    if (problem != std::errc() || (stop != end && *stop != ',')) return {};
    at = stop;
  }
  return numbers;
}

Result<Type> nested_arrow_type(const ArrowSchema& schema, TypeId id, size_t depth) {
  if (schema.children == nullptr || schema.n_children < 1 || (id == TypeId::kList && schema.n_children != 1))
    return fail(ErrorCode::kMisuse, "the Arrow format ", excerpt(schema.format), " cannot have ",
                schema.n_children, " children");
  if (depth >= kDeepestType) return fail(ErrorCode::kInvalid, "the Arrow schema is nested too deeply");
  std::vector<Field> fields;
  for (int64_t i = 0; i < schema.n_children; ++i) {
    TRY_ASSIGN(Type type, arrow_type(schema.children[i], depth + 1));
    fields.push_back({std::string(name_of(*schema.children[i])), std::move(type)});
  }
  return id == TypeId::kList ? Type::list(fields[0].type) : struct_of(std::move(fields));
}

}  // namespace

size_t fixed_size_of(std::string_view format) {
  const std::vector<uint16_t> numbers = numbers_in(format);
  if (!format.starts_with("d:")) return numbers.size() == 1 ? numbers[0] : 0;
  if (numbers.size() < 2 || numbers.size() > 3 || numbers[0] < 1 || numbers[0] > kMostDecimalDigits ||
      numbers[1] > numbers[0])
    return 0;
  const size_t bits = numbers.size() == 3 ? numbers[2] : 128;
  return std::has_single_bit(bits) && bits >= 32 && bits <= 256 ? bits / 8 : 0;
}

const ArrowEncoding* find_encoding(std::string_view format) {
  for (const ArrowEncoding& encoding : kEncodings) {
    if (encoding.format.ends_with(':') ? format.starts_with(encoding.format) : format == encoding.format) {
      return &encoding;
    }
  }
  return nullptr;
}

Result<Type> arrow_type(const ArrowSchema* schema, size_t depth) {
  if (!is_live(schema) || (schema->dictionary != nullptr && !is_live(schema->dictionary))) {
    return fail(ErrorCode::kMisuse, "the Arrow schema of a column is missing or released");
  }
  if (!is_valid_utf8(name_of(*schema)))
    return fail(ErrorCode::kData, "the Arrow name ", excerpt(name_of(*schema)), " is not valid UTF-8");
  const auto unsupported = [schema](std::string_view what, const char* format) {
    return fail(ErrorCode::kUnsupported, "column ", excerpt(name_of(*schema)), ": ", what,
                " the Arrow format ", excerpt(format), " are not supported");
  };
  const ArrowEncoding* encoding = find_encoding(schema->format);
  const bool is_sized = encoding != nullptr && (encoding->storage == Storage::kFixedBytes ||
                                                encoding->storage == Storage::kFixedList);
  if (encoding == nullptr || (is_sized && fixed_size_of(schema->format) == 0))
    return unsupported("values in", schema->format);
  const ArrowSchema* entries = schema->dictionary;
  if (entries == nullptr && encoding->type == TypeId::kDecimal) {
    const std::vector<uint16_t> digits = numbers_in(schema->format);
    return Type::decimal(digits[0], digits[1]);
  }
  if (entries == nullptr && Type(encoding->type).is_nested()) {
    Result<Type> type = nested_arrow_type(*schema, encoding->type, depth);
    return type ? type : std::move(type.error()).within(concat("column ", excerpt(name_of(*schema))));
  }
  if (entries == nullptr && encoding->storage == Storage::kUInt64) return Type::unsigned_integer(64);
  if (entries == nullptr) return Type(encoding->type);
  if (!Type(encoding->type).is_integer()) return unsupported("dictionary indexes in", schema->format);
  encoding = find_encoding(entries->format);
  if (encoding == nullptr || encoding->type != TypeId::kText || entries->dictionary != nullptr) {
    return unsupported("dictionaries of", entries->format);
  }
  return Type(TypeId::kText);
}

Status check_arrow_array(const ArrowArray* array, Storage storage, int64_t rows) {
  if (array == nullptr || array->release == nullptr) {
    return fail(ErrorCode::kMisuse, "the Arrow array is missing or released");
  }
  if (array->length < 0 || array->length > kMostArrowRows || array->offset < 0 ||
      array->offset > kMostArrowRows) {
    return fail(ErrorCode::kMisuse, "the Arrow array has length ", array->length, " and offset ",
                array->offset);
  }
  if (array->length < rows) {
    return fail(ErrorCode::kMisuse, "the Arrow array has ", array->length, " rows, but its parent needs ",
                rows);
  }
  if (!has_buffer_count(*array, storage)) {
    return fail(ErrorCode::kMisuse, "the Arrow array has ", array->n_buffers,
                " buffers, which does not suit its format");
  }
  if (storage == Storage::kNone || array->length == 0) return {};
  if (array->buffers == nullptr || (array->null_count > 0 && array->buffers[0] == nullptr) ||
      (array->n_buffers > 1 && array->buffers[1] == nullptr)) {
    return fail(ErrorCode::kMisuse, "the Arrow array lacks a buffer");
  }
  return {};
}

void prefetch_texts(const ArrowArray& array, const ArrowEncoding& encoding, std::span<const size_t> rows) {
  if (encoding.storage != Storage::kOffsets32) return;
  const auto first = static_cast<size_t>(array.offset);
  // The offsets are not checked yet, so they must not make pointers by arithmetic.
  const auto texts = reinterpret_cast<uintptr_t>(array.buffers[2]);
  for (const size_t row : rows)
    prefetch(std::bit_cast<const void*>(texts + load<uint32_t>(array.buffers[1], first + row)));
}

Status load_texts(const ArrowArray& array, const ArrowEncoding& encoding, size_t first, const uint8_t* nulls,
                  std::span<std::string_view> texts, size_t& bad_row) {
  const Storage storage = encoding.storage;
  const bool is_text = encoding.type == TypeId::kText;
  if (storage == Storage::kOffsets32)
    return load_by_offsets<int32_t>(array, is_text, first, nulls, texts, bad_row);
  if (storage == Storage::kOffsets64)
    return load_by_offsets<int64_t>(array, is_text, first, nulls, texts, bad_row);
  return load_by_views(array, is_text, first, nulls, texts, bad_row);
}

}  // namespace freshet
