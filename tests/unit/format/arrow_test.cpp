#include <array>
#include <cstring>

#include "format/arrow_reader.h"
#include "format/arrow_writer.h"
#include "format/support.h"

namespace freshet::testing {
namespace {

// A schema and an array over buffers that the test owns.
struct Node {
  Node(const char* format, int64_t length, std::vector<const void*> given) : buffers(std::move(given)) {
    schema = {.format = format, .name = "x", .release = [](ArrowSchema* /*schema*/) {}};
    array = {.length = length,
             .null_count = -1,
             .n_buffers = std::ssize(buffers),
             .buffers = buffers.data(),
             .release = [](ArrowArray* /*array*/) {}};
  }

  void use_dictionary(Node& entries) {
    schema.dictionary = &entries.schema;
    array.dictionary = &entries.array;
  }

  std::vector<const void*> buffers;
  ArrowSchema schema;
  ArrowArray array;
};

// A record batch of one column.
struct Record : Node {
  explicit Record(Node& child)
      : Node("+s", child.array.length, {nullptr}), child_schema(&child.schema), child_array(&child.array) {
    schema.n_children = array.n_children = 1;
    schema.children = &child_schema;
    array.children = &child_array;
  }

  ArrowSchema* child_schema;
  ArrowArray* child_array;
};

std::string read_with(ArrowReader& reader, const ArrowSchema& schema, const ArrowArray& array) {
  if (const Status opened = reader.open(schema, array); !opened) return opened.error().message();
  const auto shown = show_all(reader);
  return shown ? *shown : shown.error().message();
}

std::string read_with(ArrowReader& reader, Node& child) {
  const Record record(child);
  return read_with(reader, record.schema, record.array);
}

std::string read(Node child, const Type& type) {
  Memory memory;
  ArrowReader reader(memory, {{"X", type}});
  return read_with(reader, child);
}

// The values are at an odd address.
template <class T>
std::string read_values(const char* format, const std::vector<T>& values, TypeId type,
                        uint8_t validity = 0xff) {
  std::vector<char> bytes(1 + (values.size() * sizeof(T)));
  std::memcpy(&bytes[1], values.data(), bytes.size() - 1);
  return read({format, std::ssize(values), {&validity, &bytes[1]}}, type);
}

TEST_CASE("numbers of every width") {
  CHECK(read_values<int8_t>("c", {-128, 127}, TypeId::kInt64) == "-128;127;");
  CHECK(read_values<uint8_t>("C", {255}, TypeId::kInt16) == "255;");
  CHECK(read_values<int16_t>("s", {-32768}, TypeId::kText) == "-32768;");
  CHECK(read_values<uint16_t>("S", {65535}, TypeId::kInt32) == "65535;");
  CHECK(read_values<uint32_t>("I", {4294967295U}, TypeId::kInt64) == "4294967295;");
  CHECK(read_values<uint64_t>("L", {1, UINT64_MAX}, TypeId::kInt64, 1) == "1;NULL;");
  CHECK(read_values<uint64_t>("L", {1, UINT64_MAX}, TypeId::kInt64) ==
        "row 2, column 'x': cannot convert '18446744073709551615' to BIGINT: out of range");
  CHECK(read_values<uint64_t>("L", {0, UINT64_MAX}, TypeId::kText) == "0;18446744073709551615;");
  CHECK(read_values<int32_t>("i", {1, 2, 300}, TypeId::kInt8).starts_with("row 3, column 'x': "));
  CHECK(read_values<float>("f", {1.5F}, TypeId::kFloat64) == "1.5;");
  CHECK(read_values<double>("g", {0.1}, TypeId::kFloat64) == "0.1;");
  const uint8_t bits = 0b101;
  CHECK(read({"b", 3, {nullptr, &bits}}, TypeId::kBoolean) == "true;false;true;");
  CHECK(read({"n", 2, {}}, TypeId::kText) == "NULL;NULL;");
}

TEST_CASE("times of every unit") {
  CHECK(read_values<int32_t>("tdD", {-1}, TypeId::kDate) == "1969-12-31;");
  CHECK(read_values<int64_t>("tdm", {86400000}, TypeId::kDate) == "1970-01-02;");
  CHECK(read_values<int64_t>("tss:", {253402300799, INT64_MAX}, TypeId::kTimestamp, 1) ==
        "9999-12-31T23:59:59.000000Z;NULL;");
  CHECK(read_values<int64_t>("tsm:Asia/Tokyo", {1500}, TypeId::kTimestamp) == "1970-01-01T00:00:01.500000Z;");
  CHECK(read_values<int64_t>("tsn:UTC", {-1}, TypeId::kTimestamp) == "1969-12-31T23:59:59.999999Z;");
  CHECK(read_values<int64_t>("tss:", {253402300800}, TypeId::kTimestamp).ends_with("range for TIMESTAMP"));
  CHECK(read_values<int64_t>("tsu:", {-62135596800000001}, TypeId::kTimestamp)
            .ends_with("range for TIMESTAMP"));
  CHECK(read_values<int32_t>("tdD", {2932897}, TypeId::kDate).ends_with("range for DATE"));
  CHECK(read_values<int64_t>("tDs", {90}, TypeId::kInterval) == "00:01:30;");
  CHECK(read_values<int64_t>("tDs", {INT64_MIN}, TypeId::kInterval).ends_with("range for INTERVAL"));
  CHECK(read_values<int32_t>("tiM", {14}, TypeId::kInterval) == "1 year 2 mons;");
  CHECK(read_values<std::array<int32_t, 2>>("tiD", {{2, 1000}}, TypeId::kInterval) == "2 days 00:00:01;");
}

TEST_CASE("text is checked, except under a NULL") {
  const std::array<int32_t, 4> offsets = {0, 1, 3, 4};
  const std::array<int64_t, 3> inside_character = {0, 2, 3};
  const std::array<int32_t, 3> backwards = {0, 9, 1};
  const char* data = "a\xc3\xa9\xff";
  const uint8_t validity = 0b011;
  CHECK(read({"u", 3, {&validity, offsets.data(), data}}, TypeId::kText) == "a;\xc3\xa9;NULL;");
  CHECK(read({"u", 3, {nullptr, offsets.data(), data}}, TypeId::kText) ==
        "row 3, column 'x': '\\xff' is not valid UTF-8");
  CHECK(read({"U", 2, {nullptr, inside_character.data(), data}}, TypeId::kText).starts_with("row 1"));
  CHECK(read({"u", 2, {nullptr, backwards.data(), data}}, TypeId::kText).ends_with("out of order"));

  const std::array<int32_t, 8> views = {2, 0x6968, 0, 0, 13, 0, 0, 1};
  const char* long_text = "-thirteen long";
  int64_t size = 14;
  CHECK(read({"vu", 2, {nullptr, views.data(), long_text, &size}}, TypeId::kText) == "hi;thirteen long;");
  size = 13;
  CHECK(read({"vu", 2, {nullptr, views.data(), long_text, &size}}, TypeId::kText).starts_with("row 2"));
}

TEST_CASE("only the dictionary entries in use are interned, afresh for each array") {
  const std::array<int32_t, 5> offsets = {0, 1, 2, 3, 4};
  const uint8_t entry_validity = 0b0111;
  Node entries("u", 4, {&entry_validity, offsets.data(), "abcd"});
  const std::array<int8_t, 5> indexes = {2, 0, 3, -7, 2};
  const uint8_t validity = 0b10111;
  Node child("c", 5, {&validity, indexes.data()});
  child.use_dictionary(entries);
  CHECK(read(child, TypeId::kText) == "c;a;NULL;NULL;c;");

  FailingAllocator allocator(SIZE_MAX);
  Memory memory(allocator);
  const Type symbol = new_symbol(memory);
  ArrowReader reader(memory, {{"x", symbol}});
  CHECK(read_with(reader, child) == "c;a;NULL;NULL;c;");
  CHECK(symbol.dictionary().size() == 3);
  const size_t allocations = allocator.calls();
  entries.buffers[2] = "cbad";
  CHECK(read_with(reader, child) == "a;c;NULL;NULL;a;");
  CHECK(allocator.calls() == allocations);
  child.buffers[0] = nullptr;
  CHECK(read_with(reader, child) == "row 4, column 'x': index -7 is outside the dictionary of 4 entries");
}

TEST_CASE("entries of a long dictionary are told apart, in arrays of any length") {
  constexpr int32_t kEntries = 300'000;
  std::vector<int32_t> offsets{0};
  std::string texts;
  for (int32_t entry = 0; entry < kEntries; ++entry) {
    texts += std::to_string(entry);
    offsets.push_back(static_cast<int32_t>(texts.size()));
  }
  // Some end in the same 16 bits, and take turns. Then come more than the reader remembers, and those again.
  std::vector<int32_t> indexes{7, 65543, 7, 131079, 65543, 65543};
  for (int32_t entry = 0; entry < kEntries; entry += 2) indexes.push_back(entry);
  indexes.insert(indexes.end(), {65543, 7, 0, 2});

  Memory memory;
  for (const Type& type : {Type(TypeId::kText), new_symbol(memory)}) {
    ArrowReader reader(memory, {{"x", type}});
    for (const auto& [length, rows] : {std::pair(kEntries, std::ssize(indexes)), {8, 1}, {kEntries, 8}}) {
      Node entries("u", length, {nullptr, offsets.data(), texts.data()});
      Node child("i", rows, {nullptr, indexes.data()});
      child.use_dictionary(entries);
      std::string expected;
      for (const int32_t index : std::span(indexes).first(static_cast<size_t>(rows)))
        expected += std::to_string(index) + ";";
      CHECK((read_with(reader, child) == expected));
    }
  }
}

TEST_CASE("offsets and validity of parent and child combine") {
  const std::array<int64_t, 6> values = {0, 1, 2, 3, 4, 5};
  const uint8_t child_validity = 0b101111;
  const uint8_t parent_validity = 0b1011;
  Node child("l", 4, {&child_validity, values.data()});
  child.array.offset = 2;
  Record record(child);
  record.array.offset = 1;
  record.array.length = 3;
  Memory memory;
  ArrowReader reader(memory, {{"y", TypeId::kText}, {"x", TypeId::kInt64}});
  CHECK(read_with(reader, record.schema, record.array) == "DEFAULT|3;DEFAULT|NULL;DEFAULT|5;");
  child.buffers[0] = nullptr;
  record.buffers[0] = &parent_validity;
  CHECK(read_with(reader, record.schema, record.array) == "DEFAULT|3;DEFAULT|NULL;DEFAULT|5;");
  ArrowReader strict(memory, {{"x", TypeId::kInt64, true}});
  CHECK(read_with(strict, record.schema, record.array).starts_with("row 2, column 'x': the value is NULL"));
}

TEST_CASE("a long array comes in slices that point into it") {
  const std::vector<int64_t> values(kLargestWrite + 5);
  Node child("tsu:UTC", std::ssize(values), {nullptr, values.data()});
  const Record record(child);
  Memory memory;
  ArrowReader reader(memory, {{"x", TypeId::kTimestamp}});
  REQUIRE(reader.open(record.schema, record.array));
  CHECK(reader.next()->batch.rows == kLargestWrite);
  const Batch rest = reader.next()->batch;
  CHECK(rest.rows == 5);
  CHECK(rest.columns[0].values<int64_t>() == &values[kLargestWrite]);
  CHECK(reader.next()->batch.rows == 0);
}

TEST_CASE("malformed and unsupported arrays are refused") {
  const int64_t value = 1;
  Node child("l", 1, {nullptr, &value});
  Record record(child);
  Memory memory;
  ArrowReader reader(memory, {{"x", TypeId::kInt64}});
  REQUIRE(reader.open(record.schema, record.array));
  ErrorCode expected = ErrorCode::kMisuse;
  SUBCASE("released array") { child.array.release = nullptr; }
  SUBCASE("released schema") { child.schema.release = nullptr; }
  SUBCASE("buffer count") { child.array.n_buffers = 1; }
  SUBCASE("missing values") { child.buffers[1] = nullptr; }
  SUBCASE("missing validity") { child.array.null_count = 1; }
  SUBCASE("short child") { record.array.offset = 1; }
  SUBCASE("negative length") { record.array.length = -1; }
  SUBCASE("no struct") { record.schema.format = "l"; }
  SUBCASE("a decimal of too many digits") {
    child.schema.format = "d:39,2,256";
    expected = ErrorCode::kUnsupported;
  }
  SUBCASE("unknown column") {
    child.schema.name = "y";
    expected = ErrorCode::kNotFound;
  }
  const Status opened = reader.open(record.schema, record.array);
  REQUIRE(!opened);
  CHECK(opened.error().code() == expected);
}

TEST_CASE("the name of a column or of a field must be UTF-8") {
  const int64_t value = 1;
  Node child("l", 1, {nullptr, &value});
  const Record record(child);
  child.schema.name = "caf\xe9";
  const auto fields = arrow_fields(record.schema);
  REQUIRE(!fields);
  CHECK(fields.error().message() == "the Arrow name 'caf\\xe9' is not valid UTF-8");
}

TEST_CASE("an export has the true Arrow types, and outlives its source and its parent") {
  ArrowSchema schema{};
  ArrowArray array{};
  {
    Memory memory;
    const Target target = {{"a", TypeId::kInt16},     {"b", TypeId::kBoolean}, {"f", TypeId::kFloat32},
                           {"s", new_symbol(memory)}, {"d", TypeId::kDate},    {"t", TypeId::kTimestamp},
                           {"i", TypeId::kInterval}};
    StringInput input(
        "a,b,f,s,d,t,i\n\"\",,,,,,\n-2,true,0.5,AMD,1970-01-03,1970-01-01 00:00:01,1 day 00:00:02\n");
    auto reader = TextReader::open(memory, input, {});
    REQUIRE((reader && (*reader)->bind(target)));
    std::vector<Field> fields;
    for (const TargetColumn& column : target) fields.push_back({column.name, column.type});
    REQUIRE(export_arrow_schema(fields, schema));
    REQUIRE(export_arrow_array((*reader)->next()->batch, array));
  }
  std::string formats;
  for (int64_t i = 0; i < schema.n_children; ++i) formats += concat(schema.children[i]->format, ' ');
  CHECK(formats == "s b f u tdD tsu:UTC tin ");

  const auto fields = arrow_fields(schema);
  REQUIRE(fields);
  Target target;
  for (const Field& field : *fields) target.push_back({field.name, field.type});
  Memory memory;
  ArrowReader reader(memory, target);
  CHECK(read_with(reader, schema, array) ==
        "NULL|NULL|NULL|NULL|NULL|NULL|NULL;-2|true|0.5|AMD|1970-01-03|1970-01-01T00:00:01.000000Z|1 day "
        "00:00:02;");

  ArrowArray moved = *array.children[0];
  array.children[0]->release = nullptr;
  array.release(&array);
  schema.release(&schema);
  CHECK((array.release == nullptr && schema.release == nullptr));
  CHECK(moved.null_count == 1);
  CHECK(static_cast<const int16_t*>(moved.buffers[1])[1] == -2);
  moved.release(&moved);
}

TEST_CASE("an interval that Arrow cannot hold fails the export") {
  const Value value = Value::interval({0, 0, INT64_MAX});
  const Vector vector = value.vector();
  ArrowArray array{};
  CHECK(export_arrow_array({{&vector, 1}, 1}, array).error().code() == ErrorCode::kOverflow);
  CHECK((array.release == nullptr));
}

}  // namespace
}  // namespace freshet::testing
