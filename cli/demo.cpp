#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>

#include "commands.h"
#include "failure.h"
#include "interrupt.h"
#include "output.h"
#include "script.h"

namespace freshet::cli {
namespace {

constexpr const char* kSchema = R"(CREATE TABLE trades (ts TIMESTAMP, symbol SYMBOL, price DOUBLE, shares INT)
TIMESTAMP(ts) PARTITION BY DAY;

CREATE LIVE VIEW ticker FLUSH EVERY 1s START FROM BEGINNING AS
SELECT ts, symbol, price,
  avg(price) OVER (PARTITION BY symbol ORDER BY ts ROWS 99 PRECEDING) AS average,
  sum(price * shares) OVER today / sum(shares) OVER today AS vwap,
  max(price) OVER today AS high,
  row_number() OVER today AS trades
FROM trades
WINDOW today AS (PARTITION BY symbol ORDER BY ts ANCHOR DAILY '00:00');

)";

constexpr std::string_view kLatest =
    "SELECT symbol, price, round(average, 2) AS average, round(vwap, 2) AS vwap, high, trades "
    "FROM ticker WHERE ts = $1 ORDER BY symbol";

constexpr int kFrameMilliseconds = 100;
constexpr int kFramesPerSecond = 1000 / kFrameMilliseconds;
constexpr int kFramesWithoutTerminal = 3 * kFramesPerSecond;

// Prices that wander at random. Some trades are reported up to five seconds late.
class Feed {
 public:
  explicit Feed(const Session& session) {
    freshet_appender* appender = nullptr;
    call(freshet_appender_open, session.connection(), "trades", &appender);
    appender_.reset(appender);
  }

  // Commits one frame's trades. Each symbol's last is at now().
  void advance() {
    now_ += kFrameMicros;
    for (Stock& stock : stocks_) {
      for (int64_t before = between(2, 12); before >= 0; --before) {
        stock.cents = std::max<int64_t>(stock.cents + between(-5, 5), 100);
        const bool late = before > 0 && between(1, 20) == 1;
        append(stock, now_ - (late ? between(kFrameMicros, 5'000'000) : before * 1000));
        late_trades_ += late ? 1 : 0;
      }
    }
    call(freshet_appender_flush, appender_.get());
  }

  int64_t now() const { return now_; }

  std::string summary() const {
    return std::to_string(trades_) + " trades, of which " + std::to_string(late_trades_) +
           " came late and repaired the view";
  }

 private:
  static constexpr int64_t kFrameMicros = kFrameMilliseconds * 1000;

  struct Stock {
    const char* symbol;
    int64_t cents;
  };

  int64_t between(int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(random_); }

  void append(const Stock& stock, int64_t time) {
    freshet_append_timestamp(appender_.get(), time);
    freshet_append_text(appender_.get(), stock.symbol, FRESHET_TERMINATED);
    freshet_append_double(appender_.get(), static_cast<double>(stock.cents) / 100);
    freshet_append_int64(appender_.get(), between(1, 500));
    call(freshet_appender_end_row, appender_.get());
    ++trades_;
  }

  Appender appender_;
  std::array<Stock, 6> stocks_ = {{{"BROOK", 18'250},
                                   {"CREEK", 4'120},
                                   {"DELTA", 31'575},
                                   {"FJORD", 7'890},
                                   {"MARSH", 12'040},
                                   {"RIVER", 56'310}}};
  std::mt19937 random_;
  int64_t now_ = 1'767'605'400'000'000;  // 2026-01-05T09:30:00Z
  uint64_t trades_ = 0;
  uint64_t late_trades_ = 0;
};

std::string latest_rows(const Session& session, const Statement& latest, int64_t now) {
  freshet_bind_timestamp(latest.get(), 1, now);
  const Result result = session.run(latest);
  const auto formatter = make_formatter(session.format, result.get());
  std::string text;
  formatter->begin(text);
  while (call(freshet_result_next, result.get()) == FRESHET_ROW) formatter->add_row(text);
  formatter->finish(text);
  return text;
}

// Draws each frame over the one before.
class Screen {
 public:
  void draw(std::string_view frame) {
    // Wrapping is off meanwhile, so that lines can be counted however narrow the terminal is.
    std::string text = "\r\x1b[?7l";
    if (lines_ > 0) text += "\x1b[" + std::to_string(lines_) + "A";
    for (const char byte : frame) {
      if (byte == '\n') text += "\x1b[K";
      text += byte;
    }
    write_output(text + "\x1b[J\x1b[?7h");
    lines_ = std::ranges::count(frame, '\n');
  }

 private:
  ptrdiff_t lines_ = 0;
};

// Returns after Ctrl-C or, without a terminal, after a few seconds.
void show_feed(const Session& session) {
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  const InterruptScope interrupts(nullptr);
  const Statement latest = session.prepare(kLatest);
  Feed feed(session);
  Screen screen;
  for (int64_t frame = 1; (terminal || frame <= kFramesWithoutTerminal) && !take_interrupt(); ++frame) {
    feed.advance();
    if (terminal) {
      screen.draw(latest_rows(session, latest, feed.now()) + feed.summary() + ". Ctrl-C stops.\n");
    } else if (frame % kFramesPerSecond == 0) {
      write_output(latest_rows(session, latest, feed.now()));
      write_message(feed.summary() + ".\n\n");
    }
    poll(nullptr, 0, kFrameMilliseconds);
  }
  if (terminal) write_output("\r\x1b[K\n");
}

}  // namespace

void run_demo(const Session& session) {
  write_message(kSchema);
  run_text(session, "<demo>", kSchema);
  show_feed(session);
  write_message("CHECK VIEW ticker; -- computes the view from scratch, and compares\n");
  session.execute("CHECK VIEW ticker");
}

}  // namespace freshet::cli
