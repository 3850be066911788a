// Arrow structs of any shape and content. The C interface gives no sizes, so a reader cannot tell that a
// buffer is short: these are all long enough for what the structs claim, and everything else may be wrong.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstring>
#include <deque>

#include "column/dictionary.h"
#include "finding.h"
#include "format/arrow_reader.h"
#include "format/arrow_writer.h"
#include "function/cast.h"

namespace freshet {
namespace {

constexpr auto kFormats = std::to_array<const char*>(
    {"n",          "b",     "c",   "s",   "i",    "l",   "C",   "S",   "I",    "L",        "f",
     "g",          "u",     "U",   "vu",  "z",    "Z",   "vz",  "w:0", "w:16", "d:9,2,32", "d:38,10",
     "d:76,0,256", "d:2,3", "+l",  "+L",  "+w:2", "+s",  "+m",  "tdD", "tdm",  "tss:",     "tsm:UTC",
     "tsu:",       "tsn:",  "tDs", "tDm", "tDu",  "tDn", "tiM", "tiD", "tin",  ""});
constexpr auto kNames = std::to_array<const char*>({"a", "b", "c", "A", "", "\xff", nullptr});
constexpr int64_t kMostRows = 24;
constexpr size_t kBufferBytes = 4096;

class ArrowMaker {
 public:
  explicit ArrowMaker(FuzzedDataProvider& choices) : choices_(&choices) {}

  struct Node {
    ArrowSchema schema{};
    ArrowArray array{};
    std::vector<const void*> buffers;
    std::vector<ArrowSchema*> schemas;
    std::vector<ArrowArray*> arrays;
  };

  Node& make(const char* format, int depth) {
    Node& node = nodes_.emplace_back();
    const std::string_view kind = format;
    for (size_t i = kind == "+s" ? 1 + number(2) : kind.starts_with('+') ? 1 : 0; i > 0 && depth < 4; --i) {
      Node& child = make(choices_->PickValueInArray(kFormats), depth + 1);
      node.schemas.push_back(is_faulty() ? nullptr : &child.schema);
      node.arrays.push_back(is_faulty() ? nullptr : &child.array);
    }
    add_buffers(node, kind);
    node.schema = {.format = format,
                   .name = choices_->PickValueInArray(kNames),
                   .n_children = std::ssize(node.schemas),
                   .children = node.schemas.data(),
                   .release = [](ArrowSchema*) {}};
    node.array = {.length = number(kMostRows) - (is_faulty() ? 2 : 0),
                  .null_count = number(2) - 1,
                  .offset = number(3) - (is_faulty() ? 2 : 0),
                  .n_buffers = std::ssize(node.buffers) - (is_faulty() ? 1 : 0),
                  .n_children = std::ssize(node.arrays) - (is_faulty() ? 1 : 0),
                  .buffers = node.buffers.data(),
                  .children = node.arrays.data(),
                  .release = [](ArrowArray*) {}};
    if (depth < 4 && number(7) == 7) {
      Node& entries = make(choices_->PickValueInArray(kFormats), depth + 1);
      node.schema.dictionary = &entries.schema;
      node.array.dictionary = is_faulty() ? nullptr : &entries.array;
    }
    return node;
  }

 private:
  int64_t number(int64_t most) { return choices_->ConsumeIntegralInRange<int64_t>(0, most); }
  bool is_faulty() { return number(31) == 31; }

  // It may start at an odd address.
  char* buffer() {
    std::string& bytes = buffers_.emplace_back(choices_->ConsumeRandomLengthString(kBufferBytes));
    bytes.resize(kBufferBytes + 1);
    return bytes.data() + number(1);
  }

  template <class Offset>
  const void* offsets() {
    char* bytes = buffer();
    Offset offset = 0;
    for (size_t i = 0; i < 2 * kMostRows; ++i) {
      std::memcpy(bytes + (i * sizeof offset), &offset, sizeof offset);
      offset += static_cast<Offset>(is_faulty() ? -3 : number(3));
    }
    return bytes;
  }

  void add_buffers(Node& node, std::string_view kind) {
    static constexpr int64_t kDataSize = kBufferBytes;
    node.buffers = {number(1) == 0 ? nullptr : buffer()};
    if (kind == "u" || kind == "z" || kind == "+l") {
      node.buffers.push_back(offsets<int32_t>());
    } else if (kind == "U" || kind == "Z" || kind == "+L") {
      node.buffers.push_back(offsets<int64_t>());
    } else if (kind != "n" && !kind.starts_with('+')) {
      node.buffers.push_back(buffer());
    }
    if (kind.find_first_of("uUzZv") == 0) node.buffers.push_back(buffer());
    if (kind.starts_with('v')) node.buffers.push_back(&kDataSize);
    if (is_faulty()) node.buffers.back() = nullptr;
  }

  FuzzedDataProvider* choices_;
  std::deque<Node> nodes_;
  std::deque<std::string> buffers_;
};

std::string text_of(const Batch& batch) {
  std::string text;
  for (size_t row = 0; row < batch.rows; ++row) {
    for (const Vector& column : batch.columns) {
      if (!column.is_null(row)) append_text(text += '=', column, row);
      text += '|';
    }
  }
  return text;
}

Status try_arrow(FuzzedDataProvider choices) {
  Memory memory;
  ArrowMaker maker(choices);
  const ArrowMaker::Node& root = maker.make("+s", 0);
  TRY_ASSIGN(std::vector<Field> fields, arrow_fields(root.schema));
  std::vector<TargetColumn> target;
  for (Field& field : fields) {
    // Some are converted, to a type that needs no details.
    const auto id =
        static_cast<TypeId>(choices.ConsumeIntegralInRange(0, static_cast<int>(TypeId::kInterval)));
    if (id != TypeId::kNull)
      field.type = id == TypeId::kSymbol ? Type::symbol(std::make_shared<Dictionary>(memory)) : Type(id);
    target.push_back({field.name, field.type});
  }
  ArrowReader reader(memory, target);
  TRY(reader.open(root.schema, root.array));
  TRY_ASSIGN(const TargetBatch read, reader.next());
  if (read.batch.rows == 0) return {};
  const std::string text = text_of(read.batch);
  if (!is_valid_utf8(text)) report_finding("text that is not UTF-8 was read");

  ArrowSchema schema{};
  ArrowArray array{};
  TRY(export_arrow_schema(fields, schema));
  const Status exported = export_arrow_array(read.batch, array);
  if (exported) {
    ArrowReader second(memory, target);
    must(second.open(schema, array));
    require_equal("read, and read again once exported", text, text_of(must(second.next()).batch));
    array.release(&array);
  }
  schema.release(&schema);
  return exported;
}

}  // namespace
}  // namespace freshet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (const freshet::Status read = freshet::try_arrow({data, size}); !read)
    freshet::require_readable(read.error());
  return 0;
}
