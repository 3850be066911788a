#include "hypertable_player.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

namespace property {

Outcome HypertablePlayer::attempt(const std::string& sql) {
  if (std::getenv("FRESHET_TRACE") != nullptr) std::fprintf(stderr, "%s;\n", sql.c_str());
  script_ += sql + ";\n";
  return database_.run(sql);
}

std::vector<Row> HypertablePlayer::run(const std::string& sql) {
  Outcome outcome = attempt(sql);
  require(outcome);
  return std::move(outcome.rows);
}

void HypertablePlayer::create_tables() {
  constexpr std::array kTypes{"TIMESTAMPTZ", "DATE", "BIGINT"};
  const auto key_type = [&] { return random_.pick<std::string>({"TEXT", "SYMBOL"}); };
  run("SET clock = " + quoted_time(clock_));
  run(std::string("CREATE TABLE t (ts ") + kTypes[static_cast<size_t>(timeline_.kind)] + " NOT NULL, k " +
      key_type() + ", n BIGINT, x DOUBLE, u BIGINT)");
  run("SELECT create_hypertable('t', by_range('ts', " + length(timeline_.chunk_width()) + "))");
  run("CREATE TABLE d (k " + key_type() + ", n INT, label TEXT)");
  for (int i = 0; i < 3; ++i) add_label();
  if (!large_) insert();
}

void HypertablePlayer::insert() {
  std::vector<std::string> rows(1 + random_.below(8));
  for (std::string& row : rows) {
    const int64_t ts = random_.percent(35) ? past_time() : newest_ += steps(0, 2);
    const Fact& fact =
        facts_.emplace_back(Fact{ts - random_.pick({0, 0, 1}), rarely_null(random_.between(0, 3)),
                                 rarely_null(random_.between(0, 9)), std::nullopt, ++last_id_, last_id_});
    if (random_.percent(90)) facts_.back().x = static_cast<double>(random_.between(-8, 40)) / 4;
    row = "(" +
          join({time(fact.ts), literal(key_text(fact.k)), fact.n ? literal(*fact.n) : "NULL",
                fact.x ? literal(*fact.x) : "NULL", literal(fact.u)}) +
          ")";
  }
  run("INSERT INTO t (ts, k, n, x, u) VALUES " + join(rows));
}

void HypertablePlayer::fill(int64_t count, int64_t width) {
  const int64_t first = large_ ? newest_ : past_time();
  newest_ = std::max(newest_, first + (width * timeline_.step));
  for (int64_t i = 0; i < count; ++i) {
    const int64_t id = last_id_ + 1 + i;
    facts_.push_back({first + (i * width / count * timeline_.step), i * i % 5, i % 10,
                      static_cast<double>(i * 7919 % 101) / 4, id, id});
  }
  const std::string place = "CAST(floor(i * " + literal(width) + " / " + literal(count) + ") AS INT)";
  run("INSERT INTO t (ts, k, n, x, u) SELECT " + time(first) + " + " + place + " * " +
      (timeline_.kind == TimeKind::kDate ? literal(timeline_.step) : length(timeline_.step)) +
      ", 'k' || CAST(i * i % 5 AS TEXT), i % 10, (i * 7919 % 101) / 4.0, i + " + literal(last_id_ + 1) +
      " FROM generate_series(0, " + literal(count - 1) + ") AS g(i)");
  last_id_ += count;
}

FactCondition HypertablePlayer::condition() {
  const int64_t from = past_time();
  const int64_t to = from + steps(1, 8);
  const int64_t key = random_.between(0, 3);
  const int64_t number = random_.between(0, 22);
  return random_.pick<FactCondition>(
      {{"ts >= " + time(from) + " AND ts < " + time(to),
        [=](const Fact& fact) { return fact.ts >= from && fact.ts < to; }},
       {"ts >= " + time(from) + " AND k = " + literal(key_text(key)),
        [=](const Fact& fact) { return fact.ts >= from && fact.k == key; }},
       {"u % 23 = " + literal(number), [=](const Fact& fact) { return fact.u % 23 == number; }}});
}

void HypertablePlayer::update() {
  const FactCondition where = condition();
  const int64_t shift = steps(1, 15);
  const std::string earlier = timeline_.kind == TimeKind::kDate ? literal(shift) : length(shift);
  const auto [sql, change] = random_.pick<std::pair<std::string, std::function<void(Fact&)>>>(
      {{"x = x + 1", [](Fact& fact) { fact.x = fact.x ? std::optional(*fact.x + 1) : std::nullopt; }},
       {"n = NULL", [](Fact& fact) { fact.n.reset(); }},
       {"k = 'k2'", [](Fact& fact) { fact.k = 2; }},
       {"ts = ts - " + earlier, [&](Fact& fact) {
          fact.ts -= shift;
          fact.arrival = ++last_id_;
        }}});
  run("UPDATE t SET " + sql + " WHERE " + where.sql);
  // Rows that move arrive anew, in the order that they had.
  std::ranges::sort(facts_, {}, &Fact::arrival);
  for (Fact& fact : facts_) {
    if (where.holds(fact)) change(fact);
  }
}

void HypertablePlayer::add_label() {
  const Label& label = labels_.emplace_back(
      Label{rarely_null(random_.between(0, 4)), random_.between(0, 9), random_.between(0, 2)});
  run("INSERT INTO d (k, n, label) VALUES (" +
      join({literal(key_text(label.k)), literal(label.n), literal(key_text(label.label))}) + ")");
}

void HypertablePlayer::change_labels() {
  if (labels_.size() < 3 || (labels_.size() < 6 && random_.percent(40))) {
    add_label();
    return;
  }
  const int64_t number = random_.pick(labels_).n;
  const std::string where = " WHERE n = " + literal(number);
  if (random_.percent(40)) {
    run("DELETE FROM d" + where);
    std::erase_if(labels_, [&](const Label& label) { return label.n == number; });
    return;
  }
  const int64_t key = random_.between(0, 3);
  const bool relabels = random_.percent(50);
  run((relabels ? "UPDATE d SET label = " : "UPDATE d SET k = ") + literal(key_text(key)) + where);
  for (Label& label : labels_) {
    if (label.n == number && relabels) label.label = key;
    if (label.n == number && !relabels) label.k = key;
  }
}

void HypertablePlayer::write() {
  const int64_t draw = random_.between(0, 99);
  if (draw < 52) {
    insert();
  } else if (draw < 56 && !large_) {
    fill(random_.pick({40, 300}), 20);
  } else if (draw < 72) {
    update();
  } else if (draw < 86) {
    const FactCondition where = condition();
    run("DELETE FROM t WHERE " + where.sql);
    std::erase_if(facts_, where.holds);
  } else {
    change_labels();
  }
}

}  // namespace property
