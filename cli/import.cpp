#include <exception>

#include "commands.h"
#include "display.h"
#include "failure.h"
#include "io.h"

namespace freshet::cli {
namespace {

// Exceptions must not pass through the engine, so a failure to read waits here.
struct Reader {
  InputFile file;
  std::exception_ptr failure;
};

ptrdiff_t read_input(void* context, char* buffer, size_t capacity) noexcept {
  auto& reader = *static_cast<Reader*>(context);
  try {
    return static_cast<ptrdiff_t>(reader.file.read({buffer, capacity}));
  } catch (...) {
    reader.failure = std::current_exception();
    return -1;
  }
}

}  // namespace

void run_import(const Session& session, const ImportOptions& options) {
  Reader reader = {InputFile(options.path), nullptr};
  freshet_import_options import{};
  import.size = sizeof import;
  import.flags = FRESHET_IMPORT_CREATE | (options.skip_errors ? FRESHET_IMPORT_SKIP_ERRORS : 0);
  import.name = reader.file.name().c_str();
  import.format = options.format.empty() ? nullptr : options.format.c_str();
  import.context = &reader;
  import.read = read_input;
  uint64_t rows = 0;
  session.finish_due_work();
  try {
    call(freshet_import, session.connection(), options.table.c_str(), &import, &rows);
  } catch (const Failure&) {
    if (reader.failure) std::rethrow_exception(reader.failure);
    throw;
  }
  session.print_notices();
  write_message("imported " + count_of_rows(rows) + " into " + printable(options.table) + "\n");
}

}  // namespace freshet::cli
