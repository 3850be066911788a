// What the targets that open a whole database share.
#pragma once

#include "db/maintenance.h"
#include "db/recovery.h"
#include "db/statement.h"
#include "finding.h"
#include "function/cast.h"
#include "host/memory_file_system.h"
#include "sql/parser.h"
#include "storage/directory.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace freshet {

// An input is parts with this between them, so that one part can change its length and leave the rest whole.
// make_corpus.py has the same.
inline constexpr std::string_view kPartMark = "<part>";

inline std::vector<std::string_view> split_at(std::string_view mark, std::string_view input) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = input.find(mark)) != std::string_view::npos;) {
    parts.push_back(input.substr(0, end));
    input.remove_prefix(end + mark.size());
  }
  parts.push_back(input);
  return parts;
}

// Stored bytes are full of offsets, so most mutations keep to a few bytes and move nothing.
inline size_t mutate_stored(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  constexpr size_t kSpan = 8;
  if (size < kSpan || seed % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  LLVMFuzzerMutate(data + (seed / 4 % (size - kSpan + 1)), kSpan, kSpan);
  return size;
}

inline void put_file(FileSystem& files, const std::string& name, std::string_view bytes) {
  must(must(files.open(name, OpenMode::kReplace))->write(0, bytes));
}

inline Result<std::shared_ptr<Database>> open_on(const std::shared_ptr<MemoryDisk>& disk) {
  constexpr int64_t kNow = 1'767'225'600'000'000;  // 2026-01-01, as in make_corpus.py
  return open_database({.directory = memory_file_system(disk)},
                       {.memory_limit = size_t{32} << 20, .manual_time = kNow});
}

// Gives the rows as text. Only the first batches are read, as a view may have no end.
inline Result<std::string> run_sql(const std::shared_ptr<Database>& database, const std::string& sql) {
  constexpr int kMostBatches = 8;
  TRY_ASSIGN(ParsedStatement parsed, parse_statement(sql));
  std::string text;
  if (!parsed.statement) return text;
  Statement statement(std::make_shared<Session>(database), sql, std::move(*parsed.statement), 0);
  TRY_ASSIGN(const auto execution, statement.run());
  for (int i = 0; i < kMostBatches; ++i) {
    TRY_ASSIGN(const Batch batch, execution->next());
    if (batch.rows == 0) break;
    for (size_t row = 0; row < batch.rows; ++row) {
      for (const Vector& column : batch.columns) {
        if (!column.is_null(row)) append_text(text, column, row);
        text += '|';
      }
    }
  }
  return text;
}

inline std::string quoted_name(std::string_view name) {
  std::string text = "\"";
  for (const char byte : name) text.append(byte == '"' ? 2 : 1, byte);
  return text + '"';
}

// Reads every table and view. Gives what the stored ones hold, or the first failure to read one of those.
inline Result<std::string> read_everything(const std::shared_ptr<Database>& database) {
  for (const char* listing : {"tables()", "live_views()", "freshet_views"})
    std::ignore = run_sql(database, concat("SELECT * FROM ", listing));
  Result<std::string> all;
  for (const auto& [key, relation] : database->catalog().relations()) {
    const std::string name = quoted_name(relation->name);
    std::ignore = run_sql(database, "DESCRIBE " + name);
    const Result<std::string> rows = run_sql(database, "SELECT * FROM " + name);
    // A plain view may fail, or depend on chance.
    if (!all || relation->kind == ast::ObjectKind::kView) continue;
    all = rows ? Result<std::string>(concat(*all, name, *rows)) : rows;
  }
  return all;
}

// Adds rows on time and late, and removes some, which puts the loaded state to use. Any of it may be refused.
inline void write_everything(const std::shared_ptr<Database>& database) {
  std::vector<std::string> script;
  for (const auto& [key, relation] : database->catalog().relations()) {
    const std::string name = quoted_name(relation->name);
    if (relation->kind >= ast::ObjectKind::kLiveView)
      script.push_back(concat("ALTER VIEW ", name, " RESUME"));
    if (relation->kind != ast::ObjectKind::kTable) continue;
    std::string later;
    for (size_t i = 0; i < relation->fields.size(); ++i) {
      later += concat(i == 0 ? "" : ", ", quoted_name(relation->fields[i].name),
                      i == relation->time_column ? " + INTERVAL '3 hours'" : "");
    }
    script.push_back(concat("INSERT INTO ", name, " SELECT ", later, " FROM ", name, " LIMIT -2"));
    script.push_back(concat("INSERT INTO ", name, " SELECT * FROM ", name, " LIMIT 2"));
    script.push_back(
        concat("DELETE FROM ", name, " WHERE ", quoted_name(relation->fields.back().name), " IS NULL"));
  }
  for (const std::string& sql : script) std::ignore = run_sql(database, sql);
  std::ignore = database->housekeeper().tick(0);
}

}  // namespace freshet
