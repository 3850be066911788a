#include "format/text_writer.h"

#include "format/support.h"

namespace freshet::testing {
namespace {

struct StringOutput final : OutputStream {
  Status write(std::string_view bytes) override {
    pending += bytes;
    return {};
  }
  Status finish() override {
    finished = pending;
    return {};
  }

  std::string pending;
  std::string finished;
};

// Writes the rows of a small CSV text.
std::string rewrite(std::string_view csv, const Target& target, const WriteOptions& options) {
  Memory memory;
  StringInput input(csv);
  auto reader = TextReader::open(memory, input, {});
  REQUIRE((reader && (*reader)->bind(target)));
  const auto rows = (*reader)->next();
  std::vector<Field> fields;
  for (const TargetColumn& column : target) fields.push_back({column.name, column.type});
  StringOutput output;
  auto writer = TextWriter::open(output, fields, options);
  REQUIRE((rows && writer && writer->write(rows->batch) && writer->finish()));
  return output.finished;
}

TEST_CASE("values are written in their canonical forms") {
  const Target target = {{"b", TypeId::kBoolean}, {"f", TypeId::kFloat32},  {"t", TypeId::kTimestamp},
                         {"d", TypeId::kDate},    {"i", TypeId::kInterval}, {"s", TypeId::kText}};
  const std::string_view csv =
      "b,f,t,d,i,s\ntrue,0.1,2026-01-02T03:04:05.000000Z,2026-01-02,1 day,\"a\"\"\n\"\n,-Infinity,,,,\"\"\n";
  CHECK(rewrite(csv, target, {}) == csv);
  CHECK(rewrite(csv, target, {{.name = "out.jsonl"}}) ==
        R"({"b":true,"f":0.1,"t":"2026-01-02T03:04:05.000000Z","d":"2026-01-02","i":"1 day","s":"a\"\n"})"
        "\n"
        R"({"b":null,"f":"-Infinity","t":null,"d":null,"i":null,"s":""})"
        "\n");
}

TEST_CASE("what is written reads back, even as a single column") {
  for (const TextOptions& options : std::vector<TextOptions>{{},
                                                             {.name = "t.tsv"},
                                                             {.name = "t.jsonl"},
                                                             {.header = false},
                                                             {.null_text = "NA"},
                                                             {.delimiter = '.'}}) {
    const Target texts = {{"x", TypeId::kText}};
    const std::string written = rewrite("x\na;b\n,\n\"\"\n\" \"\nNA\n\"\t\r\"\n{\n", texts, {options});
    CHECK(read_text(written, texts, {options}).starts_with("a;b;NULL;; ;NA;\t\r;{;"));
    const Target reals = {{"x", TypeId::kFloat64}};
    CHECK(read_text(rewrite("x\n\"\"\n0.30000000000000004\nNaN\n", reals, {options}), reals, {options}) ==
          "NULL;0.30000000000000004;NaN;");
  }
}

TEST_CASE("a heading is quoted where it would pass for another format") {
  CHECK(rewrite("\"a,b\"\nc\n", {{"a,b", TypeId::kText}}, {{.name = "t.tsv"}}) == "\"a,b\"\nc\n");
  CHECK(rewrite("\"[{\"\nc\n", {{"[{", TypeId::kText}}, {}) == "\"[{\"\nc\n");
}

TEST_CASE("formulas are guarded only on request, and numbers never") {
  const Target target = {{"=s", TypeId::kText}, {"n", TypeId::kInt64}};
  const std::string_view csv = "=s,n\n=1+1,-1\n@a,2\nb=c,3\n";
  CHECK(rewrite(csv, target, {}) == csv);
  CHECK(rewrite(csv, target, {{}, true}) == "\"'=s\",n\n\"'=1+1\",-1\n\"'@a\",2\nb=c,3\n");
}

TEST_CASE("JSON cannot hold two columns of one name") {
  StringOutput output;
  const std::vector<Field> fields = {{"a", TypeId::kText}, {"A", TypeId::kText}};
  CHECK(TextWriter::open(output, fields, {{.name = "t.json"}}).error().code() == ErrorCode::kInvalid);
}

}  // namespace
}  // namespace freshet::testing
