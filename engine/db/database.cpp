#include "db/database.h"

#include "db/system_tables.h"
#include "time/calendar.h"
#include "time/format.h"

namespace freshet {

Database::Database(Host host, const DatabaseOptions& options)
    : host_(std::move(host)),
      memory_(host_.allocator ? *host_.allocator : default_allocator(), options.memory_limit),
      zones_(host_.zones.get()),
      manual_time_(options.manual_time) {
  for (SystemTable& table : system_tables(*this)) catalog_.add_system_table(std::move(table));
}

int64_t Database::now() const {
  return std::clamp(host_.clock ? host_.clock->now() : manual_time_.load(), kMinTimestamp, kMaxTimestamp);
}

uint64_t Database::random_seed() {
  return hash_word(hash_word(0, static_cast<uint64_t>(now())), ++seeds_given_);
}

View* Database::view_of(const Relation& relation) const {
  const auto found =
      std::ranges::find_if(views_, [&](const auto& view) { return &view->output() == &relation; });
  return found == views_.end() ? nullptr : found->get();
}

Status Database::set_clock(int64_t time) {
  if (host_.clock) {
    return fail(ErrorCode::kInvalid, "only a manual clock can be set")
        .with_hint("open the database with one, as --now does");
  }
  if (time < manual_time_) {
    return fail(ErrorCode::kInvalid, "the clock cannot go back from ", format_timestamp(manual_time_));
  }
  manual_time_ = time;
  return {};
}

Status Database::commit(Relation& table, const Change& change) {
  const Lock lock = lock_for_publishing();
  TRY(table.rows.apply(change));
  const Delta delta{&change, {}};
  for (const auto& view : views_) {
    if (&view->source() == &table) view->follow(delta, table.rows);
  }
  publish_commit(table);
  return {};
}

// Views work on private versions, so readers wait only for the swap.
void Database::commit(Relation& table, RowSet rows) {
  const Delta delta{nullptr, table.rows};
  for (const auto& view : views_) {
    if (&view->source() == &table) view->follow(delta, rows);
  }
  const Lock lock = lock_for_publishing();
  table.rows = std::move(rows);
  publish_commit(table);
}

void Database::publish_commit(Relation& table) {
  ++last_commit_;
  ++table.commits;
  for (const auto& view : views_) {
    if (&view->source() == &table) view->publish();
  }
}

void Database::add(std::shared_ptr<Relation> relation) {
  const Lock lock = lock_for_publishing();
  catalog_.add(std::move(relation));
  ++last_commit_;
}

void Database::add(std::unique_ptr<View> view) {
  const Lock lock = lock_for_publishing();
  view->publish();
  catalog_.add(view->definition().output);
  views_.push_back(std::move(view));
  ++last_commit_;
}

void Database::drop(Relation& relation) {
  const Lock lock = lock_for_publishing();
  for (const auto& view : views_) {
    if (&view->source() != &relation) continue;
    view->fail("base table drop");
    view->publish();
  }
  // Prepared statements may hold on to the relation, but must not hold on to its rows.
  relation.dropped = true;
  if (relation.kind != ast::ObjectKind::kView) relation.rows = relation.rows.emptied();
  std::erase_if(views_, [&](const auto& view) { return &view->output() == &relation; });
  catalog_.remove(relation.name);
  ++last_commit_;
}

void Database::publish(View& view) {
  const Lock lock = lock_for_publishing();
  view.publish();
  ++last_commit_;
}

}  // namespace freshet
