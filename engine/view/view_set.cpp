#include "view/view_set.h"

namespace freshet {

const View* Replacement::failed_view() const {
  const auto found = std::ranges::find_if(
      views, [&](const auto& view) { return view->progress().error && !excused.contains(view.get()); });
  return found == views.end() ? nullptr : found->get();
}

View* ViewSet::of(const Relation& relation) const {
  const auto found = by_output_.find(&relation);
  return found == by_output_.end() ? nullptr : found->second;
}

std::span<View* const> ViewSet::downstream(const Relation& relation) const {
  if (relation.followers == 0) return {};
  if (last_found_.first != &relation) last_found_ = {&relation, find_downstream(relation)};
  return last_found_.second;
}

[[gnu::noinline]] std::span<View* const> ViewSet::find_downstream(const Relation& relation) const {
  const auto [found, is_new] = downstream_.try_emplace(&relation);
  if (!is_new) return found->second;
  std::set<const Relation*> reached{&relation};
  for (View* view : all_) {
    if (std::ranges::none_of(view->sources(),
                             [&](const auto& source) { return reached.contains(source.get()); }))
      continue;
    reached.insert(&view->output());
    found->second.push_back(view);
  }
  return found->second;
}

std::set<const View*> ViewSet::with_upstream(const View& view) const {
  std::set<const View*> found;
  for (std::vector<const View*> waiting{&view}; !waiting.empty();) {
    const View* next = waiting.back();
    waiting.pop_back();
    if (next == nullptr || !found.insert(next).second) continue;
    for (const auto& source : next->sources()) waiting.push_back(of(*source));
  }
  return found;
}

std::vector<View*> ViewSet::over(const Relation& relation) const {
  std::vector<View*> views;
  for (const auto& view : listed_) {
    if (view->reads(relation)) views.push_back(view.get());
  }
  return views;
}

View* ViewSet::seeding() const {
  const auto found = std::ranges::find_if(all_, &View::is_seeding);
  return found == all_.end() ? nullptr : *found;
}

bool ViewSet::is_being_seeded_from(const Relation& relation) const {
  return std::ranges::any_of(all_,
                             [&](const View* view) { return view->is_seeding() && view->reads(relation); });
}

bool ViewSet::replaces(const Relation& table) const {
  return std::ranges::any_of(writers_, [&](const TableView* view) {
    const std::optional<RefreshSchedule>& schedule = view->clauses().schedule;
    return schedule && !schedule->appends() && same_name(view->output().target, table.name);
  });
}

void ViewSet::count(const View& view, bool joins) {
  downstream_.clear();
  last_found_ = {};
  for (const auto& source : view.sources()) {
    joins ? ++source->followers : --source->followers;
    if (view.definition().continuous) joins ? ++source->rollups : --source->rollups;
  }
}

void ViewSet::add(std::unique_ptr<View> view) {
  count(*view, true);
  all_.insert(all_.begin() + std::ssize(listed_), view.get());
  by_output_[&view->output()] = view.get();
  if (TableView* writer = TableView::of(view.get())) writers_.push_back(writer);
  if (view->definition().retention || view->definition().reads_clock || view->output().stream)
    timed_.push_back(view.get());
  listed_.push_back(std::move(view));
}

void ViewSet::remove(const Relation& relation) {
  // Its views may have been moved over to an altered table.
  downstream_.clear();
  last_found_ = {};
  const View* view = of(relation);
  if (view == nullptr) return;
  count(*view, false);
  std::erase(all_, view);
  std::erase(writers_, view);
  std::erase(timed_, view);
  by_output_.erase(&relation);
  std::erase_if(listed_, [view](const auto& other) { return other.get() == view; });
}

void ViewSet::begin_replacement(Replacement replacement) {
  for (const auto& view : replacement.views) {
    count(*view, true);
    all_.push_back(view.get());
  }
  replacement_ = std::move(replacement);
}

Replacement ViewSet::end_replacement() {
  for (const auto& view : replacement_->views) {
    count(*view, false);
    std::erase(all_, view.get());
  }
  return *std::exchange(replacement_, std::nullopt);
}

void ViewSet::add_query(std::unique_ptr<View> view) {
  count(*view, true);
  all_.push_back(view.get());
  queries_.push_back(std::move(view));
}

std::unique_ptr<View> ViewSet::remove_query(const View& view) {
  count(view, false);
  std::erase(all_, &view);
  const auto place = std::ranges::find(queries_, &view, &std::unique_ptr<View>::get);
  std::unique_ptr<View> removed = std::move(*place);
  queries_.erase(place);
  return removed;
}

void ViewSet::propagate(Wave& wave) const {
  const Views views = downstream(wave);
  if (store_.executor() != nullptr && views.size() > 1 && is_for_teams(store_, wave)) {
    follow_in_teams(store_, views, wave);
    return;
  }
  for (View* view : views) {
    if (view->is_reached_by(wave)) view->stop_unless(view->follow(wave));
  }
}

}  // namespace freshet
