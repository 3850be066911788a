#include "write_steps.h"

#include <algorithm>

namespace freshet::sim {

std::string join(std::initializer_list<std::string> parts) {
  std::string all;
  for (const std::string& part : parts) all += part;
  return all;
}

std::string literal(const std::string& value) { return value.empty() ? "NULL" : "'" + value + "'"; }
std::string time_literal(int64_t micros) { return literal(timestamp_text(micros)); }

std::string values_sql(const TableModel& table, const Rows& rows) {
  std::string sql = "INSERT INTO " + table.name + " VALUES ";
  for (const auto& row : rows) {
    for (const std::string& value : row) sql += (&value == row.data() ? "(" : ", ") + literal(value);
    sql += &row == &rows.back() ? ")" : "), ";
  }
  return sql;
}

std::string WriteSteps::value(Role role) {
  if (role == Role::kCount) return number(-50, 1000);
  if (random_.percent(10)) return "";
  if (role == Role::kGroup) return number(0, 2);
  if (role == Role::kReal) return join({number(-20, 200), ".", number(0, 99)});
  return any_of({"a", "bb", "naïve", "a note too long to be kept in line with its row"}) + std::string("!");
}

std::vector<std::string> WriteSteps::row(TableModel& table) {
  std::pair<int64_t, std::string> place;
  if (!table.written.empty() && random_.percent(15)) {
    place = random_.pick(table.written);
  } else {
    place.first = random_.percent(15) ? past_time() : newest_ += random_.between(0, 14) * kMinute;
    place.second = any_of({"k0", "k1", "k1", "k2", ""});
    table.written.push_back(place);
  }
  std::vector<std::string> values = {timestamp_text(place.first), place.second};
  while (values.size() < table.columns.size()) values.push_back(value(table.columns[values.size()].role));
  // Few values, so that keys collide.
  if (table.key == "k, n") values[2] = number(0, 5);
  return values;
}

Rows WriteSteps::rows(TableModel& table) {
  Rows all(1 + random_.below(6));
  for (auto& values : all) values = row(table);
  return all;
}

std::string WriteSteps::insert(TableModel& table) {
  std::string sql = values_sql(table, rows(table));
  if (table.key.empty()) return sql;
  const std::string update = " ON CONFLICT (" + table.key + ") DO UPDATE SET ";
  return random_.pick<std::string>({sql, "INSERT OR REPLACE" + sql.substr(sql.find(' ')),
                                    sql + " ON CONFLICT DO NOTHING", sql + update + "x = x + excluded.x",
                                    sql + update + "ts = excluded.ts WHERE excluded.x > 20"});
}

std::string WriteSteps::bulk_insert(const TableModel& table) {
  const int64_t count = random_.between(8200, 11000);
  const int64_t first = random_.percent(30) ? past_time() : newest_;
  newest_ = std::max(newest_, first + count * kSecond);
  std::string sql =
      (table.key.empty() ? "INSERT INTO " : "INSERT OR REPLACE INTO ") + table.name + " SELECT ";
  for (const TableColumn& column : table.columns) {
    switch (column.role) {
      case Role::kTime: sql += "CAST(" + std::to_string(first) + " + i * 1000000 AS TIMESTAMP)"; break;
      case Role::kKey: sql += ", 'k' || CAST(i % 37 AS TEXT)"; break;
      case Role::kGroup: sql += ", i % 5"; break;
      case Role::kReal: sql += ", (i * 7919 % 10007) / 100.0"; break;
      case Role::kCount: sql += ", i * 31 % 1000"; break;
      case Role::kNote: sql += ", 'the note with number ' || CAST(i % 701 AS TEXT)"; break;
    }
  }
  return sql + " FROM generate_series(1, " + std::to_string(count) + ") AS series(i)";
}

std::string WriteSteps::condition() {
  const std::string recent = " WHERE ts >= " + time_literal(past_time());
  const std::string some = "n % " + std::string(scale_ == Scale::kLarge ? "97" : "3") + " = " + number(0, 2);
  return random_.pick<std::string>({" WHERE " + some, recent + " AND k = 'k1'", recent + " AND " + some});
}

std::string WriteSteps::update(const std::string& table) {
  const std::string change =
      any_of({"x = x + 1.5", "n = n + 1", "k = 'k2'", "ts = ts - INTERVAL '50 minutes'"});
  return "UPDATE " + table + " SET " + change + condition();
}

}  // namespace freshet::sim
