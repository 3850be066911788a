#include "server/serve.h"

#include <cstdlib>

#include "database.h"
#include "input_file.h"
#include "kafka/commands.h"
#include "output.h"
#include "server/http/http_service.h"
#include "server/listener.h"
#include "server/postgres/service.h"
#include "stop_signals.h"

namespace freshet::cli {
namespace {

using Services = std::vector<std::unique_ptr<Service>>;

// For interrupted statements to tell their clients why.
constexpr std::chrono::seconds kTimeToApologise{1};

std::optional<std::string> given_admin_password(const ServerSettings& settings) {
  if (!settings.admin_password_file.empty()) return read_password(settings.admin_password_file);
  const char* password = std::getenv("FRESHET_ADMIN_PASSWORD");
  if (password == nullptr || *password == '\0') return std::nullopt;
  return password;
}

void secure_admin(Server& server, freshet_connection* admin) {
  if (const auto password = given_admin_password(server.settings)) {
    const Statement statement = prepare(admin, "ALTER USER admin WITH PASSWORD $1");
    bind_text(statement, 1, *password);
    call(freshet_run, statement.get(), nullptr);
  }
  if (is_loopback(server.settings.address)) return;
  if (server.logins.verifier(kAdmin).value_or("").empty()) {
    throw Failure("cannot listen on " + server.settings.address + " while admin has no password",
                  "set one with --admin-password-file or FRESHET_ADMIN_PASSWORD");
  }
  if (!server.tls)
    write_message("notice: without --tls-cert, passwords and rows cross the network in the clear\n");
}

Services make_services(Server& server) {
  Services services;
  services.push_back(make_http_service(server));
  if (auto service = postgres::make_service(server)) services.push_back(std::move(service));
  return services;
}

void shut_down(Server& server, const Services& services) {
  const auto await_all = [&](Clock::time_point deadline) {
    for (const auto& service : services) service->await_drained(deadline);
  };
  for (const auto& service : services) service->drain();
  await_all(Clock::now() + server.limits.drain);
  server.watchdog.shut_down();
  await_all(Clock::now() + kTimeToApologise);
  for (const auto& service : services) service->stop();
}

}  // namespace

void run_server(const Options& options) {
  const StopSignals stop_signals;
  raise_descriptor_limit();
  const Database db = open_database(options);
  const Connection admin = connect(db.get());
  Server server(db.get(), options.server);
  secure_admin(server, admin.get());
  Services services = make_services(server);
#ifdef FRESHET_WITH_KAFKA
  // It is the last, as stopping it throws if it has failed.
  if (options.runs_pipeline) services.push_back(make_pipeline_service(server, options));
#endif
  for (const auto& service : services) service->start();
  write_message("ready\n");

  stop_signals.wait();
  write_message("draining\n");
  shut_down(server, services);
  execute(admin.get(), "CHECKPOINT");
  write_message("stopped after a checkpoint\n");
}

}  // namespace freshet::cli
