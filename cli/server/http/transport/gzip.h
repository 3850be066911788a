// Compressed bodies. cpp-httplib's own decoder takes a truncated body for whole, and its encoder cannot
// flush.
#pragma once

#include <zlib.h>

#include <functional>
#include <string>
#include <string_view>

namespace freshet::cli {

// Reads gzip's format or zlib's.
class Inflater {
 public:
  Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  // Gives `take` what the bytes stand for, a little at a time. False if they are damaged, or if `take` is.
  bool add(std::string_view bytes, const std::function<bool(std::string_view)>& take);
  bool is_complete() const { return is_complete_; }

 private:
  z_stream stream_{};
  bool is_complete_ = true;
};

class Deflater {
 public:
  Deflater();
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() { deflateEnd(&stream_); }

  // All that has been added can be read from what has been given.
  std::string add(std::string_view bytes, bool is_last);

 private:
  z_stream stream_{};
};

}  // namespace freshet::cli
