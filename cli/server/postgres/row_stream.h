// The rows of a result, or of one event of a subscription after another.
#pragma once

#include "server/descriptor.h"
#include "server/postgres/prepared.h"
#include "server/postgres/session_settings.h"

namespace freshet::cli::postgres {

class RowStream {
 public:
  enum class Step : uint8_t { kRow, kEnd, kNoneYet };

  explicit RowStream(Result result);
  // Subscribes. `wake` is raised when something may have come after kNoneYet, and must outlive this.
  RowStream(const Prepared& statement, const Signal& wake, uint64_t queue_bytes);

  bool is_subscription() const { return subscription_ != nullptr; }
  const std::vector<Column>& columns() const { return columns_; }
  // Of the current row.
  RowTexts texts() const { return texts_; }

  // A subscription's warnings are sent as notices.
  Step next(SessionSettings& settings);

 private:
  bool next_in_result();

  Subscription subscription_;
  Result result_;
  std::vector<Column> columns_;
  std::vector<std::optional<std::string_view>> texts_;
};

}  // namespace freshet::cli::postgres
