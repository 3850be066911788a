// Opens the database of replay_base.sql with the input's parts as the records of its log, rightly framed.
// A log that is accepted must leave a sound database: it can be read, its views equal their queries, and it
// is the same after a checkpoint and another opening.
#include <fstream>
#include <iterator>
#include <map>

#include "stored_database.h"

namespace freshet {
namespace {

struct BaseFiles {
  BaseFiles() {
    std::ifstream input(FRESHET_FUZZ_FOLDER "/replay_base.sql");
    if (!input) report_finding("cannot read replay_base.sql");
    const std::string script(std::istreambuf_iterator<char>(input), {});
    const auto disk = new_memory_disk();
    {
      const auto database = must(open_on(disk));
      for (const std::string_view sql : split_at(";", script)) must(run_sql(database, std::string(sql)));
    }
    const auto files = memory_file_system(disk);
    for (const std::string& name : must(files->list())) {
      const auto file = must(files->open(name, OpenMode::kExisting));
      contents[name].resize(must(file->size()));
      must(file->read(0, contents[name]));
    }
    Memory memory;
    Buffer<char> bytes(memory);
    log_sequence = must(read_manifest(*files, bytes))->log_sequence();
  }

  std::map<std::string, std::string> contents;
  uint64_t log_sequence = 0;
};

void write_files(FileSystem& files, std::string_view input) {
  static const BaseFiles base;
  for (const auto& [name, bytes] : base.contents) put_file(files, name, bytes);
  LogWriter log = must(LogWriter::create(files, log_name(base.log_sequence), base.log_sequence));
  for (const std::string_view payload : split_at(kPartMark, input)) must(log.append({&payload, 1}));
}

// A few bytes can stand for more rows than fit, and a query may fail on rows that its view has not kept.
void check_views(Database& database) {
  const Status status = check_database(database);
  if (!status && is_storage_fault(status.error())) must(status);
}

void try_replay(std::string_view input) {
  const auto disk = new_memory_disk();
  write_files(*memory_file_system(disk), input);
  auto database = open_on(disk);
  if (!database) {
    // A statement that fails keeps its own code, as the host may be to blame, such as for a missing zone.
    const Error& error = database.error();
    if (error.code() == ErrorCode::kCorrupt || error.code() == ErrorCode::kMemory ||
        error.message().starts_with("cannot replay "))
      return;
    report_finding(concat("a bad log is not reported as damage: ", error.message()));
  }
  must(read_everything(*database));
  check_views(**database);
  write_everything(*database);
  check_views(**database);
  const std::string before = must(read_everything(*database));
  database->reset();
  if (must(read_everything(must(open_on(disk)))) != before) report_finding("the rows differ after reopening");
}

}  // namespace
}  // namespace freshet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  freshet::try_replay({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  return freshet::mutate_stored(data, size, max_size, seed);
}
