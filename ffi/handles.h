// What the opaque handles of freshet.h hold.
#pragma once

#include "db/statement.h"
#include "freshet.h"
#include "host_call.h"

// NOLINTBEGIN(readability-identifier-naming): the names are those of the C ABI.
struct freshet_db {
  std::shared_ptr<freshet::Database> database;
};

struct freshet_connection {
  std::shared_ptr<freshet::Session> session;
  std::string notice;
};

struct freshet_statement {
  std::shared_ptr<freshet::Statement> statement;
  std::string bind_message;
};
// NOLINTEND(readability-identifier-naming)

namespace freshet {

// Gives a handle that disposes of the options' context once it has let go of the database.
Result<std::shared_ptr<Database>> open_with(const freshet_options* given, PlanSplitter splitter = {});

// Hands the error to the caller, if wanted, and returns its status. Its span, moved by `offset`, is in `sql`.
freshet_status report(const Error& error, freshet_error** out, std::string_view sql = {}, size_t offset = 0);
freshet_status report(const Status& status, freshet_error** out);
// For a call that has a NULL among `what`, or that comes from a callback.
freshet_status report_misuse(std::string_view what, freshet_error** out);

inline freshet_type type_in_abi(const Type& type) {
  if (type.is_dynamic()) return FRESHET_TYPE_DYNAMIC;
  return type.is_uint64() ? FRESHET_TYPE_UINT64 : static_cast<freshet_type>(type.id());
}

inline std::string_view text_of(const char* text, size_t length) {
  if (text == nullptr) return {};
  return length == FRESHET_TERMINATED ? std::string_view(text) : std::string_view(text, length);
}

// Reads a struct that starts with its size: a shorter one is padded with zeros, and a longer one may hold
// only zeros beyond what this version knows.
template <class T>
Result<T> read_sized(const T* given) {
  T copy{};
  if (given == nullptr) return copy;
  if (given->size < sizeof given->size) return fail(ErrorCode::kMisuse, "the options' size is not set");
  const auto* bytes = reinterpret_cast<const char*>(given);
  const size_t known = std::min<size_t>(given->size, sizeof(T));
  if (std::any_of(bytes + known, bytes + given->size, [](char byte) { return byte != 0; })) {
    return fail(ErrorCode::kUnsupported, "the options ask for something that this version lacks");
  }
  std::memcpy(&copy, given, known);
  return copy;
}

}  // namespace freshet
