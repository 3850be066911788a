// What a client of PostgreSQL's protocol sends. After 'W' comes a conversation, and after 'C' a byte of
// options and the data of a COPY. Any other first byte chooses the type and the format of the value that
// follows it.
#include <array>

#include "server/postgres/wire/bytes.h"
#include "server/postgres/wire/copy_decoder.h"
#include "server/postgres/wire/decode_values.h"
#include "server/postgres/wire/replies.h"

namespace freshet::cli::postgres {
namespace {

constexpr size_t kMostBytes = 1 << 16;

// Whatever is refused must be refused with a SqlError, whose message can be sent.
bool accepts(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const SqlError& error) {
    Replies().error(error, false);
    return false;
  }
}

void try_value(size_t choice, std::string_view value) {
  constexpr auto kOids = std::to_array<uint32_t>(
      {16, 17, 20, 21, 23, 25, 26, 700, 701, 1082, 1184, 1186, 1700, 2950, 3802, 199, 1009, 1231});
  std::string text;
  accepts([&] {
    append_engine_text(text, *type_with_oid(kOids[choice / 2 % kOids.size()]), value, choice % 2 == 1);
  });
  if (text.size() > 200 + (20 * value.size())) __builtin_trap();
}

void try_message(char type, std::string_view body) {
  if (type == 'p') {
    accepts([&] { decode_scram_first(body); });
    decode_scram_final(body);
    return;
  }
  const Message message = decode_message(type, body);
  const auto* bind = std::get_if<Bind>(&message);
  for (size_t i = 0; bind != nullptr && i < bind->values.size(); ++i) {
    try_value((2 * bind->portal.size()) + (bind->formats.is_binary(i) ? 1 : 0), bind->values[i].value_or(""));
  }
}

void try_conversation(std::string_view bytes) {
  ByteReader in(bytes, kProtocolViolation, "input");
  const auto take_body = [&in] { return in.bytes(body_length(in.bytes(4), kMostBytes)); };
  while (!std::holds_alternative<Startup>(decode_opening(take_body()))) {
  }
  while (in.left() != 0) {
    const char type = in.bytes(1)[0];
    const std::string_view body = take_body();
    accepts([&] { try_message(type, body); });
  }
}

using Rows = std::vector<std::vector<std::optional<std::string>>>;

// As far as the first fault.
Rows decode_rows(const CopyOptions& options, std::span<const Column> columns, std::string_view data,
                 size_t piece) {
  Rows rows;
  CopyDecoder decoder(options, columns, 4 * kMostBytes, [&] {
    const std::string_view next = data.substr(0, piece);
    data.remove_prefix(next.size());
    return next;
  });
  accepts([&] {
    for (auto fields = decoder.next(); !fields.empty(); fields = decoder.next()) {
      auto& row = rows.emplace_back();
      for (const auto& [text, is_null] : fields) row.push_back(is_null ? std::nullopt : std::optional(text));
    }
  });
  return rows;
}

std::string encode_rows(const CopyOptions& options, std::span<const Column> columns, const Rows& rows) {
  Replies replies;
  replies.copy_out(columns, options);
  for (const auto& row : rows)
    replies.copy_row(columns, options, std::vector<std::optional<std::string_view>>(row.begin(), row.end()));
  replies.copy_done(options);
  std::string data;
  for (ByteReader in(replies.bytes(), kProtocolViolation, "output"); in.left() != 0;) {
    const char type = in.bytes(1)[0];
    const std::string_view body = in.bytes(body_length(in.bytes(4), SIZE_MAX));
    if (type == 'd') data += body;
  }
  return data;
}

// Rows must not depend on how the data is cut, and must read back as they are written.
void try_copy(uint8_t choice, std::string_view data) {
  StatementOptions given{{"format", std::array{"text", "csv", "binary", "csv"}[choice & 3U]}};
  if ((choice & 3U) == 3) given.insert(given.end(), {{"escape", "\\"}, {"null", "-"}, {"delimiter", ";"}});
  if ((choice & 4U) != 0) given.emplace_back("header", "true");
  const bool is_typed = (choice & 8U) != 0;
  const std::array<Column, 2> columns{
      {{"a", *type_with_oid(25)}, {"b", *type_with_oid(is_typed ? 1007 : 25)}}};
  const CopyOptions options(given, columns, true);
  const Rows rows = decode_rows(options, columns, data, data.size());
  if (decode_rows(options, columns, data, 3) != rows) __builtin_trap();
  const bool may_start_with_mark = !rows.empty() && rows[0][0].value_or("").starts_with('\xef');
  if (!is_typed && !may_start_with_mark &&
      decode_rows(options, columns, encode_rows(options, columns, rows), 64) != rows)
    __builtin_trap();
}

void try_wire(std::string_view input) {
  if (input.starts_with('W')) {
    accepts([&] { try_conversation(input.substr(1)); });
  } else if (input.starts_with('C') && input.size() > 1) {
    accepts([&] { try_copy(static_cast<uint8_t>(input[1]), input.substr(2)); });
  } else if (!input.empty()) {
    try_value(static_cast<uint8_t>(input[0]), input.substr(1));
  }
}

}  // namespace
}  // namespace freshet::cli::postgres

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  freshet::cli::postgres::try_wire({reinterpret_cast<const char*>(data), size});
  return 0;
}
