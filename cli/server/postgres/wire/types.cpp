#include "server/postgres/wire/types.h"

#include <algorithm>
#include <array>

namespace freshet::cli::postgres {
namespace {

struct KnownType {
  ScalarType type;
  // What is sent as this. The rest are only received.
  std::array<freshet_type, 2> sent;
};

// The first is for whatever no other is.
constexpr auto kKnownTypes = std::to_array<KnownType>({
    {{25, 1009, -1, Form::kText, "TEXT"}},
    {{16, 1000, 1, Form::kBoolean, "BOOLEAN"}, {FRESHET_TYPE_BOOLEAN}},
    {{21, 1005, 2, Form::kInteger, "SMALLINT"}, {FRESHET_TYPE_INT16, FRESHET_TYPE_INT8}},
    {{23, 1007, 4, Form::kInteger, "INT"}, {FRESHET_TYPE_INT32}},
    {{20, 1016, 8, Form::kInteger, "BIGINT"}, {FRESHET_TYPE_INT64}},
    {{700, 1021, 4, Form::kReal, "FLOAT"}, {FRESHET_TYPE_FLOAT}},
    {{701, 1022, 8, Form::kReal, "DOUBLE"}, {FRESHET_TYPE_DOUBLE}},
    {{1700, 1231, -1, Form::kNumeric, "DECIMAL"}, {FRESHET_TYPE_DECIMAL, FRESHET_TYPE_UINT64}},
    {{1082, 1182, 4, Form::kDate, "DATE"}, {FRESHET_TYPE_DATE}},
    {{1184, 1185, 8, Form::kTimestamp, "TIMESTAMP"}, {FRESHET_TYPE_TIMESTAMP, FRESHET_TYPE_TIMESTAMP_NS}},
    {{1186, 1187, 16, Form::kInterval, "INTERVAL"}, {FRESHET_TYPE_INTERVAL}},
    {{2950, 2951, 16, Form::kUuid, "UUID"}, {FRESHET_TYPE_UUID}},
    {{17, 1001, -1, Form::kBytea, "BLOB"}, {FRESHET_TYPE_BLOB}},
    {{114, 199, -1, Form::kText, "JSON"}, {FRESHET_TYPE_JSON}},
    {{3802, 3807, -1, Form::kJsonb, "JSON"}},
    {{1114, 1115, 8, Form::kTimestamp, "TIMESTAMP"}},  // without a zone
    {{26, 1028, 4, Form::kOid, "BIGINT"}},
    {{18, 1002, -1, Form::kText, "TEXT"}},    // "char"
    {{19, 1003, -1, Form::kText, "TEXT"}},    // name
    {{1042, 1014, -1, Form::kText, "TEXT"}},  // character
    {{1043, 1015, -1, Form::kText, "TEXT"}},  // character varying
});

bool is_sent_as_json(freshet_type type) {
  return type == FRESHET_TYPE_LIST || type == FRESHET_TYPE_STRUCT || type == FRESHET_TYPE_STATE ||
         type == FRESHET_TYPE_JSON;
}

}  // namespace

std::optional<WireType> type_with_oid(uint32_t oid) {
  for (const auto& [type, sent] : kKnownTypes) {
    if (oid == type.oid || oid == type.array_oid) return WireType{&type, oid == type.array_oid};
  }
  return std::nullopt;
}

WireType wire_type_of(freshet_type type, freshet_type element) {
  if (type == FRESHET_TYPE_LIST && !is_sent_as_json(element)) return {wire_type_of(element).scalar, true};
  if (is_sent_as_json(type)) type = FRESHET_TYPE_JSON;
  for (const KnownType& known : kKnownTypes) {
    if (std::ranges::count(known.sent, type) != 0) return {&known.type};
  }
  return {&kKnownTypes[0].type};
}

}  // namespace freshet::cli::postgres
