// The types that clients know, and the engine's that each stands for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "freshet.h"

namespace freshet::cli::postgres {

// How values are written.
enum class Form : uint8_t {
  kText,
  kJsonb,
  kBoolean,
  kInteger,
  kOid,
  kReal,
  kNumeric,
  kDate,
  kTimestamp,
  kInterval,
  kUuid,
  kBytea,
};

struct ScalarType {
  uint32_t oid;
  uint32_t array_oid;
  int16_t bytes;  // -1 if they vary
  Form form;
  // The type of a parameter that is declared as this.
  const char* in_sql;
};

struct WireType {
  const ScalarType* scalar;
  bool is_array = false;

  uint32_t oid() const { return is_array ? scalar->array_oid : scalar->oid; }
  bool operator==(const WireType&) const = default;
};

struct Column {
  std::string name;
  WireType type;
  // The precision and the scale of a numeric.
  int32_t modifier = -1;
};

std::optional<WireType> type_with_oid(uint32_t oid);

// `element` is for a list. One that is not of plain values is JSON, as an array must be rectangular.
WireType wire_type_of(freshet_type type, freshet_type element = FRESHET_TYPE_NULL);

}  // namespace freshet::cli::postgres
