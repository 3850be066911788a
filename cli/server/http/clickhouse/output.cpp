#include "server/http/clickhouse/output.h"

#include <cmath>
#include <ctime>

#include "quoting.h"
#include "server/http/message.h"
#include "server/http/type_tree.h"
#include "text.h"

namespace freshet::cli {
namespace {

using Family = ClickHouseFormat::Family;

// A type, by how its values are written.
struct Shape {
  enum class Kind { kText, kBare, kWideInteger, kReal, kDecimal, kTime, kArray, kMap, kTuple };

  explicit Shape(const TypeTree& type) : name(type.name + type.arguments), field(type.field) {
    static const Fields renamed = {{"BOOLEAN", "Bool"},
                                   {"TINYINT", "Int8"},
                                   {"SMALLINT", "Int16"},
                                   {"INT", "Int32"},
                                   {"BIGINT", "Int64"},
                                   {"FLOAT", "Float32"},
                                   {"DOUBLE", "Float64"},
                                   {"DATE", "Date"},
                                   {"SYMBOL", "LowCardinality(String)"},
                                   {"TEXT", "String"},
                                   {"BLOB", "String"},
                                   {"JSON", "String"},
                                   {"INTERVAL", "String"},
                                   {"DYNAMIC", "String"},
                                   {"NULL", "Nothing"},
                                   {"TIMESTAMP", "DateTime64(6)"},
                                   {"TIMESTAMP_NS", "DateTime64(9)"}};
    if (!type.parts.empty()) {
      take_parts(type);
      return;
    }
    name = type.name == "DECIMAL" ? "Decimal" + spaced_arguments(type)
                                  : find_field(renamed, type.name).value_or(name);
    if (name == "Bool" || name.starts_with("Int") || name.starts_with("UInt"))
      kind = name.ends_with("64") ? Kind::kWideInteger : Kind::kBare;
    if (name.starts_with("Float")) kind = Kind::kReal;
    if (name.starts_with("Decimal")) kind = Kind::kDecimal;
    if (name.starts_with("DateTime")) kind = Kind::kTime;
    if (name.starts_with("DateTime64(")) digits = name[name.find('(') + 1] - '0';
  }

  std::string nullable_name() const {
    if (!parts.empty()) return name;
    return name.starts_with("LowCardinality") ? "LowCardinality(Nullable(String))" : "Nullable(" + name + ")";
  }

  void take_parts(const TypeTree& type) {
    kind = type.name == "LIST" ? Kind::kArray : type.name == "MAP" ? Kind::kMap : Kind::kTuple;
    name = kind == Kind::kArray ? "Array(" : kind == Kind::kMap ? "Map(" : "Tuple(";
    // Those of a tuple without names are f1, f2 and so on.
    has_names = kind == Kind::kTuple && type.parts[0].field != "f1";
    for (const TypeTree& part : type.parts) {
      name += (parts.empty() ? "" : ", ") + (has_names ? part.field + " " : "");
      name += parts.emplace_back(part).name;
    }
    name += ')';
  }

  std::string name;
  std::string field;
  Kind kind = Kind::kText;
  size_t digits = 0;  // of a second
  std::vector<Shape> parts;
  bool has_names = false;
};

// Turns the engine's text of a value into ClickHouse's. That of an array, a map or a struct is JSON.
class ValueWriter {
 public:
  explicit ValueWriter(const ClickHouseOutput& output) : output_(output) {}

  // Without quotes or escapes, except within an array, a map or a tuple.
  std::string plain(const Shape& shape, std::string_view value) const {
    if (!shape.parts.empty()) {
      std::string text;
      append_nested(shape, JsonView::parse(value), /*as_json=*/false, text);
      return text;
    }
    if (shape.kind == Shape::Kind::kReal) return real_text(value);
    if (shape.kind == Shape::Kind::kTime) return time_text(value, shape.digits);
    if (shape.kind == Shape::Kind::kDecimal && value.find('.') != std::string_view::npos) {
      value = value.substr(0, value.find_last_not_of('0') + 1);
      if (value.ends_with('.')) value.remove_suffix(1);
    }
    return std::string(value);
  }

  void append_json(const Shape& shape, std::string_view value, std::string& text) const {
    if (!shape.parts.empty()) {
      append_nested(shape, JsonView::parse(value), /*as_json=*/true, text);
      return;
    }
    const std::string written = plain(shape, value);
    if (is_quoted(shape) || (shape.kind == Shape::Kind::kWideInteger && output_.quotes_64_bit_integers)) {
      append_json_string(written, text);
    } else {
      text += written == "nan" || written.ends_with("inf") ? "null" : written;
    }
  }

  void append_literal(const Shape& shape, std::string_view value, std::string& text) const {
    if (!is_quoted(shape)) {
      text += plain(shape, value);
      return;
    }
    append_escaped(plain(shape, value), text += '\'');
    text += '\'';
  }

  static bool is_quoted(const Shape& shape) {
    return shape.kind == Shape::Kind::kText || shape.kind == Shape::Kind::kTime;
  }

 private:
  void append_nested(const Shape& shape, JsonView value, bool as_json, std::string& text) const {
    if (value.is_null()) {
      text += as_json ? "null" : "NULL";
    } else if (shape.parts.empty()) {
      as_json ? append_json(shape, value.text(), text) : append_literal(shape, value.text(), text);
    } else {
      const bool has_keys = shape.kind == Shape::Kind::kMap || (as_json && shape.has_names);
      const std::string_view brackets = has_keys                                        ? "{}"
                                        : shape.kind == Shape::Kind::kTuple && !as_json ? "()"
                                                                                        : "[]";
      text += brackets[0];
      size_t count = 0;
      const auto append_part = [&](const std::string& key, JsonView part) {
        if (count != 0) text += ',';
        if (has_keys) as_json ? append_json_string(key, text) : append_literal(shape.parts[0], key, text);
        if (has_keys) text += ':';
        append_nested(shape.kind == Shape::Kind::kTuple ? shape.parts.at(count) : shape.parts.back(), part,
                      as_json, text);
        ++count;
      };
      value.each_member(append_part);
      value.each_item([&](JsonView item) { append_part("", item); });
      text += brackets[1];
    }
  }

  // The engine's digits, with an exponent only outside the range in which ClickHouse has none.
  static std::string real_text(std::string_view value) {
    if (value == "NaN") return "nan";
    if (value.ends_with("Infinity")) return value[0] == '-' ? "-inf" : "inf";
    if (value.ends_with(".0")) value.remove_suffix(2);
    const size_t mark = value.find('e');
    if (mark == std::string_view::npos) return std::string(value);
    const double number = parse_number<double>(value).value_or(0);
    if (std::abs(number) >= 1e-6 && std::abs(number) < 1e21) {
      std::array<char, 48> digits{};
      return {digits.data(),
              std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr};
    }
    const std::string_view exponent = value.substr(value.find_first_not_of("+-0", mark + 1));
    return std::string(value.substr(0, mark + (value[mark + 1] == '-' ? 2 : 1))).append(exponent);
  }

  // From 2026-01-02T03:04:05.678000Z.
  std::string time_text(std::string_view value, size_t digits) const {
    constexpr size_t kDateLength = 10;
    constexpr size_t kUpToSeconds = 19;
    std::string text(value.substr(0, kUpToSeconds));
    if (output_.times == ClickHouseOutput::Times::kUnix) {
      std::tm parts{};
      strptime(text.c_str(), "%Y-%m-%dT%T", &parts);
      text = std::to_string(timegm(&parts));
    } else if (output_.times == ClickHouseOutput::Times::kSimple) {
      text[kDateLength] = ' ';
    }
    if (digits != 0) text += value.substr(kUpToSeconds, digits + 1);
    return output_.times == ClickHouseOutput::Times::kIso ? text + 'Z' : text;
  }

  const ClickHouseOutput& output_;
};

class ClickHouseFormatter final : public Formatter {
 public:
  ClickHouseFormatter(freshet_result* result, ClickHouseOutput output)
      : result_(result), output_(std::move(output)), format_(output_.format), writer_(output_) {
    for (size_t column = 0; column < freshet_result_column_count(result); ++column) {
      columns_.push_back({freshet_result_column_name(result, column),
                          Shape(TypeTree::parse(freshet_result_column_type_name(result, column)))});
    }
  }

  void begin(std::string& text) override {
    if (format_.family == Family::kJsonDocument) {
      std::vector<Json> meta;
      meta.reserve(columns_.size());
      for (const Column& column : columns_)
        meta.push_back(Json::object({{"name", column.name}, {"type", column.type()}}));
      text += R"({"meta":)" + Json::array(meta).text() + R"(,"data":[)";
    }
    if (format_.family == Family::kJsonObject) text += '{';
    for (size_t header = 0; header < format_.header_rows; ++header)
      add_line(text,
               [&](size_t i) { append_text(header == 0 ? columns_[i].name : columns_[i].type(), text); });
  }

  void add_row(std::string& text) override {
    if (format_.family == Family::kNull) return;
    if (rows_++ != 0 && format_.family >= Family::kJsonDocument) text += ',';
    if (format_.family == Family::kJsonObject) text += "\"row_" + std::to_string(rows_) + "\":";
    add_line(text, [&](size_t column) { append_value(column, text); });
  }

  void finish(std::string& text) override {
    if (format_.family == Family::kJsonObject) text += "}\n";
    if (format_.family != Family::kJsonDocument) return;
    const Json statistics = Json::object({{"elapsed", Json::fixed(output_.seconds(), 6)},
                                          {"rows_read", freshet_result_rows_read(result_)},
                                          {"bytes_read", freshet_result_bytes_read(result_)}});
    text += R"(],"rows":)" + std::to_string(rows_) + R"(,"statistics":)" + statistics.text() + "}\n";
  }

  std::string_view broken_ending() const override { return ""; }

 private:
  struct Column {
    std::string type() const { return has_had_null ? shape.nullable_name() : shape.name; }

    std::string name;
    Shape shape;
    bool has_had_null = false;
  };

  void add_line(std::string& text, const auto& append_field) const {
    const bool is_values = format_.family == Family::kValues;
    const std::string_view brackets = is_values            ? "()"
                                      : !format_.is_json() ? ""
                                      : format_.is_compact ? "[]"
                                                           : "{}";
    if (!brackets.empty()) text += brackets[0];
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (column != 0) text += brackets.empty() ? format_.delimiter : ',';
      if (brackets == "{}") {
        append_json_string(columns_[column].name, text);
        text += ':';
      }
      append_field(column);
    }
    if (!brackets.empty()) text += brackets[1];
    if (!is_values) text += '\n';
  }

  void append_text(std::string_view value, std::string& text) const {
    if (format_.is_json()) {
      append_json_string(value, text);
    } else if (format_.family == Family::kCsv) {
      text += in_quotes(value, '"');
    } else if (format_.is_all_text) {
      text += value;
    } else {
      append_escaped(value, text);
    }
  }

  void append_value(size_t column, std::string& text) {
    const Shape& shape = columns_[column].shape;
    const freshet_type type = freshet_result_column_type(result_, column);
    if (freshet_result_is_null(result_, column) != 0) {
      columns_[column].has_had_null = true;
      const char* json = format_.is_all_text ? "\"ᴺᵁᴸᴸ\"" : "null";
      text += format_.is_json() ? json : format_.family == Family::kValues ? "NULL" : "\\N";
    } else if (format_.is_json() && !format_.is_all_text) {
      type == FRESHET_TYPE_DYNAMIC || type == FRESHET_TYPE_JSON
          ? append_json_value(result_, column, text)
          : writer_.append_json(shape, value_text(result_, column), text);
    } else if (format_.family == Family::kValues) {
      writer_.append_literal(shape, value_text(result_, column), text);
    } else if (format_.is_json() || ValueWriter::is_quoted(shape) ||
               (format_.family == Family::kCsv && !shape.parts.empty())) {
      append_text(writer_.plain(shape, value_text(result_, column)), text);
    } else {
      text += writer_.plain(shape, value_text(result_, column));
    }
  }

  freshet_result* result_;
  ClickHouseOutput output_;
  const ClickHouseFormat& format_;
  ValueWriter writer_;
  std::vector<Column> columns_;
  uint64_t rows_ = 0;
};

}  // namespace

std::string clickhouse_type_name(std::string_view engine_name, bool is_nullable) {
  const Shape shape(TypeTree::parse(engine_name));
  return is_nullable ? shape.nullable_name() : shape.name;
}

std::unique_ptr<Formatter> make_clickhouse_formatter(freshet_result* result, const ClickHouseOutput& output) {
  if (output.format.family == Family::kPretty) return make_table_formatter(result);
  return std::make_unique<ClickHouseFormatter>(result, output);
}

}  // namespace freshet::cli
