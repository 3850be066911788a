// Functions with state: aggregates, and window functions that follow a key's rows in order.
//
// A function object is immutable. Its states live with the operator, in records that hold the states of
// several functions side by side. A state is aligned to 8, is empty when all its bytes are zero, may be
// moved bytewise, and keeps whatever else it needs in the operator's pool.
// Every call covers a batch, so no row pays for a virtual call.
#pragma once

#include <memory>
#include <optional>

#include "base/bytes.h"
#include "base/pool.h"
#include "column/sort.h"
#include "function/scalar.h"

namespace freshet {

// One function's state for each row of a batch. Rows may share a record.
struct States {
  char* const* records;
  size_t offset;
  size_t rows;
  Pool& pool;

  template <class State>
  State& at(size_t row) const {
    return *reinterpret_cast<State*>(records[row] + offset);
  }
};

// How a key's frame moves when a row arrives. The row joins the back of the key's queue. Then `entering`
// rows, the oldest that are not yet in the frame, enter it, and then its `leaving` oldest rows leave it.
struct FrameMove {
  uint32_t entering;
  uint32_t leaving;
};

// How many of a key's rows are in its frame, and how many wait to enter it.
struct FrameRows {
  uint64_t entered = 0;
  uint64_t waiting = 0;
};

// Rows in window order, for WindowFunction::advance().
struct WindowRows {
  States states;
  std::span<const Vector> arguments;
  // The ordering timestamp, or any number that is equal just among peers.
  const int64_t* order;
  // 1 where the state is emptied before the row; null if it never is.
  const uint8_t* resets;
  // Null if each row enters at once and none leaves; a given state always or never gets moves.
  const FrameMove* moves;
  // 1 for rows that only build up the state: their results may be anything, and must not fail. May be null.
  const uint8_t* unwanted = nullptr;
};

// Rows from `begin` up to `end` of a sorted input; empty unless begin < end.
struct FrameRange {
  uint32_t begin;
  uint32_t end;

  bool operator==(const FrameRange& other) const = default;
};

// The frame of each row of a sorted input. Their ends may move back, though each such move costs a frame's
// rows.
struct Frames {
  std::span<const FrameRange> ranges;
  // The rows that each frame leaves out, which lie around its own row. Empty if none does.
  std::span<const FrameRange> gaps;
  // Whether a frame keeps its own row, though that is in the gap.
  bool keeps_own_row = false;
};

class WindowFunction {
 public:
  virtual ~WindowFunction() = default;

  // The bytes of a state for advance(); a multiple of 8.
  virtual size_t window_state_bytes() const = 0;
  // Takes each row in turn and appends its result.
  virtual Status advance(const WindowRows& rows, Column& results) const = 0;
  // Gives a state's storage back to the pool and leaves it empty.
  virtual void release_window_state(char* state, Pool& pool) const = 0;

  // Portable bytes that start with the version of this function's state.
  virtual void save_window_state(const char* state, ByteWriter& writer) const = 0;
  // Fills an empty state from any bytes. False means no memory, and damage fails the reader; after either,
  // the state is fit only to be released.
  [[nodiscard]] virtual bool load_window_state(char* state, ByteReader& reader, Pool& pool) const = 0;
  // Whether a loaded state has the rows that its frame will move. If not, it must not be given moves.
  virtual bool window_state_fits(const char* /*state*/, FrameRows /*rows*/) const { return true; }
};

// Results depend only on which rows are in the state, never on how they got there.
class Aggregate : public WindowFunction {
 public:
  // The bytes of a state for the calls below; a multiple of 8.
  virtual size_t state_bytes() const = 0;
  virtual Status add(const States& states, std::span<const Vector> arguments) const = 0;
  // Whether retract() takes back any added row, in any order. Otherwise it gives kUnsupported.
  virtual bool can_retract() const = 0;
  virtual Status retract(const States& states, std::span<const Vector> arguments) const = 0;
  // Takes back added rows where it can. Where a row may have shaped the state, it sets the row's flag in
  // `lost`, and that state must be released and computed again. It clears no flag.
  virtual Status try_retract(const States& states, std::span<const Vector> arguments, uint8_t* lost) const {
    if (can_retract()) return retract(states, arguments);
    std::fill_n(lost, states.rows, 1);
    return {};
  }
  // Adds each source's rows to its target, as if they came after the target's own.
  virtual Status merge(const States& targets, const States& sources) const = 0;
  // If the aggregate needs arrivals: gives the state's rows new ones in the same order, from `next` on.
  virtual Status renumber(char* /*state*/, int64_t& /*next*/, Pool& /*pool*/) const { return {}; }
  // Appends a result for each state, and leaves the states as they are.
  virtual Status finish(const States& states, Column& results) const = 0;
  virtual void release(const States& states) const = 0;
  // Aggregates that give the same one here keep the same states, and differ only in finish().
  virtual const Aggregate* state_keeper() const { return this; }

  // Portable bytes that start with the version of this aggregate's state.
  virtual Status serialize(const char* state, Buffer<char>& bytes) const = 0;
  // Fills an empty state, and drops what it read from `bytes`. Damaged bytes give kData.
  virtual Status deserialize(std::string_view& bytes, char* state, Pool& pool) const = 0;

  // Appends a result for each frame, for windows that look ahead. Frame i belongs to row i.
  virtual Status over_frames(std::span<const Vector> arguments, const Frames& frames, Pool& pool,
                             Column& results) const = 0;
};

// How a window function relates to its window.
enum class WindowRole : uint8_t {
  kFramed,   // an aggregate of the frame; first_value, last_value and nth_value too
  kRanking,  // row_number, rank, dense_rank: all earlier rows, whatever the frame
  kLag,      // the row `distance` back, whatever the frame
  kLead,     // the row `distance` ahead: lag, to be run over the rows in reverse
  kDecay,    // EMA and VWEMA: all earlier rows; no frame is allowed
  // These need the size of the partition. The operator computes them; they have no function object.
  kPercentRank,
  kCumeDist,
  kNtile,  // `distance` buckets
  kShift,  // lag or lead with an offset for each row, as its second input; `distance` is -1 or 1
};

// A key of the ORDER BY within a call, or of its WITHIN GROUP.
struct OrderArgument {
  Argument argument;
  SortDirection direction;
};

struct StatefulCall {
  std::string_view name;                // in lower case
  std::span<const Argument> arguments;  // none for count(*)
  bool ignore_nulls = false;
  // Whether the frame is anything but "all rows so far": rows leave it, or enter it late or early.
  // Only then may advance() get moves or over_frames() be called.
  bool moving_frame = false;
  // Whether the window is ordered by a TIMESTAMP_NS.
  bool in_nanoseconds = false;
  bool distinct = false;
  bool from_last = false;
  bool within_group = false;
  std::span<const OrderArgument> order;
  // bind_window_function() sets this.
  bool in_window = false;
  // The constants of quantile(0.9)(x).
  std::span<const Argument> parameters;
  // Whether a FILTER or an -If leaves rows out. The conditions are not among the arguments.
  bool filtered = false;
};

struct StatefulFunction {
  // Inputs that are no argument: the BIGINT 0, and the designated timestamp if there is one, or else 0.
  static constexpr size_t kZeroInput = SIZE_MAX;
  static constexpr size_t kTimeInput = SIZE_MAX - 1;

  // Which of the call's arguments, followed by its order's keys, the function reads per row, and the type
  // that each must be cast to. Constants such as lag's distance are left out.
  std::vector<size_t> inputs;
  std::vector<Type> parameters;
  Type result;
  std::shared_ptr<const WindowFunction> function;
  // The same object as `function`, if the role is kFramed.
  const Aggregate* aggregate = nullptr;
  WindowRole role = WindowRole::kFramed;
  int64_t distance = 0;
  // Whether `order` must be real timestamps, as for an EMA that decays with time.
  bool needs_time = false;
  // Whether it takes one more input after those above: a BIGINT that breaks ties by arrival. Rows that tie in
  // that too are told apart by their values.
  bool needs_arrival = false;
  // In place of that in a window: the result depends on the order of rows within the frame.
  bool follows_window_order = false;
  // Whether it needs no help to honour DISTINCT.
  bool handles_distinct = false;
  // The input whose NULL makes an aggregate skip the row.
  size_t filtered_input = 0;
  // For GROUP BY, if `aggregate` cannot retract: one with the same inputs and results that can, at the price
  // of keeping the rows' values.
  std::shared_ptr<const Aggregate> retracting;
  // Whether `aggregate` keeps the values too, and suits only groups that are read once.
  bool prefers_retracting = false;
};

// For GROUP BY.
Result<StatefulFunction> bind_aggregate(const StatefulCall& call);
// For OVER: the aggregates, and the functions that only windows have.
Result<StatefulFunction> bind_window_function(const StatefulCall& call);

// An aggregate's name, which is: base {If} [State | Merge | MergeState] {If}.
struct AggregateName {
  std::string_view base;
  // Up to its State or Merge: the function that the type of its states names.
  std::string_view function;
  size_t inner_conditions = 0;
  bool merges = false;
  bool gives_state = false;
  size_t outer_conditions = 0;

  // How many of a call's last arguments are conditions.
  size_t conditions() const { return outer_conditions + (merges ? 0 : inner_conditions); }
};
// Nothing unless it is an aggregate's.
std::optional<AggregateName> split_aggregate_name(std::string_view name);

// What the caller must make of the only argument of an aggregate, before binding it.
enum class Preparation : uint8_t {
  kNone,
  kNullIfFalse,
  kNullIfNan,
  kList,  // of that one value
  kListUnlessNull,
};
Preparation preparation_of(std::string_view base_name);

bool is_aggregate(std::string_view name);
// Every name that bind_window_function() knows.
std::vector<std::string_view> window_function_names();

}  // namespace freshet
