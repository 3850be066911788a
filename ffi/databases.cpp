// Opening databases and connections, and the host that callbacks make.
#include "handles.h"
#include "native_host.h"
#include "time/calendar.h"

namespace freshet {
namespace {

class CallbackClock final : public Clock {
 public:
  explicit CallbackClock(const freshet_options& options) : options_(options) {}
  int64_t now() override { return options_.clock(options_.context); }

 private:
  freshet_options options_;
};

class CallbackAllocator final : public Allocator {
 public:
  explicit CallbackAllocator(const freshet_options& options) : options_(options) {}
  void* allocate(size_t bytes) override { return options_.allocate(options_.context, bytes); }
  void release(void* block, size_t bytes) override { options_.release(options_.context, block, bytes); }

 private:
  freshet_options options_;
};

class CallbackZones final : public ZoneData {
 public:
  explicit CallbackZones(const freshet_options& options) : options_(options) {}

  Result<std::string> read(std::string_view name) override {
    size_t size = 0;
    const void* bytes = options_.zone(options_.context, std::string(name).c_str(), &size);
    if (bytes == nullptr) return fail(ErrorCode::kNotFound, "unknown time zone ", excerpt(name));
    return std::string(static_cast<const char*>(bytes), size);
  }

 private:
  freshet_options options_;
};

Result<std::shared_ptr<Database>> open_database(const freshet_options* given) {
  TRY_ASSIGN(const freshet_options options, read_sized(given));
  if ((options.flags & ~(FRESHET_OPEN_ALLOW_FILES | FRESHET_OPEN_MANUAL_CLOCK)) != 0) {
    return fail(ErrorCode::kUnsupported, "the options have a flag that this version lacks");
  }
  if (options.path != nullptr)
    return fail(ErrorCode::kUnsupported, "databases on disk are not supported yet");
  if ((options.allocate == nullptr) != (options.release == nullptr)) {
    return fail(ErrorCode::kMisuse, "give both allocate and release, or neither");
  }
  Host host = native_host();
  DatabaseOptions settings;
  if (options.allocate != nullptr) host.allocator = std::make_unique<CallbackAllocator>(options);
  if (options.clock != nullptr) host.clock = std::make_unique<CallbackClock>(options);
  if (options.zone != nullptr) host.zones = std::make_unique<CallbackZones>(options);
  if ((options.flags & FRESHET_OPEN_ALLOW_FILES) == 0) host.files.reset();
  if ((options.flags & FRESHET_OPEN_MANUAL_CLOCK) != 0) {
    host.clock.reset();
    TRY_ASSIGN(settings.manual_time, checked_timestamp(options.now));
  }
  if (options.memory_limit != 0)
    settings.memory_limit = static_cast<size_t>(std::min<uint64_t>(options.memory_limit, Memory::kUnlimited));
  return std::make_shared<Database>(std::move(host), settings);
}

}  // namespace
}  // namespace freshet

using freshet::report;
using freshet::report_misuse;

const char* freshet_version(void) { return FRESHET_VERSION; }

freshet_status freshet_open(const freshet_options* options, freshet_db** db, freshet_error** error) {
  if (db == nullptr) return report_misuse("db", error);
  *db = nullptr;
  auto database = freshet::open_database(options);
  if (!database) return report(database.error(), error);
  *db = new freshet_db{std::move(*database)};
  return FRESHET_OK;
}

void freshet_close(freshet_db* db) { delete db; }

uint64_t freshet_memory_used(const freshet_db* db) {
  return db == nullptr ? 0 : db->database->memory().used();
}

// Every commit brings its views up to date, and a database in memory has no other work.
freshet_status freshet_tick(freshet_db* db, uint64_t /*budget_rows*/, int64_t* next_due,
                            freshet_error** error) {
  if (db == nullptr) return report_misuse("db", error);
  if (next_due != nullptr) *next_due = FRESHET_NEVER;
  return FRESHET_OK;
}

freshet_status freshet_connect(freshet_db* db, freshet_connection** connection, freshet_error** error) {
  if (connection != nullptr) *connection = nullptr;
  if (db == nullptr || connection == nullptr) return report_misuse("db and connection", error);
  *connection = new freshet_connection{std::make_shared<freshet::Session>(db->database), {}};
  return FRESHET_OK;
}

void freshet_disconnect(freshet_connection* connection) { delete connection; }

void freshet_interrupt(freshet_connection* connection) {
  if (connection != nullptr) connection->session->interrupt().store(true, std::memory_order_relaxed);
}

const char* freshet_next_notice(freshet_connection* connection) {
  std::optional<std::string> notice =
      connection == nullptr ? std::nullopt : connection->session->take_notice();
  if (!notice) return nullptr;
  connection->notice = std::move(*notice);
  return connection->notice.c_str();
}
