#include "server/postgres/row_stream.h"

#include <algorithm>

#include "database.h"

namespace freshet::cli::postgres {

RowStream::RowStream(Result result)
    : result_(std::move(result)), columns_(columns_of(result_.get())), texts_(columns_.size()) {}

RowStream::RowStream(const Prepared& statement, const Signal& wake, uint64_t queue_bytes)
    : subscription_(subscribe(
          statement.get(),
          {.queue_bytes = queue_bytes, .context = const_cast<Signal*>(&wake), .wake = Signal::raise_at})),
      columns_(statement.describe().outputs),
      texts_(columns_.size()) {}

bool RowStream::next_in_result() {
  if (result_ && call(freshet_result_next, result_.get()) == FRESHET_DONE) result_.reset();
  for (size_t i = 0; result_ && i < texts_.size(); ++i) {
    size_t length = 0;
    const char* text = freshet_result_text(result_.get(), i, &length);
    texts_[i] = text == nullptr ? std::nullopt : std::optional(std::string_view(text, length));
  }
  return result_ != nullptr;
}

RowStream::Step RowStream::next(SessionSettings& settings) {
  while (!next_in_result()) {
    if (!subscription_) return Step::kEnd;
    freshet_result* polled = nullptr;
    call(freshet_poll, subscription_.get(), 0, &polled);
    if (polled == nullptr) return Step::kNoneYet;
    Result event(polled);
    const std::string message = freshet_result_message(polled);
    const freshet_event kind = freshet_result_event(polled);
    // Rows alone could not tell the client to forget those that it has.
    if (kind == FRESHET_EVENT_RESET)
      throw SqlError(kNotInPrerequisiteState, "the subscription has missed changes: " + message,
                     "subscribe again, without FROM COMMIT, to get a new snapshot");
    if (kind == FRESHET_EVENT_END) return Step::kEnd;
    if (kind == FRESHET_EVENT_STATUS)
      settings.notify(message.empty() ? "the rows are up to date again" : message);
    if (kind == FRESHET_EVENT_SNAPSHOT &&
        !std::ranges::equal(columns_of(polled), columns_, {}, &Column::type, &Column::type))
      throw StaleDescription();
    result_ = std::move(event);
  }
  return Step::kRow;
}

}  // namespace freshet::cli::postgres
