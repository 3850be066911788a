// A record's value is the sender's partition, and then the removed and the added rows, each after a flag that
// says whether there are any.
#include "task/exchange.h"

#include <numeric>

#include "base/bytes.h"
#include "column/key_table.h"
#include "exec/row_filter.h"

namespace freshet {
namespace {

// Brokers take about twice this by default.
constexpr size_t kFullExchangeRecord = size_t{512} << 10;

class ExchangeFlow final : public Flow {
 public:
  ExchangeFlow(FlowContext& context, Flow& input, Flow& inbox, ExchangePlan plan, Sender& sender)
      : Flow(input.field_types(), plan.only_appends ? 1 : input.identity_width() + 1),
        context_(context),
        input_(input),
        inbox_(inbox),
        plan_(std::move(plan)),
        sender_(sender),
        keys_(context.runtime, plan_.keys) {
    if (!plan_.like) return;
    std::vector<size_t> columns(plan_.keys.size());
    std::iota(columns.begin(), columns.end(), 0);
    key_codec_.emplace(memory(), plan_.like->format, plan_.like->fields, std::move(columns));
  }

  Status run(const Round& round, const Emit& emit) override {
    TRY(input_.run(round, [this](const Update& update) { return send(update); }));
    return inbox_.run(round, [&](const Update& update) -> Status {
      const Batch& records = update.added;
      for (size_t row = 0; row < records.rows; ++row) {
        if (records.columns[0].is_null(row) || records.columns[1].is_null(row) ||
            records.columns[0].text(row) != plan_.name)
          continue;
        TRY(receive(records.columns[1].text(row), records.columns[2].values<int64_t>()[row], emit));
      }
      return {};
    });
  }

  // Where no row leaves, nothing asks for a replay, and so groups and top rows can keep their small states.
  bool can_replay() const override { return plan_.only_appends; }

 private:
  // The removed or the added rows.
  struct Side {
    Side(Memory& memory, std::span<const Type> types)
        : partitions(memory), order(memory), rows(memory, types), last(memory, TypeId::kInt64) {}

    // Takes those of a partition from `order`. Partitions are asked for from the least on.
    Selection take(uint32_t partition) {
      const size_t first = taken;
      while (taken < order.size() && partitions[order[taken]] == partition) ++taken;
      return Selection(order).subspan(first, taken - first);
    }
    uint32_t next_partition() const { return taken < order.size() ? partitions[order[taken]] : UINT32_MAX; }

    Buffer<uint32_t> partitions;
    Buffer<uint32_t> order;
    size_t taken = 0;
    Chunk rows;
    // The column of the identity that is not sent.
    Column last;
    std::vector<Vector> vectors;
  };

  Memory& memory() const { return context_.runtime.memory; }
  std::span<const Type> sent_types() const { return types().first(types().size() - 1); }

  Status route(const Batch& rows, Side& side) {
    side.taken = 0;
    TRY_ALLOC(side.partitions.resize(rows.rows) && side.order.resize(rows.rows) && prints_.resize(rows.rows));
    if (rows.rows == 0) return {};
    TRY_ASSIGN(const Batch keys, keys_.evaluate(rows));
    const uint32_t count = sender_.partition_counts.find(plan_.like ? plan_.like->topic : kInbox)->second;
    if (!key_codec_) fingerprint_keys(keys.columns, rows.rows, prints_.data());
    std::vector<uint32_t> starts(count + 1);
    for (size_t row = 0; row < rows.rows; ++row) {
      side.partitions[row] = key_codec_ ? partition_of_key(key_codec_->encode(keys, row).value_or(""), count)
                                        : static_cast<uint32_t>(((prints_[row] >> 32U) * count) >> 32U);
      ++starts[side.partitions[row] + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (uint32_t row = 0; row < rows.rows; ++row) side.order[starts[side.partitions[row]]++] = row;
    return {};
  }

  Status send(const Update& update) {
    if (sender_.outbox == nullptr || update.expired) return {};
    if (plan_.time_field && update.added.rows != 0) {
      const std::span times(update.added.columns[*plan_.time_field].values<int64_t>(), update.added.rows);
      int64_t& own = sender_.watermarks[plan_.name].own;
      own = std::max(own, std::ranges::max(times));
    }
    TRY(route(update.removed, removed_));
    TRY(route(update.added, added_));
    while (true) {
      const uint32_t partition = std::min(removed_.next_partition(), added_.next_partition());
      if (partition == UINT32_MAX) return {};
      TRY(send_to(partition, update, removed_.take(partition), added_.take(partition)));
    }
  }

  Status encode(const Batch& rows, Selection chosen, Side& side) {
    TRY_ALLOC(bytes_.push(chosen.empty() ? 0 : 1));
    if (chosen.empty()) return {};
    side.rows.clear();
    TRY_ALLOC(side.rows.append(rows, chosen));
    return encode_rows(side.rows.batch(), bytes_);
  }

  // Both sides share a record if they fit, so that a changed row is never seen to be missing.
  Status send_to(uint32_t partition, const Update& update, Selection removed, Selection added) {
    bytes_.clear();
    ByteWriter writer(bytes_);
    writer.varint(sender_.partition);
    TRY_ALLOC(writer.ok());
    TRY(encode(update.removed, removed, removed_));
    TRY(encode(update.added, added, added_));
    const size_t half = (removed.size() + added.size()) / 2;
    if (bytes_.size() <= kFullExchangeRecord || half == 0) {
      return sender_.outbox->add(sender_.inbox_topic, static_cast<int32_t>(partition),
                                 {plan_.name, std::string_view(bytes_.data(), bytes_.size())},
                                 sender_.outbox->step_time());
    }
    const size_t early = std::min(half, removed.size());
    TRY(send_to(partition, update, removed.first(early), added.first(half - early)));
    return send_to(partition, update, removed.subspan(early), added.subspan(half - early));
  }

  Result<Batch> decode(std::string_view& bytes, int64_t from, int64_t arrival, Side& side) {
    if (bytes.empty()) return damaged_page();
    const bool has_rows = bytes.front() != 0;
    bytes.remove_prefix(1);
    if (!has_rows) return Batch{};
    side.rows.clear();
    side.last.clear();
    TRY_ASSIGN(const size_t count, decode_rows(bytes, UINT32_MAX, side.rows));
    auto* ids = side.last.extend<int64_t>(count);
    TRY_ALLOC(ids);
    for (size_t row = 0; row < count; ++row) ids[row] = plan_.only_appends ? context_.next_id++ : from;
    if (plan_.has_arrival) std::fill_n(side.rows[width() - 1].values<int64_t>(), count, arrival);
    const std::span<const Vector> columns = side.rows.batch().columns;
    side.vectors.assign(columns.begin(), columns.end());
    side.vectors.push_back(side.last.vector());
    return Batch{side.vectors, count};
  }

  Status receive(std::string_view bytes, int64_t arrival, const Emit& emit) {
    ByteReader reader(bytes);
    const auto from = static_cast<int64_t>(reader.varint(UINT32_MAX));
    bytes = reader.rest();
    const Result<Batch> removed = decode(bytes, from, arrival, removed_);
    Result<Batch> added = removed ? decode(bytes, from, arrival, added_) : removed;
    if (added) return emit({*removed, *added});
    if (added.error().code() == ErrorCode::kMemory) return std::move(added.error());
    return fail(ErrorCode::kData, "the repartition topic has a record that no task has written");
  }

  FlowContext& context_;
  Flow& input_;
  Flow& inbox_;
  ExchangePlan plan_;
  Sender& sender_;
  Evaluator keys_;
  std::optional<PartCodec> key_codec_;
  Buffer<uint64_t> prints_{memory()};
  Buffer<char> bytes_{memory()};
  Side removed_{memory(), sent_types()};
  Side added_{memory(), sent_types()};
};

}  // namespace

ExchangeStep make_exchange_step(ExchangePlan plan, Sender& sender) {
  for (Expression& key : plan.keys) key.move_to({});
  return {std::make_shared<PlannedExchange<ExchangeFlow, ExchangePlan>>(std::move(plan), sender)};
}

}  // namespace freshet
