#include "task/placement.h"

#include <numeric>

#include "plan/building.h"
#include "task/watermarks.h"

namespace freshet {
namespace {

using Columns = std::vector<size_t>;

constexpr std::string_view kRekeyHint =
    "give the topic that key; CREATE STREAM ... AS SELECT ... PARTITION BY writes such a topic, on which "
    "another stream can be declared";

// Text and its symbol stand for each other.
std::optional<size_t> plain_column(const Expression& value) {
  if (value.name == "cast" && value.type.is_text() && value.arguments[0].type.is_text())
    return plain_column(value.arguments[0]);
  return value.is_column() ? std::optional(value.index) : std::nullopt;
}

bool holds_part(const Columns& part, const Expression& value) {
  const std::optional<size_t> column = plain_column(value);
  return column && std::ranges::count(part, *column) != 0;
}

Placement projected(Placement rows, std::span<const Expression> outputs) {
  for (Columns& part : rows.key) {
    const Columns before = std::exchange(part, {});
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (holds_part(before, outputs[i])) part.push_back(i);
    }
  }
  return rows;
}

// For each part of the placement, the key that it is. Nothing unless all are among them.
std::optional<Columns> keys_placed_by(const Placement& rows, std::span<const Expression> keys,
                                      bool nulls_meet) {
  if (nulls_meet && rows.scatters_nulls) return std::nullopt;
  Columns used;
  for (const Columns& part : rows.key) {
    const auto key = std::ranges::find_if(keys, std::bind_front(holds_part, std::cref(part)));
    if (key == keys.end()) return std::nullopt;
    used.push_back(static_cast<size_t>(key - keys.begin()));
  }
  return used;
}

Columns first_numbers(size_t count) {
  Columns numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

bool encode_alike(const std::optional<TopicKey>& a, const std::optional<TopicKey>& b) {
  if (!a || !b) return !a && !b;
  const bool has_names = a->format.format == RecordFormat::kJson && a->fields.size() > 1;
  return a->format.format == b->format.format && a->format.delimiter == b->format.delimiter &&
         (!has_names || a->fields == b->fields);
}

Placement placement_of_records(const Relation& records) {
  const StreamInfo& info = *records.stream;
  Placement rows{.scatters_nulls = info.role == StreamInfo::Role::kStream, .only_appends = true};
  if (info.key.empty()) return rows;
  rows.key.clear();
  rows.like = {info.topic, info.key_format};
  for (const size_t column : info.key) {
    rows.key.push_back({column});
    rows.like->fields.push_back(records.fields[column]);
  }
  return rows;
}

// What a step's input has of a record's tail.
struct Tail {
  bool has_arrival = false;
  // Only if stream time follows from it.
  std::optional<size_t> time_field;
};

Tail tail_of_side(const Plan& join, size_t side) {
  const auto* records = join.as<StreamJoinStep>();
  if (records == nullptr) return {};
  if (side == 0 || records->right == StreamJoinStep::Right::kStream)
    return {true, join.inputs[side].fields.size() - kRecordTail};
  return {records->right == StreamJoinStep::Right::kTableRecords};
}

class Splitter {
 public:
  Splitter(Placements& known, Sender& sender, const Catalog& catalog, std::string view)
      : known_(known), sender_(sender), catalog_(catalog), view_(std::move(view)) {}

  Result<Placement> place(Plan& plan) {
    if (const auto* scan = plan.as<ScanStep>()) return place_scan(plan, *scan);
    if (plan.inputs.empty())
      return undistributable("it has rows that come from no topic, which every task would give");
    if (plan.as<LimitStep>() != nullptr)
      return undistributable("LIMIT ranks the rows of all partitions")
          .with_hint("keep the top rows of each key, as with DISTINCT ON, or limit when you read the view");
    if (plan.is_one_of<JoinStep, StreamJoinStep>()) return place_join(plan);
    TRY_ASSIGN(Placement rows, place(plan.inputs[0]));
    if (const auto* step = plan.as<ProjectStep>()) return projected(std::move(rows), step->expressions);
    if (const auto* step = plan.as<FilterStep>()) return filtered(plan, step->condition, std::move(rows));
    if (const auto* step = plan.as<WindowStep>()) return place_windows(*step, std::move(rows));
    if (plan.is_one_of<GroupStep, StreamGroupStep>()) return place_groups(plan, std::move(rows));
    if (plan.as<UnionStep>() != nullptr) return place_union(plan, rows);
    if (const auto* step = plan.as<TopStep>()) {
      TRY(gather(plan.inputs[0], rows, step->partition, {}));
      rows.only_appends = false;
    }
    return rows;
  }

  // The removal of a row and its next version may come from two tasks, in any order. So they must meet, and
  // only one may show meanwhile.
  Status settle_keys(Plan& plan, Placement& rows, std::span<const size_t> key) {
    if (!rows.rows_move || key.empty() || rows.gathers(key)) return {};
    TopStep one;
    for (const size_t column : key) one.partition.push_back(column_at(plan, column));
    TRY(gather(plan, rows, one.partition, {}));
    plan = Plan::over(std::move(plan), std::move(one));
    return {};
  }

 private:
  Result<Placement> place_scan(const Plan& plan, const ScanStep& scan) {
    const Relation& relation = *scan.relation;
    const bool is_declared =
        relation.kind == ast::ObjectKind::kTable && relation.stream && relation.stream->has_records();
    const auto found = known_.of_relations.find(fold_name(relation.name));
    if (!is_declared && found == known_.of_relations.end()) {
      return undistributable(concat("no topic fills ", excerpt(relation.name)))
          .with_hint("CREATE MATERIALIZED VIEW ... TO that table fills it from a stream, and comes first");
    }
    std::vector<Expression> columns;
    columns.reserve(scan.columns.size());
    for (const size_t column : scan.columns)
      columns.push_back(Expression::column(column, plan.fields[columns.size()].type));
    Placement rows = projected(is_declared ? placement_of_records(relation) : found->second, columns);
    for (const TimeBound& bound : scan.bounds) rows.only_appends &= !bound.value.reads_clock();
    return rows;
  }

  static Placement filtered(const Plan& plan, const Expression& condition, Placement rows) {
    const Conditions terms = terms_of(condition);
    const auto is_present = [&](size_t column) {
      return std::ranges::count(terms, is_not_null(column_at(plan, column))) != 0;
    };
    for (const Columns& part : rows.key) rows.scatters_nulls &= std::ranges::none_of(part, is_present);
    rows.only_appends &= !condition.reads_clock();
    return rows;
  }

  // An exchange would lose the order that windows need.
  static Result<Placement> place_windows(const WindowStep& step, Placement rows) {
    for (const Window& window : step.windows) {
      if (!keys_placed_by(rows, window.partition, false)) {
        return undistributable("a window's PARTITION BY lacks the key by which its rows are partitioned")
            .at(window.span)
            .with_hint(std::string(kRekeyHint));
      }
    }
    rows.only_appends = false;
    return rows;
  }

  Result<Placement> place_union(Plan& plan, const Placement& first) {
    Placement all{.only_appends = first.only_appends, .rows_move = first.rows_move};
    for (Plan& input : std::span(plan.inputs).subspan(1)) {
      TRY_ASSIGN(const Placement rows, place(input));
      all.only_appends &= rows.only_appends;
      all.rows_move |= rows.rows_move;
    }
    return all;
  }

  Result<Placement> place_groups(Plan& plan, Placement rows) {
    auto* records = plan.as<StreamGroupStep>();
    const std::span<const Expression> keys = records != nullptr
                                                 ? std::span(records->group.keys).first(records->key_count())
                                                 : std::span(plan.as<GroupStep>()->keys);
    if (records == nullptr && keys.empty())
      return undistributable("an aggregate without GROUP BY needs the rows of all partitions")
          .with_hint("group by a key or a bucket of time, and add the groups up when you read the view");
    // Closed windows are in the topic, and would otherwise be state for ever.
    if (records != nullptr && records->is_windowed() && !records->window.retention)
      records->window.retention =
          std::max(records->window.size + records->window.grace.value_or(0), kMicrosPerDay / kMicrosPerMilli);
    Tail tail{.has_arrival = records != nullptr};
    if (records != nullptr && records->is_windowed()) tail.time_field = plan.inputs[0].fields.size() - 2;
    TRY_ASSIGN(const Columns used, gather(plan.inputs[0], rows, keys, tail));
    if (tail.time_field) hold_time(plan.inputs[0], rows.mixers, *tail.time_field);
    Placement groups{.key = {}, .like = std::move(rows.like)};
    for (const size_t key : used) groups.key.push_back({key});
    return groups;
  }

  // Brings the rows of each key together, and gives the keys by which they are then placed. Records without a
  // key are in no group.
  Result<Columns> gather(Plan& plan, Placement& rows, std::span<const Expression> keys, const Tail& tail) {
    if (std::optional<Columns> used = keys_placed_by(rows, keys, !tail.has_arrival)) return std::move(*used);
    Columns all = first_numbers(keys.size());
    TRY(exchange(plan, rows, keys, all, std::nullopt, tail));
    return all;
  }

  Status exchange(Plan& plan, Placement& rows, std::span<const Expression> keys, const Columns& used,
                  const std::optional<TopicKey>& like, const Tail& tail) {
    if (std::ranges::count(types_of(plan.fields), TypeId::kSymbol, &Type::id) != 0) {
      return undistributable("its rows must be repartitioned, and each task has its own codes for a SYMBOL")
          .with_hint("make the column a VARCHAR, or read the stream in place of the table");
    }
    ExchangePlan sent{concat(fold_name(view_), '#', ++exchanges_),
                      {},
                      like,
                      rows.only_appends,
                      tail.has_arrival,
                      tail.time_field};
    if (tail.time_field) {
      hold_time(plan, rows.mixers, *tail.time_field);
      sender_.watermarks[sent.name].upstream = rows.mixers;
    }
    rows = {.key = {}, .like = like, .only_appends = rows.only_appends, .rows_move = !rows.only_appends};
    for (const size_t key : used) {
      sent.keys.push_back(keys[key]);
      const std::optional<size_t> column = plain_column(keys[key]);
      rows.key.push_back(column ? Columns{*column} : Columns{});
    }
    if (like) known_.followed_topics.insert(like->topic);
    if (tail.time_field) rows.mixers = {sent.name};
    add_step(plan, make_exchange_step(std::move(sent), sender_));
    return {};
  }

  void hold_time(Plan& plan, const std::set<std::string>& mixers, size_t time_field) {
    if (!mixers.empty() && sender_.task_count() > 1)
      add_step(plan, make_holding_step({mixers, time_field}, sender_));
  }

  void add_step(Plan& plan, ExchangeStep step) {
    Plan inbox = Plan::scan(catalog_.find(kInbox));
    inbox.as<ScanStep>()->columns = {0, 1, inbox.fields.size() - 1};
    inbox.fields = {inbox.fields[0], inbox.fields[1], inbox.fields.back()};
    plan = Plan::over(std::move(plan), std::move(step));
    plan.inputs.push_back(std::move(inbox));
    plan.time_column.reset();
  }

  // One side stays where it is if it can, and rather the right, which may be a table.
  Status bring_together(Plan& plan, std::array<Placement, 2>& sides) {
    const auto* records = plan.as<StreamJoinStep>();
    const auto* join = plan.as<JoinStep>();
    const std::vector<JoinStep::Key>& pairs = records != nullptr ? records->keys : join->keys;
    if (pairs.empty())
      return undistributable("a join or a subquery has no equality between its sides to partition them by");
    std::array<std::vector<Expression>, 2> keys;
    for (const JoinStep::Key& key : pairs) {
      keys[0].push_back(key.left);
      keys[1].push_back(key.right);
    }
    const bool nulls_meet = std::ranges::any_of(pairs, &JoinStep::Key::nulls_match);
    const std::array used{keys_placed_by(sides[0], keys[0], nulls_meet),
                          keys_placed_by(sides[1], keys[1], nulls_meet)};
    if (used[0] && used[0] == used[1] && encode_alike(sides[0].like, sides[1].like)) {
      if (sides[0].like) known_.pairs.push_back({view_, sides[0].like->topic, sides[1].like->topic});
      return {};
    }
    if (join != nullptr && join->times)
      return undistributable("the sides of an ASOF JOIN are not both partitioned by its key")
          .with_hint(std::string(kRekeyHint));
    const size_t staying = used[1] ? 1 : 0;
    const Columns by = used[staying].value_or(first_numbers(pairs.size()));
    const std::optional<TopicKey> like = used[staying] ? sides[staying].like : std::nullopt;
    for (size_t side = 0; side < 2; ++side) {
      if (side != staying || !used[side])
        TRY(exchange(plan.inputs[side], sides[side], keys[side], by, like, tail_of_side(plan, side)));
    }
    return {};
  }

  Result<Placement> place_join(Plan& plan) {
    std::array<Placement, 2> sides;
    TRY_ASSIGN(sides[0], place(plan.inputs[0]));
    TRY_ASSIGN(sides[1], place(plan.inputs[1]));
    TRY(bring_together(plan, sides));
    const auto* records = plan.as<StreamJoinStep>();
    const auto* join = plan.as<JoinStep>();
    const bool keeps_left =
        records != nullptr ? records->keeps_unmatched[0] : join->kind != JoinStep::Kind::kInner;
    const bool keeps_right =
        records != nullptr ? records->keeps_unmatched[1] : join->kind == JoinStep::Kind::kFull;
    Placement rows = sides[0];
    if (records != nullptr && records->right == StreamJoinStep::Right::kStream) {
      rows.mixers.merge(sides[1].mixers);
      for (size_t side = 0; side < 2; ++side)
        hold_time(plan.inputs[side], rows.mixers, *tail_of_side(plan, side).time_field);
    }
    for (size_t i = 0; i < rows.key.size(); ++i) {
      if (keeps_right) rows.key[i].clear();
      for (const size_t column : keeps_left ? Columns() : sides[1].key[i])
        rows.key[i].push_back(plan.inputs[0].fields.size() + column);
    }
    rows.scatters_nulls |= keeps_right && sides[1].scatters_nulls;
    rows.only_appends = records != nullptr;
    rows.rows_move = records == nullptr && (sides[0].rows_move || sides[1].rows_move);
    return rows;
  }

  Placements& known_;
  Sender& sender_;
  const Catalog& catalog_;
  std::string view_;
  size_t exchanges_ = 0;
};

bool needs_old_rows(const Plan& plan, const Relation& relation, bool is_needed) {
  if (const auto* scan = plan.as<ScanStep>()) return is_needed && scan->relation.get() == &relation;
  const auto* filter = plan.as<FilterStep>();
  if (plan.is_one_of<JoinStep, WindowStep>() || (filter != nullptr && filter->condition.reads_clock())) {
    is_needed = true;
  } else if (plan.is_stream_step() || plan.is_one_of<GroupStep, TopStep, ExchangeStep>()) {
    is_needed = false;
  }
  return std::ranges::any_of(plan.inputs,
                             [&](const Plan& input) { return needs_old_rows(input, relation, is_needed); });
}

}  // namespace

bool Placement::gathers(std::span<const size_t> columns) const {
  return std::ranges::all_of(
      key, [&](const Columns& part) { return std::ranges::find_first_of(part, columns) != part.end(); });
}

Status split_plan(Placements& known, Sender& sender, const Catalog& catalog, const Relation& output,
                  Plan& plan) {
  Splitter splitter(known, sender, catalog, output.name);
  TRY_ASSIGN(Placement rows, splitter.place(plan));
  const Columns key = output.stream         ? output.stream->key
                      : output.keys.empty() ? Columns()
                                            : output.keys[0].columns;
  TRY(splitter.settle_keys(plan, rows, key));
  // Its records then have other times than those that were announced.
  if (output.stream && !output.stream->time_column.empty()) rows.mixers.clear();
  known.of_relations[fold_name(output.name)] = std::move(rows);
  return {};
}

Status place_filled_table(Placements& known, const Catalog& catalog, const Relation& table, Plan plan) {
  for (const Plan* step = &plan; step->as<ScanStep>() == nullptr; step = step->inputs.data()) {
    if (!step->is_one_of<ProjectStep, FilterStep, UnnestStep>())
      return undistributable(
          "a view with TO sees batches of one partition, so it can only filter and project");
  }
  Sender nobody;
  TRY_ASSIGN(Placement rows, Splitter(known, nobody, catalog, table.name).place(plan));
  std::vector<Expression> columns(table.fields.size());
  for (size_t i = 0; i < plan.fields.size(); ++i) {
    const size_t column = *table.find_column(plan.fields[i].name);
    if (value_type(table.fields[column].type) == value_type(plan.fields[i].type))
      columns[column] = column_at(plan, i);
  }
  rows = projected(std::move(rows), columns);
  rows.only_appends = table.keeps_inserted_rows();
  const auto is_split = [&](const UniqueKey& key) { return !rows.gathers(key.columns); };
  if (std::ranges::any_of(table.keys, is_split) ||
      (!table.dedup_keys.empty() && !rows.gathers(table.dedup_keys)))
    return undistributable(
               concat("a key of ", excerpt(table.name), " lacks the key of the stream that fills it"))
        .with_hint(std::string(kRekeyHint));
  if (table.engine || !known.of_relations.emplace(fold_name(table.name), std::move(rows)).second)
    return undistributable("a table can have no ENGINE, and only one view that fills it");
  return {};
}

bool needs_old_rows(const Plan& plan, const Relation& relation) {
  return needs_old_rows(plan, relation, false);
}

Error undistributable(std::string_view reason) {
  return fail(ErrorCode::kUnsupported, "this cannot be distributed over partitions: ", reason);
}

}  // namespace freshet
