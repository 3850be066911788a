#pragma once

#include "expression.h"
#include "freshet.h"

namespace property {

// Model rows as an Arrow record batch, with sym coded by a dictionary.
class ArrowBatch {
 public:
  explicit ArrowBatch(const std::vector<Row>& rows);
  ArrowBatch(const ArrowBatch&) = delete;
  ArrowBatch& operator=(const ArrowBatch&) = delete;

  const ArrowSchema* schema() const { return &root_.schema; }
  const ArrowArray* array() const { return &root_.array; }

 private:
  struct Field {
    void describe(const char* name, const char* format, size_t length, int64_t buffer_count);
    void fill(const char* name, Type type, const std::vector<Value>& values);

    ArrowSchema schema{};
    ArrowArray array{};
    std::array<const void*, 3> buffers{};
    std::vector<uint8_t> validity;
    // Numbers, or the offsets of texts.
    std::vector<int64_t> words;
    std::string bytes;
  };

  Field root_;
  Field symbols_;
  std::array<Field, kColumnCount> fields_;
  std::array<ArrowSchema*, kColumnCount> schemas_{};
  std::array<ArrowArray*, kColumnCount> arrays_{};
};

}  // namespace property
