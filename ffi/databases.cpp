// Opening databases and connections, and the host that callbacks make.
#include "callback_file_system.h"
#include "db/maintenance.h"
#include "db/recovery.h"
#include "handles.h"
#include "lent_threads.h"
#include "native_host.h"
#include "native_host_directory.h"
#include "tick_thread.h"
#include "time/calendar.h"

namespace freshet {
namespace {

class CallbackClock final : public Clock {
 public:
  explicit CallbackClock(const freshet_options& options) : options_(options) {}
  int64_t now() override { return call_host(options_.clock, options_.context); }

 private:
  freshet_options options_;
};

class CallbackAllocator final : public Allocator {
 public:
  explicit CallbackAllocator(const freshet_options& options) : options_(options) {}
  void* allocate(size_t bytes) override { return call_host(options_.allocate, options_.context, bytes); }
  void release(void* block, size_t bytes) override {
    call_host(options_.release, options_.context, block, bytes);
  }

 private:
  freshet_options options_;
};

class CallbackZones final : public ZoneData {
 public:
  explicit CallbackZones(const freshet_options& options) : options_(options) {}

  Result<std::string> read(std::string_view name) override {
    size_t size = 0;
    const void* bytes = call_host(options_.zone, options_.context, std::string(name).c_str(), &size);
    if (bytes == nullptr) return fail(ErrorCode::kNotFound, "unknown time zone ", excerpt(name));
    return std::string(static_cast<const char*>(bytes), size);
  }

 private:
  freshet_options options_;
};

Result<std::unique_ptr<FileSystem>> directory_of(const char* path, const freshet_file_system* callbacks,
                                                 MissingDirectory missing) {
  return callbacks != nullptr ? callback_file_system(callbacks) : open_directory(path, missing);
}

Result<DatabaseOptions> settings_of(const freshet_options& options) {
  constexpr uint32_t kKnownFlags = FRESHET_OPEN_ALLOW_FILES | FRESHET_OPEN_MANUAL_CLOCK |
                                   FRESHET_OPEN_BACKGROUND_TICK | FRESHET_OPEN_EXISTING;
  if ((options.flags & ~kKnownFlags) != 0)
    return fail(ErrorCode::kUnsupported, "the options have a flag that this version lacks");
  if (options.sync > FRESHET_SYNC_SHARED)
    return fail(ErrorCode::kMisuse, "sync must be one of FRESHET_SYNC_*");
  DatabaseOptions settings{.must_exist = (options.flags & FRESHET_OPEN_EXISTING) != 0};
  if ((options.flags & FRESHET_OPEN_MANUAL_CLOCK) != 0) {
    TRY_ASSIGN(settings.manual_time, checked_timestamp(options.now));
  }
  if (options.memory_limit != 0)
    settings.memory_limit = static_cast<size_t>(std::min<uint64_t>(options.memory_limit, Memory::kUnlimited));
  settings.durability.sync = static_cast<SyncMode>(options.sync);
  if (options.sync_interval_ms != 0)
    settings.durability.sync_interval_micros = options.sync_interval_ms * kMicrosPerMilli;
  if (options.checkpoint_bytes != 0) settings.durability.checkpoint_bytes = options.checkpoint_bytes;
  return settings;
}

Result<Host> host_of(const freshet_options& options) {
  if ((options.allocate == nullptr) != (options.release == nullptr)) {
    return fail(ErrorCode::kMisuse, "give both allocate and release, or neither");
  }
  Host host = native_host();
  if (options.allocate != nullptr) host.allocator = std::make_unique<CallbackAllocator>(options);
  if (options.clock != nullptr) host.clock = std::make_unique<CallbackClock>(options);
  if (options.zone != nullptr) host.zones = std::make_unique<CallbackZones>(options);
  if ((options.flags & FRESHET_OPEN_ALLOW_FILES) == 0) host.files.reset();
  if ((options.flags & FRESHET_OPEN_MANUAL_CLOCK) != 0) host.clock.reset();
  TRY_ASSIGN(host.executor, lent_threads(options));
  const bool must_exist = (options.flags & FRESHET_OPEN_EXISTING) != 0;
  if (options.path == nullptr && options.file_system == nullptr) {
    if (must_exist) return fail(ErrorCode::kMisuse, "an existing database needs a path or a file system");
    return host;
  }
  TRY_ASSIGN(host.directory, directory_of(options.path, options.file_system,
                                          must_exist ? MissingDirectory::kFail : MissingDirectory::kCreate));
  return host;
}

// Gives a handle that stops the thread before it lets go of the database.
Result<std::shared_ptr<Database>> tick_in_background(std::shared_ptr<Database> database) {
  // Long enough for a waiting writer to get the lock.
  static constexpr int64_t kLeastWaitMicros = 500;
  struct Ticking {
    std::shared_ptr<Database> database;
    std::unique_ptr<TickThread> thread;
  };
  Database* const ticked = database.get();
  const auto tick = [ticked] {
    const AbiCall call;
    const int64_t due = ticked->housekeeper().tick_unattended();
    return due == Housekeeper::kNever ? due : std::max(due - ticked->now(), kLeastWaitMicros);
  };
  TRY_ASSIGN(auto thread, TickThread::start(tick));
  return std::shared_ptr<Database>(std::make_shared<Ticking>(Ticking{std::move(database), std::move(thread)}),
                                   ticked);
}

Result<std::shared_ptr<Database>> open_undisposed(const freshet_options& options, PlanSplitter splitter) {
  TRY_ASSIGN(DatabaseOptions settings, settings_of(options));
  settings.splitter = std::move(splitter);
  TRY_ASSIGN(Host host, host_of(options));
  Result<std::shared_ptr<Database>> database = open_database(std::move(host), settings);
  if (!database && options.file_system == nullptr && database.error().code() != ErrorCode::kBusy)
    return std::move(database.error()).within(concat("cannot open ", quote(options.path, '\'')));
  if (!database || (options.flags & FRESHET_OPEN_BACKGROUND_TICK) == 0) return database;
  return tick_in_background(std::move(*database));
}

void disconnect(freshet_connection* connection) {
  connection->session->roll_back();
  delete connection;
}

}  // namespace

Result<std::shared_ptr<Database>> open_with(const freshet_options* given, PlanSplitter splitter) {
  TRY_ASSIGN(const freshet_options options, read_sized(given));
  TRY_ASSIGN(std::shared_ptr<Database> database, open_undisposed(options, std::move(splitter)));
  if (options.dispose == nullptr) return database;
  struct Disposing {
    std::shared_ptr<void> context;
    std::shared_ptr<Database> database;
  };
  const auto dispose = [callback = options.dispose](void* context) { call_host(callback, context); };
  const auto owner = std::make_shared<Disposing>(Disposing{{options.context, dispose}, std::move(database)});
  return std::shared_ptr<Database>(owner, owner->database.get());
}

}  // namespace freshet

using freshet::is_unusable;
using freshet::report;
using freshet::report_misuse;

const char* freshet_version(void) { return FRESHET_VERSION; }

freshet_status freshet_open(const freshet_options* options, freshet_db** db, freshet_error** error) {
  const freshet::AbiCall call;
  if (is_unusable(db)) return report_misuse("db", error);
  *db = nullptr;
  auto database = freshet::open_with(options);
  if (!database) return report(database.error(), error);
  *db = new freshet_db{std::move(*database)};
  return FRESHET_OK;
}

void freshet_close(freshet_db* db) { freshet::close_handle(db); }

uint64_t freshet_memory_used(const freshet_db* db) {
  return db == nullptr ? 0 : db->database->memory().used();
}

freshet_status freshet_tick(freshet_db* db, uint64_t budget_rows, int64_t* next_due, freshet_error** error) {
  const freshet::AbiCall call;
  if (is_unusable(db)) return report_misuse("db", error);
  const auto due = db->database->housekeeper().tick(budget_rows);
  if (next_due != nullptr) *next_due = due ? *due : db->database->now() + freshet::kMicrosPerSecond;
  return due ? FRESHET_OK : report(due.error(), error);
}

freshet_status freshet_backup(freshet_db* db, const char* path, const freshet_file_system* file_system,
                              freshet_error** error) {
  const freshet::AbiCall call;
  if (is_unusable(db) || (path == nullptr && file_system == nullptr))
    return report_misuse("db and the directory", error);
  const auto open_target = [&] {
    return freshet::directory_of(path, file_system, freshet::MissingDirectory::kCreate);
  };
  return report(freshet::back_up(*db->database, open_target), error);
}

freshet_status freshet_check(freshet_db* db, freshet_error** error) {
  const freshet::AbiCall call;
  return is_unusable(db) ? report_misuse("db", error) : report(freshet::check_database(*db->database), error);
}

freshet_status freshet_connect(freshet_db* db, freshet_connection** connection, freshet_error** error) {
  const freshet::AbiCall call;
  if (connection != nullptr) *connection = nullptr;
  if (is_unusable(db) || connection == nullptr) return report_misuse("db and connection", error);
  *connection = new freshet_connection{std::make_shared<freshet::Session>(db->database), {}};
  return FRESHET_OK;
}

void freshet_disconnect(freshet_connection* connection) {
  freshet::AbiCall::close<freshet::disconnect>(connection);
}

int freshet_in_transaction(const freshet_connection* connection) {
  return connection != nullptr && connection->session->transaction() != nullptr ? 1 : 0;
}

void freshet_interrupt(freshet_connection* connection) {
  if (connection != nullptr) connection->session->interrupt().store(true, std::memory_order_relaxed);
}

void freshet_interrupt_all(freshet_connection* connection) {
  if (connection != nullptr) connection->session->hold_interrupt(true);
}

void freshet_clear_interrupt(freshet_connection* connection) {
  if (connection != nullptr) connection->session->hold_interrupt(false);
}

const char* freshet_next_notice(freshet_connection* connection) {
  std::optional<std::string> notice =
      is_unusable(connection) ? std::nullopt : connection->session->take_notice();
  if (!notice) return nullptr;
  connection->notice = std::move(*notice);
  return connection->notice.c_str();
}
