#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "time/interval.h"

namespace freshet {

class Dictionary;
struct Field;

enum class TypeId : uint8_t {
  kNull,  // a bare NULL, before its context gives it a type
  kBoolean,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat32,
  kFloat64,
  kText,
  kSymbol,
  kDate,       // days since 1970
  kTimestamp,  // microseconds since 1970, UTC
  kInterval,
  kDecimal,      // a count of its last digit: see column/decimal.h
  kTimestampNs,  // nanoseconds since 1970, UTC
  kUuid,         // 16 bytes
  kBlob,
  kJson,     // valid JSON, as it was written
  kList,     // see column/nested.h
  kStruct,   // likewise
  kState,    // what an aggregate has made of some rows, as Aggregate::serialize() writes it
  kDynamic,  // see function/dynamic.h
};

// How a value is held in a vector. Many types share a few layouts, so each kernel exists only a few
// times: every integer, date and timestamp is an int64_t, and a FLOAT is a double rounded to float.
// kText is any bytes whose order and equality are those of the values; only is_text() promises UTF-8 text.
enum class Layout : uint8_t {
  kByte,      // uint8_t, 0 or 1
  kInteger,   // int64_t
  kReal,      // double
  kText,      // std::string_view
  kCode,      // uint32_t into the type's dictionary
  kInterval,  // Interval
};

inline constexpr int kMostDecimalDigits = 38;
// A DECIMAL of up to so many digits has the integer layout.
inline constexpr int kNarrowDecimalDigits = 18;
inline constexpr size_t kUuidBytes = 16;

// What a type may say beyond its id: a precision and scale, the members of a nested type, or the aggregate
// and the arguments of a state. The labels of an enumeration are its fields, and their numbers its
// parameters.
struct TypeDetails {
  std::vector<int32_t> parameters;
  std::vector<Field> fields;
  std::shared_ptr<Dictionary> dictionary;
  // Empty if the id says it all.
  std::string name;
  std::string aggregate;
  std::vector<std::string> settings;
  bool is_unsigned = false;
};

class Type {
 public:
  Type() = default;
  // Not for DECIMAL, lists, structs and states.
  Type(TypeId id) : id_(id), layout_(layout_of(id)) {}  // NOLINT(google-explicit-constructor)

  // A SYMBOL is text stored as codes. Its dictionary is part of its type, so codes of equal types
  // compare directly. Only stored columns have this type; expressions see them as text.
  static Type symbol(std::shared_ptr<Dictionary> dictionary);
  // 1 <= precision <= kMostDecimalDigits, and 0 <= scale <= precision.
  static Type decimal(int precision, int scale);
  // Of 8, 16, 32 or 64 bits. The first three are the next wider integer, with a narrower range. UInt64 is a
  // DECIMAL of 20 digits in the integer layout: see column/decimal.h.
  static Type unsigned_integer(int bits);
  // A timestamp with so many digits of a second, from 0 to 9. A conversion to it drops the others.
  static Type date_time(int digits);
  // Text that is one of the labels, which are in the order of their numbers.
  static Type enumeration(int bits, std::span<const std::pair<int32_t, std::string>> labels);
  // A SYMBOL member becomes TEXT. A struct has at least one field.
  static Type list(const Type& element);
  static Type structure(std::vector<Field> fields);
  // A list of STRUCT(key, value) in the order of its keys, which are distinct and not NULL.
  static Type map(const Type& key, const Type& value);
  // The state of an aggregate of such arguments. `name` is the type's, and must bind to it.
  static Type state(std::string name, std::string aggregate, std::span<const Type> arguments,
                    std::vector<std::string> settings = {});

  TypeId id() const { return id_; }
  Dictionary& dictionary() const { return *details_->dictionary; }
  std::shared_ptr<Dictionary> shared_dictionary() const { return details_ ? details_->dictionary : nullptr; }
  bool operator==(const Type& other) const;

  Layout layout() const { return layout_; }

  // Of a DECIMAL.
  int precision() const { return details_->parameters[0]; }
  int scale() const { return details_->parameters[1]; }
  // Of a list.
  const Type& element() const;
  // Of a struct. A list has one, without a name, and a state one for each argument.
  std::span<const Field> fields() const;

  // Of a state.
  const std::string& aggregate() const { return details_->aggregate; }
  // The parameters of a state's aggregate, as SQL literals.
  std::span<const std::string> settings() const { return details_->settings; }

  // Of a DateTime or an enumeration.
  std::span<const int32_t> parameters() const { return details_->parameters; }

  // Whether it holds just some of the values of Type(id()), in the same way.
  bool is_restricted() const {
    return details_ &&
           (is_integer() || id_ == TypeId::kText || id_ == TypeId::kTimestamp || id_ == TypeId::kTimestampNs);
  }
  Type unrestricted() const { return is_restricted() ? Type(id_) : *this; }
  bool is_unsigned() const { return details_ && details_->is_unsigned; }
  bool is_uint64() const { return is_decimal() && is_unsigned(); }
  bool is_enum() const { return id_ == TypeId::kText && details_; }

  bool is_integer() const { return id_ >= TypeId::kInt8 && id_ <= TypeId::kInt64; }
  bool is_real() const { return layout() == Layout::kReal; }
  // Whether a vector holds the number itself, which is not so for a DECIMAL.
  bool is_numeric() const { return is_integer() || is_real(); }
  bool is_decimal() const { return id_ == TypeId::kDecimal; }
  bool is_list() const { return id_ == TypeId::kList; }
  bool is_map() const { return is_list() && !details_->parameters.empty(); }
  bool is_nested() const { return is_list() || id_ == TypeId::kStruct; }
  bool is_state() const { return id_ == TypeId::kState; }
  bool is_dynamic() const { return id_ == TypeId::kDynamic; }
  bool is_text() const { return id_ == TypeId::kText || id_ == TypeId::kSymbol; }

  // The name used in messages and definitions, such as "BIGINT" or "DECIMAL(9,2)[]". It lasts as long as the
  // type.
  std::string_view name() const;

 private:
  Type(TypeId id, TypeDetails details);

  static Layout layout_of(TypeId id) {
    switch (id) {
      case TypeId::kNull:
      case TypeId::kBoolean: return Layout::kByte;
      case TypeId::kFloat32:
      case TypeId::kFloat64: return Layout::kReal;
      case TypeId::kText: return Layout::kText;
      case TypeId::kSymbol: return Layout::kCode;
      case TypeId::kInterval: return Layout::kInterval;
      default: return id >= TypeId::kUuid ? Layout::kText : Layout::kInteger;
    }
  }

  TypeId id_ = TypeId::kNull;
  Layout layout_ = Layout::kByte;
  std::shared_ptr<const TypeDetails> details_;
};

struct Field {
  std::string name;
  Type type;

  bool operator==(const Field& other) const = default;
};

inline const Type& Type::element() const { return details_->fields[0].type; }
inline std::span<const Field> Type::fields() const { return details_->fields; }

// Calls `visitor` with a value of the C++ type that holds this layout.
template <class Visitor>
decltype(auto) visit_layout(Layout layout, Visitor&& visitor) {
  switch (layout) {
    case Layout::kByte: return visitor(uint8_t{});
    case Layout::kInteger: return visitor(int64_t{});
    case Layout::kReal: return visitor(double{});
    case Layout::kText: return visitor(std::string_view{});
    case Layout::kCode: return visitor(uint32_t{});
    case Layout::kInterval: break;
  }
  return visitor(Interval{});
}

inline size_t width_of(Layout layout) {
  static constexpr std::array<uint8_t, 6> kWidths{sizeof(uint8_t),  sizeof(int64_t),
                                                  sizeof(double),   sizeof(std::string_view),
                                                  sizeof(uint32_t), sizeof(Interval)};
  return kWidths[static_cast<size_t>(layout)];
}

struct IntegerRange {
  int64_t least;
  int64_t most;

  bool contains(int64_t value) const { return value >= least && value <= most; }
  bool contains(IntegerRange other) const { return other.least >= least && other.most <= most; }
};

// The values of a type with the integer layout.
IntegerRange range_of(const Type& type);

std::vector<Type> types_of(std::span<const Field> fields);

}  // namespace freshet
