#include "server/http/http_service.h"

#include "display.h"
#include "server/http/guards.h"
#include "server/http/ksql/push_queries.h"
#include "server/http/routes.h"
#include "server/http/transport/responder.h"
#include "server/listener.h"
#include "text.h"

namespace freshet::cli {
namespace {

constexpr char kTlsHandshake = 0x16;

// Nothing if the path does not fit the pattern, or else what stands for its variable.
std::optional<std::string> match_path(std::string_view pattern, std::string_view path) {
  std::string name;
  while (!pattern.empty() || !path.empty()) {
    const std::string_view wanted = take_until(pattern, '/');
    const std::string_view part = take_until(path, '/');
    if (wanted.starts_with('{') ? part.empty() : wanted != part) return std::nullopt;
    if (wanted.starts_with('{')) name = decode_url(part, /*is_form=*/false);
  }
  return name;
}

// One that is ignored could, for instance, leave a write outside the session that it names.
void check_parameters(const Route& route, const Request& request) {
  if (route.parameters == kAnyParameters) return;
  for (const auto& [name, value] : request.parameters) {
    std::string_view known = route.parameters;
    bool is_known = false;
    while (!known.empty() && !is_known) is_known = take_until(known, ' ') == name;
    if (!is_known)
      throw bad_request(
          "unknown parameter '" + printable(name) + "'",
          "this route takes " + std::string(route.parameters.empty() ? "none" : route.parameters));
  }
}

Reply preflight_reply(const Request& request, const std::string& methods) {
  return {.status = 204,
          .headers = {
              {"Access-Control-Allow-Methods", methods},
              {"Access-Control-Allow-Headers", request.header("access-control-request-headers").value_or("")},
              {"Access-Control-Max-Age", "600"},
              {"Allow", methods}}};
}

void add_common_headers(Reply& reply, const std::optional<std::string>& allowed_origin) {
  reply.headers["Cache-Control"] = "no-store";
  reply.headers["X-Content-Type-Options"] = "nosniff";
  if (reply.status == 401) reply.headers["WWW-Authenticate"] = R"(Basic realm="Freshet", charset="UTF-8")";
  if (reply.status == 503) reply.headers["Retry-After"] = "1";
  if (!allowed_origin) return;
  reply.headers["Access-Control-Allow-Origin"] = *allowed_origin;
  reply.headers["Access-Control-Allow-Credentials"] = "true";
  reply.headers["Access-Control-Expose-Headers"] =
      "X-ClickHouse-Format, X-ClickHouse-Query-Id, X-ClickHouse-Summary, X-Freshet-Notices";
}

class HttpService final : public Service {
 public:
  explicit HttpService(Server& server)
      : server_(server),
        sessions_(server),
        listener_(server, server.settings.http_port,
                  {"http", server.tls ? "https" : "http", [this](Channel& client) { attend(client, false); },
                   [this](Channel& client) { attend(client, true); }}) {
    for (const Api& api : apis_) {
      for (const char* kind : {"2xx", "4xx", "5xx"}) {
        replies_.push_back(&server.metrics.series("freshet_http_requests_total",
                                                  "Requests, by their replies.",
                                                  "api=\"" + api.name + "\",status=\"" + kind + "\""));
      }
    }
  }

  void start() override { listener_.start(); }
  void drain() override { listener_.drain(); }
  void await_drained(Clock::time_point deadline) override { listener_.await_drained(deadline); }
  void stop() override { listener_.stop(); }

 private:
  struct Destination {
    const Api* api;
    const Route* route = nullptr;  // null if the path does not take the method
    std::string name;
    std::string methods;  // that it takes
  };

  void attend(Channel& client, bool is_one_too_many) {
    if (!is_one_too_many) {
      if (client.await(server_.limits.stall) != Channel::Wait::kInput) return;
      client.set_deadline(Clock::now() + server_.limits.stall);
    }
    std::optional<Refusal> refusal;
    if (server_.tls && client.peek() != kTlsHandshake) {
      refusal = bad_request("this server speaks only HTTPS", "use https://");
    } else if (server_.tls ? !client.start_tls(*server_.tls) : client.peek() == kTlsHandshake) {
      return;
    } else if (is_one_too_many) {
      refusal = Refusal(
          503, "TOO_MANY_CONNECTIONS",
          "the server has its limit of " + std::to_string(server_.limits.connections) + " connections",
          "try again, or raise its --max-connections");
    }
    const auto forget = [this](const Channel* gone) { sessions_.client_has_left(*gone); };
    const std::unique_ptr<const Channel, decltype(forget)> presence(&client, forget);
    respond(client, server_.limits,
            {.answer = [&](Request& request) { return answer(client, request, refusal); },
             .refuse = apis_[0].error_reply,
             .is_needed = [&] { return sessions_.has_one_of(client); },
             .is_crowded = [this] { return listener_.is_full(); },
             .answers_once = refusal.has_value()});
  }

  Destination find(const Request& request) const {
    Destination found{apis_.data()};
    for (const Api& api : apis_) {
      for (const Route& route : api.routes) {
        std::optional<std::string> name = match_path(route.path, request.path);
        if (!name) continue;
        found.api = &api;
        found.name = std::move(*name);
        found.methods.append(found.methods.empty() ? "" : ", ") += route.method;
        if (route.method == (request.method == "HEAD" ? "GET" : request.method)) found.route = &route;
      }
    }
    return found;
  }

  Reply answer(Channel& client, Request& request, const std::optional<Refusal>& refusal) {
    const Destination destination = find(request);
    const auto call = std::make_shared<Call>(server_, sessions_, push_queries_, client, request);
    std::optional<std::string> allowed_origin;
    Reply reply;
    try {
      if (refusal) throw Refusal(*refusal);
      allowed_origin = check_origin(server_, request);
      reply = dispatch(*call, destination);
    } catch (const Failure& failure) {
      reply = destination.api->error_reply(call->explain(failure));
    } catch (const std::exception& error) {
      reply = destination.api->error_reply(Refusal(500, "INTERNAL_ERROR", error.what()));
    }
    if (reply.status == 405) reply.headers["Allow"] = destination.methods;
    add_common_headers(reply, allowed_origin);
    ++*replies_[(3 * (destination.api - apis_.data())) + std::max((reply.status / 100) - 3, 0)];
    if (!reply.stream) return reply;
    // What the stream holds goes before the call, and so before its session is free.
    struct Rest {
      std::shared_ptr<Call> call;
      std::function<void(const Sink&)> stream;
    };
    reply.stream = [rest = Rest{call, std::move(reply.stream)}](const Sink& sink) { rest.stream(sink); };
    return reply;
  }

  Reply dispatch(Call& call, const Destination& destination) {
    const Request& request = call.request;
    if (destination.methods.empty())
      throw Refusal(404, "NOT_FOUND", "there is no route " + printable(request.path),
                    "GET /api/v1 lists them");
    if (request.method == "OPTIONS") return preflight_reply(request, destination.methods);
    if (destination.route == nullptr)
      throw Refusal(405, "METHOD_NOT_ALLOWED", printable(request.path) + " takes " + destination.methods);
    call.name = destination.name;
    if (destination.route->needs_login) {
      call.user = authenticate(server_, request, destination.api->name == "clickhouse");
      check_parameters(*destination.route, request);
      call.body();
    }
    return destination.route->answer(call);
  }

  Server& server_;
  const std::array<Api, 3> apis_{rest_api(), clickhouse_api(), ksql_api()};
  std::vector<Metric*> replies_;  // three for each of apis_
  Sessions sessions_;
  PushQueries push_queries_;
  Listener listener_;
};

}  // namespace

std::unique_ptr<Service> make_http_service(Server& server) {
  check_allowed_origins(server.settings);
  return std::make_unique<HttpService>(server);
}

}  // namespace freshet::cli
