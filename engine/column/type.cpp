#include "column/type.h"

namespace freshet {

Type::Type(TypeId id, TypeDetails details)
    : id_(id), details_(std::make_shared<const TypeDetails>(std::move(details))) {}

Type Type::symbol(std::shared_ptr<Dictionary> dictionary) {
  return {TypeId::kSymbol, {.parameters = {}, .fields = {}, .dictionary = std::move(dictionary)}};
}

bool Type::operator==(const Type& other) const {
  if (id_ != other.id_) return false;
  if (details_ == other.details_) return true;
  return details_ && other.details_ && details_->parameters == other.details_->parameters &&
         details_->fields == other.details_->fields && details_->dictionary == other.details_->dictionary;
}

std::string_view Type::name() const {
  switch (id_) {
    case TypeId::kNull: return "NULL";
    case TypeId::kBoolean: return "BOOLEAN";
    case TypeId::kInt8: return "TINYINT";
    case TypeId::kInt16: return "SMALLINT";
    case TypeId::kInt32: return "INT";
    case TypeId::kInt64: return "BIGINT";
    case TypeId::kFloat32: return "FLOAT";
    case TypeId::kFloat64: return "DOUBLE";
    case TypeId::kText: return "TEXT";
    case TypeId::kSymbol: return "SYMBOL";
    case TypeId::kDate: return "DATE";
    case TypeId::kTimestamp: return "TIMESTAMP";
    case TypeId::kInterval: break;
  }
  return "INTERVAL";
}

std::vector<Type> types_of(std::span<const Field> fields) {
  std::vector<Type> types;
  types.reserve(fields.size());
  for (const Field& field : fields) types.push_back(field.type);
  return types;
}

}  // namespace freshet
