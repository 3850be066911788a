#include "database.h"

namespace bench {
namespace {

std::shared_ptr<freshet_db> open_database(const freshet_options* options) {
  freshet_db* db = nullptr;
  call(freshet_open, options, &db);
  return {db, freshet_close};
}

}  // namespace

void read_all(freshet_statement* statement, Figures& figures) {
  freshet_result* result = nullptr;
  call(freshet_run, statement, &result);
  const Owned<freshet_result> owner(result, freshet_result_close);
  while (call(freshet_result_next, result) == FRESHET_ROW) {
    for (size_t i = 0; i < freshet_result_column_count(result); ++i) {
      figures.push_back(freshet_result_double(result, i));
    }
  }
}

ArrowField::ArrowField(const char* name, const char* format, size_t length, const void* values,
                       const void* bytes)
    : buffers{nullptr, values, bytes},
      schema{.format = format, .name = name, .release = [](ArrowSchema* self) { self->release = nullptr; }},
      array{.length = static_cast<int64_t>(length),
            .n_buffers = 1 + (values != nullptr ? 1 : 0) + (bytes != nullptr ? 1 : 0),
            .buffers = buffers.data(),
            .release = [](ArrowArray* self) { self->release = nullptr; }} {}

void append_fields(freshet_appender* appender, std::span<ArrowField* const> fields) {
  std::vector<ArrowSchema*> schemas;
  std::vector<ArrowArray*> arrays;
  for (ArrowField* field : fields) {
    schemas.push_back(&field->schema);
    arrays.push_back(&field->array);
  }
  ArrowField batch("", "+s", static_cast<size_t>(arrays[0]->length), nullptr);
  batch.schema.n_children = batch.array.n_children = std::ssize(arrays);
  batch.schema.children = schemas.data();
  batch.array.children = arrays.data();
  call(freshet_append_arrow, appender, &batch.schema, &batch.array);
}

Database::Database(const freshet_options* options) : Database(open_database(options)) {}

Database::Database(std::shared_ptr<freshet_db> db) : db_(std::move(db)) {
  freshet_connection* connection = nullptr;
  call(freshet_connect, db_.get(), &connection);
  connection_.reset(connection);
  // A view is to be compared with its query, so it must not answer that.
  call(freshet_execute, connection, "SET rewrite = off", FRESHET_TERMINATED);
}

Owned<freshet_statement> Database::prepare(const std::string& sql) {
  freshet_statement* statement = nullptr;
  call(freshet_prepare, connection(), sql.data(), sql.size(), &statement, nullptr);
  return {statement, freshet_statement_close};
}

Owned<freshet_appender> Database::appender(const char* table) {
  freshet_appender* appender = nullptr;
  call(freshet_appender_open, connection(), table, &appender);
  return {appender, freshet_appender_close};
}

Figures Database::query(const std::string& sql) {
  Figures figures;
  read_all(prepare(sql).get(), figures);
  return figures;
}

void Database::run_script(std::string_view script) {
  call(freshet_execute, connection(), script.data(), script.size());
  tick();
}

}  // namespace bench
