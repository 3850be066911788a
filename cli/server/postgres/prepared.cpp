#include "server/postgres/prepared.h"

#include <algorithm>
#include <array>

#include "server/postgres/wire/decode_values.h"
#include "server/postgres/wire/error.h"

namespace freshet::cli::postgres {
namespace {

constexpr uint32_t kUnknownOid = 705;

int32_t modifier_of(const char* type_name) {
  constexpr std::string_view kDecimal = "DECIMAL(";
  const std::string name = type_name;
  if (!name.starts_with(kDecimal)) return -1;
  return (std::stoi(name.substr(kDecimal.size())) << 16) + std::stoi(name.substr(name.find(',') + 1)) + 4;
}

}  // namespace

std::vector<Column> columns_of(const freshet_result* result) {
  const size_t count = freshet_result_column_count(result);
  std::vector<Column> columns;
  columns.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const WireType type =
        wire_type_of(freshet_result_column_type(result, i), freshet_result_element_type(result, i));
    columns.push_back(
        {freshet_result_column_name(result, i), type,
         type.scalar->form == Form::kNumeric ? modifier_of(freshet_result_column_type_name(result, i)) : -1});
  }
  return columns;
}

Prepared::Prepared(Statement statement, std::vector<uint32_t> types)
    : statement_(std::move(statement)),
      command_(statement_ ? freshet_statement_command(get()) : ""),
      declared_(std::move(types)),
      dimensions_(freshet_parameter_count(get())) {
  declared_.resize(std::max(declared_.size(), dimensions_.size()));
  std::ranges::replace(declared_, kUnknownOid, 0U);
  for (size_t i = 0; i < dimensions_.size(); ++i) declare(i, 1);
}

StatementOptions Prepared::options() const {
  StatementOptions options;
  const char* value = nullptr;
  while (const char* name = freshet_statement_option(get(), options.size(), &value))
    options.emplace_back(name, value);
  return options;
}

std::optional<std::string> Prepared::option(std::string_view name) const {
  for (auto& [other, value] : options()) {
    if (other == name) return std::move(value);
  }
  return std::nullopt;
}

Prepared::Description Prepared::describe() const {
  if (!statement_) return {};
  freshet_result* inputs = nullptr;
  freshet_result* outputs = nullptr;
  call(freshet_describe, get(), &inputs, &outputs);
  const std::array<Result, 2> owners{Result(inputs), Result(outputs)};
  return {columns_of(inputs), columns_of(outputs)};
}

const std::vector<uint32_t>& Prepared::settle_types(std::span<const Column> inputs) {
  settled_ = declared_;
  for (size_t i = 0; i < settled_.size(); ++i) {
    if (settled_[i] == 0)
      settled_[i] = (i < dimensions_.size() ? inputs[i].type : wire_type_of(FRESHET_TYPE_TEXT)).oid();
  }
  return settled_;
}

// The engine takes text for whatever its place calls for, but does not know every way to write an array.
std::optional<WireType> Prepared::type_for(size_t index, std::string_view value, bool binary) {
  if (declared_[index] == 0 && !binary && !value.starts_with('{')) return std::nullopt;
  if (declared_[index] == 0 && settled_.empty()) settle_types(describe().inputs);
  const uint32_t oid = declared_[index] != 0 ? declared_[index] : settled_[index];
  const std::optional<WireType> type = type_with_oid(oid);
  if (type || !binary) return type;
  throw SqlError(kFeatureNotSupported, "the type " + std::to_string(oid) + " has no binary form here",
                 "send it as text");
}

Parameters Prepared::decode(const Bind& bind) {
  if (bind.values.size() != declared_.size()) {
    throw SqlError(kProtocolViolation, "bind message supplies " + std::to_string(bind.values.size()) +
                                           " parameters, but the statement requires " +
                                           std::to_string(declared_.size()));
  }
  Parameters values(dimensions_.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const std::optional<std::string_view>& value = bind.values[i];
    if (!value) continue;
    const bool binary = bind.formats.is_binary(i);
    try {
      const std::optional<WireType> type = type_for(i, *value, binary);
      append_engine_text(values[i].emplace(), type.value_or(wire_type_of(FRESHET_TYPE_TEXT)), *value, binary);
    } catch (const SqlError& error) {
      throw SqlError(error.sqlstate, "parameter $" + std::to_string(i + 1) + ": " + error.what(), error.hint);
    }
  }
  return values;
}

void Prepared::declare(size_t index, size_t dimensions) {
  if (dimensions_[index] == dimensions) return;
  const std::optional<WireType> type = type_with_oid(declared_[index]);
  // An array of DECIMALs would be rounded to some scale before it met its own.
  const bool is_open = !type || (type->is_array && type->scalar->form == Form::kNumeric);
  std::string name = is_open ? "TEXT" : type->scalar->in_sql;
  for (size_t i = 0; !is_open && type->is_array && i < dimensions; ++i) name += "[]";
  call(freshet_declare_parameter, get(), index + 1, name.c_str());
  dimensions_[index] = dimensions;
}

void Prepared::bind(const Parameters& values) {
  constexpr size_t kDeepestArray = 6;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!values[i]) {
      freshet_bind_null(get(), i + 1);
      continue;
    }
    // The type of an array does not say how many dimensions it has.
    const std::string& text = *values[i];
    if (text.starts_with('[')) declare(i, std::min(text.find_first_not_of('['), kDeepestArray));
    if (freshet_bind_text(get(), i + 1, text.data(), text.size()) != FRESHET_OK)
      throw SqlError(kCharacterNotInRepertoire,
                     "parameter $" + std::to_string(i + 1) + " is not valid UTF-8");
  }
}

}  // namespace freshet::cli::postgres
