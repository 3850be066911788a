#include "arrow_batch.h"

#include <bit>
#include <map>

namespace property {
namespace {

// Replaces each value by its place in the dictionary that is returned.
std::vector<Value> encode(std::vector<Value>& values) {
  std::vector<Value> dictionary;
  std::map<std::string, int64_t> codes;
  for (Value& value : values) {
    if (is_null(value)) continue;
    const auto [entry, is_new] = codes.emplace(text(value), std::ssize(dictionary));
    if (is_new) dictionary.push_back(value);
    value = entry->second;
  }
  return dictionary;
}

}  // namespace

void ArrowBatch::Field::describe(const char* name, const char* format, size_t length, int64_t buffer_count) {
  schema = {.format = format, .name = name, .flags = ARROW_FLAG_NULLABLE};
  schema.release = [](ArrowSchema* released) { released->release = nullptr; };
  array = {.length = static_cast<int64_t>(length), .n_buffers = buffer_count, .buffers = buffers.data()};
  array.release = [](ArrowArray* released) { released->release = nullptr; };
}

void ArrowBatch::Field::fill(const char* name, Type type, const std::vector<Value>& values) {
  constexpr std::array kFormats{"l", "g", "U", "tsu:UTC"};
  describe(name, kFormats[static_cast<size_t>(type)], values.size(), type == Type::kText ? 3 : 2);
  validity.resize(values.size() / 8 + 1);
  if (type == Type::kText) words.push_back(0);
  for (size_t i = 0; i < values.size(); ++i) {
    const Value& value = values[i];
    if (is_null(value)) {
      ++array.null_count;
      // What lies under a NULL must not matter.
      words.push_back(type == Type::kText ? words.back() : INT64_MAX);
      continue;
    }
    validity[i / 8] |= static_cast<uint8_t>(1U << (i % 8));
    if (type == Type::kText) {
      words.push_back(std::ssize(bytes += text(value)));
    } else {
      words.push_back(type == Type::kReal ? std::bit_cast<int64_t>(real(value)) : integer(value));
    }
  }
  buffers = {array.null_count == 0 ? nullptr : validity.data(), words.data(), bytes.data()};
}

ArrowBatch::ArrowBatch(const std::vector<Row>& rows) {
  for (size_t which = 0; which < kColumnCount; ++which) {
    std::vector<Value> values;
    values.reserve(rows.size());
    for (const Row& row : rows) values.push_back(row[which]);
    if (which == kSym) symbols_.fill("", Type::kText, encode(values));
    fields_[which].fill(kColumnNames[which], which == kSym ? Type::kInteger : kColumnTypes[which], values);
    schemas_[which] = &fields_[which].schema;
    arrays_[which] = &fields_[which].array;
  }
  fields_[kSym].schema.dictionary = &symbols_.schema;
  fields_[kSym].array.dictionary = &symbols_.array;
  root_.describe("", "+s", rows.size(), 1);
  root_.schema.n_children = root_.array.n_children = kColumnCount;
  root_.schema.children = schemas_.data();
  root_.array.children = arrays_.data();
}

}  // namespace property
