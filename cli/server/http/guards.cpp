#include "server/http/guards.h"

#include <arpa/inet.h>

#include "display.h"
#include "server/crypto.h"
#include "text.h"

namespace freshet::cli {
namespace {

// The host and port of a URL; empty if it has no scheme.
std::string_view authority_of(std::string_view url) {
  const size_t scheme_end = url.find("://");
  if (scheme_end == std::string_view::npos) return {};
  url.remove_prefix(scheme_end + 3);
  return url.substr(0, url.find_first_of("/?#"));
}

std::string_view without_port(std::string_view authority) {
  if (authority.starts_with('[')) return authority.substr(1, authority.find(']') - 1);
  return authority.substr(0, authority.find(':'));
}

bool is_listed(const std::vector<std::string>& list, std::string_view text) {
  return std::ranges::any_of(list, [&](const std::string& item) { return same_ignoring_case(item, text); });
}

// A page can point a name of its own at this machine, and then counts as of the same origin. And a browser
// says where a request comes from only if it goes to a name that it knows for loopback, which 0.0.0.0 is not.
// Neither matters to a server that asks for a password.
void check_host(const Server& server, const Request& request) {
  const auto authority = request.header("host");
  if (!authority) return;
  const std::string host = to_lower(without_port(*authority));
  in_addr address{};
  const bool is_local = host == "localhost" || host == "::1" ||
                        (inet_pton(AF_INET, host.c_str(), &address) == 1 && host.starts_with("127."));
  if (is_local || same_ignoring_case(host, server.settings.address) ||
      is_listed(server.settings.allowed_hosts, host) || !server.logins.is_open())
    return;
  throw Refusal(
      403, "FORBIDDEN",
      "the server has no admin password, so it does not answer to the name '" + printable(host) + "'",
      "use localhost, or start the server with --allow-host");
}

struct Credentials {
  std::string user;
  std::string password;
};

Credentials credentials_of(const Request& request, bool takes_clickhouse_credentials) {
  if (takes_clickhouse_credentials) {
    if (const auto user = request.header("x-clickhouse-user"))
      return {*user, request.header("x-clickhouse-key").value_or("")};
    if (const auto user = request.parameter("user"))
      return {*user, request.parameter("password").value_or("")};
  }
  const auto header = request.header("authorization");
  if (!header) return {};
  std::string_view rest = *header;
  const bool is_basic = same_ignoring_case(take_until(rest, ' '), "Basic");
  const auto pair = is_basic ? from_base64(trim(rest)) : std::nullopt;
  if (!pair) throw Failure("the Authorization header is not of the scheme Basic");
  std::string_view password = *pair;
  const std::string user(take_until(password, ':'));
  return {user, std::string(password)};
}

}  // namespace

void check_allowed_origins(const ServerSettings& settings) {
  for (const std::string& origin : settings.allowed_origins) {
    const std::string_view authority = authority_of(origin);
    if (authority.empty() || authority.end() != std::string_view(origin).end() ||
        origin.find('*') != std::string::npos)
      throw Failure("--allow-origin: '" + origin + "' is not an origin",
                    "one looks like http://localhost:5173");
  }
}

std::optional<std::string> check_origin(const Server& server, const Request& request) {
  check_host(server, request);
  std::optional<std::string> origin = request.header("origin");
  if (origin && is_listed(server.settings.allowed_origins, *origin)) return origin;
  // A link, an image or a script sends no Origin, and without HTTPS a browser may send only the Referer.
  const auto page = origin ? origin : request.header("referer");
  const std::string site = request.header("sec-fetch-site").value_or("none");
  if ((site == "none" || site == "same-origin") &&
      (!page || same_ignoring_case(authority_of(*page), request.header("host").value_or("?"))))
    return std::nullopt;
  throw Refusal(403, "FORBIDDEN", "a web page of another origin may not use this server",
                "start the server with --allow-origin to let one in");
}

std::string authenticate(Server& server, const Request& request, bool takes_clickhouse_credentials) {
  try {
    const Credentials given = credentials_of(request, takes_clickhouse_credentials);
    return server.logins.authenticate(given.user, given.password);
  } catch (const Failure& failure) {
    throw Refusal(401, "UNAUTHORIZED", printable(failure.what()));
  }
}

}  // namespace freshet::cli
