// The host of the WebAssembly module. Its clock, zones and files are functions that bindings/js gives it.
#include "handles.h"
#include "native_host.h"
#include "native_host_directory.h"
#include "time/calendar.h"

#ifdef __EMSCRIPTEN__
#define FROM_HOST(name) __attribute__((import_module("host"), import_name(#name)))
#else
#define FROM_HOST(name)
#endif

// A context is the number of a directory.
extern "C" {
FROM_HOST(now) int64_t host_now(void* context);
FROM_HOST(zone) const void* host_zone(void* context, const char* name, size_t* bytes);
FROM_HOST(input) ptrdiff_t host_input(void* context, char* buffer, size_t capacity);
FROM_HOST(open) int host_open(void* context, const char* name, int replace, void** file);
FROM_HOST(close) void host_close(void* context, void* file);
FROM_HOST(read)
int host_read(void* context, void* file, uint64_t offset, void* buffer, size_t length, size_t* count);
FROM_HOST(write) int host_write(void* context, void* file, uint64_t offset, const void* bytes, size_t length);
FROM_HOST(truncate) int host_truncate(void* context, void* file, uint64_t size);
FROM_HOST(sync) int host_sync(void* context, void* file);
FROM_HOST(size) int host_size(void* context, void* file, uint64_t* size);
FROM_HOST(rename) int host_rename(void* context, const char* from, const char* to);
FROM_HOST(remove) int host_remove(void* context, const char* name);
FROM_HOST(list) int host_list(void* context, void (*visit)(void* state, const char* name), void* state);
FROM_HOST(syncDirectory) int host_sync_directory(void* context);
}

namespace freshet {

Host native_host() { return {}; }

Result<std::unique_ptr<FileSystem>> open_directory(const std::string& /*path*/,
                                                   MissingDirectory /*missing*/) {
  return fail(ErrorCode::kUnsupported, "this host has no paths");
}

namespace {

// It has been locked before the module sees it.
freshet_file_system host_directory(void* number) {
  return {sizeof(freshet_file_system),
          number,
          [](void*) { return 0; },
          [](void*) {},
          host_open,
          host_close,
          host_read,
          host_write,
          host_truncate,
          host_sync,
          host_size,
          host_rename,
          host_remove,
          host_list,
          host_sync_directory};
}

}  // namespace
}  // namespace freshet

// These fill in the structs of the C ABI, so that JavaScript need not know their layouts.
extern "C" {

// Without a directory it is in memory.
FRESHET_API freshet_status freshet_js_open(void* directory, uint32_t flags, uint32_t sync,
                                           uint64_t memory_limit, int64_t now, freshet_db** db,
                                           freshet_error** error) {
  const freshet_file_system files = freshet::host_directory(directory);
  const freshet_options options{.size = sizeof options,
                                .flags = flags,
                                .memory_limit = memory_limit,
                                .now = now,
                                .clock = host_now,
                                .zone = host_zone,
                                .file_system = directory == nullptr ? nullptr : &files,
                                .sync = sync};
  return freshet_open(&options, db, error);
}

FRESHET_API freshet_status freshet_js_backup(freshet_db* db, void* directory, freshet_error** error) {
  const freshet_file_system files = freshet::host_directory(directory);
  return freshet_backup(db, nullptr, &files, error);
}

FRESHET_API freshet_status freshet_js_import(freshet_connection* connection, const char* table,
                                             const char* name, const char* format, const char* copy_options,
                                             uint32_t flags, uint64_t* rows, freshet_error** error) {
  const freshet_import_options options{sizeof options, flags,      name,        format,
                                       nullptr,        host_input, copy_options};
  return freshet_import(connection, table, &options, rows, error);
}

// `wait` gets the milliseconds until more is due, by the database's own clock.
FRESHET_API freshet_status freshet_js_tick(freshet_db* db, uint32_t budget_rows, double* wait,
                                           freshet_error** error) {
  int64_t due = 0;
  const freshet_status status = freshet_tick(db, budget_rows, &due, error);
  *wait = (static_cast<double>(due) - static_cast<double>(db->database->now())) / freshet::kMicrosPerMilli;
  return status;
}
}
