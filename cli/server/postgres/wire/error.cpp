#include "server/postgres/wire/error.h"

#include <utf8proc.h>

#include <array>

namespace freshet::cli::postgres {
namespace {

struct StateRule {
  freshet_status status;
  // Of the message, outside its quotes. Every message has the empty one.
  std::string_view phrase;
  std::string_view sqlstate;
};

// The first that fits wins.
constexpr auto kStateRules = std::to_array<StateRule>({
    {FRESHET_SYNTAX, "invalid UTF-8", kCharacterNotInRepertoire},
    {FRESHET_SYNTAX, "", kSyntaxError},
    {FRESHET_INVALID, "read-only transaction", "25006"},
    {FRESHET_INVALID, "only be used in a transaction", kNoActiveTransaction},
    {FRESHET_INVALID, "a transaction", kActiveTransaction},
    {FRESHET_INVALID, "is ambiguous", "42702"},
    {FRESHET_INVALID, "must appear in GROUP BY", "42803"},
    {FRESHET_INVALID, "aggregate functions are not allowed", "42803"},
    {FRESHET_INVALID, "window functions are not allowed", "42P20"},
    {FRESHET_INVALID, "does not take (", "42883"},
    {FRESHET_INVALID, "needs a BOOLEAN", "42804"},
    {FRESHET_INVALID, "cannot mix", "42804"},
    {FRESHET_INVALID, "cannot convert", "42846"},
    {FRESHET_INVALID, "name expected, but", "42809"},
    {FRESHET_INVALID, "INSERT has", kSyntaxError},
    {FRESHET_INVALID, "no unique constraint matching", "42P10"},
    {FRESHET_INVALID, "cannot be changed", "55P02"},
    {FRESHET_INVALID, "is not a timeout", kInvalidParameterValue},
    {FRESHET_INVALID, "", "42000"},
    {FRESHET_NOT_FOUND, "Invalid column", kUndefinedColumn},
    {FRESHET_NOT_FOUND, "schema does not exist", "3F000"},
    {FRESHET_NOT_FOUND, "table does not exist", "42P01"},
    {FRESHET_NOT_FOUND, "view does not exist", "42P01"},
    {FRESHET_NOT_FOUND, "there is no table", "42P01"},
    {FRESHET_NOT_FOUND, "column", kUndefinedColumn},
    {FRESHET_NOT_FOUND, "function", "42883"},
    {FRESHET_NOT_FOUND, "procedure", "42883"},
    {FRESHET_NOT_FOUND, "savepoint", "3B001"},
    {FRESHET_NOT_FOUND, "time zone", kInvalidParameterValue},
    {FRESHET_NOT_FOUND, "", "42704"},
    {FRESHET_EXISTS, "table or view", "42P07"},
    {FRESHET_EXISTS, "view already exists", "42P07"},
    {FRESHET_EXISTS, "column", "42701"},
    {FRESHET_EXISTS, "", "42710"},
    {FRESHET_DATA, "more than one row", "21000"},
    {FRESHET_DATA, "but the column is NOT NULL", "23502"},
    {FRESHET_DATA, "UTF-8", kCharacterNotInRepertoire},
    {FRESHET_DATA, " to TIMESTAMP", "22007"},
    {FRESHET_DATA, " to DATE", "22007"},
    {FRESHET_DATA, " to INTERVAL", "22007"},
    {FRESHET_DATA, "cannot convert", kInvalidText},
    {FRESHET_DATA, "invalid JSON", kInvalidText},
    {FRESHET_DATA, "", "22000"},
    {FRESHET_OVERFLOW, "timestamp out of range", kDatetimeOverflow},
    {FRESHET_OVERFLOW, "date out of range", kDatetimeOverflow},
    {FRESHET_OVERFLOW, "interval out of range", kDatetimeOverflow},
    {FRESHET_OVERFLOW, "", kNumericOutOfRange},
    {FRESHET_CONSTRAINT, "duplicate key", "23505"},
    {FRESHET_CONSTRAINT, "DEDUP UPSERT KEYS", "23505"},
    {FRESHET_CONSTRAINT, "a second time", "21000"},
    {FRESHET_CONSTRAINT, "NULL", "23502"},
    {FRESHET_CONSTRAINT, "", "23000"},
    {FRESHET_UNSUPPORTED, "", kFeatureNotSupported},
    {FRESHET_MEMORY, "", "53200"},
    {FRESHET_IO, "", kIoError},
    {FRESHET_INTERRUPTED, "", kQueryCanceled},
    {FRESHET_MISUSE, "has no value", "42P02"},
    {FRESHET_CORRUPT, "", "XX001"},
    {FRESHET_BUSY, "could not serialize", kSerializationFailure},
    {FRESHET_BUSY, "", "55P03"},
    {FRESHET_DENIED, "", "42501"},
});

// A table that is called 'column' must not change the state.
std::string without_quotations(std::string_view message) {
  std::string rest;
  bool is_quoted = false;
  for (size_t i = 0; i < message.size(); ++i) {
    const bool may_open = i == 0 || message[i - 1] == ' ' || message[i - 1] == '\'';
    if (message[i] == '\'' && (is_quoted || may_open)) {
      is_quoted = !is_quoted;
    } else if (!is_quoted) {
      rest += message[i];
    }
  }
  return rest;
}

}  // namespace

std::string_view sqlstate_of(const Failure& failure) {
  if (const auto* own = dynamic_cast<const SqlError*>(&failure)) return own->sqlstate;
  const std::string words = without_quotations(failure.what());
  for (const StateRule& rule : kStateRules) {
    if (rule.status == failure.status && words.find(rule.phrase) != std::string::npos) return rule.sqlstate;
  }
  return "XX000";
}

std::string excerpt(std::string_view text) {
  constexpr size_t kMostQuotedBytes = 64;
  std::string shown = "\"";
  while (!text.empty() && shown.size() <= kMostQuotedBytes) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    const size_t taken = length > 0 ? static_cast<size_t>(length) : 1;
    shown += code >= ' ' ? text.substr(0, taken) : "?";
    text.remove_prefix(taken);
  }
  return shown + (text.empty() ? "\"" : "...\"");
}

}  // namespace freshet::cli::postgres
