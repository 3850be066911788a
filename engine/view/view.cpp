#include "view/view.h"
#include "view/flow_view.h"
#include "view/rollup.h"
#include "view/table_view.h"

namespace freshet {

View::View(Memory& memory, ViewDefinition definition, ViewProgress progress)
    : memory_(memory), definition_(std::move(definition)), progress_(std::move(progress)) {
  progress_.bounds.expired.resize(sources().size());
}

size_t View::source_index(const Relation& relation) const {
  const auto found = std::ranges::find(sources(), &relation, &std::shared_ptr<Relation>::get);
  return static_cast<size_t>(found - sources().begin());
}

uint64_t View::source_commits() const {
  uint64_t commits = 0;
  for (const auto& source : sources()) commits += source->commits;
  return commits;
}

uint64_t View::rows_to_seed() const {
  uint64_t rows = 0;
  for (size_t i = 0; progress_.seeding && i < sources().size(); ++i) {
    const uint64_t all = sources()[i]->rows.rows();
    rows += all - std::min(all, (*progress_.cursors)[i].rows());
  }
  return rows;
}

bool View::is_reached_by(const Wave& wave) const {
  return std::ranges::any_of(sources(), [&](const auto& source) { return wave.find(*source) != nullptr; });
}

std::optional<int64_t> View::frozen_until() const {
  const ViewBounds& bounds = report_.bounds;
  std::optional<int64_t> time;
  if (bounds.frozen_before != INT64_MIN && !output().time_scale().is_integer())
    time = output().time_scale().micros_from(bounds.frozen_before);
  for (size_t i = 0; i < std::min(bounds.expired.size(), sources().size()); ++i) {
    // A dropped table has lost its columns.
    const Relation& timed = definition_.live ? output() : *sources()[i];
    if (const auto horizon = bounds.expired[i].horizon; horizon && !timed.time_scale().is_integer())
      time = std::max(time, std::optional(timed.time_scale().micros_from(*horizon)));
  }
  return time;
}

void View::stop(std::string reason) {
  progress_.cursors.reset();
  progress_.paused = false;
  progress_.seeding = false;
  progress_.error = std::move(reason);
}

ViewStatus View::status() const {
  if (progress_.error) return ViewStatus::kError;
  if (progress_.paused) return ViewStatus::kPaused;
  if (progress_.seeding) return ViewStatus::kSeeding;
  const auto is_behind = [](const auto& source) { return !source->warning.empty(); };
  return std::ranges::any_of(sources(), is_behind) ? ViewStatus::kWaiting : ViewStatus::kActive;
}

std::string View::why_behind() const {
  if (report_.status == ViewStatus::kPaused) return "it is paused";
  if (report_.status == ViewStatus::kSeeding) return "it is still seeding, which goes on with each tick";
  if (report_.status == ViewStatus::kError && definition_.target && definition_.target->schedule)
    return concat("its last refresh failed: ", report_.error);
  if (report_.status == ViewStatus::kError) return concat("it stopped on an error: ", report_.error);
  const auto source =
      std::ranges::find_if(sources(), [](const auto& other) { return !other->warning.empty(); });
  return concat("it waits, as ", (*source)->warning);
}

bool View::publish() {
  if (publish_rows()) progress_.commits_seen = source_commits();
  report_.version = progress_.version;
  report_.commits_seen = progress_.commits_seen;
  report_.bounds = progress_.bounds;
  report_.skipped_rows = progress_.skipped_rows;
  Dataflow* flow = dataflow();
  report_.state_bytes = flow != nullptr ? flow->state_bytes() : 0;
  if (flow != nullptr) report_.counts = flow->context().counts;
  const ViewStatus before = std::exchange(report_.status, status());
  if (before == ViewStatus::kActive && report_.status == ViewStatus::kActive) return false;

  double all = 0;
  for (const auto& source : sources()) all += static_cast<double>(source->rows.rows());
  report_.seeded = 1 - (static_cast<double>(rows_to_seed()) / std::max(all, 1.0));
  report_.error = progress_.error.value_or("");
  const std::string warning =
      report_.status == ViewStatus::kActive
          ? ""
          : concat("view ", excerpt(output().name), " is not up to date: ", why_behind());
  return std::exchange(output().warning, warning) != warning;
}

void View::mark_flushed(int64_t now) {
  report_.commits_flushed = report_.commits_seen;
  report_.flushed_at = now;
}

void View::rebase(const Relation& old, std::shared_ptr<Relation> source, std::span<const size_t> places,
                  std::optional<ViewDefinition> altered) {
  const size_t index = source_index(old);
  definition_.reads.erase(fold_name(old.name));
  definition_.reads.insert(fold_name(source->name));
  definition_.sources[index] = std::move(source);
  definition_.summary = altered ? altered->summary : nullptr;
  if (altered) take_plan(std::move(*altered), index, places);
}

std::unique_ptr<View> make_view(Memory& memory, ViewDefinition definition, ViewProgress progress) {
  if (definition.target) return std::make_unique<TableView>(memory, std::move(definition));
  if (definition.continuous)
    return std::make_unique<Rollup>(memory, std::move(definition), std::move(progress));
  return std::make_unique<FlowView>(memory, std::move(definition), std::move(progress));
}

}  // namespace freshet
