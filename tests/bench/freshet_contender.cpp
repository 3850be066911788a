#include "freshet_contender.h"

namespace bench {

FreshetContender::FreshetContender(std::span<const Workload> views, Route route,
                                   const freshet_options* options)
    : route_(route), database_(options) {
  if (options == nullptr || (options->flags & FRESHET_OPEN_EXISTING) == 0) {
    query(kCreateTrades);
    for (const Workload& view : views) query(view.freshet_sql);
  }
  appender_ = database_.appender("trades");
  for (const Workload& view : views)
    readers_.push_back({database_.prepare(view.newest_sql("timestamp")), view.bucket});
}

void FreshetContender::append(const Trades& trades, size_t begin, size_t end) {
  if (route_ == Route::kArrow) {
    append_arrow(trades, begin, end);
  } else {
    append_rows(trades, begin, end);
  }
  for (const auto& [statement, bucket] : readers_) {
    if (bucket == 0) continue;
    const std::string& name = trades.names[static_cast<size_t>(trades.symbol[end - 1])];
    freshet_bind_timestamp(statement.get(), 1, trades.time[end - 1] / bucket * bucket);
    freshet_bind_text(statement.get(), 2, name.data(), name.size());
  }
}

const Figures& FreshetContender::newest() {
  newest_.clear();
  for (const Reader& reader : readers_) read_all(reader.statement.get(), newest_);
  return newest_;
}

void FreshetContender::append_rows(const Trades& trades, size_t begin, size_t end) {
  freshet_appender* appender = appender_.get();
  for (size_t row = begin; row < end; ++row) {
    const std::string& name = trades.names[static_cast<size_t>(trades.symbol[row])];
    freshet_append_text(appender, name.data(), name.size());
    freshet_append_double(appender, trades.price[row]);
    freshet_append_double(appender, trades.amount[row]);
    freshet_append_timestamp(appender, trades.time[row]);
    call(freshet_appender_end_row, appender);
  }
  call(freshet_appender_flush, appender);
}

void FreshetContender::append_arrow(const Trades& trades, size_t begin, size_t end) {
  while (name_offsets_.size() <= trades.names.size()) {
    name_bytes_ += trades.names[name_offsets_.size() - 1];
    name_offsets_.push_back(static_cast<int32_t>(name_bytes_.size()));
  }
  const size_t rows = end - begin;
  ArrowField names("", "u", trades.names.size(), name_offsets_.data(), name_bytes_.data());
  ArrowField symbol("symbol", "i", rows, &trades.symbol[begin]);
  symbol.schema.dictionary = &names.schema;
  symbol.array.dictionary = &names.array;
  ArrowField price("price", "g", rows, &trades.price[begin]);
  ArrowField amount("amount", "g", rows, &trades.amount[begin]);
  ArrowField time("timestamp", "tsu:UTC", rows, &trades.time[begin]);
  append_fields(appender_.get(), std::array{&symbol, &price, &amount, &time});
}

}  // namespace bench
