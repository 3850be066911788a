// The commands produce and consume.
#include <vector>

#include "commands.h"
#include "display.h"
#include "failure.h"
#include "lines.h"
#include "output.h"
#include "quoting.h"

namespace freshet::cli {
namespace {

// A line without the separator has no key.
freshet_record record_of(std::string_view line, const TopicOptions& options) {
  freshet_record record{nullptr, 0, line.data(), line.size(),
                        options.timestamp.value_or(FRESHET_NO_TIMESTAMP)};
  const size_t end =
      options.key_separator.empty() ? std::string_view::npos : line.find(options.key_separator);
  if (end == std::string_view::npos) return record;
  const std::string_view value = line.substr(end + options.key_separator.size());
  return {record.value, end, value.empty() ? nullptr : &value.front(), value.size(), record.timestamp};
}

}  // namespace

// The whole lines of each read are one commit, so those from a pipe count as they come.
void run_produce(const Session& session, const TopicOptions& options) {
  size_t count = 0;
  read_lines(options.path, [&](std::span<const std::string_view> lines) {
    std::vector<freshet_record> records;
    records.reserve(lines.size());
    for (const std::string_view line : lines) records.push_back(record_of(line, options));
    session.finish_due_work();
    call(freshet_produce, session.connection(), options.topic.c_str(), records.data(), records.size());
    session.print_notices();
    count += records.size();
  });
  write_message("produced " + std::to_string(count) + (count == 1 ? " record to " : " records to ") +
                printable(options.topic) + "\n");
}

void run_consume(const Session& session, const TopicOptions& options) {
  std::string sql =
      "PRINT " + in_quotes(options.topic, '\'') + " FROM OFFSET " + std::to_string(options.offset);
  if (options.limit) sql += " LIMIT " + std::to_string(*options.limit);
  session.execute(sql);
}

}  // namespace freshet::cli
