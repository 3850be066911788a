#include "format/event_batch.h"

#include <cmath>

#include "format/cells.h"
#include "function/cast_text.h"
#include "function/map.h"
#include "function/scalar_kernel.h"
#include "time/calendar.h"
#include "time/parse.h"
#include "time/scanner.h"
#include "time/written.h"

namespace freshet {
namespace {

enum FixedColumn : uint8_t { kTimeColumn, kRawColumn, kSourceColumn, kMapColumn };

// The first few are names of `_time` itself. The others are fields too, and may mean something else.
constexpr auto kTimeNames = std::to_array<std::string_view>(
    {"_time", "_timestamp", "timestamp", "@timestamp", "time", "ts", "datetime"});
constexpr size_t kTimeAliases = 4;

// Its size tells the unit of a number.
std::optional<int64_t> time_since_1970(std::string_view digits, bool may_be_duration) {
  const Result<double> count = parse_real(digits, TypeId::kFloat64);
  if (!count || !(std::abs(*count) < 9e18) || (may_be_duration && *count < 1e8)) return std::nullopt;
  const double size = std::abs(*count);
  if (size < 1e14) return std::llround(*count * (size < 1e11 ? 1e6 : 1e3));
  const int64_t whole = parse_integer(digits, TypeId::kInt64).value_or(static_cast<int64_t>(*count));
  return size < 1e17 ? whole : floor_div(whole, kNanosPerMicro);
}

// Each event stands alone, so only the date itself can settle the order of its numbers.
std::optional<int64_t> only_date_of(const WrittenDate& written) {
  const std::optional<int64_t> day_first = written.date(DateOrder::kDayFirst);
  const std::optional<int64_t> month_first = written.date(DateOrder::kMonthFirst);
  if (written.has_short_year()) return std::nullopt;
  if (written.is_plain() || written.separator() == '.' || !month_first || day_first == month_first)
    return day_first;
  return day_first ? std::nullopt : month_first;
}

struct FieldTime {
  std::optional<int64_t> time;
  // Whether it was plainly meant as one.
  bool has_date = false;
};

// Whether it starts with a date such as 20260115, and is no likely count since 1970.
bool has_compact_date(std::string_view text, bool may_be_duration) {
  constexpr size_t kDigits = 8;
  const std::string_view date = text.substr(0, kDigits);
  return date.size() == kDigits && (date.starts_with("20") || (date.starts_with("19") && !may_be_duration)) &&
         std::ranges::all_of(date, TimeScanner::is_digit) && !likely_epoch_digits(text) && parse_date(date);
}

FieldTime time_in(std::string_view text, bool may_be_duration) {
  constexpr size_t kYearDigits = 4;
  // From 1980 to 2286, as in files. A lesser number is likelier to be a counter, an uptime or a zero for
  // "none", and a greater one a date without its dashes.
  constexpr int64_t kFirstCount = 315'532'800 * kMicrosPerSecond;
  constexpr int64_t kEndOfCounts = 10'000'000'000 * kMicrosPerSecond;
  if (has_compact_date(text, may_be_duration)) {
    const Result<int64_t> parsed = parse_timestamp(text);
    return {parsed ? std::optional(*parsed) : std::nullopt, true};
  }
  const bool starts_with_year = text.size() > kYearDigits && text[kYearDigits] == '-';
  if (!starts_with_year) {
    if (const std::optional<int64_t> time = time_since_1970(text, may_be_duration))
      return {*time >= kFirstCount && *time < kEndOfCounts ? time : std::nullopt, true};
  } else if (const Result<int64_t> parsed = parse_timestamp(text)) {
    return {*parsed};
  }
  const std::optional<WrittenDate> written =
      may_be_duration && text.size() < 8 ? std::nullopt : WrittenDate::scan(text);
  if (const std::optional<int64_t> date = written ? only_date_of(*written) : std::nullopt) {
    if (const Result<int64_t> parsed = parse_timestamp(written->with_time(*date))) return {*parsed};
  }
  return {std::nullopt,
          written || (starts_with_year && parse_date(text.substr(0, text.find_first_of(" T"))))};
}

// Its place in kTimeNames, or their number. In another case of letters, a name comes last and stays a field.
size_t time_rank_of(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kTimeNames, [&](std::string_view other) { return same_name(other, name); });
  const auto rank = static_cast<size_t>(found - kTimeNames.begin());
  return rank == kTimeNames.size() || *found == name ? rank : kTimeNames.size() - 1;
}

// Of objects or of strings. Brackets alone say little, as plain lines often start with a time in them.
bool looks_like_json_array(std::string_view text) {
  text = trim(text);
  return text.starts_with('[') && text.ends_with(']') && trim(text.substr(1)).find_first_of("{\"") == 0;
}

bool push_view(Column& column, std::string_view text) {
  auto* slot = column.extend<std::string_view>(1);
  if (slot != nullptr) *slot = text;
  return slot != nullptr;
}

}  // namespace

EventBatch::EventBatch(Memory& memory, std::vector<Field> columns, Admission admits, int64_t now)
    : memory_(memory),
      fields_(std::move(columns)),
      admits_(std::move(admits)),
      now_(now),
      splitter_(memory),
      roles_(memory),
      role_index_(memory),
      names_(memory),
      overflow_(memory, std::array<Type, 2>{TypeId::kText, TypeId::kDynamic}),
      map_bytes_(memory) {
  for (const Field& field : fields_) columns_.emplace_back(memory, field.type);
}

Result<EventBatch::Role> EventBatch::role_of(std::string_view name, size_t place) {
  if (place >= last_roles_.size() && place < kMostColumns) last_roles_.resize(place + 1, HashIndex::kAbsent);
  uint32_t& id = last_roles_[std::min(place, last_roles_.size() - 1)];
  if (id != HashIndex::kAbsent && roles_[id].name == name) return roles_[id];
  const uint64_t hash = hash_bytes(name);
  id = role_index_.find(hash, [&](uint32_t other) { return roles_[other].name == name; });
  if (id != HashIndex::kAbsent) return roles_[id];

  const auto own = std::ranges::find(fields_.begin() + kMapColumn + 1, fields_.end(), name, &Field::name);
  auto column = static_cast<size_t>(own - fields_.begin());
  if (name == "source" || name == "_source") {
    column = kSourceColumn;
  } else if (own == fields_.end() && admits_(fields_, name)) {
    fields_.push_back({std::string(name), TypeId::kDynamic});
    columns_.emplace_back(memory_, TypeId::kDynamic);
  } else if (own == fields_.end() || !own->type.is_dynamic()) {
    column = kMapColumn;
  }
  char* copy = names_.allocate(name.size() + 1);
  TRY_ALLOC(copy);
  std::ranges::copy(name, copy);
  TRY_ALLOC(roles_.push({{copy, name.size()}, column, time_rank_of(name)}) &&
            role_index_.insert(hash, static_cast<uint32_t>(roles_.size() - 1)));
  id = static_cast<uint32_t>(roles_.size() - 1);
  return roles_.back();
}

// Of a field that is given twice, the last value counts.
Status EventBatch::set_field(size_t column, const EventField& field) {
  Column& values = column == kMapColumn ? overflow_[1] : columns_[column];
  const std::string_view value = field.write(DynamicWriter(values));
  TRY_ALLOC(!value.empty());
  if (column == kMapColumn) {
    TRY_ALLOC(overflow_[0].push(field.name));
  } else if (values.size() > rows_) {
    values.truncate(rows_);
  } else if (values.size() < rows_) {
    TRY_ALLOC(values.push_nulls(rows_ - values.size()));
  }
  TRY_ALLOC(push_view(values, value));
  return {};
}

Status EventBatch::add_fields(std::string_view text, Heading& heading) {
  TRY_ASSIGN(const std::span<const EventField> found, splitter_.split(text));
  oddities_.broken_json += splitter_.was_broken_json() ? 1 : 0;
  for (size_t i = 0; i < found.size(); ++i) {
    const EventField& field = found[i];
    TRY_ASSIGN(const Role role, role_of(field.name, i));
    if (role.time_rank < heading.time_rank) {
      const bool is_alias = role.time_rank < kTimeAliases;
      const auto [time, has_date] = time_in(field.value, !is_alias);
      heading.has_unreadable_time = heading.has_unreadable_time || (!time && (is_alias || has_date));
      if (time) heading = {heading.source, time, role.time_rank};
      if (time && is_alias) continue;
    }
    if (role.column == kSourceColumn) {
      TRY_ASSIGN(heading.source, keep_text(columns_[kSourceColumn], field.value));
    } else {
      TRY(set_field(role.column, field));
    }
  }
  return {};
}

Status EventBatch::add_overflow() {
  if (overflow_[0].size() == 0) return {};
  Column& maps = columns_[kMapColumn];
  map_bytes_.clear();
  TRY_ALLOC(append_map(map_bytes_, maps.type(), overflow_[0].vector(), overflow_[1].vector(),
                       overflow_[0].size()) &&
            (maps.size() == rows_ || maps.push_nulls(rows_ - maps.size())) &&
            maps.push(std::string_view(map_bytes_.data(), map_bytes_.size())));
  overflow_.clear();
  return {};
}

Status EventBatch::add(const LogEvent& event) {
  std::string_view text = event.text;
  if (!is_valid_utf8(text)) {
    ++oddities_.not_utf8;
    TRY_ASSIGN(text, keep_text(columns_[kRawColumn], escape_invalid_utf8(text)));
  }
  oddities_.json_array += looks_like_json_array(text) ? 1 : 0;
  Heading heading{event.source, event.time, event.time ? 0 : kTimeNames.size()};
  TRY(add_fields(text, heading));
  if (!event.fields.empty()) TRY(add_fields(event.fields, heading));
  TRY(add_overflow());
  oddities_.unreadable_time += !heading.time && heading.has_unreadable_time ? 1 : 0;
  Column& sources = columns_[kSourceColumn];
  TRY_ALLOC(columns_[kTimeColumn].push(heading.time.value_or(now_)) &&
            push_view(columns_[kRawColumn], text) &&
            (heading.source ? push_view(sources, *heading.source) : sources.push_nulls(1)));
  ++rows_;
  return {};
}

Result<Batch> EventBatch::batch() {
  vectors_.clear();
  for (Column& column : columns_) {
    TRY_ALLOC(column.size() == rows_ || column.push_nulls(rows_ - column.size()));
    vectors_.push_back(column.vector());
  }
  return Batch{vectors_, rows_};
}

}  // namespace freshet
