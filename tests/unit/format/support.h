#pragma once

#include <doctest/doctest.h>

#include "column/dictionary.h"
#include "format/text_reader.h"
#include "function/cast.h"

namespace freshet::testing {

using Target = std::vector<TargetColumn>;

// Gives a few bytes at a time, as a pipe may.
class StringInput final : public InputStream {
 public:
  explicit StringInput(std::string_view text) : rest_(text) {}

  Result<size_t> read(std::span<char> buffer) override {
    const size_t count = rest_.copy(buffer.data(), std::min<size_t>(buffer.size(), 4093));
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

// Fails once a number of allocations have succeeded.
class FailingAllocator final : public Allocator {
 public:
  explicit FailingAllocator(size_t allowed) : allowed_(allowed) {}

  void* allocate(size_t bytes) override {
    return calls_++ < allowed_ ? default_allocator().allocate(bytes) : nullptr;
  }
  void release(void* block, size_t bytes) override { default_allocator().release(block, bytes); }
  size_t calls() const { return calls_; }

 private:
  size_t allowed_;
  size_t calls_ = 0;
};

inline Type new_symbol(Memory& memory) { return Type::symbol(std::make_shared<Dictionary>(memory)); }

// Rows as "1|a;2|NULL;3|DEFAULT;".
inline std::string show(const TargetBatch& rows) {
  std::string text;
  for (size_t row = 0; row < rows.batch.rows; ++row) {
    for (size_t column = 0; column < rows.batch.columns.size(); ++column) {
      const Vector& vector = rows.batch.columns[column];
      if (vector.is_null(row)) {
        text += rows.omitted[column] != nullptr && rows.omitted[column][row] != 0 ? "DEFAULT" : "NULL";
      } else {
        append_text(text, vector, row);
      }
      text.push_back(column + 1 == rows.batch.columns.size() ? ';' : '|');
    }
  }
  return text;
}

template <class Reader>
Result<std::string> show_all(Reader& reader) {
  std::string text;
  for (;;) {
    TRY_ASSIGN(const TargetBatch rows, reader.next());
    if (rows.batch.rows == 0) return text;
    text += show(rows);
  }
}

// The rows, and then each notice on a line of its own.
inline Result<std::string> try_read(Memory& memory, std::string_view text, const Target& target,
                                    const ReadOptions& options = {}) {
  StringInput input(text);
  TRY_ASSIGN(auto reader, TextReader::open(memory, input, options));
  TRY(reader->bind(target));
  TRY_ASSIGN(std::string shown, show_all(*reader));
  for (const std::string& notice : reader->notices()) shown += "\n" + notice;
  return shown;
}

// The same, or the message of a kData error.
inline std::string read_text(std::string_view text, const Target& target, const ReadOptions& options = {}) {
  Memory memory;
  auto shown = try_read(memory, text, target, options);
  if (shown) return *shown;
  CHECK(shown.error().code() == ErrorCode::kData);
  return shown.error().message();
}

}  // namespace freshet::testing
