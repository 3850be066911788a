#include "catalog/session_parameters.h"

#include <charconv>

#include "function/cast.h"

namespace freshet {
namespace {

enum class Takes : uint8_t {
  kNothing,
  kText,
  kMillis,
  kSwitch,
  kChoice,    // one of `words`
  kSynonym,   // one of `words`, which all mean its initial value
  kAnything,  // to no effect
};

struct Parameter {
  std::string_view name;
  // Empty for one that starts as "default_" and its name is.
  std::optional<std::string_view> initial;
  Takes takes;
  // Each is followed by a bar.
  std::string_view words;
};

constexpr std::string_view kIsolationLevels = "serializable|repeatable read|read committed|read uncommitted|";

constexpr auto kParameters = std::to_array<Parameter>({
    {"application_name", "", Takes::kText},
    {"backend_pid", "0", Takes::kText},
    {"bytea_output", "hex", Takes::kSynonym, "hex|"},
    {"client_encoding", "UTF8", Takes::kChoice, "UTF8|SQL_ASCII|"},
    {"client_min_messages", "notice", Takes::kChoice,
     "debug5|debug4|debug3|debug2|debug1|debug|log|notice|warning|error|"},
    {"DateStyle", "ISO, MDY", Takes::kSynonym, "ISO|ISO, MDY|ISO, DMY|ISO, YMD|ISO, US|"},
    {"default_transaction_isolation", "serializable", Takes::kChoice, kIsolationLevels},
    {"default_transaction_read_only", "off", Takes::kSwitch},
    {"extra_float_digits", "1", Takes::kChoice, "1|2|3|"},
    {"idle_in_transaction_session_timeout", "0", Takes::kMillis},
    {"in_hot_standby", "off", Takes::kNothing},
    {"integer_datetimes", "on", Takes::kNothing},
    {"IntervalStyle", "postgres", Takes::kSynonym, "postgres|"},
    {"jit", "off", Takes::kAnything},
    {"lock_timeout", "0", Takes::kMillis},
    {"max_identifier_length", "63", Takes::kNothing},
    {"search_path", "public", Takes::kText},
    {"server_encoding", "UTF8", Takes::kNothing},
    // Clients choose their queries of the catalog by these.
    {"server_version", "14.0 (Freshet " FRESHET_VERSION ")", Takes::kNothing},
    {"server_version_num", "140000", Takes::kNothing},
    {"standard_conforming_strings", "on", Takes::kSynonym, "on|true|"},
    {"statement_timeout", "0", Takes::kMillis},
    {"synchronous_commit", "on", Takes::kAnything},
    {"TimeZone", "UTC", Takes::kSynonym, "UTC|Etc/UTC|GMT|Etc/GMT|Z|0|00:00|"},
    {"transaction_isolation", std::nullopt, Takes::kChoice, kIsolationLevels},
    {"transaction_read_only", std::nullopt, Takes::kSwitch},
    {"work_mem", "4MB", Takes::kAnything},
});

constexpr auto kTimeUnits = std::to_array<std::pair<std::string_view, int64_t>>(
    {{"d", 86'400'000}, {"h", 3'600'000}, {"min", 60'000}, {"s", 1000}, {"ms", 1}, {"", 1}});

const Parameter* find_parameter(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kParameters, [&](const Parameter& known) { return same_name(known.name, name); });
  return found == kParameters.end() ? nullptr : found;
}

// Clients write "UTF8", "utf-8" and "'utf-8'".
std::string letters_of(std::string_view text) {
  std::string letters = fold_name(text);
  std::erase_if(letters, [](char c) { return std::string_view(" ,'-+_").find(c) != std::string_view::npos; });
  return letters == "unicode" ? "utf8" : letters;
}

Result<std::string> read_word(const Parameter& parameter, std::string_view text) {
  for (std::string_view rest = parameter.words; !rest.empty(); rest.remove_prefix(rest.find('|') + 1)) {
    const std::string_view word = rest.substr(0, rest.find('|'));
    if (letters_of(word) == letters_of(text))
      return std::string(parameter.takes == Takes::kChoice ? word : *parameter.initial);
  }
  if (parameter.name == "TimeZone")
    return fail(ErrorCode::kUnsupported, "timestamps are always in UTC")
        .with_hint("to_timezone() gives local times");
  std::string words(parameter.words.substr(0, parameter.words.size() - 1));
  return fail(ErrorCode::kUnsupported, parameter.name, " cannot be ", excerpt(text))
      .with_hint(concat("it takes ", words));
}

Result<std::string> read_millis(std::string_view text) {
  int32_t count = -1;
  const char* end = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), count).ptr;
  for (const auto& [unit, millis] : kTimeUnits) {
    if (count >= 0 && trim({end, std::to_address(text.end())}) == unit && count * millis <= INT32_MAX)
      return concat(count * millis);
  }
  return fail(ErrorCode::kInvalid, excerpt(text), " is not a timeout such as 500, '30s' or '5min'");
}

Result<std::string> read_parameter(const Parameter& parameter, std::string_view text) {
  switch (parameter.takes) {
    case Takes::kNothing: return fail(ErrorCode::kInvalid, parameter.name, " cannot be changed");
    case Takes::kMillis: return read_millis(trim(text));
    case Takes::kChoice:
    case Takes::kSynonym: return read_word(parameter, text);
    case Takes::kSwitch: {
      TRY_ASSIGN(const Value flag, cast_value(Value::text(text), TypeId::kBoolean));
      return flag.as_boolean() ? "on" : "off";
    }
    default: return std::string(text);
  }
}

}  // namespace

std::vector<std::string_view> SessionParameters::names() {
  std::vector<std::string_view> names(kParameters.size());
  std::ranges::transform(kParameters, names.begin(), &Parameter::name);
  return names;
}

bool SessionParameters::exists(std::string_view name) { return find_parameter(name) != nullptr; }

std::string_view SessionParameters::proper_name(std::string_view name) { return find_parameter(name)->name; }

std::string_view SessionParameters::get(std::string_view name) const {
  const Parameter& parameter = *find_parameter(name);
  for (size_t level = values_.size(); level-- > 0;) {
    if (const auto found = values_[level].find(parameter.name); found != values_[level].end())
      return found->second;
  }
  return parameter.initial ? *parameter.initial : get(concat("default_", name));
}

int64_t SessionParameters::millis(std::string_view name) const {
  const std::string_view digits = get(name);
  int64_t count = 0;
  std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), count);
  return count;
}

std::string SessionParameters::shown(std::string_view name) const {
  const int64_t count = find_parameter(name)->takes == Takes::kMillis ? millis(name) : 0;
  for (const auto& [unit, length] : kTimeUnits) {
    if (count != 0 && count % length == 0) return concat(count / length, unit);
  }
  return std::string(get(name));
}

Result<std::string> SessionParameters::set(std::string_view name, std::optional<std::string_view> value,
                                           Level level) {
  const Parameter& parameter = *find_parameter(name);
  if (!parameter.initial) level = Level::kTransaction;
  std::string read;
  if (value) {
    TRY_ASSIGN(read, read_parameter(parameter, *value));
  }
  for (auto hiding = static_cast<size_t>(level); hiding < values_.size(); ++hiding)
    values_[hiding].erase(parameter.name);
  if (!value) return "";
  values_[static_cast<size_t>(level)][parameter.name] = read;
  if (parameter.name == "search_path" && read.find("public") == std::string::npos)
    return "search_path has no effect: every table is in the schema public";
  return parameter.takes == Takes::kAnything && read != parameter.initial ? "this setting has no effect" : "";
}

}  // namespace freshet
