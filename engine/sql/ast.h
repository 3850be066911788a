// The syntax tree of a statement. It records what was written; the binder gives it meaning.
// Expressions are in ast_expression.h and queries in ast_query.h.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast_access.h"
#include "sql/ast_expression.h"
#include "sql/ast_query.h"
#include "time/interval.h"

namespace freshet::ast {

// An item of a parenthesised list of options: `FORMAT csv`, `HEADER` or `retention = '90d'`.
struct Option {
  Name name;  // in lower case, with any dots
  // A literal. A bare word is a kString, and an option without a value is TRUE.
  Expr value;
};

enum class PartitionUnit : uint8_t { kNone, kHour, kDay, kWeek, kMonth, kYear };

struct Partitioning {
  PartitionUnit unit = PartitionUnit::kNone;
  Span span;
};

enum class ObjectKind : uint8_t { kTable, kView, kLiveView, kMaterializedView };

// ---- Tables ----

struct ColumnDefinition {
  Name name;
  TypeName type;
  std::optional<Expr> default_value;
  bool materialized = false;  // the default was written as MATERIALIZED
  bool not_null = false;
  bool says_null = false;
  bool is_key = false;  // of a stream
  // CAPACITY, CACHE, NOCACHE and INDEX after SYMBOL, if there are any.
  Span symbol_options;
  Span span;
};

// PRIMARY KEY or UNIQUE, whether written on a column or on the table.
struct KeyConstraint {
  bool primary = false;
  std::vector<Name> columns;
  std::optional<Name> name;
  Span span;
};

// ClickHouse's ENGINE, and the clauses that follow it. A key of several parts is a call of "row" or "tuple".
struct Engine {
  Name name;
  std::vector<Expr> arguments;
  std::optional<Expr> order_by;
  std::optional<Expr> partition_by;
  std::optional<Expr> primary_key;
  std::optional<Expr> ttl;
  std::optional<Name> comment;
  bool allows_dimensions = false;  // by allow_dimensions_outside_sorting_key
  Span span;
};

struct CreateTable {
  QualifiedName name;
  bool if_not_exists = false;
  std::vector<ColumnDefinition> columns;  // with a query, only if there is an engine too
  std::vector<KeyConstraint> keys;
  QueryPtr query;
  std::vector<Name> query_columns;  // other names for its first columns
  std::optional<Name> timestamp;
  std::optional<Partitioning> partition_by;
  std::optional<Duration> ttl;
  std::optional<bool> wal;  // WAL or BYPASS WAL
  Span wal_span;
  std::vector<Name> dedup_keys;
  std::optional<Name> owner;
  std::vector<Option> options;
  std::optional<Engine> engine;
  std::optional<QualifiedName> like;  // `AS other`, in place of columns
  bool empty = false;                 // EMPTY AS query
};

struct Optimize {
  QualifiedName table;
  std::optional<Expr> partition;
  bool cleanup = false;
  bool deduplicate = false;
  std::vector<Name> columns;  // DEDUPLICATE BY
};

struct Drop {
  ObjectKind kind = ObjectKind::kTable;
  std::vector<QualifiedName> names;
  bool if_exists = false;
  bool cascade = false;
  bool is_stream = false;  // the kind is then kTable
  bool deletes_topic = false;
};

struct AlterTable {
  enum class Action : uint8_t {
    kAddColumn,           // column, if_not_exists
    kDropColumn,          // names, if_exists
    kRenameColumn,        // names: the old and the new
    kRename,              // names: the new
    kSetTtl,              // ttl
    kDropPartitionList,   // expressions: a string for each partition
    kDropPartitionWhere,  // expressions: the condition
    kDropPartition,       // expressions: its value, or none for ALL
    kModifyTtl,           // expressions: the TTL, or none for REMOVE TTL
    kEnableDedup,         // names
    kDisableDedup,
    kTuneColumn,  // names
    kSetOptions,  // options
    kAddKey,      // key
    kDropKey,     // names, if_exists
  };

  QualifiedName table;
  Action action = Action::kAddColumn;
  ColumnDefinition column;
  bool if_exists = false;
  bool if_not_exists = false;
  std::vector<Name> names;
  std::vector<Expr> expressions;
  Duration ttl;
  std::vector<Option> options;
  KeyConstraint key;
};

// ---- Rows ----

struct Assignment {
  Name column;
  Expr value;  // may be kDefault
  // In `SET (a, b) = (query)` each column has the subquery as its value, and these say which column of how
  // many it takes. Otherwise the width is 0.
  size_t place = 0;
  size_t width = 0;
};

// ON CONFLICT, or the OR IGNORE or OR REPLACE of an INSERT.
struct OnConflict {
  enum class Action : uint8_t { kNothing, kUpdate, kReplace };

  Action action = Action::kNothing;
  // The key, by its columns or by its name; with neither, any.
  std::vector<Name> columns;
  std::optional<Name> constraint;
  std::vector<Assignment> assignments;
  std::optional<Expr> where;
  Span span;
};

struct Insert {
  std::vector<CommonTable> with;
  QualifiedName table;
  std::optional<Name> alias;
  std::vector<Name> columns;
  // Null for DEFAULT VALUES. Plain VALUES is a query whose body is Values, and only there may be kDefault.
  QueryPtr query;
  std::optional<OnConflict> on_conflict;
  std::vector<SelectItem> returning;
};

struct Update {
  std::vector<CommonTable> with;
  QualifiedName table;
  std::optional<Name> alias;
  std::vector<Assignment> assignments;
  std::optional<TableRef> from;
  std::optional<Expr> where;
  std::vector<SelectItem> returning;
};

struct Delete {
  std::vector<CommonTable> with;
  QualifiedName table;
  std::optional<Name> alias;
  std::optional<TableRef> from;  // USING
  std::optional<Expr> where;
  std::vector<SelectItem> returning;
};

struct Truncate {
  QualifiedName table;
  bool if_exists = false;
};

struct CopyFrom {
  QualifiedName table;
  std::vector<Name> columns;
  Name path;
  std::vector<Option> options;
  bool from_host = false;  // STDIN, in place of the path and the options
};

struct CopyTo {
  QueryPtr query;  // `COPY t (a, b) TO` becomes `SELECT a, b FROM t`
  Name path;
  std::vector<Option> options;
};

// ---- Views ----

struct StartFrom {
  enum class Kind : uint8_t { kNow, kBeginning, kTimestamp };

  Kind kind = Kind::kNow;
  std::string timestamp;
  Span span;
};

struct CreateLiveView {
  QualifiedName name;
  bool if_not_exists = false;
  Duration flush_every;  // both in milliseconds, seconds, minutes, hours or days
  std::optional<Duration> in_memory;
  std::optional<Partitioning> partition_by;
  std::optional<Duration> ttl;
  StartFrom start_from;
  QueryPtr query;
  Span query_text;  // without parentheses around the whole
  std::optional<Name> owner;
};

struct CreateView {
  QualifiedName name;
  bool or_replace = false;
  bool materialized = false;
  bool if_not_exists = false;
  std::vector<Name> columns;
  std::vector<Option> options;
  QueryPtr query;
  Span query_text;  // without parentheses around the whole
  bool with_data = true;
  // Whether it has one of QuestDB's WITH BASE, TIMESTAMP(column) and PARTITION BY.
  bool has_storage_hints = false;
  // For a subscription's query, which answers no other.
  bool is_private = false;
  std::optional<Name> owner;
};

// The schedule of a refreshable view. Its lengths have months and microseconds, but no days.
struct Refresh {
  bool every = false;  // otherwise AFTER
  Interval period;
  Interval offset;
  Interval randomize;
  std::vector<QualifiedName> depends_on;
  std::vector<Option> settings;
  bool append = false;
  Span span;  // from REFRESH on
};

// ClickHouse's materialized view, which writes to a table: on a schedule, or else for each insert.
struct CreateTableView {
  QualifiedName name;
  bool or_replace = false;
  bool if_not_exists = false;
  std::optional<Refresh> refresh;
  std::optional<QualifiedName> to;
  // The columns and the engine, of which either may be left out.
  CreateTable table;
  Span table_text;
  bool empty = false;
  bool populate = false;
  QueryPtr query;
  Span query_text;
  std::optional<Name> owner;
};

// ALTER TABLE ... MODIFY REFRESH, or else MODIFY QUERY.
struct ModifyView {
  QualifiedName name;
  std::optional<Refresh> refresh;
  QueryPtr query;
};

struct System {
  enum class Action : uint8_t { kRefresh, kWait, kStop, kStart, kPause, kCancel, kFlushLogs };

  Action action = Action::kRefresh;
  std::optional<QualifiedName> view;  // otherwise all
};

struct AlterView {
  enum class Action : uint8_t { kSuspendWal, kResumeWal, kPause, kResume, kRebuild, kSetOptions, kRefresh };

  ObjectKind kind = ObjectKind::kView;
  QualifiedName name;
  Action action = Action::kPause;
  std::optional<int64_t> from_transaction;
  std::vector<Option> options;
  bool if_exists = false;
};

struct CheckView {
  QualifiedName name;
};

// SUBSCRIBE TO, and a query with EMIT CHANGES.
struct Subscribe {
  QueryPtr query;  // `SUBSCRIBE TO v` becomes `SELECT * FROM v`
  std::optional<int64_t> from_commit;
  std::optional<int64_t> limit;
};

// ---- Streams ----

// ksqlDB's stream or table: over a topic, or else the result of a persistent query.
struct CreateStream {
  QualifiedName name;
  bool is_table = false;
  bool or_replace = false;
  bool if_not_exists = false;
  bool read_only = false;
  // For INSERT INTO ... SELECT ... EMIT, which names a stream that exists and perhaps some of its columns.
  bool inserts = false;
  std::vector<Name> inserted_columns;
  std::vector<ColumnDefinition> columns;
  std::vector<Option> options;
  QueryPtr query;
  std::optional<Name> owner;
};

struct ControlQuery {
  enum class Action : uint8_t { kPause, kResume, kTerminate, kExplain };

  Action action = Action::kPause;
  std::optional<Name> id;  // otherwise all
};

struct PrintTopic {
  Name topic;
  int64_t from_offset = 0;
  std::optional<int64_t> limit;
  // Whether keys and values come as they are, rather than as text. No syntax says so.
  bool as_bytes = false;
};

// INSERT INTO TOPIC
struct Produce {
  Name topic;
  QueryPtr query;
  // Then the name is that of an index of log events.
  bool to_index = false;
};

// ---- The rest ----

struct ShowCreate {
  ObjectKind kind = ObjectKind::kTable;
  QualifiedName name;
};

struct ShowTables {};

// DESCRIBE and SHOW COLUMNS FROM.
struct Describe {
  QualifiedName name;
  QueryPtr query;  // in place of the name
  bool extended = false;
};

// Also RESET.
struct Set {
  Name name;   // in lower case, with any dots; empty for RESET ALL
  Expr value;  // a literal, a parameter or kDefault; a bare word such as `off` is a kString
  bool is_local = false;
};

// SHOW and a setting's name.
struct ShowSetting {
  Name name;  // as in Set
};

// `CALL f(x)` becomes `SELECT f(x)`, but gives no rows.
struct CallProcedure {
  QueryPtr query;
};

struct CreateExtension {
  Name name;
};

// Also a unique one, whose items are then all columns.
struct CreateIndex {
  std::optional<Name> name;
  bool if_not_exists = false;
  bool unique = false;
  QualifiedName table;
  std::vector<OrderItem> items;
};

struct DropIndex {
  QualifiedName name;
};

// A statement that other systems need, and that has nothing to do here.
struct Needless {
  std::string notice;
};

struct Statement;

struct Explain {
  bool analyze = false;
  std::shared_ptr<const Statement> statement;  // never another Explain
  std::vector<Name> idle_options;              // those that ask for what it does not show
};

struct Checkpoint {};

struct Transaction {
  enum class Action : uint8_t {
    kBegin,
    kCommit,
    kRollback,
    kSavepoint,
    kRelease,
    kRollbackTo,
    kSetModes,
    kSetDefaultModes,
  };

  Action action = Action::kBegin;
  std::optional<bool> read_only;
  std::string isolation;  // in lower case; empty if none is given
  // Whether it is the writer from the start.
  bool immediate = false;
  Name savepoint;
};

// What a statement leaves to the server that runs it. Its node is the rest: the query of a cursor, say.
struct Hosting {
  std::string_view command;  // a literal
  std::vector<std::pair<std::string, std::string>> options;
};

struct Statement {
  using Node =
      std::variant<Query, CreateTable, Drop, AlterTable, Insert, Update, Delete, Truncate, CopyFrom, CopyTo,
                   CreateLiveView, CreateView, AlterView, CheckView, ShowCreate, ShowTables, Describe, Set,
                   Explain, Checkpoint, Transaction, Subscribe, ShowSetting, CallProcedure, CreateExtension,
                   CreateIndex, DropIndex, Needless, Optimize, CreateTableView, ModifyView, System,
                   CreateStream, ControlQuery, PrintTopic, Produce, ChangeAccount, ChangeGrants, ShowAccess>;

  Node node;
  Span span;                         // from the first token to the last, without the semicolon
  std::vector<std::string> notices;  // of clauses that have no effect, and are not in the tree
  // Set if it has syntax that only one system has.
  std::optional<Dialect> dialect;
  std::optional<Hosting> hosting;
};

}  // namespace freshet::ast
