// What each of the HTTP interfaces gives the server.
#pragma once

#include "server/http/call.h"

namespace freshet::cli {

struct Route {
  std::string_view method;
  // One part may be a name in braces, which stands for any.
  std::string_view path;
  // Throws Failure.
  Reply (*answer)(Call&);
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
