#include "subscriptions.h"

#include <algorithm>
#include <cctype>

#include "database.h"
#include "failure.h"
#include "source.h"
#include "text.h"

namespace freshet::cli {
namespace {

constexpr std::string_view kUnsubscribe = "unsubscribe";

std::string_view after_blanks(std::string_view sql) { return sql.substr(blank_length(sql)); }

void print_event(const std::string& name, freshet_result* event, Format format, Printer& printer) {
  const freshet_event kind = freshet_result_event(event);
  const std::string message = freshet_result_message(event);
  const std::string commit = std::to_string(freshet_result_commit(event));
  if (kind == FRESHET_EVENT_RESET) {
    printer.notice(name + " starts again from a snapshot: " + message);
  } else if (kind == FRESHET_EVENT_STATUS) {
    printer.notice(name + (message.empty() ? " is up to date again" : " is behind: " + message));
  } else {
    if (format == Format::kTable) {
      const char* what = kind == FRESHET_EVENT_CHANGE ? "change" : "expiry";
      printer.output(name + ": " + (kind == FRESHET_EVENT_SNAPSHOT ? "snapshot" : what) + " at commit " +
                     commit + "\n");
    } else if (kind == FRESHET_EVENT_EXPIRY) {
      printer.notice(name + " loses the rows of commit " + commit + " to expiry, not to deletion");
    }
    print_rows(event, format, printer);
  }
}

// False if the subscription has ended. That is no fault of the statement that ran last, so a script goes on.
bool print_waiting_events(size_t number, freshet_subscription* subscription, Format format,
                          Printer& printer) {
  const std::string name = "subscription " + std::to_string(number);
  while (true) {
    freshet_result* event = nullptr;
    freshet_error* error = nullptr;
    if (freshet_poll(subscription, 0, &event, &error) != FRESHET_OK) {
      printer.notice(name + " has ended: " + engine_failure(error).what());
      return false;
    }
    if (event == nullptr) return true;
    const Result owned(event);
    if (freshet_result_event(event) == FRESHET_EVENT_END) {
      printer.notice(name + " has reached its limit");
      return false;
    }
    print_event(name, event, format, printer);
  }
}

}  // namespace

bool is_unsubscribe(std::string_view sql) {
  sql = after_blanks(sql);
  size_t length = 0;
  while (length < sql.size() && std::isalnum(static_cast<unsigned char>(sql[length])) != 0) ++length;
  return same_ignoring_case(sql.substr(0, length), kUnsubscribe);
}

void Subscriptions::subscribe(const Statement& statement) {
  if (open_.size() >= limits_.count)
    throw Failure("a session may have " + std::to_string(limits_.count) + " subscriptions",
                  "UNSUBSCRIBE ends them");
  const auto wake = [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; };
  Subscription opened = cli::subscribe(
      statement.get(), {.queue_bytes = limits_.queue_bytes, .context = &has_news_, .wake = wake});
  open_.emplace(++last_number_, std::move(opened));
}

void Subscriptions::unsubscribe(std::string_view sql, Printer& printer) {
  const std::string_view rest = after_blanks(after_blanks(sql).substr(kUnsubscribe.size()));
  const std::string digits(rest.substr(0, rest.find_first_not_of("0123456789")));
  const std::string_view tail = after_blanks(rest.substr(digits.size()));
  if (!tail.empty() && tail != ";")
    throw Failure("UNSUBSCRIBE takes the number of a subscription, or nothing to end them all");
  if (digits.empty()) {
    if (open_.empty()) printer.notice("there is no subscription to end");
    open_.clear();
  } else if (std::erase_if(open_, [&](const auto& entry) { return std::to_string(entry.first) == digits; }) ==
             0) {
    throw Failure("subscription " + digits + " is not open",
                  "subscriptions are numbered from 1, in the order of their opening");
  }
}

void Subscriptions::print_events(Format format, Printer& printer) {
  has_news_ = false;
  for (auto at = open_.begin(); at != open_.end();)
    at = print_waiting_events(at->first, at->second.get(), format, printer) ? std::next(at) : open_.erase(at);
}

}  // namespace freshet::cli
