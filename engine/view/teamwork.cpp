#include "view/teamwork.h"

namespace freshet {
namespace {

// A view takes fewer rows in about the time that waking a thread does.
constexpr uint64_t kLeastTeamRows = kBatchRows / 2;
// Comparing so many rows costs about what following one does.
constexpr uint64_t kComparedPerFollowed = 16;

bool has_teams(const ColumnStore& store) {
  return store.executor() != nullptr && store.memory().limit() == Memory::kUnlimited;
}

// About what it takes to follow the difference, in rows. It reads none.
uint64_t work_between(const RowSet& before, const RowSet& after) {
  uint64_t compared = 0;
  auto old = before.segments();
  for (const Ref<Segment>& segment : after.segments()) {
    while (!old.empty() && old.front() != segment && old.front()->first() <= segment->last())
      old = old.subspan(1);
    if (!old.empty() && old.front() == segment) {
      old = old.subspan(1);
    } else {
      compared += segment->rows();
    }
  }
  return std::max(compared / kComparedPerFollowed,
                  std::max(before.rows(), after.rows()) - std::min(before.rows(), after.rows()));
}

bool is_large(const Wave::Entry& entry) {
  const Change* change = entry.delta.change;
  return kLeastTeamRows <= (change != nullptr ? change->removed.rows + change->added.rows
                                              : work_between(entry.delta.before, *entry.rows));
}

bool has_much_to_follow(const View& view, const Wave& wave) {
  return view.dataflow() != nullptr && !view.progress().cursors &&
         std::ranges::any_of(view.sources(), [&](const auto& source) {
           const Wave::Entry* entry = wave.find(*source);
           return entry != nullptr && is_large(*entry);
         });
}

bool is_far_behind(const View& view) {
  const std::optional<std::vector<RowSet>>& cursors = view.progress().cursors;
  uint64_t rows = 0;
  for (size_t i = 0; cursors && i < cursors->size(); ++i)
    rows += work_between((*cursors)[i], view.sources()[i]->rows);
  return rows >= kLeastTeamRows;
}

// A continuous aggregate reads more than its sources, and its queries may use the threads themselves.
bool is_team_player(const View& view) {
  return !view.definition().continuous &&
         (view.dataflow() == nullptr || view.dataflow()->facts().is_isolated);
}

bool reads_one_of(const View& view, Views others) {
  return std::ranges::any_of(others, [&](const View* other) { return view.reads(other->output()); });
}

// Each view gets a wave of its own, and what they add to those goes into the real one in their order.
void follow_together(ColumnStore& store, Views team, Wave& wave) {
  if (std::ranges::count_if(team, [&](const View* view) { return has_much_to_follow(*view, wave); }) < 2) {
    for (View* view : team) view->stop_unless(view->follow(wave));
    return;
  }
  std::vector<Wave> waves(team.size());
  store.run_writers(team.size(), [&](size_t i) {
    waves[i].in_place = wave.in_place;
    for (const auto& source : team[i]->sources()) {
      if (const Wave::Entry* entry = wave.find(*source)) waves[i].add(*entry);
    }
    team[i]->stop_unless(team[i]->follow(waves[i]));
  });
  for (size_t i = 0; i < team.size(); ++i) {
    if (const Wave::Entry* entry = waves[i].find(team[i]->output())) wave.add(*entry);
  }
}

// Those that are on disk, among about `rows` rows that the view will seed after the first `skipped`.
std::vector<const Segment*> cold_segments(const ColumnStore& store, const View& view, uint64_t skipped,
                                          uint64_t rows) {
  const auto is_cold = [](const Ref<StoredColumn>& column) { return column->resident_bytes() == 0; };
  std::vector<const Segment*> cold;
  uint64_t passed = 0;
  uint64_t bytes = 0;
  for (size_t i = view.sources().size(); i-- > 0;) {
    const auto all = view.sources()[i]->rows.segments();
    for (size_t next = (*view.progress().cursors)[i].segments().size(); next < all.size(); ++next) {
      const Segment& segment = *all[next];
      // They must not push each other out of the cache, or those that are being seeded.
      if (passed >= skipped + rows || bytes > store.most_cached_bytes() / 4) return cold;
      if (passed >= skipped && std::ranges::any_of(segment.columns(), is_cold)) {
        cold.push_back(&segment);
        bytes += segment.rows() * segment.columns().size() * sizeof(int64_t);
      }
      passed += segment.rows();
    }
  }
  return cold;
}

// Leaves it in the cache. A failure is left for the view to meet.
void warm_up(const Segment& segment) { std::ignore = SegmentReader().read(segment); }

}  // namespace

bool is_for_teams(const ColumnStore& store, const Wave& wave) {
  return has_teams(store) && std::ranges::any_of(wave.entries(), is_large);
}

void follow_in_teams(ColumnStore& store, Views views, Wave& wave) {
  std::vector<View*> team;
  const auto finish_team = [&] {
    follow_together(store, team, wave);
    team.clear();
  };
  for (View* view : views) {
    if (reads_one_of(*view, team)) finish_team();
    if (!view->is_reached_by(wave)) continue;
    const bool is_alone = !is_team_player(*view);
    if (is_alone) finish_team();
    team.push_back(view);
    if (is_alone) finish_team();
  }
  finish_team();
}

// A view that follows two of them would get their rows in another order, and so number its own differently.
Views leading_team(const ColumnStore& store, Views behind, Views all) {
  if (!has_teams(store)) return behind.first(1);
  size_t size = 0;
  for (const View* view : behind.first(std::min(behind.size(), store.executor()->threads()))) {
    const auto follows = [&](const View* other) {
      return other->reads(view->output()) && !other->progress().cursors;
    };
    if (!is_team_player(*view) || !is_far_behind(*view) || reads_one_of(*view, behind.first(size)) ||
        std::ranges::any_of(all, follows))
      break;
    ++size;
  }
  return behind.first(std::max<size_t>(size, 1));
}

std::vector<Status> catch_up_together(ColumnStore& store, Views team, const InterruptFlag* interrupt) {
  std::vector<Status> statuses(team.size());
  const auto catch_up = [&](size_t i) { statuses[i] = team[i]->catch_up(interrupt); };
  kHasThreads&& team.size() > 1 ? store.run_writers(team.size(), catch_up) : catch_up(0);
  return statuses;
}

std::vector<Status> seed_together(ColumnStore& store, Views team, uint64_t rows) {
  std::vector<Status> statuses(team.size());
  std::vector<const Segment*> ahead;
  if (has_teams(store)) {
    ahead = cold_segments(store, *team[0], rows, rows);
  } else if (Executor* executor = store.executor()) {
    // The view must not share the limit with those reads, so they are of this slice, and come first.
    const std::vector<const Segment*> cold = cold_segments(store, *team[0], 0, rows);
    if (cold.size() > 1) executor->run(cold.size(), [&](size_t i) { warm_up(*cold[i]); });
  }
  const auto work = [&](size_t i) {
    if (i < team.size()) {
      statuses[i] = team[i]->seed(rows);
    } else {
      warm_up(*ahead[i - team.size()]);
    }
  };
  const size_t tasks = team.size() + ahead.size();
  kHasThreads&& tasks > 1 ? store.run_writers(tasks, work) : work(0);
  return statuses;
}

}  // namespace freshet
