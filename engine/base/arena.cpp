#include "base/arena.h"

#include <algorithm>
#include <new>

namespace freshet {
namespace {

constexpr size_t kFirstPageBytes = 256;
constexpr size_t kFullPageBytes = size_t{64} << 10;

}  // namespace

Arena& Arena::operator=(Arena&& other) noexcept {
  std::swap(memory_, other.memory_);
  std::swap(page_, other.page_);
  std::swap(next_, other.next_);
  std::swap(left_, other.left_);
  return *this;
}

size_t Arena::bytes() const {
  size_t total = 0;
  for (const Page* page = page_; page != nullptr; page = page->previous) total += page->bytes;
  return total;
}

bool Arena::add_page(size_t bytes) {
  if (bytes > Memory::kUnlimited / 2) return false;
  const size_t usual = page_ == nullptr ? kFirstPageBytes : std::min(page_->bytes * 2, kFullPageBytes);
  const size_t total = std::max(usual, bytes + sizeof(Page));
  void* block = memory_->allocate(total);
  if (block == nullptr) return false;
  page_ = new (block) Page{page_, total};
  next_ = reinterpret_cast<char*>(page_ + 1);
  left_ = total - sizeof(Page);
  return true;
}

void Arena::rewind() {
  release_from(std::exchange(page_->previous, nullptr));
  next_ = reinterpret_cast<char*>(page_ + 1);
  left_ = page_->bytes - sizeof(Page);
}

void Arena::release_from(Page* page) {
  while (page != nullptr) {
    Page* previous = page->previous;
    memory_->release(page, page->bytes);
    page = previous;
  }
}

}  // namespace freshet
