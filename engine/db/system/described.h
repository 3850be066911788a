// System tables with a row for each of some things.
#pragma once

#include "catalog/catalog.h"

namespace freshet {

// A column of a system table whose rows each describe a Subject.
template <class Subject>
struct Described {
  const char* name;
  TypeId type;
  std::function<Value(const Subject&)> value;
};

// `subjects` gives pointers to them.
template <class Subject, class Subjects>
SystemTable describe(std::string name, std::vector<Described<Subject>> columns, Subjects subjects) {
  SystemTable table{std::move(name), {}, {}};
  for (const auto& column : columns) table.fields.push_back({column.name, column.type});
  table.rows = [columns = std::move(columns), subjects = std::move(subjects)] {
    ValueRows rows;
    for (const auto& subject : subjects()) {
      auto& row = rows.emplace_back();
      for (const auto& column : columns) row.push_back(column.value(*subject));
    }
    return rows;
  };
  return table;
}

inline Value text_or_null(std::string_view text) {
  return text.empty() ? Value(TypeId::kText) : Value::text(text);
}

inline Value time_or_null(std::optional<int64_t> time) {
  return time ? Value::integer(std::min(*time, kMaxTimestamp), TypeId::kTimestamp)
              : Value(TypeId::kTimestamp);
}

}  // namespace freshet
