#include "server/postgres/client.h"

namespace freshet::cli::postgres {

void Client::flush() {
  if (!channel_.write(replies_.bytes())) throw ClientGone();
  replies_.clear();
}

Channel::Wait Client::await(std::chrono::milliseconds timeout, const Signal* wake) {
  return ahead_.empty() ? channel_.await(timeout, wake) : Channel::Wait::kInput;
}

Frame Client::read() {
  if (ahead_.empty()) return read_frame(limits_.request_bytes);
  Frame frame = std::move(ahead_.front());
  ahead_.pop_front();
  return frame;
}

const Frame* Client::peek() {
  if (ahead_.empty() && channel_.await({}) == Channel::Wait::kInput)
    ahead_.push_back(read_frame(limits_.request_bytes));
  return ahead_.empty() ? nullptr : &ahead_.front();
}

void Client::read_ahead() {
  constexpr size_t kMostFramesAhead = 1000;
  ahead_.push_back(read_frame(limits_.request_bytes));
  if (ahead_.back().type == 'X') throw ClientGone();
  size_t bytes = 0;
  for (const Frame& frame : ahead_) bytes += frame.body.size();
  if (bytes > limits_.request_bytes || ahead_.size() > kMostFramesAhead)
    throw FatalError(kLimitExceeded, "too many messages wait behind a subscription", "cancel it first");
}

Frame Client::read_frame(size_t most) {
  Frame frame;
  if (!channel_.read_all({&frame.type, 1})) throw ClientGone();
  frame.body = read_body(most);
  return frame;
}

// The body grows as it arrives, so a length alone takes no memory.
std::string Client::read_body(size_t most) {
  std::array<char, 4> length{};
  if (!channel_.read_all(length)) throw ClientGone();
  const size_t size = body_length({length.data(), length.size()}, most);
  std::string body;
  while (body.size() < size) {
    const size_t filled = body.size();
    body.resize(std::min(size, std::max(2 * filled, kFullBytes)));
    if (!channel_.read_all(std::span(body).subspan(filled))) throw ClientGone();
  }
  return body;
}

}  // namespace freshet::cli::postgres
