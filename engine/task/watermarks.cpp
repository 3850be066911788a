// An announcement's key is the exchange's name and "@". Its value is the sender's partition and its time.
#include "task/watermarks.h"

#include "base/bytes.h"
#include "exec/stream_clock.h"

namespace freshet {
namespace {

// Each costs a record for every task.
constexpr int64_t kMicrosBetweenAnnouncements = kMicrosPerSecond;
constexpr int64_t kQuietMicros = 3 * kMicrosPerSecond;

class HoldingFlow final : public Flow {
 public:
  HoldingFlow(FlowContext& context, Flow& input, Flow& inbox, const HoldingPlan& plan, Sender& sender)
      : Flow(input.field_types(), input.identity_width()),
        context_(context),
        input_(input),
        inbox_(inbox),
        time_field_(plan.time_field),
        sender_(sender) {
    for (const std::string& name : plan.exchanges) announced_[name].resize(sender.task_count(), -1);
    saved_.emplace(context.runtime.memory, numbers());
    report();
  }

  Status run(const Round& round, const Emit& emit) override {
    TRY(input_.run(round, [&](const Update& update) {
      const Batch& rows = update.added;
      for (size_t row = 0; row < rows.rows; ++row)
        seen_ = std::max(seen_, rows.columns[time_field_].values<int64_t>()[row]);
      return emit(update);
    }));
    TRY(inbox_.run(round, [this](const Update& update) {
      for (size_t row = 0; row < update.added.rows; ++row) take(update.added, row);
      return Status();
    }));
    report();
    return {};
  }

  void list_state(std::vector<StatePart>& parts) override {
    parts.push_back(after_loading(saved_->state_part(), [this] {
      report();
      return Status();
    }));
  }

 private:
  std::vector<int64_t*> numbers() {
    std::vector<int64_t*> all{&seen_};
    for (auto& [name, times] : announced_) {
      for (int64_t& time : times) all.push_back(&time);
    }
    return all;
  }

  void take(const Batch& records, size_t row) {
    if (records.columns[0].is_null(row) || records.columns[1].is_null(row)) return;
    const std::string_view key = records.columns[0].text(row);
    const auto found = key.ends_with('@') ? announced_.find(key.substr(0, key.size() - 1)) : announced_.end();
    if (found == announced_.end()) return;
    ByteReader reader(records.columns[1].text(row));
    int64_t& time = found->second[static_cast<size_t>(reader.varint(found->second.size() - 1))];
    time = std::max(time, reader.signed_varint(0, kMaxTimestamp));
  }

  void report() {
    int64_t limit = INT64_MAX;
    for (const auto& [name, times] : announced_) {
      Watermark& mark = sender_.watermarks[name];
      mark.is_awaited = true;
      mark.least = std::ranges::min(times);
      mark.greatest = std::max({mark.greatest, std::ranges::max(times), seen_});
      limit = std::min(limit, mark.least);
    }
    context_.time_limit = limit;
  }

  FlowContext& context_;
  Flow& input_;
  Flow& inbox_;
  size_t time_field_;
  Sender& sender_;
  // By exchange and sender.
  std::map<std::string, std::vector<int64_t>, std::less<>> announced_;
  int64_t seen_ = -1;
  std::optional<SavedNumbers> saved_;
};

void follow_others(Watermark& mark, int64_t now, bool is_at_end) {
  if (is_at_end && (now >= mark.pending_since + kQuietMicros || now < mark.pending_since))
    mark.own = std::max(mark.own, mark.pending);
  if (mark.pending > mark.own) return;
  mark.pending = mark.greatest;
  mark.pending_since = now;
}

Status announce(Sender& sender, const std::string& name, int64_t time) {
  Buffer<char> bytes(sender.outbox->memory());
  ByteWriter writer(bytes);
  writer.varint(sender.partition);
  writer.signed_varint(time);
  TRY_ALLOC(writer.ok());
  const std::string key = name + '@';
  // With the earliest timestamp, a host that merges topics by time does not keep it waiting.
  for (uint32_t task = 0; task < sender.task_count(); ++task) {
    TRY(sender.outbox->add(sender.inbox_topic, static_cast<int32_t>(task),
                           {key, std::string_view(bytes.data(), bytes.size())}, 0));
  }
  return {};
}

}  // namespace

ExchangeStep make_holding_step(HoldingPlan plan, Sender& sender) {
  return {std::make_shared<PlannedExchange<HoldingFlow, HoldingPlan>>(std::move(plan), sender)};
}

Status announce_times(Sender& sender, int64_t now, bool is_at_end) {
  for (auto& [name, mark] : sender.watermarks) {
    if (!mark.is_awaited) continue;
    follow_others(mark, now, is_at_end);
    int64_t time = mark.own;
    for (const std::string& earlier : mark.upstream) {
      Watermark& before = sender.watermarks[earlier];
      before.greatest = std::max(before.greatest, mark.greatest);
      time = std::min(time, before.least);
    }
    if (time <= mark.announced ||
        (now >= mark.announced_at && now < mark.announced_at + kMicrosBetweenAnnouncements))
      continue;
    TRY(announce(sender, name, time));
    mark.announced = time;
    mark.announced_at = now;
  }
  return {};
}

}  // namespace freshet
