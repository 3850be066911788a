// The logical plan of a query: a tree of steps.
#pragma once

#include <variant>

#include "catalog/catalog.h"
#include "function/bucket_steps.h"
#include "plan/window.h"
#include "time/calendar.h"

namespace freshet {

// A limit on the designated timestamp, evaluated once a run.
struct TimeBound {
  Expression value;
  bool upper = false;
  bool inclusive = true;
};

// `column op value`, which a later filter asks of every row. It lets a scan skip whole segments.
struct ScanTest {
  size_t column = 0;  // of the relation
  std::string op;
  Expression value;  // uniform
};

// The values that a later filter asks of the columns of one of the relation's keys.
struct KeyLookup {
  size_t key = 0;
  std::vector<Expression> values;  // uniform
};

struct ScanStep {
  std::shared_ptr<Relation> relation;
  std::vector<size_t> columns;  // may include the row id
  std::vector<TimeBound> bounds;
  std::vector<ScanTest> tests;
  bool reverse = false;
  std::optional<KeyLookup> lookup;
  // Whether it gives the rows that are past an engine's TTL, and have not been removed yet.
  bool with_expired = false;
  // Set within a plain view, whose reader needs no permission on the relation.
  bool is_vouched_for = false;

  void start_at(int64_t time) {
    bounds.push_back({Expression::constant(Value::integer(time, relation->time_scale().type()))});
  }
};

// Each cell has its column's type.
struct ValuesStep {
  size_t rows = 0;
  // Row by row. Almost all are constants, so they are kept apart from the few that are not.
  std::vector<Value> cells;
  std::vector<std::pair<size_t, Expression>> computed;
};

struct SeriesStep {
  std::vector<Expression> arguments;  // start, stop, step
};

struct SystemStep {
  std::function<ValueRows()> rows;
  std::string name;
};

struct FilterStep {
  Expression condition;
};

struct ProjectStep {
  std::vector<Expression> expressions;
};

// Gives each row once for each element of its array, and adds that element and its place, from 1.
struct UnnestStep {
  Expression array;
};

// Gives the keys, then the aggregates. DISTINCT is this with no aggregates.
// Once optimised, it may be given a second input of saved groups, each once, to start from.
struct GroupStep {
  std::vector<Expression> keys;
  std::vector<StatefulExpression> aggregates;
  // Set if the query did not ask for it: it only makes one row of those that a subquery finds for a key.
  bool looks_up = false;
  // Then it gives saved groups: the keys, and a BLOB of states.
  bool saves = false;
};

// Adds a column for each call, and keeps the order of the rows. It holds either streaming windows that have
// the same partition, or one window that needs sorting.
struct WindowStep {
  std::vector<Window> windows;
};

// With no keys and reversed ties, it just reverses the rows.
struct SortStep {
  std::vector<SortKey> keys;  // columns
  bool reverse_ties = false;
  // Uniform expressions. If there are any, only as many rows as their sum are needed.
  std::vector<Expression> needed;
  // Set if the query did not ask for it: it only settles the ties of the window above.
  bool settles_ties = false;
  // Set if it makes its key the designated timestamp, by which no stored rows are in order.
  bool designates = false;
  // Whether the rows come in order of the first key, so that those which are needed come early.
  bool starts_in_order = false;
};

struct LimitStep {
  // Uniform BIGINT expressions; NULL means no limit, or no offset.
  Expression count;
  Expression offset;
};

// Keeps the best rows of each partition, in the order in which they came. DISTINCT ON and LATEST ON are this.
struct TopStep {
  std::vector<Expression> partition;
  std::vector<SortKey> order;
  uint64_t count = 1;
  // Whether the later of two rows that tie is the better.
  bool reverse_ties = false;
};

// Of two inputs. A right join is a left join with its inputs swapped, and a cross join has no keys.
struct JoinStep {
  enum class Kind : uint8_t {
    // These give the left fields, then the right.
    kInner,
    kLeft,
    kFull,
    kAsof,  // a left join to the last right row, by time and then arrival, that is not after the left one
    // These give the left fields alone.
    kSemi,
    kAnti,
    // The left fields, and whether the row has a match; never NULL.
    kMark,
  };

  // Each side is over its own input, and both have the same type.
  struct Key {
    Expression left;
    Expression right;
    bool nulls_match = false;
  };

  Kind kind = Kind::kInner;
  std::vector<Key> keys;
  // What else a match needs, over the left fields and then the right. For kAsof, the one candidate is tested.
  std::optional<Expression> residual;
  // For kAsof: the times, as columns of the two inputs. A NULL time matches nothing.
  std::optional<Key> times;
  bool strictly_before = false;

  bool gives_right() const { return kind <= Kind::kAsof; }
  std::vector<Expression> right_keys() const;
};

// UNION ALL: each input in turn. All have the plan's types.
struct UnionStep {};

// Adds missing buckets, for every key. Its input has the bucket, in order, then the keys, and then a column
// for each filler. Rows outside the range just pass. It cannot be maintained.
struct FillStep {
  struct Filler {
    enum class Kind : uint8_t {
      kNull,
      kConstant,
      kLinear,
      kPrevious,
      kLastKnown,  // the last value that is not NULL; it replaces a row's own NULL too
      kNext,       // the value of the key's first row in a later bucket, even where it has a row in this one
    };

    Kind kind = Kind::kNull;
    Value constant;
  };

  // The buckets that start before `end`.
  struct Range {
    BucketSteps steps;
    int64_t end = 0;
  };

  std::string_view asked_by;         // for messages
  std::vector<Expression> settings;  // uniform
  // From their values, and from the span of the input's buckets unless it is empty.
  std::function<Result<Range>(std::span<const Value>, std::optional<Period>)> range;
  std::vector<Filler> fillers;
};

// The next four are for persistent and push queries, and only a dataflow runs them. Their inputs are records,
// which only come, unless said otherwise. Lengths of time are in milliseconds.

// As a GroupStep whose keys and inputs are columns, and then a filter. With a window, the last two keys are
// not read, and become its bounds. The input ends with ROWTIME and the arrival.
struct StreamGroupStep {
  GroupStep group;
  std::optional<Expression> having;
  ast::StreamWindow window;  // with its grace
  bool emits_final = false;
  int64_t idle_timeout = 0;

  bool is_windowed() const { return window.kind != ast::StreamWindow::Kind::kNone; }
  bool has_sessions() const { return window.kind == ast::StreamWindow::Kind::kSession; }
  size_t key_count() const { return group.keys.size() - (is_windowed() ? 2 : 0); }
  // The bound by which its rows are stored and retained.
  size_t time_field() const { return key_count() + (has_sessions() ? 1 : 0); }
};

// Gives the left fields, the right ones and a record's tail. Both inputs end with such a tail, unless the
// right one is a table.
struct StreamJoinStep {
  enum class Right : uint8_t {
    kStream,
    kTableRecords,  // each takes the place of the last with its key
    kTable,         // any plan; its changes come before the left rows of the same commit
  };
  Right right = Right::kStream;
  std::vector<JoinStep::Key> keys;
  // Whether the unmatched rows of each side are given.
  std::array<bool, 2> keeps_unmatched{};
  ast::Within within;
  int64_t started = 0;  // as in StreamInfo
  int64_t idle_timeout = 0;
};

// Makes records of the changes of any plan: a tombstone for each key that has gone, and then the new rows.
struct ChangeRecordsStep {
  std::vector<size_t> key;
};

// Puts the records of its inputs in one order, with arrivals that never fall.
struct AppendStep {
  // Then a record's arrival is its id.
  bool counts = false;
};

class Exchange;

// In a task: sends the rows of its first input to the tasks that have their keys, and gives those that have
// come in its second.
struct ExchangeStep {
  std::shared_ptr<const Exchange> exchange;
};

struct Plan {
  using Step =
      std::variant<ScanStep, ValuesStep, SeriesStep, SystemStep, FilterStep, ProjectStep, GroupStep,
                   WindowStep, SortStep, LimitStep, TopStep, JoinStep, UnionStep, FillStep, UnnestStep,
                   StreamGroupStep, StreamJoinStep, ChangeRecordsStep, AppendStep, ExchangeStep>;

  Step step;
  std::vector<Plan> inputs;
  std::vector<Field> fields;
  // A designated timestamp by which the rows are in order, with ties in order of arrival.
  std::optional<size_t> time_column;

  // A step over `input`, at first with the same fields and order.
  static Plan over(Plan input, Step step);
  static Plan scan(std::shared_ptr<Relation> relation);
  // Without its hidden fields.
  static Plan scan_shown(std::shared_ptr<Relation> relation);
  static Plan project(Plan input, std::vector<Expression> expressions,
                      std::span<const std::string> names = {});
  // A fixed table.
  static Plan of_values(std::vector<Field> fields, const ValueRows& rows);

  template <class T>
  T* as() {
    return std::get_if<T>(&step);
  }
  template <class T>
  const T* as() const {
    return std::get_if<T>(&step);
  }
  template <class... Steps>
  bool is_one_of() const {
    return (std::holds_alternative<Steps>(step) || ...);
  }

  // The step at the far end of its first inputs, which must be a scan.
  ScanStep& leftmost_scan();
  const ScanStep& leftmost_scan() const;

  bool is_stream_step() const {
    return is_one_of<StreamGroupStep, StreamJoinStep, ChangeRecordsStep, AppendStep>();
  }
  bool has_stream_step() const {
    return is_stream_step() || std::ranges::any_of(inputs, &Plan::has_stream_step);
  }
  // A reference to each of the fields.
  std::vector<Expression> columns() const;

  // As Expression::move_to(), for the whole tree.
  void move_to(Span span);

  // Visits the expressions of this step alone. Those of a join are not all over the same input.
  void for_each_expression(const std::function<void(Expression&)>& visit);
};

}  // namespace freshet
