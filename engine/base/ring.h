#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "base/pool.h"
#include "base/simd.h"

namespace freshet {

// A double-ended queue for per-key state. All-zero bytes are an empty ring, and the pool owns its
// storage, so it can be copied bytewise. It starts at four elements, gains at least so many, and
// otherwise grows by about half.
template <class T>
class Ring {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  uint32_t capacity() const { return capacity_; }
  T& operator[](uint32_t index) const { return data_[wrap(head_ + index)]; }
  T& front() const { return data_[head_]; }
  T& back() const { return (*this)[size_ - 1]; }

  // All its elements, in order.
  std::array<std::span<const T>, 2> runs() const {
    const uint32_t first = std::min(size_, capacity_ - head_);
    return {{{data_ + head_, first}, {data_, size_ - first}}};
  }

  [[nodiscard]] bool push(const T& value, Pool& pool) {
    if (!make_room(pool)) [[unlikely]]
      return false;
    extend_reserved() = value;
    return true;
  }

  // For one more element.
  [[nodiscard]] bool make_room(Pool& pool) { return size_ != capacity_ || grow(pool); }
  // Adds an element for the caller to set. It must have room.
  T& extend_reserved() { return data_[wrap(head_ + size_++)]; }

  void pop_front(uint32_t count = 1) {
    head_ = wrap(head_ + count);
    size_ -= count;
  }

  // Starts to load the first few elements, and the place of the next.
  void prefetch() const {
    if (empty()) return;
    freshet::prefetch(&front());
    freshet::prefetch(&(*this)[kFirstCapacity - 1]);
    freshet::prefetch(&(*this)[size_]);
  }

  void prefetch_oldest() const { freshet::prefetch(data_ + head_); }

  void pop_back() { --size_; }

  // Empties the ring and gives its storage back.
  void release(Pool& pool) {
    pool.release(data_, capacity_ * sizeof(T));
    *this = {};
  }

 private:
  static constexpr uint32_t kFirstCapacity = 4;
  static constexpr uint32_t kLargestCapacity = uint32_t{1} << (sizeof(size_t) == 8 ? 30 : 25);

  uint32_t wrap(uint32_t index) const { return index >= capacity_ ? index - capacity_ : index; }

  [[gnu::noinline]] bool grow(Pool& pool) {
    if (capacity_ == kLargestCapacity) return false;
    const uint32_t capacity = capacity_ + std::max(kFirstCapacity, std::bit_floor(capacity_) / 2);
    auto* data = static_cast<T*>(pool.allocate(capacity * sizeof(T)));
    if (data == nullptr) return false;
    for (uint32_t i = 0; i < size_; ++i) data[i] = (*this)[i];
    pool.release(data_, capacity_ * sizeof(T));
    data_ = data;
    head_ = 0;
    capacity_ = capacity;
    return true;
  }

  T* data_ = nullptr;
  uint32_t head_ = 0;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
};

}  // namespace freshet
