// Encodes what the server sends.
#pragma once

#include "server/postgres/wire/copy_options.h"
#include "server/postgres/wire/error.h"
#include "server/postgres/wire/messages.h"

namespace freshet::cli::postgres {

// The engine's text of each value.
using RowTexts = std::span<const std::optional<std::string_view>>;

// The messages that have no body, by their types.
enum class Signpost : char {
  kParseComplete = '1',
  kBindComplete = '2',
  kCloseComplete = '3',
  kNoData = 'n',
  kPortalSuspended = 's',
  kEmptyQuery = 'I',
};

enum class Authentication : uint8_t { kOk = 0, kSasl = 10, kSaslContinue = 11, kSaslFinal = 12 };

// What lets a driver tell that it should prepare its statement again.
struct StaleDescription : SqlError {
  StaleDescription() : SqlError(kFeatureNotSupported, "cached plan must not change result type") {}
};

// Gathers messages. One that throws leaves nothing behind.
class Replies {
 public:
  std::string_view bytes() const { return bytes_; }
  void clear();

  void add(Signpost signpost);
  void authentication(Authentication step, std::string_view data = {});
  void protocol_version(std::span<const std::string> unknown_extensions);
  void backend_key(CancelRequest key);
  void parameter_status(std::string_view name, std::string_view value);
  void ready_for_query(char transaction_status);
  void command_complete(std::string_view tag);
  void notice(std::string_view text);
  // `sql` is the text that the failure's offset is in, or empty.
  void error(const Failure& failure, bool is_fatal, std::string_view sql = {});

  void parameter_description(std::span<const uint32_t> oids);
  void row_description(std::span<const Column> columns, const Formats& formats);
  void data_row(std::span<const Column> columns, const Formats& formats, RowTexts texts);

  void copy_in(std::span<const Column> columns, const CopyOptions& options);
  // With any header.
  void copy_out(std::span<const Column> columns, const CopyOptions& options);
  void copy_row(std::span<const Column> columns, const CopyOptions& options, RowTexts texts);
  void copy_done(const CopyOptions& options);

 private:
  template <class Write>
  void message(char type, const Write& write);
  void add_string(std::string_view text);
  void add_values(std::span<const Column> columns, const Formats& formats, RowTexts texts);
  void add_copy_formats(char type, size_t columns, const CopyOptions& options);
  void add_copy_start();

  std::string bytes_;
  std::string value_;
  // Binary data's signature has not been sent yet. Clients expect it in one message with the first row.
  bool owes_signature_ = false;
};

}  // namespace freshet::cli::postgres
