// Each format is turned into JSON lines as the engine asks for them, so that all values convert as those do.
#include "server/http/clickhouse/input.h"
#include "quoting.h"
#include "server/http/type_tree.h"
#include "text.h"

namespace freshet::cli {
namespace {

using Family = ClickHouseFormat::Family;

Failure bad_rows(const std::string& fault) { return {FRESHET_DATA, fault}; }

struct Field {
  // The escapes of an array, a map or a tuple belong to its strings, so they stay until the type is known.
  enum class Kind { kText, kWithEscapes, kJson, kOmitted };

  Kind kind = Kind::kText;
  std::string value;
};

// Gives the fields of each row in turn.
class RowSplitter {
 public:
  RowSplitter(std::string_view text, const ClickHouseFormat& format)
      : rest_(without_byte_order_mark(text)), format_(format) {
    const bool is_wrapped =
        format.family == Family::kJsonEachRow && !format.is_compact && trim(rest_).starts_with('[');
    if (!format.is_json() || (format.family == Family::kJsonEachRow && !is_wrapped) || trim(rest_).empty())
      return;
    const JsonView whole = JsonView::parse(rest_);
    if (format.family == Family::kJsonObject) {
      if (!whole.is_object()) throw bad_rows("the rows must be the members of an object");
      items_.emplace(whole);
      return;
    }
    const std::optional<JsonView> rows = whole.is_array() ? whole : whole["data"];
    if (!rows || !rows->is_array()) throw bad_rows("the document's member 'data' must be an array of rows");
    items_.emplace(*rows);
    if (const auto meta = whole["meta"])
      meta->each_item(
          [&](JsonView column) { names.push_back(column["name"] ? column["name"]->text() : ""); });
  }

  bool has_objects() const { return format_.is_json() && !format_.is_compact; }

  std::optional<JsonView> next_value() {
    if (items_ && format_.family == Family::kJsonObject) items_->next();  // the row's name
    if (items_) return items_->next();
    rest_.remove_prefix(std::min(rest_.find_first_not_of(", \t\r\n;"), rest_.size()));
    return rest_.empty() ? std::nullopt : std::optional(JsonView::take(rest_));
  }

  // False at the end. There are at most `most` fields, and one more if there were too many.
  bool next_fields(std::vector<Field>& fields, size_t most) {
    fields.clear();
    if (format_.is_json()) {
      const std::optional<JsonView> row = next_value();
      if (row && !row->is_array()) throw bad_rows("a row must be a JSON array");
      if (row)
        row->each_item([&](JsonView value) {
          if (fields.size() <= most) fields.push_back(json_field(value));
        });
      return row.has_value();
    }
    if (rest_.empty()) return false;
    for (bool has_more = true; has_more && fields.size() <= most;) {
      fields.push_back(format_.family == Family::kCsv ? csv_field() : tab_separated_field());
      has_more = rest_.starts_with(format_.delimiter);
      if (!has_more && rest_.starts_with('\r')) rest_.remove_prefix(1);
      if (has_more || rest_.starts_with('\n')) rest_.remove_prefix(1);
    }
    return true;
  }

  Field json_field(JsonView value) const {
    if (!format_.is_all_text || !value.is_string()) return {Field::Kind::kJson, std::string(value.raw())};
    return value.text() == "ᴺᵁᴸᴸ" ? null_field() : Field{Field::Kind::kText, value.text()};
  }

  // Of the columns, if a document gives them.
  std::vector<std::string> names;

 private:
  static Field null_field() { return {Field::Kind::kJson, "null"}; }

  std::string_view take_field(std::string_view ends) {
    const std::string_view field = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(field.size());
    return field;
  }

  Field tab_separated_field() {
    const std::string_view field = take_field("\t\n");
    return field == "\\N" ? null_field()
                          : Field{format_.is_all_text ? Field::Kind::kText : Field::Kind::kWithEscapes,
                                  std::string(field)};
  }

  Field csv_field() {
    const std::string ends = {format_.delimiter, '\r', '\n'};
    const std::string_view spaces = format_.delimiter == ' ' ? "" : " ";
    rest_.remove_prefix(std::min(rest_.find_first_not_of(spaces), rest_.size()));
    if (!rest_.starts_with('"')) {
      const std::string_view field = trim(take_field(ends));
      return field == "\\N"
                 ? null_field()
                 : Field{field.empty() ? Field::Kind::kOmitted : Field::Kind::kText, std::string(field)};
    }
    Field field;
    while (rest_.starts_with('"')) {
      const size_t closing = rest_.find('"', 1);
      if (closing == std::string_view::npos) throw bad_rows("a quote is not closed");
      field.value += rest_.substr(1, closing - 1);
      rest_.remove_prefix(closing + 1);
      if (rest_.starts_with('"')) field.value += '"';
    }
    if (!trim(take_field(ends)).empty()) throw bad_rows("there is more in a field after its closing quote");
    return field;
  }

  std::string_view rest_;
  const ClickHouseFormat& format_;
  std::optional<JsonView::Cursor> items_;
};

// An array, a map or a tuple, as ClickHouse writes it.
void append_literal_as_json(SqlScanner& in, const TypeTree& type, std::string& text) {
  const SqlToken token = in.next();
  if (token.is("NULL")) {
    text += "null";
  } else if (type.parts.empty()) {
    if (token.is_one_of({"-", "+"})) {
      append_json_string(std::string(token.text).append(in.next().text), text);
    } else {
      append_json_string(
          token.kind == SqlToken::Kind::kString ? string_value(token) : std::string(token.text), text);
    }
  } else {
    const std::string_view brackets = type.name == "LIST" ? "[]" : type.name == "MAP" ? "{}" : "()";
    const auto expect = [&](bool is_there) {
      if (!is_there)
        throw bad_rows("a value must be written as " + std::string{brackets[0]} + "..." + brackets[1]);
    };
    expect(token.is(brackets.substr(0, 1)));
    text += type.name == "LIST" ? '[' : '{';
    for (size_t count = 0; !in.accept(brackets.substr(1)); ++count) {
      expect(count == 0 || in.accept(","));
      expect(type.name != "STRUCT" || count < type.parts.size());
      if (count != 0) text += ',';
      if (type.name == "STRUCT") append_json_string(type.parts[count].field, text);
      if (type.name == "MAP") append_literal_as_json(in, type.parts[0], text);
      expect(type.name != "MAP" || in.accept(":"));
      if (type.name != "LIST") text += ':';
      append_literal_as_json(in, type.name == "STRUCT" ? type.parts[count] : type.parts.back(), text);
    }
    text += type.name == "LIST" ? ']' : '}';
  }
}

class JsonLines {
 public:
  JsonLines(const Session& session, const FormattedInsert& insert, const ClickHouseFormat& format)
      : insert_(insert), splitter_(insert.rows, format) {
    for (const TextTable::Row& row : session.fetch("DESCRIBE " + in_quotes(insert.table, '"')).rows)
      table_.push_back({*row[0], TypeTree::parse(*row[1])});
    for (const std::string& name : insert.columns) {
      if (find(name) == nullptr)
        throw Refusal(400, "NO_SUCH_COLUMN_IN_TABLE",
                      "table '" + insert.table + "' has no column '" + name + "'");
    }
    if (splitter_.has_objects()) return;
    std::vector<std::string> names = splitter_.names;
    for (size_t header = 0; header < format.header_rows && splitter_.next_fields(fields_, kMostFields);
         ++header) {
      for (const Field& field : header == 0 ? fields_ : std::vector<Field>()) names.push_back(text_of(field));
    }
    if (names.empty() && !insert.is_except) names = insert.columns;
    for (const std::string& name : names) positions_.push_back(is_chosen(name) ? find(name) : nullptr);
    for (const Column& column : table_) {
      if (names.empty() && is_chosen(column.name)) positions_.push_back(&column);
    }
  }

  // As the callback of freshet_import(), through which no exception may pass.
  ptrdiff_t read(std::span<char> buffer) noexcept {
    try {
      lines_.erase(0, given_);
      while (lines_.size() < buffer.size() && add_line()) ++rows_;
      given_ = lines_.copy(buffer.data(), buffer.size());
      return static_cast<ptrdiff_t>(given_);
    } catch (const std::exception& error) {
      failure = bad_rows("row " + std::to_string(rows_ + 1) + ": " + error.what());
      return -1;
    }
  }

  std::optional<Failure> failure;

 private:
  static constexpr size_t kMostFields = 4096;

  struct Column {
    std::string name;
    TypeTree type;
  };

  static std::string text_of(const Field& field) {
    if (field.kind == Field::Kind::kJson) return JsonView::parse(field.value).text();
    return field.kind == Field::Kind::kWithEscapes ? unescaped(field.value) : field.value;
  }

  const Column* find(std::string_view name) const {
    const auto found = std::ranges::find_if(
        table_, [&](const Column& column) { return same_ignoring_case(column.name, name); });
    return found == table_.end() ? nullptr : &*found;
  }

  bool is_chosen(std::string_view name) const {
    const auto is_it = [&](const std::string& listed) { return same_ignoring_case(listed, name); };
    return insert_.columns.empty() || std::ranges::any_of(insert_.columns, is_it) != insert_.is_except;
  }

  bool add_line() {
    const size_t start = lines_.size();
    if (splitter_.has_objects()) {
      const std::optional<JsonView> row = splitter_.next_value();
      if (!row) return false;
      if (!row->is_object()) throw bad_rows("a row must be a JSON object");
      row->each_member([&](const std::string& name, JsonView value) {
        if (is_chosen(name)) add_member(name, splitter_.json_field(value));
      });
    } else {
      if (!splitter_.next_fields(fields_, positions_.size())) return false;
      if (fields_.size() != positions_.size())
        throw bad_rows("it must have " + std::to_string(positions_.size()) + " fields, but has " +
                       (fields_.size() < positions_.size() ? std::to_string(fields_.size()) : "more"));
      if (rows_ == 0 && is_header()) return true;
      for (size_t i = 0; i < fields_.size(); ++i) {
        if (positions_[i] != nullptr) add_member(positions_[i]->name, fields_[i]);
      }
    }
    lines_.replace(start, 1, "{") += "}\n";
    return true;
  }

  // As ClickHouse does, this knows a row of the columns' names for what it is.
  bool is_header() const {
    return std::ranges::equal(fields_, positions_, [](const Field& field, const Column* column) {
      return column != nullptr && field.kind != Field::Kind::kJson && field.value == column->name;
    });
  }

  void add_member(const std::string& name, const Field& field) {
    if (field.kind == Field::Kind::kOmitted) return;
    append_json_string(name, lines_ += ',');
    lines_ += ':';
    if (field.kind == Field::Kind::kJson) {
      std::ranges::replace_copy_if(
          field.value, std::back_inserter(lines_), [](char c) { return c == '\n' || c == '\r'; }, ' ');
    } else if (const Column* column = find(name); column != nullptr && !column->type.parts.empty()) {
      SqlScanner in(field.value, /*has_escapes=*/true);
      append_literal_as_json(in, column->type, lines_);
      if (!trim(in.rest()).empty()) throw bad_rows("there is more in column '" + name + "' after its value");
    } else {
      append_json_string(text_of(field), lines_);
    }
  }

  const FormattedInsert& insert_;
  RowSplitter splitter_;
  std::vector<Column> table_;
  // The column of each field; null for one that is skipped.
  std::vector<const Column*> positions_;
  std::vector<Field> fields_;
  std::string lines_;
  size_t given_ = 0;
  uint64_t rows_ = 0;
};

uint64_t insert_values(const Session& session, const FormattedInsert& insert) {
  if (insert.is_except) throw Failure("the format Values needs its columns named, without EXCEPT");
  std::string columns;
  for (const std::string& column : insert.columns)
    columns += (columns.empty() ? "(" : ", ") + in_quotes(column, '"');
  const std::string sql =
      "INSERT INTO " + in_quotes(insert.table, '"') + (columns.empty() ? "" : columns + ")") + " VALUES ";
  return freshet_result_rows_changed(
      session.run(session.prepare(sql + translate(insert.rows, {}).sql)).get());
}

}  // namespace

uint64_t insert_formatted(const Session& session, const FormattedInsert& insert,
                          const ClickHouseFormat& format) {
  using enum ClickHouseFormat::Family;
  if (format.family == kValues) return insert_values(session, insert);
  if (format.family == kPretty || format.family == kNull)
    throw Refusal(400, "UNKNOWN_FORMAT", "the format '" + format.name + "' is not for input");
  JsonLines lines(session, insert, format);
  freshet_import_options options{};
  options.size = sizeof options;
  options.name = "the rows";
  options.format = "jsonl";
  options.context = &lines;
  options.read = [](void* source, char* buffer, size_t capacity) {
    return static_cast<JsonLines*>(source)->read({buffer, capacity});
  };
  uint64_t rows = 0;
  try {
    call(freshet_import, session.connection(), insert.table.c_str(), &options, &rows);
  } catch (const Failure&) {
    if (lines.failure) throw Failure(*lines.failure);
    throw;
  }
  return rows;
}

}  // namespace freshet::cli
