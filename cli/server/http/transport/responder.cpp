// cpp-httplib parses and frames the messages. The sockets, threads and limits are the server's own, which the
// protocols share.
#include "server/http/transport/responder.h"

#include "server/http/transport/channel_stream.h"
#include "server/http/transport/gzip.h"
#include "text.h"

namespace freshet::cli {
namespace {

constexpr std::chrono::seconds kKeepAlive{120};
constexpr uint64_t kLargestHead = uint64_t{64} << 10;
constexpr uint64_t kLongestRequestLine = uint64_t{1} << 20;
// After --client-timeout, a body must have come this fast on average.
constexpr uint64_t kLeastBytesPerMillisecond = 16;
constexpr size_t kMostParameters = 4096;

Fields parse_parameters(std::string_view query) {
  Fields parameters;
  while (!query.empty()) {
    std::string_view pair = take_until(query, '&');
    const std::string name = decode_url(take_until(pair, '='), /*is_form=*/true);
    if (!name.empty()) parameters[name] = decode_url(pair, /*is_form=*/true);
  }
  return parameters;
}

class Responder final : private httplib::Server {
 public:
  Responder(Channel& channel, const Limits& limits, const HttpHandler& handler)
      : channel_(channel), limits_(limits), handler_(handler), stream_(channel) {
    svr_sock_ = channel.socket();  // without one, the library takes itself to be shutting down
    set_keep_alive_timeout(kKeepAlive.count());
    set_keep_alive_max_count(INT_MAX);
    Post("/", [this](const httplib::Request&, httplib::Response& response,
                     const httplib::ContentReader& reader) { answer(response, &reader); });
    set_pre_routing_handler([this](const httplib::Request&, httplib::Response& response) {
      if (has_unread_body_) return HandlerResponse::Unhandled;
      answer(response, nullptr);
      return HandlerResponse::Handled;
    });
    set_error_handler(Handler([this](const httplib::Request&, httplib::Response& response) {
      if (parsed_ == nullptr) refuse_malformed(response);
    }));
  }

  // Whether the connection can take another request.
  bool answer_one() {
    parsed_ = nullptr;
    if (!handler_.answers_once) channel_.set_deadline(Clock::now() + limits_.stall);
    read_head();
    bool is_closing = false;
    const bool is_answered = process_request(stream_, handler_.answers_once, is_closing,
                                             [this](httplib::Request& parsed) { take_head(parsed); });
    return stream_.flush() && is_answered && !is_closing && parsed_ != nullptr && !must_close_;
  }

 private:
  // The library would refuse a long URL or one with two question marks, and takes a header's percent signs
  // for escapes. So it gets a head without the URL, and with those escaped.
  void read_head() {
    std::string head;
    stream_.allow(kLongestRequestLine);
    const bool has_line = stream_.read_through("\n", head) && head.ends_with("\r\n");
    const size_t start = head.find(' ') + 1;
    if (has_line && start != 0 && head.rfind(' ') > start) {
      target_ = head.substr(start, head.rfind(' ') - start);
      head.replace(start, target_.size(), "/");
      stream_.allow(kLargestHead);
      stream_.read_through("\r\n\r\n", head);
    }
    std::string escaped;
    for (const char byte : head) byte == '%' ? escaped += "%25" : escaped += byte;
    stream_.put_back(std::move(escaped));
  }

  // Leaves the library a request that it neither routes, decompresses nor cuts into ranges.
  void take_head(httplib::Request& parsed) {
    if (!handler_.answers_once) channel_.set_deadline(std::nullopt);
    parsed_ = &parsed;
    std::string_view target = target_;
    request_ = {parsed.method, std::string(take_until(target, '?'))};
    request_.parameters = parse_parameters(target);
    for (const auto& [name, value] : parsed.headers) {
      std::string& joined = request_.headers[to_lower(name)];
      joined.append(joined.empty() ? "" : ", ") += value;
    }
    for (const char* name : {"Expect", "Content-Encoding", "Accept-Encoding"}) parsed.headers.erase(name);
    parsed.ranges.clear();
    has_unread_body_ =
        request_.header("transfer-encoding") || request_.header("content-length").value_or("0") != "0";
    if (has_unread_body_) parsed.method = "POST";
    must_close_ = handler_.answers_once;
  }

  void answer(httplib::Response& response, const httplib::ContentReader* reader) {
    request_.read_body = [this, reader] { return reader == nullptr ? std::string() : read_body(*reader); };
    Reply reply = handler_.answer(request_);
    parsed_->method = request_.method;
    const bool lacks_chunks = reply.stream && parsed_->version == "HTTP/1.0";
    if (has_unread_body_ || lacks_chunks) {
      must_close_ = true;
      parsed_->headers = {{"Connection", "close"}};
    }
    fill(response, std::move(reply), lacks_chunks);
  }

  void refuse_malformed(httplib::Response& response) {
    const Refusal refusal =
        channel_.has_timed_out() ? stalled()
        : response.status == 414
            ? Refusal(414, "REQUEST_TOO_LARGE", "the URL is longer than 1 MB",
                      "send the statement as the body, or its parameters as a multipart form")
        : stream_.is_past_allowance()
            ? Refusal(431, "REQUEST_TOO_LARGE", "the headers are larger than 64 KB")
            : Refusal(response.status, "VALIDATION_ERROR", "the request is not valid HTTP/1.1");
    fill(response, handler_.refuse(refusal), false);
    response.set_header("Content-Length", std::to_string(response.body.size()));
    response.set_header("Connection", "close");
  }

  void fill(httplib::Response& response, Reply reply, bool lacks_chunks) {
    response.status = reply.status;
    for (const auto& [name, value] : reply.headers) response.set_header(name, value);
    if (reply.is_compressed) response.set_header("Content-Encoding", "gzip");
    if (!reply.stream) {
      if (!reply.content_type.empty()) response.set_header("Content-Type", reply.content_type);
      response.body = reply.is_compressed ? Deflater().add(reply.body, true) : std::move(reply.body);
      return;
    }
    const std::string type = reply.content_type;
    auto provider = [this, held = std::move(reply)](size_t, httplib::DataSink& sink) {
      return send(held, sink);
    };
    lacks_chunks ? response.set_content_provider(type, std::move(provider))
                 : response.set_chunked_content_provider(type, std::move(provider));
  }

  bool send(const Reply& reply, httplib::DataSink& sink) {
    std::optional<Deflater> deflater;
    if (reply.is_compressed) deflater.emplace();
    const auto write = [&](std::string_view bytes) {
      if ((!bytes.empty() && !sink.write(&bytes.front(), bytes.size())) || !stream_.flush())
        throw Failure("the client has gone");
    };
    try {
      reply.stream([&](std::string_view bytes) { write(deflater ? deflater->add(bytes, false) : bytes); });
      if (deflater) write(deflater->add({}, true));
    } catch (const std::exception&) {
      return false;
    }
    sink.done();
    return true;
  }

  std::string read_body(const httplib::ContentReader& reader) {
    const std::optional<uint64_t> length = declared_length();
    const std::string encoding = to_lower(request_.header("content-encoding").value_or("identity"));
    std::optional<Inflater> inflater;
    if (encoding == "gzip" || encoding == "deflate") inflater.emplace();
    if (encoding != "identity" && (!inflater || parsed_->is_multipart_form_data()))
      throw Refusal(415, "VALIDATION_ERROR", "the body's encoding is not supported", "use gzip or deflate");
    if (same_ignoring_case(request_.header("expect").value_or(""), "100-continue"))
      channel_.write("HTTP/1.1 100 Continue\r\n\r\n");
    // Chunks add their own framing.
    stream_.allow(limits_.request_bytes + std::max(limits_.request_bytes / 2, kLargestHead));
    std::string body;
    body.reserve(length.value_or(0));
    std::string* part = &body;
    uint64_t size = 0;
    const auto take = [&](std::string_view bytes) {
      size += bytes.size();
      if (size <= limits_.request_bytes) *part += bytes;
      return size <= limits_.request_bytes;
    };
    Clock::time_point deadline = Clock::now() + limits_.stall;
    channel_.set_deadline(deadline);
    const auto receive = [&](const char* bytes, size_t count) {
      channel_.set_deadline(deadline += std::chrono::microseconds(1000 * count / kLeastBytesPerMillisecond));
      return inflater ? inflater->add({bytes, count}, take) : take({bytes, count});
    };
    const auto begin_part = [&](const httplib::MultipartFormData& form) {
      (part = &request_.parameters[form.name])->clear();
      return request_.parameters.size() <= kMostParameters;
    };
    const bool is_read = parsed_->is_multipart_form_data() ? reader(begin_part, receive) : reader(receive);
    channel_.set_deadline(std::nullopt);
    if (size > limits_.request_bytes || stream_.is_past_allowance()) throw too_large();
    if (channel_.has_timed_out()) throw stalled();
    if (!is_read || (inflater && !inflater->is_complete()) || (!length && !stream_.is_after_empty_line()))
      throw bad_request("the request's body is incomplete or damaged");
    has_unread_body_ = false;
    return body;
  }

  // Nothing for a body in chunks.
  std::optional<uint64_t> declared_length() const {
    const auto framing = request_.header("transfer-encoding");
    const auto given = request_.header("content-length");
    if (framing && !given && same_ignoring_case(*framing, "chunked")) return std::nullopt;
    const auto length = framing ? std::nullopt : parse_number<uint64_t>(*given);
    if (!length) throw bad_request("a body needs one Content-Length, or else Transfer-Encoding: chunked");
    if (*length > limits_.request_bytes) throw too_large();
    return length;
  }

  Refusal too_large() const {
    return {413, "REQUEST_TOO_LARGE",
            "the request is larger than the limit of " + std::to_string(limits_.request_bytes) + " bytes",
            "send it in parts, or raise the server's --max-request-size"};
  }

  static Refusal stalled() {
    return {408, "REQUEST_TIMEOUT", "the rest of the request did not come in time",
            "the server's --client-timeout sets the limit"};
  }

  Channel& channel_;
  const Limits& limits_;
  const HttpHandler& handler_;
  ChannelStream stream_;
  // Of the request in hand; null until its head has been read.
  httplib::Request* parsed_ = nullptr;
  std::string target_;
  Request request_;
  bool has_unread_body_ = false;
  bool must_close_ = false;
};

}  // namespace

void respond(Channel& channel, const Limits& limits, const HttpHandler& handler) {
  Responder responder(channel, limits, handler);
  while (responder.answer_one()) {
    const Clock::time_point end = Clock::now() + kKeepAlive;
    Channel::Wait outcome{};
    do {
      outcome = channel.await(std::min<std::chrono::milliseconds>(limits.stall, kKeepAlive));
    } while (outcome == Channel::Wait::kTimeout &&
             (handler.is_needed() || (Clock::now() < end && !handler.is_crowded())));
    if (outcome != Channel::Wait::kInput) return;
  }
}

}  // namespace freshet::cli
