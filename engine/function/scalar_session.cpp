// What a statement can ask about the connection that runs it.
#include "function/scalar_registry.h"

namespace freshet {
namespace {

Result<std::string_view> current_user(const Environment& environment, Column& result) {
  return keep_text(result, environment.user);
}

constexpr auto kSessionOverloads = std::to_array<Overload>({
    {"current_user", {}, Slot::kText, each_row<current_user>, Arity::kExact, Volatility::kStable},
});

}  // namespace

std::span<const Overload> session_functions() { return kSessionOverloads; }

}  // namespace freshet
