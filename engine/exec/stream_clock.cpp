#include "exec/stream_clock.h"

namespace freshet {

StatePart SavedNumbers::state_part() {
  const auto encode = [this](size_t /*first*/, size_t /*end*/, Buffer<char>& bytes) -> Result<size_t> {
    ByteWriter writer(bytes);
    for (const int64_t number : saved_) writer.signed_varint(number);
    TRY_ALLOC(writer.ok());
    return 1;
  };
  const auto decode = [this](std::string_view bytes, size_t /*most*/) -> Result<size_t> {
    ByteReader reader(bytes);
    for (size_t i = 0; i < saved_.size(); ++i)
      *numbers_[i] = saved_[i] = reader.signed_varint(-1, INT64_MAX / 4);
    if (!reader.ok()) return damaged_page();
    return 1;
  };
  return {[this, encode](DataFiles& files) {
            for (size_t i = 0; i < saved_.size(); ++i) {
              if (std::exchange(saved_[i], *numbers_[i]) != *numbers_[i]) pages_.touch(0);
            }
            return pages_.save(files, 1, encode);
          },
          [this, decode](std::span<const Block> pages, const Round& /*round*/) {
            return pages_.load(pages, decode);
          }};
}

std::vector<int64_t*> StreamClock::numbers() {
  std::vector<int64_t*> saved{&time_, &time_at_arrival_, &arrival_, &late_};
  if (limit_ != INT64_MAX) saved.insert(saved.end(), {&limit_, &seen_});
  return saved;
}

void StreamClock::follow(const Round& round) {
  if (limit_ != INT64_MAX) {
    limit_ = *context_.time_limit;
    time_at_arrival_ = std::max(time_at_arrival_, std::min(seen_, limit_));
    time_ = std::max(time_, time_at_arrival_);
  }
  const int64_t quiet_millis = (round.now / kMicrosPerMilli) - (arrival_ / kMicrosPerMilli);
  if (idle_millis_ != 0 && time_ >= 0 && quiet_millis >= idle_millis_)
    time_ = std::max(time_, time_at_arrival_ + quiet_millis);
  report_late();
}

int64_t StreamClock::next_change(int64_t due, std::optional<int64_t> until) const {
  if (idle_millis_ == 0 || due == INT64_MAX) return INT64_MAX;
  const int64_t time =
      ((arrival_ / kMicrosPerMilli) + std::max(idle_millis_, due - time_at_arrival_)) * kMicrosPerMilli;
  if (!until) return time;
  return time <= *until ? *until : INT64_MAX;
}

StatePart StreamClock::state_part() {
  return after_loading(saved_.state_part(), [this] {
    report_late();
    return Status();
  });
}

StatePart after_loading(StatePart part, std::function<Status()> action) {
  part.load = [load = std::move(part.load), action = std::move(action)](std::span<const Block> pages,
                                                                        const Round& round) {
    return load(pages, round).and_then(action);
  };
  return part;
}

}  // namespace freshet
