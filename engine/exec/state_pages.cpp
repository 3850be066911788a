#include "exec/state_pages.h"

#include "storage/encoding.h"

namespace freshet {

Result<std::span<const Block>> StatePages::save(DataFiles& files, size_t items, const Encode& encode) {
  const size_t groups = groups_in(items);
  TRY_ALLOC(changed_.resize(groups + 1, 1));
  Buffer<Block> pages(pages_.memory());
  Buffer<uint32_t> first_items(pages_.memory());
  Buffer<char> bytes(pages_.memory());
  for (size_t group = 0, old = 0; group < groups; ++group) {
    const size_t end = std::min(items, (group + 1) << group_bits_);
    const size_t first_old = old;
    while (old < pages_.size() && first_items_[old] < end) ++old;
    const std::span<const Block> held(pages_.data() + first_old, old - first_old);
    if (changed_[group] == 0 && !held.empty() && std::ranges::all_of(held, &Block::is_settled)) {
      TRY_ALLOC(pages.append(held) && first_items.append({first_items_.data() + first_old, held.size()}));
      continue;
    }
    for (size_t item = group << group_bits_; item < end;) {
      TRY_ALLOC(first_items.push(static_cast<uint32_t>(item)));
      bytes.clear();
      TRY_ASSIGN(item, encode(item, end, bytes));
      TRY_ASSIGN(Block page, files.write({bytes.data(), bytes.size()}));
      TRY_ALLOC(pages.push(std::move(page)));
    }
  }
  pages_ = std::move(pages);
  first_items_ = std::move(first_items);
  std::ranges::fill(changed_, 0);
  return pages_;
}

Status StatePages::load(std::span<const Block> pages, const Decode& decode) {
  Buffer<char> bytes(pages_.memory());
  size_t items = 0;
  for (const Block& page : pages) {
    TRY(page.read(bytes));
    TRY_ALLOC(first_items_.push(static_cast<uint32_t>(items)));
    Result<size_t> count =
        decode({bytes.data(), bytes.size()}, (groups_in(items + 1) << group_bits_) - items);
    if (!count)
      return count.error().code() == ErrorCode::kCorrupt ? page.damaged() : std::move(count.error());
    items += *count;
  }
  TRY_ALLOC(changed_.resize(groups_in(items) + 1, 0) && pages_.append(pages));
  return {};
}

Error damaged_page() { return fail(ErrorCode::kCorrupt, "a page of state is damaged"); }

Status encode_rows(const Batch& rows, Buffer<char>& bytes) {
  ByteWriter writer(bytes);
  writer.varint(rows.rows);
  TRY_ALLOC(writer.ok());
  for (const Vector& column : rows.columns) TRY(encode_column(column, rows.rows, Effort::kFast, bytes));
  return {};
}

Result<size_t> decode_rows(std::string_view& bytes, size_t most, Chunk& rows) {
  ByteReader reader(bytes);
  const auto count = static_cast<size_t>(reader.varint(most));
  if (count == 0) return damaged_page();
  bytes = reader.rest();
  for (size_t i = 0; i < rows.width(); ++i) TRY(decode_stored(bytes, count, rows[i]));
  rows.set_rows(rows.rows() + count);
  return count;
}

Result<size_t> encode_keyed(KeyedStates& states, size_t first, size_t end, Buffer<char>& bytes,
                            const std::function<Status(uint32_t key)>& save) {
  size_t key = first;
  for (; key < end && bytes.size() < StatePages::kFullBytes; ++key) TRY(save(static_cast<uint32_t>(key)));
  // The keys go first, though only now is it known which they are.
  Buffer<char> keys(bytes.memory());
  TRY(encode_rows(states.keys().keys(first, key - first), keys));
  TRY_ALLOC(bytes.extend(keys.size()));
  std::shift_right(bytes.begin(), bytes.end(), std::ssize(keys));
  std::ranges::copy(keys, bytes.begin());
  return key;
}

Result<size_t> decode_keyed(KeyedStates& states, std::string_view bytes, size_t most,
                            const std::function<Status(uint32_t key, ByteReader& reader)>& load) {
  Chunk keys(states.memory(), states.key_types());
  TRY_ASSIGN(const size_t count, decode_rows(bytes, most, keys));
  const size_t expected = states.keys().size() + count;
  TRY_ASSIGN(const Selection ids, states.intern_values(keys.batch()));
  if (states.keys().size() != expected) return damaged_page();
  ByteReader reader(bytes);
  for (const uint32_t id : ids) TRY(load(id, reader));
  if (!reader.ok() || !reader.rest().empty()) return damaged_page();
  return count;
}

}  // namespace freshet
