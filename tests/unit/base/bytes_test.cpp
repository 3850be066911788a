#include "base/bytes.h"

#include <doctest/doctest.h>

namespace freshet {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSample =
    "\x04\x03\x02\x01"
    "\0\0\0\0\0\0\xf0\xbf"
    "\xac\x02"
    "\x03"
    "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
    "\x02hi"sv;

bool reads_sample(ByteReader& reader) {
  return reader.fixed<uint32_t>() == 0x01020304 && reader.real() == -1 && reader.varint() == 300 &&
         reader.signed_varint() == -2 && reader.signed_varint() == INT64_MIN && reader.text() == "hi";
}

TEST_CASE("bytes are written and read in the portable form") {
  Memory memory;
  Buffer<char> bytes(memory);
  ByteWriter writer(bytes);
  writer.fixed(uint32_t{0x01020304});
  writer.real(-1);
  writer.varint(300);
  writer.signed_varint(-2);
  writer.signed_varint(INT64_MIN);
  writer.text("hi");
  CHECK(writer.ok());
  CHECK(std::string_view(bytes.data(), bytes.size()) == kSample);
  ByteReader reader(kSample);
  CHECK(reads_sample(reader));
  CHECK(reader.ok());
  CHECK(reader.rest().empty());
}

TEST_CASE("a reader fails on bytes that are cut short") {
  for (size_t size = 0; size < kSample.size(); ++size) {
    ByteReader reader(kSample.substr(0, size));
    CHECK_FALSE(reads_sample(reader));
    CHECK_FALSE(reader.ok());
  }
}

TEST_CASE("a reader fails for good on a number out of range") {
  ByteReader wide("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02");
  CHECK(wide.varint() == 0);
  CHECK_FALSE(wide.ok());
  ByteReader bounded("\x09\x01");
  CHECK(bounded.varint(8) == 0);
  CHECK(bounded.varint() == 0);
  CHECK_FALSE(bounded.ok());
}

TEST_CASE("a writer adds nothing after memory has run out") {
  Memory memory(default_allocator(), 8);
  Buffer<char> bytes(memory);
  ByteWriter writer(bytes);
  writer.raw("more than eight");
  writer.varint(1);
  CHECK_FALSE(writer.ok());
  CHECK(bytes.empty());
}

}  // namespace
}  // namespace freshet
