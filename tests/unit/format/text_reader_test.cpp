#include "format/support.h"

namespace freshet::testing {
namespace {

using namespace std::string_view_literals;

Target id_and_name() { return {{"id", TypeId::kInt64}, {"name", TypeId::kText}}; }

std::string read(std::string_view text, const ReadOptions& options = {}) {
  return read_text(text, id_and_name(), options);
}

ReadOptions skipping() { return {{}, true}; }

std::string infer(std::string_view text, const ReadOptions& options = {}) {
  Memory memory;
  StringInput input(text);
  auto reader = TextReader::open(memory, input, options);
  REQUIRE(reader);
  const auto fields = (*reader)->infer_fields();
  if (!fields) return fields.error().message();
  std::string shown;
  for (const Field& field : *fields) shown += concat(field.name, ' ', field.type.name(), ';');
  return shown;
}

TEST_CASE("files read alike however they were saved") {
  for (const std::string_view text : {
           "id,name\n1,a\n2,b\n",
           "id,name\r\n1,a\r\n2,b\r\n",
           "id,name\r1,a\r2,b",
           "\xef\xbb\xbf\"id\",\"name\"\n\"1\",\"a\"\n\"2\",\"b\"",
           "\n\nid,name\n\n1,a\n  \n2,b\n\n\n",
           "id;name\n1;a\n2;b\n",
           "id\tname\n1\ta\n2\tb\n",
           "sep=:\r\nid:name\r\n1:a\r\n2:b\r\n",
           "id,name,\n1,a,\n2,b\n",
           "id,name\n1,a,\n2,b,\n",
           " NAME , Id \na, 1 \n \"b\" , \"2\"\n",
           "{\"id\":1,\"name\":\"a\"}\r\n\r\n {\"Name\" : \"\\u0062\", \"id\":\"2\"}",
       }) {
    CAPTURE(text);
    CHECK(read(text) == "1|a;2|b;");
  }
  CHECK(read("").empty());
  CHECK(read("id,name").empty());
}

TEST_CASE("spaces after a delimiter are text, unless the header has them too") {
  CHECK(read("id, name\n1, a b\n2,  c \n3, \" d\"\n4, \n") == "1|a b;2|c ;3| d;4|NULL;");
  CHECK(read("id; name;\n1; NA;\n", {{.null_text = "NA"}}) == "1|NULL;");
  CHECK(read("name, id\n a, 1\n") == "1| a;");
  CHECK(read("id,name\n1, a\n") == "1| a;");
  CHECK(read("id, name,x\n1, a,2\n").starts_with("1| a;"));
  CHECK(read("1, a\n", {{.header = false}}) == "1| a;");
}

TEST_CASE("quotes") {
  CHECK(read("id,name\n1,\"a,\"\"b\"\"\r\nc\"\n2,5\" nail\n") == "1|a,\"b\"\r\nc;2|5\" nail;");
  CHECK(read("id,name\n,\"\"\n1,\n ,x\n\"\",y\n") == "NULL|;1|NULL;NULL|x;NULL|y;");
  CHECK(read("id,name\nNA,NA\n1,\"NA\"\n", {{.null_text = "NA"}}) == "NULL|NULL;1|NA;");
  CHECK(read("\"a,b,c\";id\nx;1\n").starts_with("1|DEFAULT;"));
}

TEST_CASE("plain rows of any length read alike among rows that need other rules") {
  for (const std::string_view line_break : {"\n", "\r\n", "\r"}) {
    std::string text = concat("name,id", line_break);
    std::string expected;
    for (size_t length = 1; length < 200; ++length) {
      const std::string name(length, 'x');
      const auto forms = std::to_array<std::pair<std::string, std::string>>({
          {name, name},
          {concat("é", name), concat("é", name)},
          {concat('"', name, ",\"\"\n\""), concat(name, ",\"\n")},
          {name, name},
          {concat(name, '"'), concat(name, '"')},
          {concat(' ', name), concat(' ', name)},
          {"", "NULL"},
          {"NA", "NULL"},
      });
      for (const auto& [written, meant] : forms) {
        text += concat(written, ',', length, line_break);
        expected += concat(length, '|', meant, ';');
      }
      text += concat(name, ',', line_break, line_break);
      expected += concat("NULL|", name, ';');
    }
    CHECK(read(text, {{.null_text = "NA"}}) == expected);
    // The header, and eleven lines for each length.
    for (const std::string_view bad : {"a,1,2", "a", "a\xff,1"})
      CHECK(read(concat(text, bad, line_break, "b,2"), {{.null_text = "NA"}}).find("line 2191") !=
            std::string::npos);
  }
}

TEST_CASE("columns match by name, or by position without a header") {
  CHECK(read("x,id,y\n1,2,3\n") ==
        "2|DEFAULT;\ninput: skipped columns 'x', 'y', which the table does not have");
  CHECK(read(",id\n0,2\n") == "2|DEFAULT;\ninput: skipped column 'column1', which the table does not have");
  CHECK(read("1,a\n2,b\n", {{.header = false}}) == "1|a;2|b;");
  CHECK(read("1,a\n") == "input, line 1: the header '1', 'a' matches no column of the table");
  CHECK(read("id,ID\n") == "input, line 1: the header names the column 'ID' twice");
}

TEST_CASE("the format is given, or follows from the extension") {
  CHECK(read("1\ta,b,c\n", {{.name = "t.TSV", .header = false}}) == "1|a,b,c;");
  CHECK(read("id;name\n1;a\n", {{.name = "t.tsv"}}) == "1|a;");
  CHECK(infer("name, full\nSmith, John\n", {{.name = "t.tsv"}}) == "name, full TEXT;");
  CHECK(read("name\na,b\n", {{.name = "t.tsv"}}) == "DEFAULT|a,b;");
  CHECK(infer("a,b\nx,y\n", {{.format = TextFormat::kTsv}}) == "a,b TEXT;");
  CHECK(read("id\n1\n", {{.name = "t.json", .format = TextFormat::kCsv}}) == "1|DEFAULT;");
  CHECK(read("[{}]", {{.name = "t.json"}}) == "t.json, line 1: expected a JSON object but found '[{}]'");
  CHECK(infer("[ {\"a\":1},{\"a\":2}]").starts_with("input, line 1: expected a JSON object"));
  CHECK(read("[\n{\"a\":1}\n]") == "input, line 1: expected a JSON object but found '['");
  CHECK(infer("[a],[b]\n1,2\n") == "[a] BIGINT;[b] BIGINT;");
  Memory memory;
  CHECK(try_read(memory, "{}", id_and_name(), {{.delimiter = ';'}}).error().code() == ErrorCode::kInvalid);
  CHECK(try_read(memory, "id", id_and_name(), {{.delimiter = '"'}}).error().code() == ErrorCode::kInvalid);
  CHECK(format_named("parquet").error().code() == ErrorCode::kUnsupported);
}

TEST_CASE("a fault names its physical line, column and value") {
  const std::string bad_value = read("name,id\r\n\"a\r\nb\",1\r\n\r\n\"c\nd\",x1\r\n", {{.name = "t.csv"}});
  CHECK(bad_value.starts_with("t.csv, line 6, column 'id': "));
  CHECK(bad_value.find("'x1'") != std::string::npos);
  CHECK(read("id,name\n1\n2,b\n") == "input, line 2, column 'name': expected 2 fields but found 1 in '1'");
  CHECK(read("id,name\n1,a\n2,b,\n3,c\n") == "input, line 3: expected 2 fields but found 3 in '2,b,'");
  CHECK(read("id,name\n1,\"a\n2,b\n") ==
        "input, line 2, column 'name': the quote that opens '\"a' is never closed");
  CHECK(read("id,name\n1,caf\xe9\n") == "input, line 2, column 'name': 'caf\\xe9' is not valid UTF-8");
  CHECK(read("\xff\xfei\0d\0"sv).starts_with("input, line 1: the file is not UTF-8 text"));
  CHECK(read("\0i\0d"sv).starts_with("input, line 1: the file is not UTF-8 text"));
}

TEST_CASE("the first fault in the file is the one reported") {
  const Target target = {{"a", TypeId::kInt8}, {"b", TypeId::kDate, true}};
  CHECK(read_text("a,b\n1,x\n300,2026-01-02\n1,2,3\n", target).starts_with("input, line 2, column 'b'"));
  CHECK(read_text("b,a\nx,y\n", target).starts_with("input, line 2, column 'b'"));
  CHECK(read_text("a,b\n1,2,3\nx,x\n", target).starts_with("input, line 2: expected 2"));
  CHECK(read_text("a,b\n1,\nx,x\n", target) ==
        "input, line 2, column 'b': the value is NULL, but the column is NOT NULL");
}

TEST_CASE("a NOT NULL column may be left out only if it has a default") {
  Target target = {{"a", TypeId::kInt64}, {"b", TypeId::kInt64, true}};
  CHECK(read_text("a\n1\n", target) ==
        "input, line 1, column 'b': the column is NOT NULL, but the header lacks it");
  CHECK(read_text("{\"b\":1}\n{\"a\":1}", target)
            .starts_with("input, line 2, column 'b': the value is missing"));
  target[1].has_default = true;
  CHECK(read_text("{\"b\":1}\n{\"a\":null}", target) == "DEFAULT|1;NULL|DEFAULT;");
  CHECK(read_text("{\"b\":null}", target).starts_with("input, line 1, column 'b': the value is NULL"));
}

TEST_CASE("a row of only delimiters is blank, unless that is the only way to write a row of NULLs") {
  CHECK(read("id,name\n,\n\"\",\n") == "NULL|NULL;\ninput: ignored 1 row with only delimiters");
  CHECK(read_text("a,b\n,\n", {{"a", TypeId::kText}, {"b", TypeId::kText}}) ==
        "NULL|NULL;\ninput: read 1 row with only delimiters as NULLs");
  CHECK(read_text("a,b\n1,2\n,\n,\n", {{"a", TypeId::kInt64, true}, {"b", TypeId::kInt64}}) ==
        "1|2;\ninput: ignored 2 rows with only delimiters");
}

TEST_CASE("skipping drops bad rows and nothing else") {
  Memory memory;
  const Target target = {{"id", TypeId::kInt64}, {"name", new_symbol(memory)}};
  const std::string shown =
      read_text("id,name\n1,a\nx,b\n2\n3,\"c\n4,\"d\"\n5,\xff\ny,e\nz,f\n6,\"g\n7,a\n", target, skipping());
  CHECK(shown.starts_with("1|a;4|d;7|a;\ninput: skipped 7 bad rows, starting with:\n  line 3, column 'id'"));
  CHECK(shown.find("\n  line 8, ") != std::string::npos);
  CHECK(shown.find("\n  line 9, ") == std::string::npos);
  CHECK(target[1].type.dictionary().size() == 3);
}

TEST_CASE("JSON values keep their precision and their nested text") {
  CHECK(read(R"({"name":{"id": [1, "]}"]},"id":9007199254740993})") ==
        R"(9007199254740993|{"id": [1, "]}"]};)");
  CHECK(read(R"({"name":1.10e-2,"x":[{"name":2}]})") ==
        "DEFAULT|1.10e-2;\ninput: skipped column 'x', which the table does not have");
  CHECK(read_text("{\"x\":NaN}\n{\"x\":\"-Infinity\"}", {{"x", TypeId::kFloat64}}) == "NaN;-Infinity;");
}

TEST_CASE("bad JSON") {
  CHECK(read("{}\n{\"id\":oops}") == "input, line 2, column 'id': invalid JSON at 'oops}'");
  CHECK(read("{\"id\":1} x") == "input, line 1: invalid JSON at 'x'");
  CHECK(read("{}\n{}\0x"sv) == "input, line 2: invalid JSON at '\\x00x'");
  CHECK(read("{\"id\":1").starts_with("input, line 1: invalid JSON: the line ends too soon"));
  CHECK(read(R"({"id":1,"ID":2})") == "input, line 1, column 'id': the key 'ID' appears twice");
  CHECK(read(R"({"name":"\udc00"})").ends_with("is not valid UTF-8"));
  CHECK(read("{\"name\":" + std::string(100000, '[')).ends_with("nested more than 256 deep"));
  CHECK(read(R"({"x":1})") == "input: the keys 'x' match no column of the table");
}

TEST_CASE("any byte of a row may be the last in the window") {
  constexpr size_t kWindowBytes = size_t{256} << 10;
  for (size_t shift = 0; shift < 48; ++shift) {
    const std::string filler(kWindowBytes - 64 + shift, 'f');
    const std::string shown =
        read("id,name\r\n0," + filler + "\r\n1,\"a\"\"\r\nb\" \r\n2,\"c\"d\r\n3,e\r\nx,f\r\n", skipping());
    REQUIRE(shown.size() > filler.size());
    const std::string rest = shown.substr(filler.size() + 2);
    CAPTURE(shift);
    CHECK(rest.starts_with(";1|a\"\r\nb;3|e;\ninput: skipped 2 bad rows:\n  line 5, column 'name'"));
    CHECK(rest.find("\n  line 7, column 'id'") != std::string::npos);
  }
}

TEST_CASE("memory follows the longest row, not the length of the input") {
  std::string text = "id,name\n";
  std::string expected;
  for (int row = 0; row < 30000; ++row) {
    const std::string name(row == 777 ? 300000 : 200, 'n');
    text += concat(row, ',', name, '\n');
    expected += concat(row, '|', name, ';');
  }
  Memory memory(default_allocator(), size_t{3} << 20);
  CHECK((try_read(memory, text, id_and_name()) == expected));
}

TEST_CASE("any allocation may fail") {
  for (const std::string_view text :
       {"id,name\nx,b\n1,\"a\"\"\"\n", "{\"id\":[]}\n{\"id\":1,\"name\":\"a\\\"\"}"}) {
    for (size_t allowed = 0;; ++allowed) {
      FailingAllocator allocator(allowed);
      Memory memory(allocator);
      const auto shown =
          try_read(memory, text, {{"id", TypeId::kInt64}, {"name", new_symbol(memory)}}, skipping());
      if (shown) {
        CHECK(shown->starts_with("1|a\";\ninput: skipped 1 bad row:"));
        break;
      }
      REQUIRE(shown.error().code() == ErrorCode::kMemory);
    }
  }
}

TEST_CASE("inferring types") {
  CHECK(
      infer(
          "a,b,c,d,e,f\ntrue,-1,1,2026-01-02,2026-01-02,\nFALSE,,6.8E7,2026-01-03,2026-01-02 03:04:05,\n") ==
      "a BOOLEAN;b BIGINT;c DOUBLE;d DATE;e TIMESTAMP;f TEXT;");
  CHECK(infer("a,b,c,d,e,f\n007,+3161234,9223372036854775808,2026-02-30,1.2.3,t\n") ==
        "a TEXT;b TEXT;c TEXT;d TEXT;e TEXT;f TEXT;");
  CHECK(infer("a,b,c\n-9223372036854775808,0.5,NaN\n0,+1.5,1\n") == "a BIGINT;b DOUBLE;c DOUBLE;");
  CHECK(infer("side,note\nbuy,a\nbuy,b\nbuy,c\nbuy,d\n") == "side SYMBOL;note TEXT;");
  CHECK(infer(",a,\n0,1,\n") == "column1 BIGINT;a BIGINT;");
  CHECK(infer("1,x\n", {{.header = false}}) == "column1 BIGINT;column2 TEXT;");
  CHECK(infer("{\"a\":\"1\",\"b\":1}\n{\"B\":2.5,\"c\":[1],\"d\":\"2026-01-02T03:04:05Z\"}") ==
        "a TEXT;b DOUBLE;c TEXT;d TIMESTAMP;");
  CHECK(infer("") == "input has no columns to make a table from");
  CHECK(infer("{oops") == "input, line 1: invalid JSON at 'oops'");
  CHECK(infer("a,A\n") == "input, line 1: the header names the column 'A' twice");
  CHECK(infer("Report,,\na,b,c\n") == "input, line 1: the header leaves several columns without a name");
}

TEST_CASE("a notice says why a column of numbers is text") {
  Memory memory;
  StringInput input("a;b;c\n1;1;x\nn/a;2;y\n3;2 kg;7\n");
  auto reader = TextReader::open(memory, input, {});
  REQUIRE((reader && (*reader)->infer_fields()));
  CHECK(((*reader)->notices() ==
         std::vector<std::string>{"input: column 'a' is text because of 'n/a' on line 3",
                                  "input: column 'b' is text because of '2 kg' on line 4"}));
}

TEST_CASE("a new column is of numbers if an existing one would read them, and they can be little else") {
  CHECK(infer("a,b,c,d,e,f\n\u22120.75,0.75-,(0.75),\u22125,1'234,1 234.5\n") ==
        "a DOUBLE;b DOUBLE;c DOUBLE;d BIGINT;e BIGINT;f DOUBLE;");
  CHECK(infer("a,b,c,d\n(5),5-,(1),555 123\n12,12,(2),12\n") == "a TEXT;b TEXT;c TEXT;d TEXT;");
  CHECK(infer("a\n(5)\n1.5\n") == "a DOUBLE;");
  CHECK(infer("a,b\n007,(0.75)\n\u22121.5,none\n") == "a TEXT;b TEXT;");
}

TEST_CASE("inferring looks far ahead and uses up no row") {
  std::string text = "x\n";
  for (int row = 0; row < 40000; ++row) text += "12345678\n";
  text += "0.5\n";
  Memory memory;
  StringInput input(text);
  auto reader = TextReader::open(memory, input, {});
  REQUIRE(reader);
  CHECK(((*reader)->infer_fields() == std::vector<Field>{{"x", TypeId::kFloat64}}));
  REQUIRE((*reader)->bind({{"x", TypeId::kFloat64}}));
  const auto shown = show_all(**reader);
  REQUIRE(shown);
  CHECK(std::ranges::count(*shown, ';') == 40001);
}

}  // namespace
}  // namespace freshet::testing
