// Lets cpp-httplib read and write a Channel, within bounds that it does not keep by itself.
#pragma once

#include <httplib.h>

#include "server/channel.h"

namespace freshet::cli {

class ChannelStream final : public httplib::Stream {
 public:
  explicit ChannelStream(Channel& channel) : channel_(channel) {}

  // The input seems to end after this many more bytes.
  void allow(uint64_t bytes) { allowance_ = bytes; }
  bool is_past_allowance() const { return allowance_ == 0; }
  // Whether the last bytes read were an empty line, as at the end of a chunked body.
  bool is_after_empty_line() const { return last_bytes_ == kEmptyLine; }

  // Adds to the text until that ends so, or the input does. Says which.
  bool read_through(std::string_view end, std::string& text) {
    for (char byte = 0; !text.ends_with(end) && read(&byte, 1) == 1;) text += byte;
    return text.ends_with(end);
  }

  // It is read before anything more from the channel.
  void put_back(std::string text) {
    put_back_ = std::move(text);
    unread_ = put_back_;
  }

  ssize_t read(char* bytes, size_t size) override {
    if (const size_t count = unread_.copy(bytes, size); count != 0) {
      unread_.remove_prefix(count);
      return static_cast<ssize_t>(count);
    }
    const auto wanted = static_cast<size_t>(std::min<uint64_t>(size, allowance_));
    const size_t count = wanted == 0 ? 0 : channel_.read({bytes, wanted});
    allowance_ -= count;
    for (size_t at = count - std::min(count, sizeof last_bytes_); at < count; ++at)
      last_bytes_ = (last_bytes_ << 8U) | static_cast<uint8_t>(bytes[at]);
    return static_cast<ssize_t>(count);
  }

  // A head and a small body leave together, on flush().
  ssize_t write(const char* bytes, size_t size) override {
    if (size < kLargeWrite) {
      unsent_.append(bytes, size);
    } else {
      is_broken_ = !flush() || !channel_.write({bytes, size});
    }
    return is_broken_ ? -1 : static_cast<ssize_t>(size);
  }

  bool flush() {
    is_broken_ = is_broken_ || !channel_.write(unsent_);
    unsent_.clear();
    return !is_broken_;
  }

  bool is_readable() const override { return true; }
  bool is_writable() const override { return !is_broken_; }
  // The library has no need of these, and would refuse a descriptor that select() cannot take.
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return INVALID_SOCKET; }

 private:
  static constexpr size_t kLargeWrite = size_t{32} << 10;
  static constexpr uint32_t kEmptyLine = 0x0d0a0d0a;

  Channel& channel_;
  uint64_t allowance_ = 0;
  uint32_t last_bytes_ = 0;
  std::string put_back_;
  std::string_view unread_;  // of put_back_
  std::string unsent_;
  bool is_broken_ = false;
};

}  // namespace freshet::cli
