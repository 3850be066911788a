// Decodes what a client sends. Nothing here does I/O, and every view points into the bytes that were given.
// Whatever is malformed throws a SqlError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace freshet::cli::postgres {

// The most that a client may send at a time before it has logged in.
inline constexpr size_t kMostLoginBytes = 10'000;

// The bytes that follow the four of a length, which counts itself. Throws a FatalError, as whatever comes
// next cannot be found.
size_t body_length(std::string_view length, size_t most);

// ---- The first message, which has no type ----

struct SslRequest {};
struct GssRequest {};

struct CancelRequest {
  int32_t process = 0;
  int32_t secret = 0;
};

struct Startup {
  std::string user;
  // Also those in `options`.
  std::vector<std::pair<std::string, std::string>> settings;
  // Whether it asks for more than version 3.0 has, and for which extensions.
  bool asks_for_more = false;
  std::vector<std::string> extensions;
};

using Opening = std::variant<SslRequest, GssRequest, CancelRequest, Startup>;

Opening decode_opening(std::string_view body);

// ---- Those after the login ----

// Which values are binary: a flag for each, or one for all, or none.
struct Formats {
  std::vector<bool> flags;

  bool is_binary(size_t index) const { return !flags.empty() && flags[flags.size() == 1 ? 0 : index]; }
  bool fits(size_t values) const { return flags.size() <= 1 || flags.size() == values; }
};

struct Query {
  std::string_view sql;
};

struct Parse {
  std::string_view name;
  std::string_view sql;
  std::vector<uint32_t> types;
};

struct Bind {
  std::string_view portal;
  std::string_view statement;
  Formats formats;
  std::vector<std::optional<std::string_view>> values;
  Formats result_formats;
};

// A portal, or else a prepared statement.
struct Target {
  bool is_portal = false;
  std::string_view name;
};

struct Describe : Target {};
struct Close : Target {};

struct Execute {
  std::string_view portal;
  uint64_t most_rows = UINT64_MAX;
};

struct CopyData {
  std::string_view bytes;
};

struct CopyFail {
  std::string_view reason;
};

struct CopyDone {};
struct Sync {};
struct Flush {};
struct Terminate {};
struct FunctionCall {};

using Message = std::variant<Query, Parse, Bind, Describe, Close, Execute, CopyData, CopyFail, CopyDone, Sync,
                             Flush, Terminate, FunctionCall>;

// An unknown type is a FatalError.
Message decode_message(char type, std::string_view body);

// ---- SCRAM (RFC 5802), whose two messages have the type 'p' ----

struct ScramFirst {
  std::string_view mechanism;
  // "n,,", "y,," or "p=tls-server-end-point,,"
  std::string_view header;
  std::string_view after_header;
  std::string_view nonce;
};

struct ScramFinal {
  std::string_view before_proof;
  // The first and the last are in base64.
  std::string_view binding;
  std::string_view nonce;
  std::string_view proof;
};

ScramFirst decode_scram_first(std::string_view body);
ScramFinal decode_scram_final(std::string_view body);

}  // namespace freshet::cli::postgres
