#include "server/http/transport/client.h"

#include <httplib.h>

#include "interrupt.h"

namespace freshet::cli {
namespace {

constexpr std::chrono::seconds kTimeToConnect{10};
// The server limits the time of a statement.
constexpr std::chrono::hours kTimeToReply{24};

Failure exchange_failure(httplib::Error error, const std::string& origin) {
  using enum httplib::Error;
  if (error == Connection || error == ConnectionTimeout)
    return Failure("cannot connect to " + origin, "freshet serve starts a server");
  if (error == SSLLoadingCerts) return Failure("cannot load the certificate that --ca-cert names");
  if (error == SSLConnection)
    return Failure("cannot start TLS with " + origin, "a server without --tls-cert is reached with http://");
  if (error == SSLServerVerification)
    return Failure("the certificate of " + origin + " is not trusted, or is for another name",
                   "--ca-cert names one to trust");
  return Failure("the connection to " + origin + " was lost", "what was sent last may or may not have run");
}

}  // namespace

HttpClient::HttpClient(const Settings& settings) : origin_(settings.origin) {
  std::signal(SIGPIPE, SIG_IGN);
  client_ = std::make_unique<httplib::Client>(origin_);
  client_->set_keep_alive(true);
  client_->set_tcp_nodelay(true);
  client_->set_url_encode(false);
  client_->set_connection_timeout(kTimeToConnect);
  client_->set_read_timeout(kTimeToReply);
  client_->set_write_timeout(kTimeToReply);
  client_->set_socket_options([this](socket_t socket) { socket_ = socket; });
  if (!settings.authority_file.empty()) client_->set_ca_cert_path(settings.authority_file);
  if (!settings.user.empty())
    client_->set_default_headers(
        {httplib::make_basic_authentication_header(settings.user, settings.password)});
}

HttpClient::~HttpClient() = default;

Reply HttpClient::send(const std::string& method, const std::string& target, std::string_view body,
                       const Sink& receive) {
  Reply reply;
  std::exception_ptr failure;
  httplib::Request request;
  request.method = method;
  request.path = target;
  if (!body.empty()) {
    request.content_length_ = body.size();
    request.content_provider_ = [&](size_t, size_t, httplib::DataSink& sink) {
      is_waiting_ = sink.write(&body.front(), body.size());
      if (is_interrupted()) hang_up();
      return true;
    };
  }
  request.response_handler = [&](const httplib::Response& head) {
    reply.status = head.status;
    return true;
  };
  request.content_receiver = [&](const char* bytes, size_t count, uint64_t, uint64_t) {
    try {
      receive&& reply.status == 200 ? receive({bytes, count}) : void(reply.body.append(bytes, count));
    } catch (...) {
      failure = std::current_exception();
    }
    return !failure;
  };
  httplib::Response response;
  httplib::Error error{};
  has_hung_up_ = false;
  const bool is_answered = client_->send(request, response, error);
  is_waiting_ = false;
  if (has_hung_up_) client_->stop();
  if (failure) std::rethrow_exception(failure);
  if (!is_answered) throw exchange_failure(error, origin_);
  reply.status = response.status;
  return reply;
}

void HttpClient::hang_up() noexcept {
  if (!is_waiting_) return;
  has_hung_up_ = true;
  shutdown(socket_, SHUT_WR);
}

}  // namespace freshet::cli
