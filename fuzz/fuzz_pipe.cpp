// The input's first line is a pipe query, and the others are log events. No event may be refused, and a view
// of the query must not change what it gives.
#include "db/writing/ingestion.h"
#include "stored_database.h"

namespace freshet {
namespace {

void try_pipe(std::string_view input) {
  const auto database = must(open_on(new_memory_disk()));
  const std::vector<std::string_view> lines = split_at("\n", input);
  if (lines.empty()) return;
  std::vector<LogEvent> events{{"a=1 b=x"}, {R"({"a":2.5,"c":true,"ts":1700000000})"}};
  for (const std::string_view line : std::span(lines).subspan(1)) events.push_back({line});
  Session session(database);
  const Environment environment = session.start_statement();
  if (!session.write(WriteKind::kRows, "", "",
                     [&] { return ingest_events(session, environment, "main", events); }))
    __builtin_trap();
  const std::string query = concat("| ", lines[0]);
  const Result<std::string> raw = run_sql(database, query);
  if (!raw || !run_sql(database, "CREATE MATERIALIZED VIEW v AS " + query)) return;
  // A view is refused if its query is random, and may reserve a column that a query without stats would show.
  const bool is_comparable =
      query.find("| stats ") != std::string::npos && query.find("from") == std::string::npos;
  if (is_comparable && run_sql(database, query).value_or(*raw) != *raw) __builtin_trap();
}

}  // namespace
}  // namespace freshet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  freshet::try_pipe({reinterpret_cast<const char*>(data), size});
  return 0;
}
