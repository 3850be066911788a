#include "kafka/changelog.h"

#include <charconv>
#include <sstream>

namespace freshet::cli::kafka {
namespace {

constexpr std::string_view kMilestoneKey = "milestone";
constexpr std::string_view kMilestoneHeading = "freshet-milestone-1";
// Brokers take about twice this by default.
constexpr uint64_t kLongestStretch = uint64_t{512} << 10;
constexpr uint64_t kRecordOverhead = 100;
// No less is worth a sweep, or makes a step of one.
constexpr uint64_t kLeastSweptBytes = uint64_t{4} << 20;

std::string_view text_at(const void* bytes, size_t length) {
  return {static_cast<const char*>(bytes), length};
}

}  // namespace

// The names of topics and of files have no spaces.
std::string Milestone::text() const {
  std::ostringstream lines;
  lines << kMilestoneHeading << ' ' << token << ' ' << changelog_bytes << ' ' << listing.next_number << '\n';
  for (const auto& [topic, offset] : offsets) lines << "offset " << topic << ' ' << offset << '\n';
  for (const auto& [name, file] : listing.files)
    lines << "file " << name << ' ' << file.number << ' ' << file.size << '\n';
  lines << "end\n";
  return lines.str();
}

std::optional<Milestone> Milestone::parse(const std::string& text) {
  std::istringstream words(text);
  Milestone parsed;
  std::string word;
  words >> word >> parsed.token >> parsed.changelog_bytes >> parsed.listing.next_number;
  if (word != kMilestoneHeading) return std::nullopt;
  for (std::string name; words >> word >> name;) {
    if (word == "offset") words >> parsed.offsets[name];
    if (word == "file") words >> parsed.listing.files[name].number >> parsed.listing.files[name].size;
  }
  return word == "end" ? std::optional(std::move(parsed)) : std::nullopt;
}

void ChangelogWriter::send(Producer& producer, std::string_view key, std::string_view value) {
  producer.send(place_.topic_number, place_.partition,
                {key.data(), key.size(), value.data(), value.size(), FRESHET_NO_TIMESTAMP});
  bytes_ += value.size() + kRecordOverhead;
}

void ChangelogWriter::send_stretch(Producer& producer, const TaskFiles::File& file, uint64_t first,
                                   uint64_t end) {
  for (std::string bytes; first < end; first += bytes.size()) {
    bytes.resize(static_cast<size_t>(std::min(end - first, kLongestStretch)));
    file.read(first, bytes);
    send(producer, std::to_string(file.number) + '@' + std::to_string(first), bytes);
  }
}

void ChangelogWriter::start_sweep_if_due() {
  uint64_t live = 0;
  for (const auto& [name, file] : files_.files()) live += file->size;
  if (sweep_ || bytes_ < (2 * live) + kLeastSweptBytes) return;
  sweep_ = {cluster_.offsets(place_.topic, place_.partition).second, bytes_};
  for (const auto& [name, file] : files_.files()) sweep_->rest[file->number] = {0, file->copied};
}

void ChangelogWriter::sweep(Producer& producer, uint64_t budget) {
  for (const auto& [name, file] : files_.files()) {
    auto& [first, end] = sweep_->rest[file->number];
    const uint64_t length = std::min(end - first, budget);
    send_stretch(producer, *file, first, first + length);
    first += length;
    budget -= length;
    if (first != end) return;
  }
  bytes_ -= sweep_->bytes_before;
  purge_before_ = sweep_->start;
  sweep_.reset();
}

void ChangelogWriter::write(Producer& producer, Milestone& milestone) {
  start_sweep_if_due();
  const uint64_t before = bytes_;
  for (const auto& [name, file] : files_.files())
    send_stretch(producer, *file, std::exchange(file->copied, file->size), file->size);
  if (sweep_) sweep(producer, std::max(kLeastSweptBytes, 2 * (bytes_ - before)));
  milestone.listing = files_.listing();
  milestone.changelog_bytes = bytes_;
  send(producer, kMilestoneKey, milestone.text());
}

void ChangelogWriter::after_commit() {
  if (const auto offset = std::exchange(purge_before_, std::nullopt))
    cluster_.purge(place_.topic, place_.partition, *offset);
}

ChangelogReader::ChangelogReader(const Cluster& cluster, ChangelogPartition place, TaskFiles& files,
                                 std::string token)
    : cluster_(cluster),
      place_(std::move(place)),
      files_(files),
      token_(std::move(token)),
      reader_(cluster, place_.topic, place_.partition, RD_KAFKA_OFFSET_BEGINNING) {
  files.clear();
}

void ChangelogReader::take(const rd_kafka_message_t& record) {
  const std::string_view key = text_at(record.key, record.key_len);
  const std::string_view value = text_at(record.payload, record.len);
  bytes_read_ += value.size();
  uint64_t number = 0;
  uint64_t offset = 0;
  const char* end = key.data() + key.size();
  if (const char* at = std::from_chars(key.data(), key.data() + key.size(), number).ptr;
      at != end && *at == '@' && std::from_chars(at + 1, end, offset).ptr == end) {
    files_.restore(number, offset, value);
    stretches_[number].emplace(offset, offset + value.size());
    return;
  }
  milestone_ = key == kMilestoneKey ? Milestone::parse(std::string(value)) : std::nullopt;
  if (!milestone_)
    throw Failure("topic " + place_.topic +
                  " has a record that this version of freshet cannot read, at offset " +
                  std::to_string(record.offset) + " of partition " + std::to_string(place_.partition));
  files_.remove_unlisted(milestone_->listing);
}

bool ChangelogReader::is_complete() const {
  for (const auto& [name, file] : milestone_->listing.files) {
    uint64_t covered = 0;
    if (const auto found = stretches_.find(file.number); found != stretches_.end()) {
      for (const auto& [first, end] : found->second)
        covered = first <= covered ? std::max(covered, end) : covered;
    }
    if (covered != file.size) return false;
  }
  return true;
}

ChangelogReader::Progress ChangelogReader::advance() {
  constexpr size_t kRecordsAtOnce = 256;
  std::vector<Message> messages;
  if (reader_.take(messages, kRecordsAtOnce) == 0) return Progress::kWaiting;
  for (const Message& message : messages) {
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      take(*message);
      if (milestone_ && milestone_->token == token_) return Progress::kDone;
    } else if (message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      raise("read topic " + place_.topic, message->err, rd_kafka_message_errstr(message.get()));
    } else if (token_.empty()) {
      return Progress::kDone;
    } else if (message->offset >= cluster_.known_end(place_.topic, place_.partition)) {
      // Otherwise the rest is behind a transaction that has yet to time out.
      return Progress::kTokenMissing;
    }
  }
  return Progress::kReading;
}

}  // namespace freshet::cli::kafka
