// Freshet, through its C ABI. A failed call throws.
#pragma once

#include <array>
#include <initializer_list>
#include <stdexcept>

#include "freshet.h"
#include "workload.h"

namespace bench {

// Makes a call whose last parameter is the error.
template <class Function, class... Arguments>
freshet_status call(Function function, Arguments... arguments) {
  freshet_error* error = nullptr;
  const freshet_status status = function(arguments..., &error);
  if (status == FRESHET_OK || status == FRESHET_ROW || status == FRESHET_DONE) return status;
  const std::string message = error == nullptr ? "no message" : freshet_error_message(error);
  freshet_error_free(error);
  throw std::runtime_error("Freshet: " + message);
}

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

// Runs a query, and adds its numbers to `figures`.
void read_all(freshet_statement* statement, Figures& figures);

// An Arrow array without NULLs, over buffers that it does not own.
struct ArrowField {
  ArrowField(const char* name, const char* format, size_t length, const void* values,
             const void* bytes = nullptr);
  ArrowField(const ArrowField&) = delete;

  std::array<const void*, 3> buffers;
  ArrowSchema schema;
  ArrowArray array;
};

// Commits fields of one length.
void append_fields(freshet_appender* appender, std::span<ArrowField* const> fields);

class Database {
 public:
  // Without options, it is in memory.
  explicit Database(const freshet_options* options = nullptr);

  // The same database, through a connection of its own.
  Database connect() const { return Database(db_); }

  Owned<freshet_statement> prepare(const std::string& sql);
  Owned<freshet_appender> appender(const char* table);
  // Every value of the result, row after row.
  Figures query(const std::string& sql);
  // Runs each statement, and then all background work that is due.
  void run_script(std::string_view script);
  void tick() { call(freshet_tick, db_.get(), uint64_t{0}, nullptr); }
  freshet_connection* connection() { return connection_.get(); }

 private:
  explicit Database(std::shared_ptr<freshet_db> db);

  std::shared_ptr<freshet_db> db_;
  Owned<freshet_connection> connection_{nullptr, freshet_disconnect};
};

}  // namespace bench
