// Failures, as PostgreSQL's clients tell them apart.
#pragma once

#include <string_view>

#include "failure.h"

namespace freshet::cli::postgres {

// SQLSTATEs, by PostgreSQL's names for them.
inline constexpr std::string_view kProtocolViolation = "08P01";
inline constexpr std::string_view kFeatureNotSupported = "0A000";
inline constexpr std::string_view kNumericOutOfRange = "22003";
inline constexpr std::string_view kDatetimeOverflow = "22008";
inline constexpr std::string_view kCharacterNotInRepertoire = "22021";
inline constexpr std::string_view kInvalidParameterValue = "22023";
inline constexpr std::string_view kInvalidText = "22P02";
inline constexpr std::string_view kInvalidBinary = "22P03";
inline constexpr std::string_view kBadCopyFormat = "22P04";
inline constexpr std::string_view kActiveTransaction = "25001";
inline constexpr std::string_view kNoActiveTransaction = "25P01";
inline constexpr std::string_view kInFailedTransaction = "25P02";
inline constexpr std::string_view kIdleInTransactionTimeout = "25P03";
inline constexpr std::string_view kInvalidStatementName = "26000";
inline constexpr std::string_view kInvalidAuthorization = "28000";
inline constexpr std::string_view kInvalidPassword = "28P01";
inline constexpr std::string_view kInvalidCursorName = "34000";
inline constexpr std::string_view kSerializationFailure = "40001";
inline constexpr std::string_view kSyntaxError = "42601";
inline constexpr std::string_view kUndefinedColumn = "42703";
inline constexpr std::string_view kDuplicateCursor = "42P03";
inline constexpr std::string_view kDuplicateStatement = "42P05";
inline constexpr std::string_view kTooManyConnections = "53300";
inline constexpr std::string_view kLimitExceeded = "54000";
inline constexpr std::string_view kNotInPrerequisiteState = "55000";
inline constexpr std::string_view kQueryCanceled = "57014";
inline constexpr std::string_view kAdminShutdown = "57P01";
inline constexpr std::string_view kIoError = "58030";

// One of the protocol's own, rather than the engine's.
struct SqlError : Failure {
  SqlError(std::string_view code, const std::string& message, std::string advice = {})
      : Failure(message, std::move(advice)), sqlstate(code) {}

  std::string_view sqlstate;
};

// It ends the connection.
struct FatalError : SqlError {
  using SqlError::SqlError;
};

// That of a SqlError; for the engine's, the nearest to its status and its message.
std::string_view sqlstate_of(const Failure& failure);

// A client's bytes for a message: in quotes, cut short, and valid UTF-8.
std::string excerpt(std::string_view text);

}  // namespace freshet::cli::postgres
