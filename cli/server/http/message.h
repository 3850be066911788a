// HTTP's requests and replies, apart from the library that carries them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "failure.h"
#include "json.h"

namespace freshet::cli {

// A failure that is about the request itself, and not about a statement.
struct Refusal : Failure {
  // `name` is the code of the REST API.
  Refusal(int http, const char* name, const std::string& message, std::string advice = {})
      : Failure(message, std::move(advice)), http_status(http), code(name) {}

  int http_status;
  const char* code;
  // More members for the error's object.
  Json::Members details;
};

inline Refusal bad_request(const std::string& message, std::string advice = {}) {
  return {400, "VALIDATION_ERROR", message, std::move(advice)};
}

using Fields = std::map<std::string, std::string, std::less<>>;

inline std::optional<std::string> find_field(const Fields& fields, std::string_view name) {
  const auto found = fields.find(name);
  return found == fields.end() ? std::nullopt : std::optional(found->second);
}

struct Request {
  // The name is in lower case.
  std::optional<std::string> header(std::string_view name) const { return find_field(headers, name); }
  std::optional<std::string> parameter(std::string_view name) const { return find_field(parameters, name); }

  std::string method;
  // As it was sent, with its escapes.
  std::string path;
  Fields headers;
  Fields parameters;
  // Reads all of the body, once, and decompresses it. The parts of a multipart form become parameters
  // instead. Throws Refusal.
  std::function<std::string()> read_body;
};

// Sends a piece of a reply at once. Throws Failure if the client has gone or has stalled.
using Sink = std::function<void(std::string_view)>;

struct Reply {
  int status = 200;
  std::string content_type;
  std::string body;
  Fields headers;
  // If there is one, it sends the body in place of `body`. If it throws, the reply is cut off, so that no
  // client takes it for whole.
  std::function<void(const Sink&)> stream;
  bool is_compressed = false;
};

inline Reply json_reply(const Json& json, int status = 200) {
  return {status, "application/json", json.text() + '\n'};
}

// With `is_form`, a plus stands for a space.
std::string decode_url(std::string_view text, bool is_form);
std::string encode_url(std::string_view text);

}  // namespace freshet::cli
