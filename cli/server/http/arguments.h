// What a request gives as members of its JSON, or as parameters of its URL. Each throws Refusal.
#pragma once

#include "server/http/message.h"

namespace freshet::cli {

// Each refuses a value of another type.
std::optional<std::string> text_member(JsonView object, std::string_view name);
std::optional<uint64_t> count_member(JsonView object, std::string_view name);
std::optional<bool> flag_member(JsonView object, std::string_view name);
// Refuses anything but an object whose members are among these.
void check_members(JsonView object, std::initializer_list<std::string_view> names);

// A parameter of the URL that is true, 1, false or 0.
std::optional<bool> flag_parameter(const Request& request, std::string_view name);

}  // namespace freshet::cli
