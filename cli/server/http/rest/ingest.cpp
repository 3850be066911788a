// Adding log events. Those of a request are one commit for each index.
#include <cmath>
#include <deque>
#include <set>

#include "lines.h"
#include "server/http/rest/rest.h"
#include "text.h"

namespace freshet::cli {
namespace {

// Each takes some memory, however short it is.
constexpr size_t kMostEvents = 1'000'000;
// The years 1 to 9999.
constexpr double kEarliestSeconds = -62'135'596'800.0;
constexpr double kLatestSeconds = 253'402'300'799.0;

void check_event_count(size_t count) {
  if (count > kMostEvents)
    throw Refusal(413, "REQUEST_TOO_LARGE", "a request may have " + std::to_string(kMostEvents) + " events",
                  "send them in parts");
}

// The engine takes these as terminated text.
std::string checked_name(std::string name, const std::string& what) {
  if (name.empty() || name.find('\0') != std::string::npos)
    throw bad_request("the " + what + " cannot be empty, or hold a zero byte");
  return name;
}

// The events of one request, by their index.
class EventBatches {
 public:
  // The texts must outlive this.
  void add(const std::string& index, const freshet_log_event& event) {
    check_event_count(++count_);
    by_index_[index].push_back(event);
  }

  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }
  const char* keep_source(std::string source) {
    return sources_.insert(checked_name(std::move(source), "source")).first->c_str();
  }

  Reply commit(Call& call) const {
    size_t accepted = 0;
    for (const auto& [index, events] : by_index_) {
      try {
        cli::call(freshet_ingest, call.session().connection(), checked_name(index, "index").c_str(),
                  events.data(), events.size());
      } catch (const Failure& failure) {
        Refusal refusal = call.explain(failure);
        refusal.details.emplace_back("accepted", accepted);
        throw Refusal(refusal);
      }
      accepted += events.size();
      call.server.metrics.series("freshet_ingested_events_total", "Log events added over HTTP.") +=
          static_cast<int64_t>(events.size());
    }
    return data_reply(call, Json::object({{"accepted", accepted}, {"failed", 0}}));
  }

  std::vector<freshet_log_event>& of_index(const std::string& index) { return by_index_[index]; }

 private:
  std::map<std::string, std::vector<freshet_log_event>> by_index_;
  size_t count_ = 0;
  std::deque<std::string> texts_;
  std::set<std::string> sources_;
};

int64_t micros_of(JsonView seconds) {
  const auto number = parse_number<double>(seconds.raw());
  if (!number || *number < kEarliestSeconds || *number > kLatestSeconds)
    throw bad_request("'time' must be a number of seconds since 1970");
  return std::llround(*number * 1e6);
}

std::string string_of(const std::string& name, JsonView value) {
  if (!value.is_string()) throw bad_request("'" + name + "' must be a string");
  return value.text();
}

void add_event(JsonView given, EventBatches& batches) {
  if (!given.is_object()) throw bad_request("it must be an object");
  freshet_log_event event{.source = "http", .time = FRESHET_NO_TIMESTAMP};
  std::string index = "main";
  std::string fields;
  given.each_member([&](const std::string& name, JsonView value) {
    if (value.is_null()) return;
    if (name == "event") {
      const std::string_view text = value.is_object() ? value.raw() : batches.keep(string_of(name, value));
      event.text = text.data();
      event.length = text.size();
    } else if (name == "time") {
      event.time = micros_of(value);
    } else if (name == "source") {
      event.source = batches.keep_source(string_of(name, value));
    } else if (name == "index") {
      index = checked_name(string_of(name, value), name);
    } else if (name == "host" || name == "sourcetype") {
      fields += "," + Json(name).text() + ":" + Json(string_of(name, value)).text();
    } else if (name == "fields" && value.is_object()) {
      const std::string_view members = trim(value.raw().substr(1, value.raw().size() - 2));
      if (!members.empty()) fields.append(",") += members;
    } else {
      throw bad_request(name == "fields" ? "'fields' must be an object" : "unknown member '" + name + "'",
                        "the members are event, time, source, sourcetype, host, index and fields");
    }
  });
  if (event.text == nullptr)
    throw bad_request("'event' is missing", "POST /api/v1/ingest/raw takes bare lines");
  if (!fields.empty()) {
    const std::string_view object = batches.keep("{" + fields.substr(1) + "}");
    event.fields = object.data();
    event.fields_length = object.size();
  }
  batches.add(index, event);
}

// From a parameter, or else a header.
std::optional<std::string> ingest_option(const Request& request, const char* parameter, const char* header) {
  const auto value = request.parameter(parameter);
  return value ? value : request.header(header);
}

}  // namespace

Reply ingest_events(Call& call) {
  const JsonView body = call.json_body();
  if (!body.is_array())
    throw Refusal(400, "INVALID_JSON", "the body must be a JSON array of events",
                  "POST /api/v1/ingest/raw takes an event on each line");
  EventBatches batches;
  size_t number = 0;
  body.each_item([&](JsonView event) {
    try {
      ++number;
      add_event(event, batches);
    } catch (const Refusal& refusal) {
      throw Refusal(refusal.http_status, refusal.code,
                    "event " + std::to_string(number) + ": " + refusal.what(), refusal.hint);
    }
  });
  return batches.commit(call);
}

Reply ingest_lines(Call& call) {
  const std::string& body = call.body();
  if (call.request.header("content-type").value_or("").starts_with("multipart/form-data"))
    throw bad_request("the lines must be the body itself, and not a form",
                      "with curl, use --data-binary @FILE");
  try {
    check_is_text("the body", body);
  } catch (const Failure& failure) {
    throw bad_request(failure.what(), "send UTF-8, with Content-Encoding: gzip if it is compressed");
  }
  std::vector<std::string_view> lines;
  split_lines(body, lines, kMostEvents + 1);
  check_event_count(lines.size());
  EventBatches batches;
  const char* source =
      batches.keep_source(ingest_option(call.request, "source", "x-source").value_or("http"));
  const auto type = ingest_option(call.request, "sourcetype", "x-source-type");
  const std::string fields = type ? Json::object({{"sourcetype", *type}}).text() : "";
  std::vector<freshet_log_event>& events =
      batches.of_index(ingest_option(call.request, "index", "x-index").value_or("main"));
  events.reserve(lines.size());
  for (const std::string_view line : lines)
    events.push_back({line.data(), line.size(), source, FRESHET_NO_TIMESTAMP, fields.data(), fields.size()});
  return batches.commit(call);
}

}  // namespace freshet::cli
