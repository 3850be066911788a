#pragma once

#include <functional>
#include <map>
#include <memory>

#include "catalog/access.h"
#include "catalog/relation.h"

namespace freshet {

class SessionParameters;

// A few rows, such as those that describe the catalog.
using ValueRows = std::vector<std::vector<Value>>;

// A table whose rows are made when it is read. It may be written with or without `()`. Its name may
// start with a schema and a dot.
struct SystemTable {
  std::string name;
  std::vector<Field> fields;
  std::function<ValueRows()> rows;
  // Whether somebody who is no administrator sees a row. If null, only administrators can read the table.
  std::function<bool(const Access&, std::span<const Value>)> shows;
  // In place of those two, for rows that depend on their reader. The access is null for an administrator.
  std::function<ValueRows(const Access*, const SessionParameters&)> rows_for;

  // Each sets `shows`, and gives the table.
  SystemTable shown_to_all() &&;
  // A row is for those who see the relation that one of its fields names, and any column that another does.
  SystemTable shown_with(std::string_view relation_field, std::string_view column_field = {}) &&;
};

// A function that reads or changes the database. It is bound anew for each run, under one of its locks.
// The access is null if there is nobody to hide anything from.
using SystemFunction = std::function<Result<ScalarFunction>(const Access*)>;

struct Plan;
class Catalog;

// Fits the plan of a maintained view to a database that has only one partition of the rows.
using PlanSplitter = std::function<Status(const Catalog& catalog, const Relation& output, Plan& plan)>;

// The names in a database. The database's locks guard it.
class Catalog {
 public:
  using Relations = std::map<std::string, std::shared_ptr<Relation>, std::less<>>;

  // Changes whenever a bound statement may have gone stale.
  uint64_t version() const { return version_; }
  // By folded name.
  const Relations& relations() const { return relations_; }
  // Parts of that, so that what concerns few relations need not go through all.
  const Relations& streams() const { return streams_; }    // any with a StreamInfo
  const Relations& writers() const { return writers_; }    // views with a target
  const Relations& expiring() const { return expiring_; }  // with a TTL of either kind

  // Null if there is none.
  std::shared_ptr<Relation> find(std::string_view name) const;
  // Fails if there is none, or if the schema is not one of the default schema's names.
  Result<std::shared_ptr<Relation>> get(const ast::QualifiedName& name) const;
  // The same for a statement that is about one kind. Every view is of the kind kView too, and one that writes
  // to a table of the kind kTable.
  Result<std::shared_ptr<Relation>> get(const ast::QualifiedName& name, ast::ObjectKind kind) const;
  // Fails unless a new relation may have this name.
  Status check_free(const ast::QualifiedName& name, bool may_be_inner = false) const;

  // Replaces any of the same name.
  void add(std::shared_ptr<Relation> relation);
  void remove(std::string_view name);
  // After a relation has been redefined in place.
  void touch() { ++version_; }
  // The same, if that may have changed its TTL.
  void touch(const Relation& relation) { add(find(relation.name)); }

  void add_system_table(SystemTable table);
  const auto& system_tables() const { return system_tables_; }
  const SystemTable* find_system_table(std::string_view name) const;
  // The same for a name that may have a schema. Null too if a relation hides it.
  const SystemTable* find_system_table(const ast::QualifiedName& name) const;
  void add_system_function(std::string name, SystemFunction function);
  // `name` is in lower case, with any schema.
  const SystemFunction* find_system_function(std::string_view name) const;

  // Null if none has the id.
  std::shared_ptr<Relation> find_hypertable(int64_t id) const;
  int32_t unused_hypertable_id() const;

  // Empty unless the database is a task's. Its topics are then outside it, and the task says when to
  // checkpoint.
  PlanSplitter splitter;

 private:
  Relations relations_;
  Relations streams_;
  Relations writers_;
  Relations expiring_;
  std::map<std::string, SystemTable, std::less<>> system_tables_;
  std::map<std::string, SystemFunction, std::less<>> system_functions_;
  uint64_t version_ = 1;
};

// Fails for a schema other than "public", "main" and "default", which are all the same one.
Status check_schema(const ast::QualifiedName& name);

}  // namespace freshet
