// Reading one child of an Arrow record batch.
#pragma once

#include "format/arrow_buffers.h"
#include "format/converter.h"

namespace freshet {

class ArrowColumn {
 public:
  static Result<ArrowColumn> bind(Memory& memory, const ArrowSchema& schema, const Type& target);

  bool is_bound_to(const ArrowSchema* schema) const;

  // Starts on the child of `parent`; both are borrowed.
  Status open(const ArrowArray& parent, const ArrowArray* array);

  // The parent's rows from `first` on, in the target type. Valid until the next call.
  Result<Vector> read(size_t first, size_t rows);

  // An error about one of the parent's rows.
  Error at_row(Error error, size_t row) const;

 private:
  ArrowColumn(Memory& memory, const ArrowSchema& schema, const Type& decoded, Converter converter);

  Result<const uint8_t*> read_nulls(size_t rows);
  Result<const int64_t*> read_integers(size_t rows, const uint8_t* nulls);
  Result<const void*> read_times(size_t rows, const uint8_t* nulls);
  Result<const void*> read_intervals(size_t rows);
  Result<const void*> read_reals(size_t rows);
  Result<const void*> read_texts(size_t rows, const uint8_t* nulls);
  Result<const void*> read_fixed_bytes(size_t rows, const uint8_t* nulls);
  Result<const void*> read_decimals(size_t rows, const uint8_t* nulls);
  Status open_children(const ArrowArray& array);
  Result<Vector> read_child(ArrowColumn& child, size_t first, size_t rows);
  Result<const void*> read_lists(size_t rows, const uint8_t* nulls);
  Result<const void*> read_structs(size_t rows);
  Result<const void*> read_dictionary(size_t rows, const uint8_t*& nulls);
  Status forget_entries();
  Status note_entries(std::span<const int64_t> indexes, const uint8_t* nulls);
  Status resolve_entries(size_t first, std::span<const int64_t> indexes);
  Result<const void*> read_values(size_t rows, const uint8_t*& nulls);

  std::string name_;
  std::string format_;
  const ArrowEncoding* encoding_ = nullptr;
  const ArrowEncoding* entry_encoding_ = nullptr;  // null without a dictionary
  size_t fixed_size_ = 0;
  std::vector<ArrowColumn> children_;

  const ArrowArray* parent_ = nullptr;
  const ArrowArray* array_ = nullptr;
  size_t first_row_ = 0;  // of the current slice, in the parent
  size_t first_ = 0;      // the same, in the array's buffers

  Column decoded_;
  Converter converter_;
  Buffer<uint8_t> nulls_;
  Buffer<int64_t> integers_;
  Buffer<uint32_t> codes_;
  // The dictionary's entries that rows have used, from place 1 on; place 0 is that of NULL rows. One may be
  // listed again if another has taken its slot.
  Buffer<size_t> used_entries_;
  // A slot for each value of an entry's last bits, with a place in that list.
  Buffer<uint32_t> entry_places_;
  // By place. A code is a SYMBOL's, or else the place itself, unless the entry is NULL.
  Buffer<uint32_t> entry_codes_;
  Buffer<uint8_t> entry_nulls_;  // of the places that are being resolved
  Buffer<std::string_view> entry_texts_;
};

}  // namespace freshet
