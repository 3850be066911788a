// The server runs each statement in a Session, as the program would, and sends what that prints.
#include "server/http/remote.h"
#include "input_file.h"
#include "interrupt.h"
#include "output.h"

#include <cstdlib>
#include <utility>

#include "server/http/transport/client.h"
#include "session.h"
#include "text.h"

namespace freshet::cli {
namespace {

HttpClient::Settings client_settings(const RemoteOptions& options) {
  std::string_view rest = options.url;
  const size_t scheme_end = rest.find("://");
  const std::string scheme =
      scheme_end == std::string_view::npos ? "http" : to_lower(rest.substr(0, scheme_end));
  if (scheme_end != std::string_view::npos) rest.remove_prefix(scheme_end + 3);
  if (rest.ends_with('/')) rest.remove_suffix(1);
  HttpClient::Settings settings{.authority_file = options.authority_file};
  if (const char* password = std::getenv("FRESHET_PASSWORD")) settings.password = password;
  if (const size_t at = rest.rfind('@'); at != std::string_view::npos) {
    std::string_view credentials = rest.substr(0, at);
    settings.user = decode_url(take_until(credentials, ':'), /*is_form=*/false);
    if (!credentials.empty()) settings.password = decode_url(credentials, /*is_form=*/false);
    rest.remove_prefix(at + 1);
  }
  const size_t colon = rest.find(':', rest.starts_with('[') ? rest.find(']') : 0);
  const bool has_port = colon != std::string_view::npos;
  if ((scheme != "http" && scheme != "https") || rest.empty() || colon == 0 ||
      rest.find_first_of("/?# ") != std::string_view::npos ||
      (has_port && !parse_number<uint16_t>(rest.substr(colon + 1))))
    throw Failure("--server is not the address of a server", "one looks like http://localhost:3100");
  settings.origin =
      scheme + "://" + std::string(rest) + (has_port ? "" : ":" + std::to_string(kDefaultHttpPort));
  if (!options.user.empty()) settings.user = options.user;
  if (!options.password_file.empty()) settings.password = read_password(options.password_file);
  if (settings.user.empty() && !settings.password.empty()) settings.user = "admin";
  return settings;
}

JsonView needed_member(JsonView object, std::string_view name) {
  if (const auto member = object[name]) return *member;
  throw Failure("the reply is not that of a Freshet server");
}

Failure remote_failure(JsonView error) {
  const auto text = [&](std::string_view name) { return error[name] ? error[name]->text() : ""; };
  Failure failure(needed_member(error, "message").text(), text("suggestion"));
  if (text("code") == "UNAUTHORIZED") failure.hint = "give --user, and --password-file or FRESHET_PASSWORD";
  if (text("code") == "INTERRUPTED") failure.status = FRESHET_INTERRUPTED;
  failure.offset = parse_number<size_t>(text("offset"));
  failure.length = parse_number<size_t>(text("length")).value_or(0);
  return failure;
}

class RemoteSession final : public Endpoint {
 public:
  explicit RemoteSession(const Options& options)
      : Endpoint(options.format), client_(client_settings(options.remote)) {
    const std::string reply = request("POST", "/api/v1/sessions", "");
    id_ = encode_url(needed_member(needed_member(JsonView::parse(reply), "data"), "id").text());
  }

  ~RemoteSession() override {
    try {
      client_.send("DELETE", "/api/v1/sessions/" + id_, "");
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the server ends it by itself.
    }
  }

  void execute(std::string_view sql) const override {
    print_events();
    if (take_interrupt()) throw Failure("interrupted");
    std::optional<Failure> failure;
    try {
      converse(sql, show_changes ? "&changes=true" : "", print);
    } catch (const Failure& thrown) {
      failure = thrown.status == FRESHET_INTERRUPTED && take_interrupt() ? Failure("interrupted") : thrown;
    }
    // The session keeps its transaction only if another connection soon comes.
    if (client_.has_hung_up()) converse("", "", print);
    if (failure) throw Failure(*failure);
  }

  TextTable fetch(std::string_view sql) const override {
    const std::string reply = request("POST", "/api/v1/sql?session=" + id_, sql);
    const JsonView data = needed_member(take_notices(reply), "data");
    TextTable table;
    needed_member(data, "columns").each_item([&](JsonView name) { table.columns.push_back(name.text()); });
    needed_member(data, "rows").each_item([&](JsonView values) {
      TextTable::Row& row = table.rows.emplace_back();
      values.each_item([&](JsonView value) {
        row.push_back(value.is_null() ? std::nullopt : std::optional(value.text()));
      });
    });
    return table;
  }

  void check_syntax(std::string_view sql) const override {
    converse(sql, "&check=true", [](JsonView) {});
  }

  void ingest(const std::string& index, const std::string& source,
              std::span<const std::string_view> lines) const override {
    std::string body;
    for (const std::string_view line : lines) body.append(line) += '\n';
    take_notices(request(
        "POST", "/api/v1/ingest/raw?index=" + encode_url(index) + "&source=" + encode_url(source), body));
  }

  void interrupt() const noexcept override { client_.hang_up(); }

  bool has_subscriptions() const override { return has_subscriptions_; }

  bool has_news() const override {
    try {
      converse("", "", [this](JsonView line) { news_.emplace_back(line.raw()); });
    } catch (const Failure& failure) {
      notices_.emplace_back(failure.what());
    }
    return !news_.empty() || !notices_.empty();
  }

  void print_events() const override {
    for (const std::string& line : std::exchange(news_, {})) print(JsonView::parse(line));
    print_notices();
  }

  void print_notices() const override {
    for (const std::string& notice : std::exchange(notices_, {})) standard_streams().notice(notice);
  }

  // Closing the session does the rest.
  void abandon_transaction() const override {
    if (is_in_transaction_) standard_streams().notice(kAbandonedTransaction);
  }

 private:
  // Gives the body of a success.
  std::string request(const char* method, const std::string& target, std::string_view body,
                      const Sink& receive = {}) const {
    Reply reply = client_.send(method, target, body, receive);
    if (reply.status / 100 == 2) return std::move(reply.body);
    if (!reply.body.starts_with('{'))
      throw Failure("the server answered with the status " + std::to_string(reply.status));
    throw remote_failure(needed_member(JsonView::parse(reply.body), "error"));
  }

  JsonView take_notices(const std::string& reply) const {
    const JsonView whole = JsonView::parse(reply);
    if (const auto notices = needed_member(whole, "meta")["notices"])
      notices->each_item([&](JsonView notice) { notices_.push_back(notice.text()); });
    return whole;
  }

  // Gives `take` each line of the console's reply that has something to print.
  void converse(std::string_view sql, const std::string& options,
                const std::function<void(JsonView)>& take) const {
    has_subscriptions_ = is_in_transaction_ = false;
    std::optional<Failure> failure;
    std::string line;
    const auto take_line = [&](JsonView parsed) {
      if (parsed["output"] || parsed["message"]) take(parsed);
      if (const auto error = parsed["error"]) failure = remote_failure(*error);
      if (const auto flag = parsed["in_transaction"]) is_in_transaction_ = flag->is_true();
      if (const auto flag = parsed["has_subscriptions"]) has_subscriptions_ = flag->is_true();
    };
    request("POST",
            "/api/v1/sessions/" + id_ + "/console?format=" + std::string(format_name(format)) + options, sql,
            [&](std::string_view bytes) {
              while (bytes.find('\n') != std::string_view::npos) {
                take_line(JsonView::parse(line += take_until(bytes, '\n')));
                line.clear();
              }
              line += bytes;
            });
    if (failure) throw Failure(*failure);
  }

  static void print(JsonView line) {
    if (const auto text = line["output"]) write_output(text->text());
    if (const auto text = line["message"]) write_message(text->text());
  }

  mutable HttpClient client_;
  std::string id_;
  mutable std::vector<std::string> notices_;
  mutable std::vector<std::string> news_;
  mutable bool has_subscriptions_ = false;
  mutable bool is_in_transaction_ = false;
};

}  // namespace

std::unique_ptr<Endpoint> connect_to_server(const Options& options) {
  return std::make_unique<RemoteSession>(options);
}

}  // namespace freshet::cli
