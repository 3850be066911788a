// What the targets that call the C ABI share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "freshet.h"
#include "sim/faulty_disk.h"

namespace freshet::fuzz {

template <auto kClose>
struct Closer {
  void operator()(auto* handle) const { kClose(handle); }
};
using Db = std::unique_ptr<freshet_db, Closer<freshet_close>>;
using Connection = std::unique_ptr<freshet_connection, Closer<freshet_disconnect>>;
using Prepared = std::unique_ptr<freshet_statement, Closer<freshet_statement_close>>;
using Rows = std::unique_ptr<freshet_result, Closer<freshet_result_close>>;

inline void require(bool holds, const std::string& what) {
  if (holds) return;
  std::fprintf(stderr, "finding: %s\n", what.c_str());
  std::abort();
}

// Calls a function whose last argument is for an error, and checks that the error agrees with the status.
inline freshet_status call(auto function, auto... arguments) {
  freshet_error* error = nullptr;
  const freshet_status status = function(arguments..., &error);
  const bool failed = status != FRESHET_OK && status < FRESHET_ROW;
  require(failed == (error != nullptr),
          "status " + std::to_string(status) + " does not agree with its error");
  if (failed) {
    const std::string message = freshet_error_message(error);
    require(freshet_error_status(error) == status && !message.empty(), "an error without its cause");
    require(status != FRESHET_CORRUPT, message);
  }
  freshet_error_free(error);
  return status;
}

// The clock stands still, and no file but those of the disk can be touched.
inline Db open_database(const sim::FaultyDisk& disk, int64_t now) {
  const freshet_options options = {.size = sizeof options,
                                   .flags = FRESHET_OPEN_MANUAL_CLOCK,
                                   .memory_limit = uint64_t{64} << 20,
                                   .now = now,
                                   .file_system = disk.file_system()};
  freshet_db* db = nullptr;
  freshet_error* error = nullptr;
  freshet_open(&options, &db, &error);
  require(db != nullptr, std::string("cannot open: ") + (db != nullptr ? "" : freshet_error_message(error)));
  return Db(db);
}

inline Connection connect_to(const Db& db) {
  freshet_connection* connection = nullptr;
  call(freshet_connect, db.get(), &connection);
  // One thread makes all the calls, so it could only wait for itself.
  call(freshet_set_default, connection, "busy_timeout", "0");
  return Connection(connection);
}

inline constexpr int64_t kStart = 1'767'225'600'000'000;  // 2026-01-01

}  // namespace freshet::fuzz
