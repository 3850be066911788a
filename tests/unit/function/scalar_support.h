// Writes the arguments and results of kernels as text.
#pragma once

#include <doctest/doctest.h>

#include "column/dictionary.h"
#include "function/cast.h"
#include "function/zone_cache.h"
#include "host/host.h"
#include "time/zone_files.h"

namespace freshet::scalar_test {

class SystemZones final : public ZoneData {
 public:
  Result<std::string> read(std::string_view name) override {
    ++reads;
    std::string bytes = zone_file(std::string(name));
    if (bytes.empty()) return fail(ErrorCode::kNotFound, "no such file");
    return bytes;
  }

  int reads = 0;
};

// NULL, 'text', a number as SQL would type it, or a type and a value, as in "DATE 2026-01-02" or "INT NULL".
inline Value literal(std::string_view text) {
  if (text == "NULL") return Value();
  if (text.starts_with('\'')) return Value::text(text.substr(1, text.size() - 2));
  if (const size_t space = text.find(' '); space != std::string_view::npos) {
    const Type type = type_named(text.substr(0, space), {}).value();
    return text.ends_with(" NULL") ? Value(type)
                                   : cast_value(Value::text(text.substr(space + 1)), type).value();
  }
  for (const TypeId type : {TypeId::kInt32, TypeId::kInt64}) {
    if (const Result<Value> value = cast_value(Value::text(text), type)) return *value;
  }
  return cast_value(Value::text(text), TypeId::kFloat64).value();
}

// The rows with commas between them.
inline std::string show(const Column& column) {
  std::string text;
  for (size_t row = 0; row < column.size(); ++row) {
    if (row > 0) text += ",";
    if (column.vector().is_null(row)) {
      text += "NULL";
    } else {
      append_text(text, column.vector(), row);
    }
  }
  return text;
}

// The result's type and rows, or the error's message.
inline std::string run(const Kernel& kernel, const std::vector<Vector>& arguments, size_t rows,
                       const Type& type) {
  Memory memory(default_allocator(), 1 << 20);
  Column result(memory, type);
  Environment environment = {.now = 1000000000 * kMicrosPerSecond};
  const Status status = kernel({arguments, rows, result, environment});
  return status ? concat(type.name(), " ", show(result)) : status.error().message();
}

// A column of any type from texts, of which "NULL" is one.
inline Column column_of(Memory& memory, const Type& type, const std::vector<std::string_view>& rows) {
  Column texts(memory, TypeId::kText);
  for (const std::string_view row : rows) REQUIRE((row == "NULL" ? texts.push_nulls(1) : texts.push(row)));
  Column column(memory, type);
  Environment environment;
  const Vector input =
      type.id() == TypeId::kText ? Vector{&type, rows.data(), texts.vector().nulls} : texts.vector();
  REQUIRE(bind_cast(TypeId::kText, type, CastContext::kAssignment)
              .value()({{&input, 1}, rows.size(), column, environment})
              .has_value());
  return column;
}

}  // namespace freshet::scalar_test
