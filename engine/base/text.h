// Small text helpers for names and messages.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace freshet {

void append_part(std::string& text, std::string_view part);
void append_part(std::string& text, const char* part);
void append_part(std::string& text, const std::string& part);
void append_signed(std::string& text, int64_t part);
void append_unsigned(std::string& text, uint64_t part);

template <std::integral T>
void append_part(std::string& text, T part) {
  if constexpr (std::same_as<T, char>) {
    text.push_back(part);
  } else if constexpr (std::signed_integral<T>) {
    append_signed(text, part);
  } else {
    append_unsigned(text, part);
  }
}

// How a part is passed on. Literals of all lengths then share one copy of the code.
template <class Part>
using PassedPart = std::conditional_t<std::is_array_v<Part> || std::is_scalar_v<Part>,
                                      std::decay_t<const Part>, const Part&>;

template <class... Parts>
std::string concat_passed(Parts... parts) {
  std::string text;
  (append_part(text, parts), ...);
  return text;
}

// Joins text, characters and integers.
template <class... Parts>
[[gnu::always_inline]] inline std::string concat(const Parts&... parts) {
  return concat_passed<PassedPart<Parts>...>(parts...);
}

bool is_valid_utf8(std::string_view text);
// With each byte that is no part of a character written as \xNN.
std::string escape_invalid_utf8(std::string_view text);

// SQL names compare without regard to case, in any script.
std::string fold_name(std::string_view name);
bool same_name(std::string_view a, std::string_view b);

// Removes ASCII white space from both ends.
std::string_view trim(std::string_view text);

// Surrounds `text` with `mark`, doubling any inside, as SQL does.
std::string quote(std::string_view text, char mark);

// A user's value for a message: quoted, cut short, and free of control characters and broken UTF-8.
std::string excerpt(std::string_view text);

// "did you mean 'x'?" for the candidate nearest to `name`; empty if none is near.
std::string did_you_mean(std::string_view name, std::span<const std::string_view> candidates);

// With ASCII letters in upper case.
std::string upper_name(std::string_view name);

}  // namespace freshet
