#include "server/postgres/wire/replies.h"

#include <algorithm>
#include <utility>

#include "server/postgres/wire/bytes.h"
#include "server/postgres/wire/encode_values.h"

namespace freshet::cli::postgres {
namespace {

void append_escaped(std::string& out, std::string_view text, char delimiter) {
  constexpr std::string_view kControls = "\b\f\n\r\t\v";
  constexpr std::string_view kNames = "bfnrtv";
  for (const char c : text) {
    const size_t control = static_cast<uint8_t>(c) < ' ' ? kControls.find(c) : std::string_view::npos;
    if (control != std::string_view::npos || c == '\\' || c == delimiter) out += '\\';
    out += control != std::string_view::npos ? kNames[control] : c;
  }
}

void append_copy_field(std::string& out, std::string_view text, const CopyOptions& options, bool must_quote) {
  const auto is_special = [&](char c) {
    return c == options.delimiter || c == options.quote || c == '\n' || c == '\r';
  };
  if (options.format == CopyOptions::Format::kText) {
    append_escaped(out, text, options.delimiter);
  } else if (must_quote || text == options.null || text == "\\." || std::ranges::any_of(text, is_special)) {
    out += options.quote;
    for (const char c : text)
      out.append(c == options.quote || c == options.escape ? 1 : 0, options.escape) += c;
    out += options.quote;
  } else {
    out += text;
  }
}

}  // namespace

template <class Write>
void Replies::message(char type, const Write& write) {
  const size_t start = bytes_.size();
  try {
    bytes_.append(1, type).append(sizeof(int32_t), '\0');
    write();
    if (!std::in_range<int32_t>(bytes_.size() - start)) throw SqlError(kLimitExceeded, "a row is over 2 GB");
  } catch (...) {
    bytes_.resize(start);
    throw;
  }
  store_integer(&bytes_[start + 1], static_cast<int32_t>(bytes_.size() - start - 1));
}

void Replies::clear() {
  // One large row must not cost an idle connection its size for good.
  constexpr size_t kMostKeptBytes = size_t{256} << 10;
  bytes_.clear();
  if (bytes_.capacity() <= kMostKeptBytes) return;
  bytes_.shrink_to_fit();
  std::string().swap(value_);
}

void Replies::add_string(std::string_view text) { bytes_.append(text.substr(0, text.find('\0'))) += '\0'; }

void Replies::add(Signpost signpost) {
  message(static_cast<char>(signpost), [] {});
}

void Replies::authentication(Authentication step, std::string_view data) {
  message('R', [&] {
    append_integer<int32_t>(bytes_, static_cast<int>(step));
    bytes_ += data;
  });
}

void Replies::protocol_version(std::span<const std::string> unknown_extensions) {
  message('v', [&] {
    append_integer<int32_t>(bytes_, 3 << 16);
    append_integer<int32_t>(bytes_, unknown_extensions.size());
    for (const std::string& name : unknown_extensions) add_string(name);
  });
}

void Replies::backend_key(CancelRequest key) {
  message('K', [&] {
    append_integer<int32_t>(bytes_, key.process);
    append_integer<int32_t>(bytes_, key.secret);
  });
}

void Replies::parameter_status(std::string_view name, std::string_view value) {
  message('S', [&] {
    add_string(name);
    add_string(value);
  });
}

void Replies::ready_for_query(char transaction_status) {
  message('Z', [&] { bytes_ += transaction_status; });
}

void Replies::command_complete(std::string_view tag) {
  message('C', [&] { add_string(tag); });
}

// Each field of these two starts with a letter that names it.
void Replies::notice(std::string_view text) {
  message('N', [&] {
    for (const std::string_view field : {"SNOTICE", "VNOTICE", "C00000"}) add_string(field);
    add_string("M" + std::string(text));
    bytes_ += '\0';
  });
}

void Replies::error(const Failure& failure, bool is_fatal, std::string_view sql) {
  const auto add_field = [this](char name, std::string_view value) {
    bytes_ += name;
    add_string(value);
  };
  message('E', [&] {
    add_field('S', is_fatal ? "FATAL" : "ERROR");
    add_field('V', is_fatal ? "FATAL" : "ERROR");
    add_field('C', sqlstate_of(failure));
    add_field('M', failure.what());
    if (!failure.hint.empty()) add_field('H', failure.hint);
    if (failure.offset && !sql.empty()) {
      const auto starts_character = [](char byte) { return (static_cast<uint8_t>(byte) & 0xc0U) != 0x80U; };
      add_field('P',
                std::to_string(1 + std::ranges::count_if(sql.substr(0, *failure.offset), starts_character)));
    }
    if (dynamic_cast<const StaleDescription*>(&failure) != nullptr) add_field('R', "RevalidateCachedQuery");
    bytes_ += '\0';
  });
}

void Replies::parameter_description(std::span<const uint32_t> oids) {
  message('t', [&] {
    append_integer<uint16_t>(bytes_, oids.size());
    for (const uint32_t oid : oids) append_integer<uint32_t>(bytes_, oid);
  });
}

void Replies::row_description(std::span<const Column> columns, const Formats& formats) {
  message('T', [&] {
    append_integer<int16_t>(bytes_, columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      const auto& [name, type, modifier] = columns[i];
      add_string(name);
      bytes_.append(sizeof(uint32_t) + sizeof(int16_t), '\0');  // it names no table's column
      append_integer<uint32_t>(bytes_, type.oid());
      append_integer<int16_t>(bytes_, type.is_array ? -1 : type.scalar->bytes);
      append_integer<int32_t>(bytes_, modifier);
      append_integer<int16_t>(bytes_, formats.is_binary(i) ? 1 : 0);
    }
  });
}

void Replies::add_values(std::span<const Column> columns, const Formats& formats, RowTexts texts) {
  append_integer<int16_t>(bytes_, columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (texts[i]) {
      append_counted(bytes_, [&] { append_value(bytes_, columns[i].type, *texts[i], formats.is_binary(i)); });
    } else {
      append_integer<int32_t>(bytes_, -1);
    }
  }
}

void Replies::data_row(std::span<const Column> columns, const Formats& formats, RowTexts texts) {
  message('D', [&] { add_values(columns, formats, texts); });
}

void Replies::add_copy_formats(char type, size_t columns, const CopyOptions& options) {
  message(type, [&] {
    const int format = options.is_binary() ? 1 : 0;
    append_integer<int8_t>(bytes_, format);
    append_integer<int16_t>(bytes_, columns);
    for (size_t i = 0; i < columns; ++i) append_integer<int16_t>(bytes_, format);
  });
}

void Replies::copy_in(std::span<const Column> columns, const CopyOptions& options) {
  add_copy_formats('G', columns.size(), options);
}

void Replies::copy_out(std::span<const Column> columns, const CopyOptions& options) {
  add_copy_formats('H', columns.size(), options);
  owes_signature_ = options.is_binary();
  if (!options.has_header) return;
  message('d', [&] {
    for (const Column& column : columns) {
      append_copy_field(bytes_, column.name, options, false);
      bytes_ += &column == &columns.back() ? '\n' : options.delimiter;
    }
  });
}

// No flags follow the signature, and no extension.
void Replies::add_copy_start() {
  if (std::exchange(owes_signature_, false)) bytes_.append(kCopySignature).append(2 * sizeof(int32_t), '\0');
}

void Replies::copy_row(std::span<const Column> columns, const CopyOptions& options, RowTexts texts) {
  message('d', [&] {
    if (options.is_binary()) {
      static const Formats all_binary{{true}};
      add_copy_start();
      add_values(columns, all_binary, texts);
      return;
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      if (texts[i]) {
        value_.clear();
        append_value(value_, columns[i].type, *texts[i], false);
        append_copy_field(bytes_, value_, options, options.force_quote[i]);
      } else {
        bytes_ += options.null;
      }
      bytes_ += i + 1 == columns.size() ? '\n' : options.delimiter;
    }
  });
}

void Replies::copy_done(const CopyOptions& options) {
  if (options.is_binary()) {
    message('d', [&] {
      add_copy_start();
      append_integer<int16_t>(bytes_, -1);
    });
  }
  message('c', [] {});
}

}  // namespace freshet::cli::postgres
