#include "function/json_values.h"

#include <cmath>

#include "column/nested.h"
#include "function/base64.h"
#include "function/cast.h"
#include "function/cast_nested.h"
#include "function/cast_text.h"
#include "function/map.h"
#include "time/calendar.h"

namespace freshet {
namespace {

Result<int64_t> whole_part(std::string_view text, const Type& type) {
  Result<int64_t> whole = parse_integer(text, type);
  if (whole) return whole;
  const Result<double> real = parse_real(text, TypeId::kFloat64);
  if (!real || std::isnan(*real) || std::abs(*real) >= 0x1p53 ||
      !range_of(type).contains(static_cast<int64_t>(*real)))
    return whole;
  return static_cast<int64_t>(*real);
}

template <class T>
Status push_parsed(Column& column, Result<T> value) {
  if (!value) return std::move(value.error());
  TRY_ALLOC(column.push(*value));
  return {};
}

Status push_base64(Column& column, std::string_view text) {
  Buffer<char> bytes(column.memory());
  TRY_ALLOC(bytes.resize(text.size()));
  const std::optional<size_t> size = decode_base64(text, bytes.data());
  if (!size) return fail(ErrorCode::kData, excerpt(text), " is not base64");
  TRY_ALLOC(column.push(std::string_view(bytes.data(), *size)));
  return {};
}

}  // namespace

Status JsonValues::append_plain(Column& column, std::string_view text) {
  const Type& type = column.type();
  if (type == TypeId::kText) return push_parsed(column, Result<std::string_view>(text));
  if (type.is_integer()) return push_parsed(column, whole_part(text, type));
  if (type.is_real()) return push_parsed(column, parse_real(text, type.id()));
  if (type.id() == TypeId::kBlob) return push_base64(column, text);
  if (type.id() == TypeId::kTimestamp || type.id() == TypeId::kDate) {
    const Result<int64_t> count = parse_integer(text, TypeId::kInt64);
    if (count && type.id() == TypeId::kDate) return push_parsed(column, checked_date(*count));
    if (count)
      return push_parsed(
          column,
          checked_timestamp(std::clamp(*count, kMinTimestamp / 100, kMaxTimestamp / 100) * kMicrosPerMilli));
  }
  TRY_ASSIGN(const Value value, cast_value(Value::text(text), type));
  TRY_ALLOC(column.append(value.vector(), 1));
  return {};
}

Status JsonValues::append(Column& column, std::string_view json) {
  const Type& type = column.type();
  if (json.empty() || json == "null") {
    TRY_ALLOC(column.push_nulls(1));
    return {};
  }
  if (type.is_nested()) return type.is_list() ? append_collection(column, json) : append_struct(column, json);
  if (type.id() == TypeId::kBoolean && json != "true" && json != "false") return malformed(json, type);
  if (json.front() != '"' || type.id() == TypeId::kJson) return append_plain(column, json);
  if (json.find('\\') == std::string_view::npos) return append_plain(column, json.substr(1, json.size() - 2));
  TRY_ASSIGN(const std::optional<std::string_view> text, reader_.as_text(json));
  return append_plain(column, text.value_or(""));
}

Status JsonValues::split(std::string_view object, std::span<const Field> fields,
                         std::span<std::string_view> values) {
  if (!trim(object).starts_with('{')) return fail(ErrorCode::kData, excerpt(object), " is not a JSON object");
  std::ranges::fill(values, std::string_view());
  struct Search {
    std::span<const Field> fields;
    std::span<std::string_view> values;
  } const search{fields, values};
  return reader_.read(object, [&search](std::string_view key, std::string_view json) {
    for (size_t i = 0; i < search.fields.size(); ++i) {
      const std::string& name = search.fields[i].name;
      if (name.size() == key.size() && (search.values[i].empty() ? same_name(name, key) : name == key))
        search.values[i] = json;
    }
  });
}

Status JsonValues::append_struct(Column& column, std::string_view json) {
  const std::span<const Field> fields = column.type().fields();
  std::vector<std::string_view> values(fields.size());
  TRY(split(json, fields, values));
  Chunk members(column.memory(), types_of(fields));
  for (size_t i = 0; i < fields.size(); ++i) TRY(append(members[i], values[i]));
  Buffer<char> bytes(column.memory());
  TRY_ALLOC(append_members(bytes, members.batch().columns, 0, 1) &&
            column.push(std::string_view(bytes.data(), bytes.size())));
  return {};
}

Status JsonValues::append_collection(Column& column, std::string_view json) {
  const Type& type = column.type();
  if (!trim(json).starts_with(type.is_map() ? '{' : '[')) return malformed(json, type);
  Memory& memory = column.memory();
  Column keys(memory, type.is_map() ? type.element().fields()[0].type : Type());
  Column values(memory, type.is_map() ? type.element().fields()[1].type : type.element());
  Status status;
  TRY(JsonReader(memory).read(json, [&](std::string_view key, std::string_view member) {
    if (status && type.is_map()) status = append_plain(keys, key);
    if (status) status = append(values, member);
  }));
  TRY(std::move(status));
  Buffer<char> bytes(memory);
  const Vector elements = values.vector();
  TRY_ALLOC((type.is_map() ? append_map(bytes, type, keys.vector(), elements, values.size())
                           : append_members(bytes, {&elements, 1}, 0, values.size())) &&
            column.push(std::string_view(bytes.data(), bytes.size())));
  return {};
}

void append_record_json(std::string& json, const Vector& vector, size_t row) {
  const TypeId type = vector.is_null(row) ? TypeId::kNull : vector.type->id();
  if (type == TypeId::kTimestamp || type == TypeId::kDate) {
    json += concat(floor_div(vector.values<int64_t>()[row], type == TypeId::kDate ? 1 : kMicrosPerMilli));
  } else if (type == TypeId::kBlob) {
    append_base64(json += '"', vector.text(row));
    json += '"';
  } else {
    append_json(json, vector, row, append_record_json);
  }
}

}  // namespace freshet
