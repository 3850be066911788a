// What each of the HTTP interfaces gives the server.
#pragma once

#include "server/http/call.h"

namespace freshet::cli {

inline constexpr std::string_view kAnyParameters = "*";

struct Route {
  std::string_view method;
  // One part may be a name in braces, which stands for any.
  std::string_view path;
  // Throws Failure.
  Reply (*answer)(Call&);
  // Those that its URL may have, with a space between each.
  std::string_view parameters;
  // Without one, its body is not read.
  bool needs_login = true;
};

struct Api {
  // For metrics.
  std::string name;
  std::vector<Route> routes;
  Reply (*error_reply)(const Refusal&);
};

Api rest_api();
Api clickhouse_api();
Api ksql_api();

}  // namespace freshet::cli
