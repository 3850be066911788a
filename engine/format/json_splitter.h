// Splitting JSON lines into cells.
#pragma once

#include <vector>

#include "base/hash.h"
#include "format/cells.h"

namespace freshet {

class JsonSplitter {
 public:
  explicit JsonSplitter(Memory& memory)
      : spellings_(memory), spelling_bytes_(memory), spelling_index_(memory), stack_(memory) {}

  // The keys whose values become cells. Forgets the keys seen so far.
  void expect(std::vector<std::string> names);
  const std::vector<std::string>& names() const { return names_; }

  // The other keys, in the order in which they appeared. It stops growing once past kMostColumns.
  const std::vector<std::string>& other_keys() const { return other_keys_; }
  bool matched_any_key() const { return matched_any_key_; }

  SplitResult split(Unread& input, Cells& cells);

 private:
  class Handler;

  static constexpr size_t kNoColumn = SIZE_MAX;

  // A key exactly as it was written, so that it need not be matched again.
  struct Spelling {
    std::string_view key;
    size_t column;
  };

  Result<size_t> column_of(std::string_view key);
  SplitResult split_line(std::string_view text, uint64_t line, Cells& cells);

  std::vector<std::string> names_;
  std::vector<std::string> other_keys_;
  bool matched_any_key_ = false;
  Buffer<Spelling> spellings_;
  Arena spelling_bytes_;
  HashIndex spelling_index_;
  Buffer<char> stack_;
};

}  // namespace freshet
