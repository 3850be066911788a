#include "base/text.h"

#include <doctest/doctest.h>

#include <array>

namespace freshet {
namespace {

TEST_CASE("text is joined, trimmed and quoted") {
  CHECK(concat("a", ' ', -3, ' ', UINT64_MAX) == "a -3 18446744073709551615");
  CHECK(trim(" \t a b\r\n") == "a b");
  CHECK(trim("  ").empty());
  CHECK(quote("it's", '\'') == "'it''s'");
}

TEST_CASE("names ignore case in any script") {
  CHECK(fold_name("ÄbΩ") == "äbω");
  CHECK(same_name("ЦЕНА", "цена"));
  CHECK_FALSE(same_name("price", "prices"));
}

TEST_CASE("broken UTF-8 is found, and escaped in an excerpt") {
  CHECK(is_valid_utf8("né"));
  for (const char* text : {"\xc3", "\xc0\x80", "\xed\xa0\x80"}) CHECK_FALSE(is_valid_utf8(text));
  CHECK(excerpt("é\n\xff") == "'é\\x0a\\xff'");
  CHECK(excerpt(std::string(500, 'x')) == concat('\'', std::string(80, 'x'), "...'"));
}

TEST_CASE("only a near name is suggested") {
  constexpr std::array<std::string_view, 2> kNames{"price", "amount"};
  CHECK(did_you_mean("PIRCE", kNames) == "did you mean 'price'?");
  CHECK(did_you_mean("volume", kNames).empty());
}

}  // namespace
}  // namespace freshet
