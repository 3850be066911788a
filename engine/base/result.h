// Failures as values. Nothing in the engine throws, and no input makes it abort.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <tl/expected.hpp>

#include "base/text.h"

namespace freshet {

// The numbers are those of freshet_status in the C ABI.
enum class ErrorCode : uint8_t {
  kSyntax = 1,
  kInvalid = 2,  // well-formed, but meaningless: wrong types, a broken rule
  kNotFound = 3,
  kExists = 4,
  kData = 5,  // a value that does not convert, or a malformed file
  kOverflow = 6,
  kConstraint = 7,
  kUnsupported = 8,
  kMemory = 9,
  kIo = 10,
  kInterrupted = 11,
  kMisuse = 12,
  kCorrupt = 13,  // a stored file is damaged
  kBusy = 14,     // the database is open elsewhere, or another transaction is in the way
  kDenied = 15,
};

// Byte offsets into a statement's text. The default span points nowhere.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;

  bool known() const { return end != 0; }
};

inline std::string_view text_at(std::string_view text, Span span) {
  return text.substr(span.begin, span.end - span.begin);
}

// One pointer wide, so that returning a Status is cheap.
class Error {
 public:
  Error(ErrorCode code, std::string message, Span span = {});
  Error(const Error& other);
  Error(Error&& other) noexcept = default;
  Error& operator=(const Error& other);
  Error& operator=(Error&& other) noexcept = default;
  ~Error() = default;

  ErrorCode code() const { return details_->code; }
  const std::string& message() const { return details_->message; }
  const std::string& hint() const { return details_->hint; }
  Span span() const { return details_->span; }

  // Sets the span unless a more exact one is there.
  Error&& at(Span span) &&;
  Error&& with_hint(std::string hint) &&;
  // Puts "context: " before the message.
  Error&& within(std::string_view context) &&;

  // Lets a function that returns any Result say `return error;`.
  template <class T>
  operator tl::expected<T, Error>() && {  // NOLINT(google-explicit-constructor)
    return tl::unexpected<Error>(std::move(*this));
  }

 private:
  struct Details {
    ErrorCode code;
    Span span;
    std::string message;
    std::string hint;
  };
  struct Deleter {
    void operator()(Details* details) const;
  };
  std::unique_ptr<Details, Deleter> details_;
};

template <class T>
using Result = tl::expected<T, Error>;
using Status = Result<void>;

template <class... Parts>
[[gnu::cold, gnu::noinline]] Error fail_passed(ErrorCode code, Parts... parts) {
  return {code, concat_passed<Parts...>(parts...)};
}

// `return fail(ErrorCode::kData, "row ", 3, " is short").at(span);`
template <class... Parts>
[[gnu::always_inline]] inline Error fail(ErrorCode code, const Parts&... parts) {
  return fail_passed<PassedPart<Parts>...>(code, parts...);
}

[[gnu::cold]] Error out_of_memory();

// Gives a failed result a position, if it has none.
template <class T>
Result<T> located(Result<T> result, Span span) {
  if (!result) return std::move(result.error()).at(span);
  return result;
}

}  // namespace freshet

// Returns the error of a failed Result from the enclosing function.
#define TRY(...) FRESHET_TRY(FRESHET_JOIN(try_status_, __COUNTER__), __VA_ARGS__)

// `TRY_ASSIGN(auto rows, count());` declares or assigns, or returns the error.
#define TRY_ASSIGN(target, ...) FRESHET_TRY_ASSIGN(FRESHET_JOIN(try_result_, __LINE__), target, __VA_ARGS__)

// For the allocation calls that answer with a bool or a pointer.
#define TRY_ALLOC(...)                                \
  do {                                                \
    if (!static_cast<bool>(__VA_ARGS__)) [[unlikely]] \
      return ::freshet::out_of_memory();              \
  } while (false)

#define FRESHET_JOIN_TOKENS(a, b) a##b
#define FRESHET_JOIN(a, b) FRESHET_JOIN_TOKENS(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): the target may be a declaration.
#define FRESHET_TRY(name, ...)                                          \
  do {                                                                  \
    if (auto name = (__VA_ARGS__); !name) [[unlikely]]                  \
      return tl::unexpected<::freshet::Error>(std::move(name.error())); \
  } while (false)
#define FRESHET_TRY_ASSIGN(name, target, ...)                         \
  auto name = (__VA_ARGS__);                                          \
  if (!name) [[unlikely]]                                             \
    return tl::unexpected<::freshet::Error>(std::move(name.error())); \
  target = std::move(*name)
// NOLINTEND(bugprone-macro-parentheses)
