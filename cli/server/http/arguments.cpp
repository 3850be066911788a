#include "server/http/arguments.h"

#include "display.h"
#include "text.h"

namespace freshet::cli {
namespace {

Refusal wrong_member(std::string_view name, const char* kind) {
  return bad_request("'" + std::string(name) + "' must be " + kind);
}

}  // namespace

std::optional<std::string> text_member(JsonView object, std::string_view name) {
  const auto value = object[name];
  if (!value) return std::nullopt;
  if (!value->is_string()) throw wrong_member(name, "a string");
  return value->text();
}

std::optional<uint64_t> count_member(JsonView object, std::string_view name) {
  const auto value = object[name];
  if (!value) return std::nullopt;
  if (const auto count = parse_number<uint64_t>(value->raw())) return count;
  throw wrong_member(name, "a whole number that is not negative");
}

std::optional<bool> flag_member(JsonView object, std::string_view name) {
  const auto value = object[name];
  if (!value) return std::nullopt;
  if (!value->is_boolean()) throw wrong_member(name, "true or false");
  return value->is_true();
}

void check_members(JsonView object, std::initializer_list<std::string_view> names) {
  if (!object.is_object()) throw bad_request("the body must be a JSON object");
  object.each_member([&](const std::string& name, JsonView) {
    if (std::ranges::count(names, name) != 0) return;
    std::string known;
    for (const std::string_view other : names) known.append(known.empty() ? "" : ", ") += other;
    throw bad_request("unknown member '" + printable(name) + "'", "the members are " + known);
  });
}

std::optional<bool> flag_parameter(const Request& request, std::string_view name) {
  const auto value = request.parameter(name);
  if (!value) return std::nullopt;
  if (value == "1" || same_ignoring_case(*value, "true")) return true;
  if (value == "0" || same_ignoring_case(*value, "false")) return false;
  throw wrong_member(name, "true or false");
}

}  // namespace freshet::cli
