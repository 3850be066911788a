#include "streams.h"

#include <algorithm>
#include <utility>

#include "player.h"
#include "stream_model.h"

namespace property {
namespace {

class StreamPlay : Player {
 public:
  StreamPlay(uint64_t seed, Scale scale)
      : Player(seed),
        is_large_(scale == Scale::kLarge),
        keys_(is_large_ ? 700 : random_.between(1, 8)),
        disorder_(random_.pick<int64_t>({0, 5, 40, 100})) {}

  std::optional<Failure> play() {
    open();
    for (const std::string name : {"a", "b"})
      run(join({"CREATE STREAM ", name, " (k INT KEY, v INT, t BIGINT) WITH (KAFKA_TOPIC = '", name,
                "', FORMAT = 'JSON', TIMESTAMP = 't')"},
               ""));
    run("CREATE TABLE u (k INT PRIMARY KEY, v INT, t BIGINT) WITH (KAFKA_TOPIC = 'u', FORMAT = 'JSON')");
    while (models_.size() < 6) {
      const auto& model = models_.emplace_back(random_stream_model(random_));
      run("CREATE " + model->kind() + " q" + std::to_string(models_.size()) + " AS " + model->query());
    }
    for (int step = 0; step < (is_large_ ? 12 : 50) && !failure_; ++step) {
      make_step();
      if (!is_paused_ && random_.percent(is_large_ ? 10 : 30)) check();
    }
    run("RESUME ALL");
    check();
    database_.close();
    return failure_;
  }

 private:
  void open() { require(database_.open(0, nullptr, disk_.file_system())); }
  std::vector<Row> ask(const std::string& sql) {
    if (failure_) return {};
    Outcome outcome = database_.run(sql);
    require(outcome.ok(), sql.substr(0, 300) + ": " + outcome.message);
    return std::move(outcome.rows);
  }
  void run(const std::string& sql) {
    script_ += sql + ";\n";
    ask(sql);
    if (!failure_) require(database_.tick(0).ok(), "a tick failed");
  }

  void make_step() {
    const size_t choice = random_.below(20);
    if (choice == 0) {
      run(std::exchange(is_paused_, !is_paused_) ? "RESUME ALL" : "PAUSE ALL");
    } else if (choice < 3) {
      run("CHECKPOINT");
    } else if (choice < 5) {
      script_ += "-- crash\n";
      disk_.crash_at(disk_.operations());
      database_.close();
      disk_.restart(random_.below(1000));
      open();
      run("SELECT 1");
    } else {
      send(random_.pick({'a', 'a', 'a', 'b', 'b', 'u'}));
    }
  }

  StreamRecord random_record(char source) {
    StreamRecord record{source, random_.between(1, keys_), random_.between(0, 9), 0};
    if (source != 'u' && random_.percent(5)) record.key = {};
    if (random_.percent(15)) record.value = {};
    if (random_.percent(is_large_ ? 2 : 60)) time_ += random_.between(0, random_.percent(3) ? 150 : 5);
    record.time = std::max<int64_t>(time_ - (random_.percent(30) ? random_.between(0, disorder_) : 0), 0);
    return record;
  }

  // As rows or as raw records.
  void send(char source) {
    const bool is_raw = source == 'u' || random_.percent(25);
    std::vector<std::string> rows;
    for (int64_t left = random_.between(1, is_large_ ? 12'000 : random_.pick({1, 4, 30})); left > 0; --left) {
      const StreamRecord record = random_record(source);
      for (const auto& model : models_) model->take(record);
      const std::string time = std::to_string(record.time);
      if (!is_raw) {
        rows.push_back("(" + join({literal(record.key), literal(record.value), time}) + ")");
        continue;
      }
      const std::string value = is_null(record.value) ? "null" : literal(record.value);
      const bool deletes = source == 'u' && is_null(record.value);
      rows.push_back("(" + (is_null(record.key) ? "NULL" : "'" + literal(record.key) + "'") + "::TEXT, " +
                     (deletes ? "NULL::TEXT" : join({R"('{"v":)", value, R"(,"t":)", time, "}'"}, "")) + ")");
    }
    const std::string name(1, source);
    run("INSERT INTO " + (is_raw ? "TOPIC '" + name + "'" : name) + " VALUES " + join(rows));
  }

  static std::string describe(const Row& row) {
    std::vector<std::string> cells;
    for (const Value& value : row) cells.push_back(literal(value));
    return join(cells);
  }

  void check() {
    for (size_t i = 0; i < models_.size() && !failure_; ++i) {
      const std::string name = "q" + std::to_string(i + 1);
      std::vector<Row> actual = ask("SELECT " + models_[i]->columns() + " FROM " + name);
      std::vector<Row> expected = models_[i]->rows();
      std::ranges::sort(actual, RowLess());
      std::ranges::sort(expected, RowLess());
      const auto [has, wants] = std::ranges::mismatch(actual, expected);
      require(actual == expected, name + " has " + (has == actual.end() ? "no more" : describe(*has)) +
                                      " for " + (wants == expected.end() ? "no more" : describe(*wants)));
      const std::vector<Row> late = ask("SELECT late_rows FROM freshet_views WHERE name = '" + name + "'");
      require(late == std::vector<Row>(1, Row{models_[i]->late_rows}),
              name + " should count " + std::to_string(models_[i]->late_rows) + " late rows");
    }
  }

  bool is_large_;
  int64_t keys_;
  int64_t disorder_;
  int64_t time_ = 0;
  bool is_paused_ = false;
  std::vector<std::unique_ptr<StreamModel>> models_;
};

}  // namespace

std::optional<Failure> play_streams(uint64_t seed, Scale scale) { return StreamPlay(seed, scale).play(); }

}  // namespace property
