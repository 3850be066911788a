// Portable bytes for the rings in states. Long runs go as little-endian words, many to a call.
#pragma once

#include <algorithm>
#include <cstring>

#include "base/ring.h"
#include "function/aggregate_cell.h"

namespace freshet {

// The most rows that a stored counter may claim: far enough from INT64_MAX that it cannot get there.
inline constexpr uint64_t kMostStoredRows = uint64_t{1} << 62;

// Writes `word_at(i)` for each i below `count`.
template <class WordAt>
void save_words(ByteWriter& writer, uint32_t count, WordAt word_at) {
  char* room = writer.extend(size_t{count} * sizeof(uint64_t));
  for (uint32_t i = 0; room != nullptr && i < count; ++i) {
    const uint64_t word = word_at(i);
    std::memcpy(room + (i * sizeof(word)), &word, sizeof(word));
  }
}

// The same for each element of a ring.
template <class T, class WordOf>
void save_ring_words(ByteWriter& writer, const Ring<T>& ring, WordOf word_of) {
  for (const std::span<const T> run : ring.runs())
    save_words(writer, static_cast<uint32_t>(run.size()),
               [run, word_of](uint32_t i) { return word_of(run[i]); });
}

// What save_words() wrote, in the reader's input. It must not be indexed if the reader has failed.
class StoredWords {
 public:
  StoredWords(ByteReader& reader, uint32_t count) : bytes_(reader.raw(uint64_t{count} * sizeof(uint64_t))) {}

  uint64_t operator[](uint32_t index) const {
    uint64_t word = 0;
    std::memcpy(&word, bytes_.data() + (index * sizeof(word)), sizeof(word));
    return word;
  }

 private:
  std::string_view bytes_;
};

// Reads the size of a ring. Twice the size still fits.
inline uint32_t load_ring_size(ByteReader& reader, uint64_t greatest = UINT64_MAX) {
  return static_cast<uint32_t>(reader.varint(std::min<uint64_t>(greatest, INT32_MAX)));
}

// How many words a value takes; 0 if it goes through save_value(), or has no content.
template <class T>
inline constexpr uint32_t kWordsIn =
    std::is_same_v<T, int64_t> || std::is_same_v<T, double> ? 1 : (std::is_same_v<T, TwoReals> ? 2 : 0);

// The size, a bit for each cell that is not NULL, and the values. Doubles need no bits: NULL is a NaN.
template <class T>
void save_cells(ByteWriter& writer, const Ring<Cell<T>>& cells) {
  using Words = std::array<uint64_t, kWordsIn<T>>;
  const uint32_t size = cells.size();
  writer.varint(size);
  if constexpr (!std::is_same_v<T, double>) {
    save_words(writer, (size + 63) / 64, [&](uint32_t word) {
      uint64_t bits = 0;
      for (uint32_t i = word * 64, end = std::min(i + 64, size); i < end; ++i)
        bits |= static_cast<uint64_t>(!cells[i].is_null()) << (i % 64);
      return bits;
    });
  }
  if constexpr (kWordsIn<T> == 1) {
    save_ring_words(writer, cells, [](Cell<T> cell) { return std::bit_cast<uint64_t>(cell.value()); });
  } else if constexpr (kWordsIn<T> != 0) {
    save_words(writer, size * kWordsIn<T>, [&](uint32_t word) {
      return std::bit_cast<Words>(cells[word / kWordsIn<T>].value())[word % kWordsIn<T>];
    });
  } else if constexpr (!std::is_empty_v<T>) {
    for (uint32_t i = 0; i < size; ++i) {
      if (!cells[i].is_null()) save_value(writer, cells[i].value());
    }
  }
}

// Fills an empty ring with at most `greatest` kept cells. False means no memory; damage fails the reader.
template <class T>
[[nodiscard]] bool load_cells(ByteReader& reader, Ring<Cell<T>>& cells, Pool& pool,
                              uint64_t greatest = UINT64_MAX) {
  constexpr bool kHasBits = !std::is_same_v<T, double>;
  const uint32_t size = load_ring_size(reader, greatest);
  const StoredWords bits(reader, kHasBits ? (size + 63) / 64 : 0);
  const StoredWords words(reader, size * kWordsIn<T>);
  for (uint32_t i = 0; i < size && reader.ok(); ++i) {
    const bool present =
        kHasBits ? ((bits[i / 64] >> (i % 64)) & 1) != 0 : words[i] != Cell<double>::kNullBits;
    T value{};
    if constexpr (kWordsIn<T> == 1) {
      value = std::bit_cast<T>(words[i]);
    } else if constexpr (kWordsIn<T> == 2) {
      value = {std::bit_cast<double>(words[2 * i]), std::bit_cast<double>(words[(2 * i) + 1])};
    } else if constexpr (!std::is_empty_v<T>) {
      if (present) load_value(reader, value);
    }
    if (!push_kept(cells, present ? Cell<T>(value) : Cell<T>(), pool)) return false;
  }
  return true;
}

}  // namespace freshet
