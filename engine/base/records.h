#pragma once

#include <cstring>

#include "base/buffer.h"

namespace freshet {

// Records of one size, by dense id. They start as zero bytes, live in pages, and never move.
class Records {
 public:
  // `record_bytes` is a multiple of 8.
  Records(Memory& memory, size_t record_bytes)
      : record_bytes_(std::max<size_t>(record_bytes, 8)), pages_(memory) {}
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  ~Records() { clear(); }

  size_t record_bytes() const { return record_bytes_; }
  char* operator[](size_t id) const {
    return pages_[id / kPageRecords] + ((id % kPageRecords) * record_bytes_);
  }

  // Makes the first `count` records exist.
  [[nodiscard]] bool extend_to(size_t count) {
    while (pages_.size() * kPageRecords < count) {
      if (!pages_.reserve(pages_.size() + 1)) return false;
      const size_t bytes = block_bytes(pages_.size());
      void* page = bytes != 0 ? pages_.memory().allocate(bytes) : pages_.back() + page_bytes();
      if (page == nullptr) return false;
      pages_.push_reserved(static_cast<char*>(std::memset(page, 0, page_bytes())));
    }
    return true;
  }

  // Moves these records, which exist and are in order, to the front, and drops the rest.
  void retain(std::span<const uint32_t> kept) {
    for (size_t id = 0; id < kept.size(); ++id) std::memmove((*this)[id], (*this)[kept[id]], record_bytes_);
    const size_t pages = (kept.size() + kPageRecords - 1) / kPageRecords;
    for (size_t id = kept.size(); id < pages * kPageRecords; ++id) std::memset((*this)[id], 0, record_bytes_);
    keep_pages(pages);
  }

  void clear() { keep_pages(0); }

 private:
  static constexpr size_t kPageRecords = 64;
  static constexpr size_t kSinglePages = 64;

  size_t page_bytes() const { return kPageRecords * record_bytes_; }

  // The size of the block that starts with this page; 0 if none does. Later pages share blocks whose size is
  // a power of two, which hosts serve best.
  size_t block_bytes(size_t page) const {
    if (page < kSinglePages) return page_bytes();
    const size_t shared = std::bit_ceil(16 * page_bytes());
    return (page - kSinglePages) % (shared / page_bytes()) == 0 ? shared : 0;
  }

  void keep_pages(size_t count) {
    for (size_t i = count; i < pages_.size(); ++i) {
      if (const size_t bytes = block_bytes(i); bytes != 0) pages_.memory().release(pages_[i], bytes);
    }
    pages_.truncate(count);
  }

  size_t record_bytes_;
  Buffer<char*> pages_;
};

}  // namespace freshet
