// The rows of a script's tables, and the statements that write them.
#pragma once

#include "property/random.h"
#include "script.h"

namespace freshet::sim {

inline constexpr int64_t kSecond = 1'000'000;
inline constexpr int64_t kMinute = 60 * kSecond;
inline constexpr int64_t kHour = 60 * kMinute;

struct TableColumn {
  enum class Role : uint8_t { kTime, kKey, kGroup, kReal, kCount, kNote };
  std::string name;
  Role role;
};

struct TableModel {
  std::string name;
  std::vector<TableColumn> columns;
  bool has_ttl = false;
  // The columns of its UNIQUE constraint, if it has one.
  std::string key;
  // The timestamps and keys that were written, for ties and upserts.
  std::vector<std::pair<int64_t, std::string>> written;
};

// Braces evaluate in order, so the parts may draw random numbers.
std::string join(std::initializer_list<std::string> parts);
// An empty value is NULL.
std::string literal(const std::string& value);
std::string time_literal(int64_t micros);
std::string values_sql(const TableModel& table, const Rows& rows);

class WriteSteps {
 public:
  // The random numbers must outlive it.
  WriteSteps(property::Random& random, Scale scale, int64_t start)
      : random_(random), scale_(scale), newest_(start) {}

  // Of all the rows so far.
  int64_t newest() const { return newest_; }
  int64_t past_time() { return newest_ - random_.between(0, 150) * kMinute; }

  // A few, each in order, late, or with the timestamp and key of an earlier one.
  Rows rows(TableModel& table);
  std::string insert(TableModel& table);
  // More rows than a segment holds, a second apart, perhaps among the earlier ones.
  std::string bulk_insert(const TableModel& table);
  std::string update(const std::string& table);
  // A WHERE clause, after a space.
  std::string condition();

 private:
  using Role = TableColumn::Role;

  std::string number(int64_t low, int64_t high) { return std::to_string(random_.between(low, high)); }
  std::string any_of(std::initializer_list<const char*> choices) { return random_.pick(choices); }
  std::string value(Role role);
  std::vector<std::string> row(TableModel& table);

  property::Random& random_;
  Scale scale_;
  int64_t newest_;
};

}  // namespace freshet::sim
