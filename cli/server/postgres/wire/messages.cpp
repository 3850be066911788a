#include "server/postgres/wire/messages.h"

#include <algorithm>

#include "server/postgres/wire/bytes.h"

namespace freshet::cli::postgres {
namespace {

// These stand in the place of a version.
constexpr uint32_t kCancelCode = 80877102;
constexpr uint32_t kSslCode = 80877103;
constexpr uint32_t kGssCode = 80877104;

// Spaces separate them, unless they follow a backslash.
std::vector<std::string> split_arguments(std::string_view line) {
  std::vector<std::string> words(1);
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == ' ') {
      words.emplace_back();
    } else {
      words.back() += line[line[i] == '\\' && i + 1 < line.size() ? ++i : i];
    }
  }
  std::erase(words, "");
  return words;
}

// -c name=value, -cname=value and --name=value
void add_options(Startup& startup, std::string_view line) {
  const std::vector<std::string> words = split_arguments(line);
  for (size_t i = 0; i < words.size(); ++i) {
    const bool is_known = words[i].starts_with("-c") || words[i].starts_with("--");
    const std::string setting =
        words[i] == "-c" && i + 1 < words.size() ? words[++i] : words[i].substr(is_known ? 2 : 0);
    const size_t equals = setting.find('=');
    if (!is_known || equals == std::string::npos)
      throw SqlError(kSyntaxError, "invalid option " + excerpt(words[i]),
                     "options are written -c name=value");
    std::string name = setting.substr(0, equals);
    std::ranges::replace(name, '-', '_');
    startup.settings.emplace_back(std::move(name), setting.substr(equals + 1));
  }
}

Startup decode_startup(ByteReader& in, uint32_t version) {
  if (version >> 16U != 3) {
    throw SqlError(kFeatureNotSupported, "unsupported frontend protocol " + std::to_string(version >> 16U) +
                                             "." + std::to_string(version & 0xffffU) +
                                             ": the server has 3.0");
  }
  Startup startup{.asks_for_more = (version & 0xffffU) != 0};
  for (std::string_view name = in.string(); !name.empty(); name = in.string()) {
    const std::string_view value = in.string();
    if (name == "user") {
      startup.user = value;
    } else if (name == "options") {
      add_options(startup, value);
    } else if (name.starts_with("_pq_.")) {
      startup.extensions.emplace_back(name);
      startup.asks_for_more = true;
    } else if (name == "replication") {
      if (value != "false" && value != "off" && value != "no" && value != "0")
        throw SqlError(kFeatureNotSupported, "replication is not supported", "SUBSCRIBE follows changes");
    } else if (name != "database") {
      startup.settings.emplace_back(name, value);
    }
  }
  return startup;
}

Opening opening_in(ByteReader& in) {
  const auto code = in.integer<uint32_t>();
  if (code == kSslCode) return SslRequest{};
  if (code == kGssCode) return GssRequest{};
  if (code == kCancelCode) return CancelRequest{in.integer<int32_t>(), in.integer<int32_t>()};
  return decode_startup(in, code);
}

Formats decode_formats(ByteReader& in) {
  Formats formats;
  for (auto count = in.integer<uint16_t>(); count > 0; --count) {
    const auto code = in.integer<uint16_t>();
    if (code > 1) in.refuse("a format is neither text nor binary");
    formats.flags.push_back(code == 1);
  }
  return formats;
}

Parse decode_parse(ByteReader& in) {
  Parse parse{in.string(), in.string()};
  for (auto count = in.integer<uint16_t>(); count > 0; --count) parse.types.push_back(in.integer<uint32_t>());
  return parse;
}

Bind decode_bind(ByteReader& in) {
  Bind bind{in.string(), in.string(), decode_formats(in)};
  for (auto count = in.integer<uint16_t>(); count > 0; --count) bind.values.push_back(in.value());
  if (!bind.formats.fits(bind.values.size())) in.refuse("the parameters and their formats differ in number");
  bind.result_formats = decode_formats(in);
  return bind;
}

Target decode_target(ByteReader& in) {
  const char kind = in.bytes(1)[0];
  if (kind != 'P' && kind != 'S') in.refuse("it is for neither a portal nor a statement");
  return {kind == 'P', in.string()};
}

Execute decode_execute(ByteReader& in) {
  Execute execute{in.string()};
  if (const auto rows = in.integer<int32_t>(); rows > 0) execute.most_rows = static_cast<uint64_t>(rows);
  return execute;
}

Message message_in(char type, ByteReader& in) {
  switch (type) {
    case 'Q': return Query{in.string()};
    case 'P': return decode_parse(in);
    case 'B': return decode_bind(in);
    case 'D': return Describe{decode_target(in)};
    case 'C': return Close{decode_target(in)};
    case 'E': return decode_execute(in);
    case 'd': return CopyData{in.bytes(in.left())};
    case 'f': return CopyFail{in.string()};
    case 'c': return CopyDone{};
    case 'S': return Sync{};
    case 'H': return Flush{};
    case 'X': return Terminate{};
    case 'F': in.bytes(in.left()); return FunctionCall{};
    default:
      throw FatalError(kProtocolViolation,
                       "invalid frontend message type " + std::to_string(static_cast<uint8_t>(type)));
  }
}

[[noreturn]] void refuse_scram(const std::string& reason) {
  throw SqlError(kProtocolViolation, "malformed SCRAM message: " + reason);
}

// Takes `name=value` and any comma after it.
std::string_view take_attribute(std::string_view& rest, char name) {
  if (rest.size() < 2 || rest[0] != name || rest[1] != '=')
    refuse_scram(std::string("expected the attribute ") + name);
  const std::string_view value = rest.substr(2, rest.find(',') - 2);
  rest.remove_prefix(std::min(rest.size(), value.size() + 3));
  return value;
}

}  // namespace

size_t body_length(std::string_view length, size_t most) {
  const auto whole = ByteReader(length, kProtocolViolation, "length").integer<int32_t>();
  if (whole < 4) throw FatalError(kProtocolViolation, "invalid message length " + std::to_string(whole));
  const auto body = static_cast<size_t>(whole - 4);
  if (body <= most) return body;
  throw FatalError(
      most == kMostLoginBytes ? kProtocolViolation : kLimitExceeded,
      "a message of " + std::to_string(body) + " bytes is over the limit of " + std::to_string(most),
      most == kMostLoginBytes ? "this port is for PostgreSQL's protocol"
                              : "the server's --max-request-size sets the limit");
}

Opening decode_opening(std::string_view body) {
  ByteReader in(body, kProtocolViolation, "startup packet");
  Opening opening = opening_in(in);
  in.expect_end();
  return opening;
}

Message decode_message(char type, std::string_view body) {
  ByteReader in(body, kProtocolViolation, "message");
  Message message = message_in(type, in);
  in.expect_end();
  return message;
}

ScramFirst decode_scram_first(std::string_view body) {
  ByteReader in(body, kProtocolViolation, "SASL response");
  ScramFirst first{in.string()};
  const std::string_view text = in.value().value_or("");
  in.expect_end();
  for (const std::string_view header : {"n,,", "y,,", "p=tls-server-end-point,,"}) {
    if (text.starts_with(header)) first.header = header;
  }
  if (first.header.empty()) refuse_scram("its channel binding or its identity is not supported");
  std::string_view rest = first.after_header = text.substr(first.header.size());
  // The user is the one of the startup packet.
  take_attribute(rest, 'n');
  first.nonce = take_attribute(rest, 'r');
  if (first.nonce.empty() || std::ranges::any_of(first.nonce, [](char c) { return c < '!' || c > '~'; }))
    refuse_scram("the nonce is not printable");
  return first;
}

ScramFinal decode_scram_final(std::string_view body) {
  const size_t proof = body.rfind(",p=");
  if (proof == std::string_view::npos) refuse_scram("there is no proof");
  std::string_view rest = body.substr(0, proof);
  return {rest, take_attribute(rest, 'c'), take_attribute(rest, 'r'), body.substr(proof + 3)};
}

}  // namespace freshet::cli::postgres
