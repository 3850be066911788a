#include "db/views/subscription_feeds.h"

#include "db/database.h"

namespace freshet {

FeedSet::Source* FeedSet::source_of(const Inbox& inbox) const {
  const auto found = std::ranges::find_if(
      sources_, [&](const auto& source) { return std::ranges::count(source->feed.inboxes(), &inbox) != 0; });
  return found == sources_.end() ? nullptr : found->get();
}

bool FeedSet::is_seeding(const View* view) const {
  return view != nullptr && std::ranges::any_of(views_.with_upstream(*view),
                                                [](const View* other) { return other->progress().seeding; });
}

Standing FeedSet::standing_of(const Relation& relation, const View* query) const {
  Standing standing{database_.last_commit()};
  if (relation.warning.empty()) return standing;
  standing.is_seeding = is_seeding(query != nullptr ? query : views_.of(relation));
  if (query == nullptr) standing.warning = relation.warning;
  for (size_t i = 0; query != nullptr && standing.warning.empty() && i < query->sources().size(); ++i)
    standing.warning = query->sources()[i]->warning;
  return standing;
}

FeedSet::Source& FeedSet::join(Inbox& inbox, const std::shared_ptr<Relation>& relation,
                               size_t history_bytes) {
  const auto found =
      std::ranges::find_if(sources_, [&](const auto& source) { return source->feed.relation() == relation; });
  Source& source = found != sources_.end()
                       ? **found
                       : add({Feed(relation, standing_of(*relation, nullptr)), nullptr, {relation}});
  source.feed.add(inbox, history_bytes);
  return source;
}

FeedSet::Source& FeedSet::join(Inbox& inbox, std::unique_ptr<View> query) {
  View& view = *query;
  {
    const Database::Lock lock = database_.lock_for_publishing();
    views_.add_query(std::move(query));
    view.publish();
  }
  Source& source = add({Feed(view.definition().output, standing_of(view.output(), &view)), &view});
  for (const std::string& name : view.definition().reads) {
    if (auto relation = database_.catalog().find(name)) source.named.push_back(std::move(relation));
  }
  source.feed.add(inbox, 0);
  return source;
}

void FeedSet::leave(Inbox& inbox) {
  Source* source = source_of(inbox);
  if (source == nullptr) return;
  source->feed.remove(inbox, database_.last_commit());
  if (source->query != nullptr) remove(*source);
}

FeedSet::Source& FeedSet::add(Source source) {
  const Database::Lock lock = database_.lock_for_publishing();
  ++source.feed.relation()->followers;
  return *sources_.emplace_back(std::make_unique<Source>(std::move(source)));
}

void FeedSet::remove(const Source& source) {
  Database::Lock lock = database_.lock_for_publishing();
  --source.feed.relation()->followers;
  // Readers need not wait while its state is freed.
  const std::unique_ptr<View> query = source.query != nullptr ? views_.remove_query(*source.query) : nullptr;
  lock.unlock();
  sources_.erase(std::ranges::find(sources_, &source, &std::unique_ptr<Source>::get));
}

void FeedSet::deliver(const Wave& wave) {
  for (size_t i = sources_.size(); i-- > 0;) {
    Source& source = *sources_[i];
    if (source.query != nullptr && source.query->progress().error) {
      if (Inbox& inbox = *source.feed.inboxes()[0]; inbox.is_open())
        inbox.end(fail(ErrorCode::kInvalid, "the query failed: ", *source.query->progress().error));
      continue;
    }
    source.feed.follow(wave.find(*source.feed.relation()), standing_of(source));
    if (source.feed.is_abandoned()) remove(source);
  }
}

void FeedSet::after_alter() {
  for (size_t i = sources_.size(); i-- > 0;) {
    const Source& source = *sources_[i];
    bool is_stale = false;
    for (const auto& old : source.named) {
      if (!old->dropped) continue;
      is_stale = true;
      const std::string name = concat(kind_name(old->kind), ' ', excerpt(old->name));
      for (Inbox* inbox : source.feed.inboxes()) {
        if (!database_.catalog().find(old->name)) {
          inbox->end(fail(ErrorCode::kNotFound, name, " was dropped or renamed"));
        } else {
          inbox->reset(concat(
              name, old->kind == ast::ObjectKind::kTable ? " was altered" : " was replaced or rebuilt"));
        }
      }
    }
    if (is_stale) remove(source);
  }
}

}  // namespace freshet
