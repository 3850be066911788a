#include "db/continuous/chunks.h"
#include "db/statements/procedure.h"
#include "sql/parser.h"

namespace freshet {
namespace {

Error missing_argument(std::string_view name) { return fail(ErrorCode::kInvalid, name, " cannot be NULL"); }

// As PostgreSQL reads a regclass; or, if that is no name, the text as it is.
ast::QualifiedName relation_name(std::string_view text) {
  const Result<ast::Expr> parsed = parse_expression(text);
  if (!parsed || parsed->kind != ast::ExprKind::kColumn) return {.name = {std::string(text)}};
  return {.schema = {parsed->table() != nullptr ? parsed->table()->name.text : ""}, .name = {parsed->text}};
}

}  // namespace

const Value& Arguments::operator[](std::string_view name) const {
  static const Value none;
  const auto found = values_.find(name);
  return found == values_.end() ? none : found->second;
}

Result<Value> Arguments::get(std::string_view name, const Type& type) const {
  if (!has(name)) return missing_argument(name);
  Result<Value> value = cast_value((*this)[name], type);
  if (!value) return std::move(value.error()).within(name);
  return value;
}

Result<std::shared_ptr<Relation>> Arguments::relation(std::string_view name, const Catalog& catalog) const {
  TRY_ASSIGN(const Value text, get(name, TypeId::kText));
  return catalog.get(relation_name(text.as_text()));
}

Result<std::shared_ptr<Relation>> Arguments::hypertable(std::string_view name, const Catalog& catalog) const {
  TRY_ASSIGN(auto found, relation(name, catalog));
  if (found->hypertable) return found;
  return fail(ErrorCode::kInvalid, quote(found->name, '"'), " is not a hypertable or a continuous aggregate");
}

Status Arguments::read(std::string_view name, bool& target) const {
  return has(name) ? get(name, TypeId::kBoolean).map([&](const Value& value) { target = value.as_boolean(); })
                   : Status();
}

Status Arguments::read(std::string_view name, std::string& target) const {
  return has(name) ? get(name, TypeId::kText).map([&](const Value& value) { target = value.as_text(); })
                   : Status();
}

Status Arguments::read(std::string_view name, Interval& target) const {
  return has(name)
             ? get(name, TypeId::kInterval).map([&](const Value& value) { target = value.as_interval(); })
             : Status();
}

Status Arguments::read(std::string_view name, int32_t& target) const {
  return has(name) ? get(name, TypeId::kInt32).map([&](const Value& value) {
    target = static_cast<int32_t>(value.as_integer());
  })
                   : Status();
}

Status Arguments::read_time(std::string_view name, std::optional<int64_t>& target) const {
  if (const int sign = infinity_in((*this)[name]); sign != 0) {
    target = sign < 0 ? kMinTimestamp : kMaxTimestamp;
    return {};
  }
  return has(name)
             ? get(name, TypeId::kTimestamp).map([&](const Value& value) { target = value.as_integer(); })
             : Status();
}

}  // namespace freshet
