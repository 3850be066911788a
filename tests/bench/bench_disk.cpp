// Bytes on disk for a CSV file, beside DuckDB's Parquet. Each infers the columns' types.
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "database.h"
#include "harness.h"
#include "system.h"

namespace bench {
namespace {

constexpr const char* kWriteParquet = R"(
import sys
try:
    import duckdb
except ImportError:
    sys.exit(3)
csv, parquet, rows = sys.argv[1:]
duckdb.read_csv(csv).write_parquet(parquet, compression="snappy")
if len(duckdb.read_parquet(parquet)) != int(rows):
    sys.exit("DuckDB read another number of rows")
)";

// The connection keeps its database open.
Owned<freshet_connection> connect_to(const char* path) {
  const freshet_options options{.size = sizeof options, .path = path};
  freshet_db* db = nullptr;
  call(freshet_open, &options, &db);
  const Owned<freshet_db> owner(db, freshet_close);
  freshet_connection* connection = nullptr;
  call(freshet_connect, db, &connection);
  return {connection, freshet_disconnect};
}

// Gives the number of rows.
uint64_t import_csv(freshet_connection* connection, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + path);
  const auto read = [](void* context, char* buffer, size_t capacity) -> ptrdiff_t {
    auto& input = *static_cast<std::ifstream*>(context);
    input.read(buffer, static_cast<std::streamsize>(capacity));
    return input.bad() ? -1 : input.gcount();
  };
  const freshet_import_options options{.size = sizeof options,
                                       .flags = FRESHET_IMPORT_CREATE,
                                       .name = path.c_str(),
                                       .format = "csv",
                                       .context = &file,
                                       .read = read};
  uint64_t rows = 0;
  call(freshet_import, connection, "imported", &options, &rows);
  return rows;
}

std::string imported_text(freshet_connection* connection) {
  freshet_statement* statement = nullptr;
  call(freshet_prepare, connection, "SELECT * FROM imported", FRESHET_TERMINATED, &statement, nullptr);
  const Owned<freshet_statement> statement_owner(statement, freshet_statement_close);
  freshet_result* result = nullptr;
  call(freshet_run, statement, &result);
  const Owned<freshet_result> result_owner(result, freshet_result_close);
  std::string text;
  while (call(freshet_result_next, result) == FRESHET_ROW) {
    for (size_t i = 0; i < freshet_result_column_count(result); ++i) {
      text.append(freshet_result_is_null(result, i) != 0 ? "NULL" : freshet_result_text(result, i, nullptr))
          .push_back('\n');
    }
  }
  return text;
}

void print_bytes(const char* label, uint64_t bytes) {
  print_figure(label, static_cast<double>(bytes) / 1000, "kB");
}

}  // namespace

void bench_disk(const Sizes& sizes) {
  const Scratch scratch;
  const char* named =
      std::getenv("FRESHET_BENCH_CSV");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  if (named == nullptr && !sizes.tiny) {
    std::puts("  NOT RUN: set FRESHET_BENCH_CSV to the absolute path of a CSV file");
    return;
  }
  const std::string csv = sizes.tiny ? scratch.path("trades.csv") : named;
  if (sizes.tiny) write_csv(csv, generate_trades(sizes.market, sizes.preloaded), sizes.preloaded);

  const std::string directory = scratch.path("freshet");
  const uint64_t rows = import_csv(connect_to(directory.c_str()).get(), csv);
  const uint64_t bytes = bytes_in(directory);
  const auto in_memory = connect_to(nullptr);
  import_csv(in_memory.get(), csv);
  if (imported_text(connect_to(directory.c_str()).get()) != imported_text(in_memory.get()))
    throw std::runtime_error("the stored rows differ from those imported");
  print_bytes("CSV", std::filesystem::file_size(csv));
  print_bytes("Freshet, all files", bytes);

  const std::string parquet = scratch.path("duckdb.parquet");
  const int status =
      run_program({"python3", "-c", kWriteParquet, csv, parquet, std::to_string(rows)}).value_or(kNoPackage);
  if (status == kNoPackage) {
    std::puts("  Parquet: NOT RUN, as it needs a python3 on PATH that has the package duckdb");
    return;
  }
  if (status != 0) throw std::runtime_error("DuckDB did not write the Parquet file");
  const uint64_t parquet_bytes = std::filesystem::file_size(parquet);
  print_bytes("DuckDB, Parquet with Snappy", parquet_bytes);
  print_target("Freshet / Parquet", static_cast<double>(bytes) / static_cast<double>(parquet_bytes),
               at_most(1));
}

}  // namespace bench
