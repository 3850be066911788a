#include "db/streams/stream_options.h"

#include "db/streams/topics.h"
#include "time/parse.h"

namespace freshet {
namespace {

bool has_option(const ast::CreateStream& statement, std::string_view name) {
  return std::ranges::any_of(statement.options,
                             [&](const ast::Option& option) { return option.name.text == name; });
}

Result<std::string> text_option(const ast::Expr& value) {
  if (value.kind == ast::ExprKind::kString) return value.text;
  return fail(ErrorCode::kInvalid, "this property takes text in quotes");
}

Result<RecordFormat> format_option(const ast::Expr& value) {
  for (const RecordFormat format :
       {RecordFormat::kNone, RecordFormat::kKafka, RecordFormat::kJson, RecordFormat::kDelimited}) {
    if (same_name(value.text, format_name(format))) return format;
  }
  return fail(ErrorCode::kUnsupported, "the format ", excerpt(value.text), " is not supported")
      .with_hint("the formats are JSON, DELIMITED and KAFKA, and NONE for a key");
}

// Milliseconds, or a length such as '30 seconds'. Kafka's -1 is for ever.
Result<int64_t> millis_option(const ast::Expr& value) {
  if (value.kind == ast::ExprKind::kCast) return millis_option(value.arguments[0]);
  const Result<Value> count = value.kind == ast::ExprKind::kInteger
                                  ? Value::integer(value.integer)
                                  : cast_value(Value::text(value.text), TypeId::kInt64);
  int64_t millis = count ? count->as_integer() : 0;
  if (millis == -1) return 0;
  if (!count) {
    TRY_ASSIGN(const Interval length, parse_interval(value.text));
    if (length.months == 0)
      millis = (length.days * (kMicrosPerDay / kMicrosPerMilli)) + (length.micros / kMicrosPerMilli);
  }
  if (millis > 0 && millis <= ast::kLongestMillis) return millis;
  return fail(ErrorCode::kInvalid,
              "this property takes a positive number of milliseconds, or a length such as '30 seconds'");
}

Result<char> delimiter_option(const ast::Expr& value) {
  if (same_name(value.text, "SPACE")) return ' ';
  if (same_name(value.text, "TAB")) return '\t';
  if (value.text.size() == 1 && value.text.find_first_of("\"\r\n") == std::string::npos) return value.text[0];
  return fail(ErrorCode::kInvalid, "a delimiter is one character, SPACE or TAB");
}

Result<bool> flag_option(const ast::Expr& value) {
  if (value.kind == ast::ExprKind::kBoolean) return value.integer != 0;
  return cast_value(Value::text(value.text), TypeId::kBoolean).map(&Value::as_boolean);
}

template <class T>
Status set_to(T& property, Result<T> value) {
  return std::move(value).map([&](T given) { property = std::move(given); });
}

Status apply_option(BindContext& context, const ast::Option& option, StreamInfo& info) {
  const std::string& name = option.name.text;
  const ast::Expr& value = option.value;
  if (name == "kafka_topic") return set_to(info.topic, text_option(value));
  if (name == "format") TRY(set_to(info.key_format.format, format_option(value)));
  if (name == "value_format" || name == "format")
    return set_to(info.value_format.format, format_option(value));
  if (name == "key_format") return set_to(info.key_format.format, format_option(value));
  if (name == "value_delimiter") return set_to(info.value_format.delimiter, delimiter_option(value));
  if (name == "key_delimiter") return set_to(info.key_format.delimiter, delimiter_option(value));
  if (name == "wrap_single_value") return set_to(info.value_format.wraps, flag_option(value));
  if (name == "timestamp") return set_to(info.time_column, text_option(value));
  if (name == "timestamp_format") return set_to(info.time_format, text_option(value));
  if (name == "retention_ms") return set_to(info.retention, millis_option(value));
  if (name == "idle_timeout") return set_to(info.idle_timeout, millis_option(value));
  if (name == "max_ahead") return set_to(info.max_ahead, millis_option(value));
  if (name == "partitions" || name == "replicas") {
    if (value.integer != 1)
      context.notices.insert(
          concat(upper_name(name), " has no effect: a local topic is one sequence of records"));
    return {};
  }
  if (name == "window_type" || name == "window_size")
    return fail(ErrorCode::kUnsupported, "windowed input is not supported").at(option.name.span);
  constexpr auto kNames = std::to_array<std::string_view>(
      {"KAFKA_TOPIC", "FORMAT", "KEY_FORMAT", "VALUE_FORMAT", "KEY_DELIMITER", "VALUE_DELIMITER",
       "WRAP_SINGLE_VALUE", "TIMESTAMP", "TIMESTAMP_FORMAT", "RETENTION_MS", "IDLE_TIMEOUT", "MAX_AHEAD",
       "PARTITIONS", "REPLICAS"});
  return fail(ErrorCode::kNotFound, "Invalid config variable(s) in the WITH clause: ", upper_name(name))
      .at(option.name.span)
      .with_hint(did_you_mean(name, kNames));
}

Status check_options(const ast::CreateStream& statement, const StreamInfo& info) {
  const auto has = [&](std::string_view name) { return has_option(statement, name); };
  if (has("format") && (has("key_format") || has("value_format")))
    return fail(ErrorCode::kInvalid, "FORMAT cannot go with KEY_FORMAT or VALUE_FORMAT");
  if (!statement.query && !has("kafka_topic"))
    return fail(ErrorCode::kInvalid, "Missing required property \"KAFKA_TOPIC\"");
  if (!statement.query && !has("format") && !has("value_format"))
    return fail(ErrorCode::kInvalid, "Missing required property \"VALUE_FORMAT\"");
  if (has("value_delimiter") && info.value_format.format != RecordFormat::kDelimited)
    return fail(ErrorCode::kInvalid, "VALUE_DELIMITER is only for the format DELIMITED");
  if (has("key_delimiter") && info.key_format.format != RecordFormat::kDelimited)
    return fail(ErrorCode::kInvalid, "KEY_DELIMITER is only for the format DELIMITED");
  if (has("timestamp_format") && !has("timestamp"))
    return fail(ErrorCode::kInvalid, "TIMESTAMP_FORMAT needs TIMESTAMP");
  if (has("idle_timeout") && statement.is_table)
    return fail(ErrorCode::kInvalid, "IDLE_TIMEOUT is a property of a stream");
  if (has("max_ahead") && statement.query)
    return fail(ErrorCode::kInvalid,
                "MAX_AHEAD is a property of a declared stream or table, where records come in");
  return check_topic_name(info.topic);
}

}  // namespace

Status apply_stream_options(BindContext& context, const ast::CreateStream& statement, StreamInfo& info) {
  std::set<std::string> given;
  for (const ast::Option& option : statement.options) {
    if (!given.insert(option.name.text).second)
      return fail(ErrorCode::kInvalid, upper_name(option.name.text), " is given twice").at(option.name.span);
    TRY(located(apply_option(context, option, info), option.value.span));
  }
  if (info.time_column.size() > 2 && (info.time_column[0] == '`' || info.time_column[0] == '"') &&
      info.time_column.back() == info.time_column[0])
    info.time_column = info.time_column.substr(1, info.time_column.size() - 2);
  return check_options(statement, info);
}

Status fit_formats(BindContext& context, const ast::CreateStream& statement, std::span<const Field> fields,
                   StreamInfo& info) {
  for (const bool is_key : {true, false}) {
    PartFormat& part = is_key ? info.key_format : info.value_format;
    std::vector<Field> held;
    for (const size_t column : is_key ? info.key : info.value_columns(fields)) held.push_back(fields[column]);
    if (!is_key && held.size() != 1 && has_option(statement, "wrap_single_value"))
      return fail(ErrorCode::kInvalid, "WRAP_SINGLE_VALUE needs exactly one value column");
    Status fits = part.check(held);
    if (fits) continue;
    if (has_option(statement, "format") || has_option(statement, is_key ? "key_format" : "value_format"))
      return std::move(fits.error()).within(is_key ? "the key" : "the value");
    context.notices.insert(
        concat(is_key ? "KEY_FORMAT" : "VALUE_FORMAT", " is JSON, as ", fits.error().message()));
    part.format = RecordFormat::kJson;
  }
  return {};
}

}  // namespace freshet
