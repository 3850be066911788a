#include "db/views/view_building.h"

#include "base/limits.h"
#include "db/access/rebinding.h"
#include "db/table_views/table_view_statements.h"
#include "db/views/dependents.h"
#include "time/format.h"

namespace freshet {
namespace {

bool seeds_later(Database& database, uint64_t rows) {
  return rows > Housekeeper::kSeedSliceRows &&
         (database.directory() != nullptr || database.housekeeper().has_ticked());
}

// A replay cannot refuse what was once accepted, so there a failure stops the view instead.
Status settle(Execution& run, View& view, Status status) {
  if (status) return {};
  if (!run.database.is_recovering() || is_storage_fault(status.error()))
    return run.database.blame(std::move(status.error()), "view", view.output().name);
  view.stop_unless(status);
  return {};
}

Status make_sources_current(Execution& run, const ViewDefinition& definition) {
  for (const auto& source : definition.sources) {
    if (!definition.continuous) TRY(run.database.make_current(*source, &run.session.interrupt()));
  }
  return {};
}

using ChainLengths = std::map<const Relation*, size_t>;

// Of the longest chain of views that ends with this one.
size_t chain_length(const ViewSet& views, const View& view, ChainLengths& known) {
  size_t length = 0;
  for (const auto& source : view.sources()) {
    if (const View* other = views.of(*source); other != nullptr && !known.contains(source.get()))
      chain_length(views, *other, known);
    length = std::max(length, known[source.get()] + 1);
  }
  return known[&view.output()] = length;
}

// `versions` are new views, or stand in for those of their names. Each comes after those that it reads.
Status check_chains(const Database& database, std::span<const std::unique_ptr<View>> versions) {
  ChainLengths known;
  for (const auto& view : versions) {
    if (!database.is_recovering() && chain_length(database.views(), *view, known) > kLongestViewChain)
      return past_limit("a chain of views may have", kLongestViewChain, "links");
  }
  return {};
}

bool has_same_columns(const Relation& a, const Relation& b) {
  return a.fields == b.fields && a.time_column == b.time_column;
}

class Replacer {
 public:
  Replacer(Execution& run, std::shared_ptr<Relation> relation)
      : run_(run),
        database_(run.database),
        old_(database_.catalog().find(relation->name)),
        trial_(database_.catalog()) {
    replacement_.sql = text_at(run.text, run.span);
    replacement_.relation = std::move(relation);
    trial_.add(replacement_.relation);
  }

  Status add_version(ViewDefinition definition, bool keeps_history, bool stays_stopped) {
    const View& old = *database_.views().of(*database_.catalog().find(definition.output->name));
    if (const auto& state = old.output().rollup_state;
        state && (state->history.rows() != 0 || old.output().followers != 0)) {
      return fail(ErrorCode::kUnsupported, "cannot replace continuous aggregate ", excerpt(old.output().name),
                  ", as it holds the history of dropped rows or other views follow it")
          .with_hint("drop it and create it again");
    }
    TRY(make_sources_current(run_, definition));
    const ViewProgress& before = old.progress();
    ViewProgress progress{.version = before.version, .next_row_id = before.next_row_id};
    const bool fits = has_same_columns(*definition.output, old.output());
    const bool has_history = before.bounds.has_expired_rows() || before.bounds.frozen_before != INT64_MIN;
    const bool keeps =
        has_history && keeps_history && fits && definition.sources.size() == old.sources().size();
    if (has_history && definition.live && (!fits || definition.sources != old.definition().sources)) {
      return fail(ErrorCode::kInvalid, "view ", excerpt(old.output().name),
                  " holds rows that have expired, and its query now reads another table or gives other "
                  "columns")
          .with_hint("drop the view and create it again, which loses those rows");
    }
    if (keeps) {
      progress.bounds = before.bounds;
      progress.skipped_rows = before.skipped_rows;
    }
    if (keeps || (stays_stopped && fits)) progress.unpublished = old.latest_rows();
    if (stays_stopped) progress.error = before.error;
    if (replacement_.views.empty() && definition.output == replacement_.relation)
      replacement_.is_rebuild = keeps_history;
    trial_.add(definition.output);
    for (const auto& source : definition.sources) {
      if (source->stream) trial_.add(source);
    }
    View& view = *replacement_.views.emplace_back(
        make_view(database_.view_memory(), std::move(definition), std::move(progress)));
    if (stays_stopped) {
      replacement_.excused.insert(&view);
    } else {
      TRY(settle(run_, view, view.start(run_.runtime.environment.now)));
    }
    view.publish();
    if (has_history && !view.definition().live && !stays_stopped) tell_of_history(view);
    return {};
  }

  Status finish(const std::set<std::string>& reads) && {
    TRY(add_dependents(reads));
    TRY(check_table_views(run_, *old_, trial_));
    TRY(authorize_rebinding(run_, trial_, *old_, *replacement_.relation));
    TRY(check_chains(database_, replacement_.views));
    uint64_t rows = 0;
    for (const auto& view : replacement_.views) rows += view->rows_to_seed();
    const auto is_stream = [](const auto& view) { return view->output().stream != nullptr; };
    const bool later =
        seeds_later(database_, rows) && !old_->stream && std::ranges::none_of(replacement_.views, is_stream);
    if (!later) TRY(seed_all());
    TRY(run_.log());
    later ? database_.begin_replacement(std::move(replacement_)) : database_.swap_in(std::move(replacement_));
    return {};
  }

 private:
  Status seed_all() {
    std::vector<View*> views;
    for (const auto& view : replacement_.views) {
      if (!view->progress().error) views.push_back(view.get());
    }
    for (Views rest = views; !rest.empty();) {
      const Views team = leading_team(database_.store(), rest, {});
      for (Status& status : catch_up_together(database_.store(), team, &run_.session.interrupt())) {
        TRY(settle(run_, *rest.front(), std::move(status)));
        rest.front()->publish();
        rest = rest.subspan(1);
      }
    }
    return {};
  }

  void tell_of_history(const View& view) const {
    const int64_t frozen = view.progress().bounds.frozen_before;
    run_.binding.notices.insert(concat(
        "rows have expired from what view ", excerpt(view.output().name), " reads: ",
        frozen == INT64_MIN
            ? "its new version does not count them"
            : concat("its rows up to ", format_timestamp(view.output().time_scale().micros_at(frozen - 1)),
                     " are kept, and will no longer change")));
  }

  Error breaks(const Relation& dependent, const Error& error) const {
    return fail(error.code() == ErrorCode::kMemory ? ErrorCode::kMemory : ErrorCode::kInvalid,
                "cannot replace ", excerpt(old_->name), ", as ", kind_name(dependent.kind), " ",
                excerpt(dependent.name), " depends on it and would fail: ", error.message());
  }

  Status add_dependents(const std::set<std::string>& reads) {
    const std::vector<std::shared_ptr<Relation>> dependents = dependents_of(database_, *old_);
    const auto is_read = [&](const auto& relation) { return reads.contains(fold_name(relation->name)); };
    if (is_read(old_) || std::ranges::any_of(dependents, is_read))
      return fail(ErrorCode::kInvalid, "a view cannot read itself");
    for (const auto& dependent : dependents) {
      BindContext before{database_.catalog(), database_.zones(), run_.runtime};
      BindContext after{trial_, database_.zones(), run_.runtime};
      const View* view = database_.views().of(*dependent);
      if (view == nullptr) {
        if (const Status bound = bind_plain_view(after, *dependent);
            !bound && bind_plain_view(before, *dependent))
          return breaks(*dependent, bound.error());
        continue;
      }
      if (view->definition().target) continue;
      Result<ViewDefinition> definition = redefine(after, view->definition());
      if (!definition) return breaks(*dependent, definition.error());
      TRY(add_version(std::move(*definition), true, view->progress().error.has_value()));
    }
    return {};
  }

  Execution& run_;
  Database& database_;
  std::shared_ptr<Relation> old_;
  Catalog trial_;
  Replacement replacement_;
};

}  // namespace

Status add_view(Execution& run, ViewDefinition definition) {
  TRY(make_sources_current(run, definition));
  auto view = make_view(run.database.view_memory(), std::move(definition));
  TRY(check_chains(run.database, {&view, 1}));
  Status status = view->start(run.runtime.environment.now);
  // What a persistent query gives may depend on when it reads, so it cannot seed at some unlogged time.
  if (status && (view->output().stream || !seeds_later(run.database, view->rows_to_seed())))
    status = view->catch_up(&run.session.interrupt());
  TRY(settle(run, *view, std::move(status)));
  TRY(run.log());
  run.database.add(std::move(view));
  return {};
}

Status replace_view(Execution& run, ViewDefinition definition, bool keeps_history) {
  const std::set<std::string> reads = definition.reads;
  Replacer replacer(run, definition.output);
  TRY(replacer.add_version(std::move(definition), keeps_history, false));
  return std::move(replacer).finish(reads);
}

Status replace_relation(Execution& run, std::shared_ptr<Relation> view) {
  return Replacer(run, std::move(view)).finish(run.binding.relations_read);
}

}  // namespace freshet
