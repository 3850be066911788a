#include <exception>

#include "commands.h"
#include "display.h"
#include "failure.h"
#include "input_file.h"
#include "output.h"
#include "progress.h"
#include "quoting.h"

namespace freshet::cli {
namespace {

// Exceptions must not pass through the engine, so a failure to read waits here.
struct Reader {
  InputFile file;
  std::exception_ptr failure;
  Progress progress{file.name(), file.size()};
};

ptrdiff_t read_input(void* context, char* buffer, size_t capacity) noexcept {
  auto& reader = *static_cast<Reader*>(context);
  try {
    const size_t count = reader.file.read({buffer, capacity});
    reader.progress.advance(count);
    return static_cast<ptrdiff_t>(count);
  } catch (...) {
    reader.failure = std::current_exception();
    return -1;
  }
}

std::string options_of_copy(const ImportOptions& options) {
  std::string list = options.has_header ? "" : "HEADER false";
  const auto add = [&](const std::string& option) { list += (list.empty() ? "" : ", ") + option; };
  if (options.skipped_lines) add("SKIP " + std::to_string(*options.skipped_lines));
  for (const auto& [name, value] : options.texts) {
    if (!value.empty()) add(name + " " + in_quotes(value, '\''));
  }
  return list;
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
  const std::string list = options_of_copy(options);
  import.options = list.c_str();
  uint64_t rows = 0;
  session.finish_due_work();
  try {
    call(freshet_import, session.connection(), options.table.c_str(), &import, &rows);
  } catch (const Failure&) {
    if (reader.failure) std::rethrow_exception(reader.failure);
    throw;
  }
  reader.progress.erase();
  session.print_notices();
  write_message("imported " + count_of_rows(rows) + " into " + printable(options.table) + "\n");
}

}  // namespace freshet::cli
