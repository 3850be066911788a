// What binding one statement needs, and what it learns.
#pragma once

#include <set>
#include <utility>

#include "catalog/catalog.h"
#include "catalog/session_parameters.h"
#include "function/evaluator.h"

namespace freshet {

struct BindContext {
  const Catalog& catalog;
  ZoneCache& zones;
  // Its parameters give their types, and it evaluates constants.
  Runtime& runtime;
  // Set if the plan serves one run only, as a parameter's value or the state of the database shaped it.
  bool uses_parameter_values = false;
  // The folded name of each relation that has been named, in plain views too.
  std::set<std::string> relations_read;
  std::set<std::string> notices;
  // For a plan that outlives the run: each parameter is bound as the literal of its value.
  bool fixes_parameters = false;
  // The plain views whose queries have become part of a plan.
  std::set<std::string> views_read;
  // What each procedure in the statement's FROM has given, by where its call starts.
  std::map<uint32_t, SystemTable> called;
  ast::Dialect dialect = ast::Dialect::kStandard;
  // For a new continuous aggregate, unless its connection has asked for them.
  bool refuses_rollup_windows = false;
  // How often one has been named, which may be less often than it is scanned.
  size_t hypertables_named = 0;
  // The aliased expressions that are being written out.
  std::vector<const ast::Expr*> expanding;
  // Whether ClickHouse's outer joins give NULLs.
  bool joins_use_nulls = false;
  // What the pipe query that is being bound reads, and the fields that it names and that have no column
  // there.
  std::shared_ptr<Relation> pipe_source;
  std::set<std::string> missing_fields;
  // For a maintained view: a field that its source can never have is an error, and not NULL.
  bool requires_fields = false;
  // Null where no connection binds, as for a maintained view.
  const SessionParameters* session_parameters = nullptr;
  // By index: the first type that each untyped parameter has met.
  std::map<size_t, Type> parameter_types;

  // The rest is for plan/queries/read_access.h.

  // A relation of which the user may not read every column.
  struct PartialRead {
    const Relation* stored;
    std::string name;  // that its grants go by
    Span span;
    bool needs_a_column;
  };

  // Null for the database's own work, and within a plain view.
  const Access* access = nullptr;
  std::vector<PartialRead> partial_reads;
  bool defines_view = false;

  bool checks_reads() const { return access != nullptr && !access->is_built_in_admin(); }
};

// While it lives, the context binds in another dialect: that of a stored definition.
class DialectScope {
 public:
  DialectScope(BindContext& context, ast::Dialect dialect)
      : context_(context), outer_(std::exchange(context.dialect, dialect)) {}
  DialectScope(const DialectScope&) = delete;
  DialectScope& operator=(const DialectScope&) = delete;
  ~DialectScope() { context_.dialect = outer_; }

 private:
  BindContext& context_;
  ast::Dialect outer_;
};

inline bool is_clickhouse(const BindContext& context) { return context.dialect == ast::Dialect::kClickHouse; }

inline bool is_ksql(const BindContext& context) { return context.dialect == ast::Dialect::kKsql; }

inline bool is_pipe(const BindContext& context) { return context.dialect == ast::Dialect::kPipe; }

}  // namespace freshet
