#pragma once

#include "database.h"

namespace bench {

class FreshetContender final : public Contender {
 public:
  enum class Route : uint8_t { kArrow, kAppender };

  // Without options, the database is in memory. With FRESHET_OPEN_EXISTING, it has its table and view.
  FreshetContender(const Workload& workload, Route route, const freshet_options* options = nullptr)
      : FreshetContender({&workload, 1}, route, options) {}
  // The newest result is that of each view, one after another.
  FreshetContender(std::span<const Workload> views, Route route, const freshet_options* options = nullptr);

  void append(const Trades& trades, size_t begin, size_t end) override;
  const Figures& newest() override;

  void append_rows(const Trades& trades, size_t begin, size_t end);
  void tick() { database_.tick(); }
  Database& database() { return database_; }
  // Every value of the result, row after row.
  Figures query(const std::string& sql) { return database_.query(sql); }

 private:
  struct Reader {
    Owned<freshet_statement> statement;
    int64_t bucket;
  };

  void append_arrow(const Trades& trades, size_t begin, size_t end);

  Route route_;
  Database database_;
  Owned<freshet_appender> appender_{nullptr, freshet_appender_close};
  std::vector<Reader> readers_;
  Figures newest_;
  // The symbols' names, as an Arrow dictionary.
  std::vector<int32_t> name_offsets_{0};
  std::string name_bytes_;
};

}  // namespace bench
