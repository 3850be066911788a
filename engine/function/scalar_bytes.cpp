// Functions of BLOB.
#include "function/base64.h"
#include "function/cast_bytes.h"
#include "function/scalar_registry.h"

namespace freshet {
namespace {

using Bytes = std::string_view;

int64_t blob_length(Bytes bytes) { return static_cast<int64_t>(bytes.size()); }

Result<Bytes> join_blobs(Bytes a, Bytes b, Column& result) {
  char* bytes = result.allocate_text(a.size() + b.size());
  TRY_ALLOC(bytes);
  std::ranges::copy(b, std::ranges::copy(a, bytes).out);
  return Bytes(bytes, a.size() + b.size());
}

Result<Bytes> part_of_blob(Bytes bytes, int64_t start, std::optional<int64_t> count) {
  if (count.value_or(0) < 0) return fail(ErrorCode::kData, "a substring cannot have a negative length");
  const int64_t limit = blob_length(bytes) + 1;
  int64_t end = limit;
  if (count && __builtin_add_overflow(start, *count, &end)) end = limit;
  const int64_t first = std::clamp<int64_t>(start, 1, limit);
  return bytes.substr(static_cast<size_t>(first - 1),
                      static_cast<size_t>(std::clamp(end, first, limit) - first));
}

Result<std::string_view> to_hex(Bytes bytes, Column& result) {
  std::string text;
  append_hex(text, bytes);
  return keep_text(result, text);
}

Result<std::string_view> to_base64(Bytes bytes, Column& result) {
  char* text = result.allocate_text(base64_size(bytes.size()));
  TRY_ALLOC(text);
  encode_base64(bytes, text);
  return std::string_view(text, base64_size(bytes.size()));
}

Result<Bytes> from_base64(std::string_view text, Column& result) {
  char* bytes = result.allocate_text(text.size());
  TRY_ALLOC(bytes);
  if (const std::optional<size_t> size = decode_base64(text, bytes)) return Bytes(bytes, *size);
  return fail(ErrorCode::kData, excerpt(text), " is not base64");
}

struct BlobFormat {
  bool is_hex;

  static Result<BlobFormat> parse(std::string_view name, ZoneCache& /*zones*/) {
    if (same_name(name, "hex") || same_name(name, "base64")) return BlobFormat{same_name(name, "hex")};
    return fail(ErrorCode::kInvalid, "unknown encoding ", excerpt(name)).with_hint("use 'hex' or 'base64'");
  }
};

Result<std::string_view> encode_blob(const BlobFormat& format, Bytes bytes, Column& result) {
  return format.is_hex ? to_hex(bytes, result) : to_base64(bytes, result);
}

Result<Bytes> decode_blob(const BlobFormat& format, std::string_view text, Column& result) {
  return format.is_hex ? parse_hex(text, result) : from_base64(text, result);
}

Result<std::string_view> blob_as_text(Bytes bytes) {
  if (is_valid_utf8(bytes)) return bytes;
  return fail(ErrorCode::kData, excerpt(bytes), " is not valid UTF-8");
}

using enum Slot;

constexpr auto kBlobOverloads = std::to_array<Overload>({
    {"length", {kBlob}, kInt, each_row<blob_length>},
    {"octet_length", {kBlob}, kInt, each_row<blob_length>},
    {"||", {kBlob, kBlob}, kBlob, each_row<join_blobs>},
    {"substring", {kBlob, kBigint, kBigint}, kBlob, each_row<part_of_blob>, Arity::kLastOptional},
    {"encode", {kBlob, kText}, kText, with_setting<encode_blob, 1>},
    {"decode", {kText, kText}, kBlob, with_setting<decode_blob, 1>},
    {"encode", {kText}, kBlob, copy_argument},
    {"decode", {kBlob}, kText, each_row<blob_as_text>},
    {"to_hex", {kBlob}, kText, each_row<to_hex>},
    {"from_hex", {kText}, kBlob, each_row<parse_hex>},
    {"to_base64", {kBlob}, kText, each_row<to_base64>},
    {"from_base64", {kText}, kBlob, each_row<from_base64>},
});

}  // namespace

std::span<const Overload> blob_functions() { return kBlobOverloads; }

}  // namespace freshet
