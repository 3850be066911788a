// Functions that change the database, or list what is in it. A statement calls one with CALL, as an item of
// its own select list, or in its FROM.
#pragma once

#include "db/execution.h"

namespace freshet {

// A call's values, by the names of their parameters. NULL counts as left out.
class Arguments {
 public:
  void set(std::string_view name, const Value& value) { values_[std::string(name)] = value; }

  bool has(std::string_view name) const { return !(*this)[name].is_null(); }
  const Value& operator[](std::string_view name) const;
  // These fail if it is left out.
  Result<Value> get(std::string_view name, const Type& type) const;
  Result<std::shared_ptr<Relation>> relation(std::string_view name, const Catalog& catalog) const;
  Result<std::shared_ptr<Relation>> hypertable(std::string_view name, const Catalog& catalog) const;

  // These leave `target` as it is if it is left out.
  Status read(std::string_view name, bool& target) const;
  Status read(std::string_view name, std::string& target) const;
  Status read(std::string_view name, Interval& target) const;
  Status read(std::string_view name, int32_t& target) const;
  Status read_time(std::string_view name, std::optional<int64_t>& target) const;

 private:
  std::map<std::string, Value, std::less<>> values_;
};

struct Procedure {
  std::string_view name;
  // Their names, with a space between each. The first `required` must be written, if only as NULL.
  std::string_view parameters;
  size_t required;
  // How it is given the writing lock. Without that it takes the lock itself.
  std::optional<WriteKind> write;
  // If its one field has no name, that is the procedure's.
  std::vector<Field> results;
  Result<ValueRows> (*call)(Execution& run, const Arguments& arguments);
  // On the relation that its first parameter names, or that the job of that id works on.
  Permission needs = Permission::kSetTableParam;
  // Any number of rows, in place of one.
  bool gives_set = false;
};

std::vector<Procedure> hypertable_procedures();
std::vector<Procedure> job_procedures();

// Makes any other use of one an error that says so.
void add_procedure_names(Catalog& catalog);
bool calls_procedure(const ast::Query& query);
// Calls them, and then gives the query's rows.
Status run_procedures(Execution& run, const ast::Query& query);
// Only binds it, and sets the run's fields.
Status describe_procedures(Execution& run, const ast::Query& query);

// Takes the writing lock for each step.
Status run_task(Execution& run, Task& task);

}  // namespace freshet
