#include "server/http/transport/gzip.h"

#include <array>
#include <new>

namespace freshet::cli {
namespace {

// zlib adds these to the window's size to choose a wrapper.
constexpr int kGzipWrapper = 16;
constexpr int kEitherWrapper = 32;
constexpr int kUsualMemoryLevel = 8;

using ZlibBuffer = std::array<char, size_t{32} << 10>;

void set_input(z_stream& stream, std::string_view bytes) {
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
}

void set_output(z_stream& stream, ZlibBuffer& buffer) {
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream.avail_out = static_cast<uInt>(buffer.size());
}

}  // namespace

Inflater::Inflater() {
  if (inflateInit2(&stream_, MAX_WBITS + kEitherWrapper) != Z_OK) throw std::bad_alloc();
}

bool Inflater::add(std::string_view bytes, const std::function<bool(std::string_view)>& take) {
  set_input(stream_, bytes);
  ZlibBuffer buffer;
  while (stream_.avail_in != 0 || (!is_complete_ && stream_.avail_out == 0)) {
    // Files may follow one another.
    if (is_complete_) inflateReset(&stream_);
    set_output(stream_, buffer);
    const int outcome = inflate(&stream_, Z_NO_FLUSH);
    is_complete_ = outcome == Z_STREAM_END;
    if (!is_complete_ && outcome != Z_OK && outcome != Z_BUF_ERROR) return false;
    if (!take({buffer.data(), buffer.size() - stream_.avail_out})) return false;
  }
  return true;
}

Deflater::Deflater() {
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipWrapper, kUsualMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
}

std::string Deflater::add(std::string_view bytes, bool is_last) {
  set_input(stream_, bytes);
  std::string compressed;
  ZlibBuffer buffer;
  do {
    set_output(stream_, buffer);
    deflate(&stream_, is_last ? Z_FINISH : Z_SYNC_FLUSH);
    compressed.append(buffer.data(), buffer.size() - stream_.avail_out);
  } while (stream_.avail_out == 0);
  return compressed;
}

}  // namespace freshet::cli
