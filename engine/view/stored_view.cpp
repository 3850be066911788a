#include "view/stored_view.h"

#include "view/flow_view.h"

namespace freshet {
namespace {

using StoredRows = flatbuffers::Offset<stored::Rows>;

// The schema cannot name the least integer.
int64_t to_stored_time(int64_t time) { return std::max(time, INT64_MIN + 1); }
int64_t from_stored_time(int64_t time) { return time <= INT64_MIN + 1 ? INT64_MIN : time; }

struct SavedSource {
  flatbuffers::Offset<flatbuffers::String> name;
  bool detached = false;
  int64_t horizon = INT64_MIN;
  StoredRows cursor;
  ManifestWriter::List<const stored::Gap*> gaps;
};

Result<SavedSource> save_source(ManifestWriter& writer, const View& view, size_t index, bool falls_behind) {
  flatbuffers::FlatBufferBuilder& builder = writer.builder();
  if (index >= view.sources().size()) return SavedSource{builder.CreateString("")};
  const Relation& source = *view.sources()[index];
  const ViewProgress& progress = view.progress();
  const Expired& expired = progress.bounds.expired[index];
  SavedSource saved{builder.CreateString(source.name), source.dropped, expired.horizon.value_or(INT64_MIN)};
  if (progress.cursors || falls_behind) {
    TRY_ASSIGN(saved.cursor, writer.add(progress.cursors ? (*progress.cursors)[index] : source.rows));
  }
  std::vector<stored::Gap> gaps;
  gaps.reserve(expired.gaps.size());
  for (const TimeRange& gap : expired.gaps) gaps.emplace_back(gap.first, gap.last);
  saved.gaps = builder.CreateVectorOfStructs(gaps);
  return saved;
}

Result<std::vector<flatbuffers::Offset<stored::Stage>>> save_stages(ManifestWriter& writer,
                                                                    Dataflow* dataflow) {
  std::vector<flatbuffers::Offset<stored::Stage>> stages;
  if (dataflow == nullptr) return stages;
  for (const StatePart& part : dataflow->state_parts()) {
    TRY_ASSIGN(const auto pages, part.save ? part.save(*writer.store().files()) : std::span<const Block>());
    TRY_ASSIGN(const StoredRows output, part.rows != nullptr ? writer.add(*part.rows) : StoredRows());
    stages.push_back(stored::CreateStage(writer.builder(), writer.add(pages), output));
  }
  return stages;
}

Result<bool> load_stages(ManifestReader& reader, const stored::View& stored, bool is_live, Dataflow& dataflow,
                         const Round& round) {
  const std::vector<StatePart> parts = dataflow.state_parts();
  if (stored.state_version() != StatePages::kVersion || stored.stages()->size() != parts.size() ||
      (!is_live && stored.signature() != dataflow.facts().signature))
    return false;
  for (uint32_t i = 0; i < parts.size(); ++i) {
    const stored::Stage& stage = *stored.stages()->Get(i);
    TRY_ASSIGN(const std::vector<Block> pages, reader.load(*stage.state()));
    if (parts[i].load) TRY(parts[i].load(pages, round));
    if (parts[i].rows != nullptr) TRY(reader.load(stage.output(), *parts[i].rows));
  }
  return true;
}

// `Source` is stored::View or stored::Source.
template <class Source>
Result<Expired> load_expired(const Source& stored, const Relation& table) {
  const auto is_valid = [&](int64_t tick) {
    return table.time_scale().is_valid(tick) ||
           (table.dropped && TimeScale(TypeId::kTimestampNs).is_valid(tick));
  };
  Expired listed;
  if (stored.horizon() != INT64_MIN) listed.horizon = stored.horizon();
  bool valid = !listed.horizon || is_valid(*listed.horizon - 1);
  for (uint32_t i = 0; stored.gaps() != nullptr && i < stored.gaps()->size(); ++i) {
    const TimeRange gap =
        listed.gaps.emplace_back(TimeRange{stored.gaps()->Get(i)->first(), stored.gaps()->Get(i)->last()});
    valid = valid && gap.first <= gap.last && is_valid(gap.first) && is_valid(gap.last);
  }
  if (!valid) return inconsistent_manifest("a view's expired times are impossible");
  Expired expired;
  expired.add(listed, INT64_MIN);
  return expired;
}

template <class Source>
Status load_source(ManifestReader& reader, const Source& stored, const Catalog& catalog,
                   ViewDefinition& definition, ViewProgress& progress) {
  const std::shared_ptr<Relation>& source = definition.sources.emplace_back(
      stored.detached()
          ? std::make_shared<Relation>(
                Relation{.name = stored.base()->str(), .commits = progress.commits_seen, .dropped = true})
          : catalog.find(stored.base()->string_view()));
  if (!source || source->kind == ast::ObjectKind::kView)
    return inconsistent_manifest("a view's base is missing");
  if (!source->dropped) definition.reads.insert(fold_name(source->name));
  TRY_ASSIGN(progress.bounds.expired.emplace_back(), load_expired(stored, *source));
  if (progress.error) return {};
  if (stored.detached()) return inconsistent_manifest("a view has lost its place");
  return progress.cursors
             ? reader.load(stored.cursor(), progress.cursors->emplace_back(source->rows.emptied()))
             : Status();
}

Result<ViewProgress> load_progress(ManifestReader& reader, const stored::View& stored, const Catalog& catalog,
                                   ViewDefinition& definition) {
  ViewProgress progress{.version = stored.version(),
                        .commits_seen = stored.commits_seen(),
                        .bounds = {{},
                                   stored.clock(),
                                   from_stored_time(stored.floor()),
                                   from_stored_time(stored.frozen_before())},
                        .skipped_rows = stored.skipped_rows(),
                        .next_row_id = stored.next_row_id()};
  const TimeScale scale = definition.output->time_scale();
  const auto is_bound = [&](int64_t tick) {
    return tick <= INT64_MIN + 1 || scale.is_valid(tick) || scale.is_valid(tick - 1);
  };
  if (!is_valid_timestamp(stored.clock()) || !is_valid_timestamp(stored.start_time()) ||
      !is_bound(stored.floor()) || !is_bound(stored.frozen_before()) || stored.next_row_id() < 1 ||
      stored.next_row_id() > INT64_MAX / 2)
    return inconsistent_manifest("a view's times are impossible");
  if (stored.error() != nullptr) {
    progress.error = stored.error()->str();
  } else {
    progress.paused = stored.paused();
    progress.seeding = stored.seeding();
    if (stored.paused() || stored.seeding() || stored.cursor() != nullptr) progress.cursors.emplace();
  }
  if (stored.held() != nullptr)
    TRY(reader.load(stored.held(), progress.unpublished.emplace(definition.output->rows.emptied())));
  if (definition.live || stored.base()->size() != 0)
    TRY(load_source(reader, stored, catalog, definition, progress));
  for (uint32_t i = 0; stored.more_sources() != nullptr && i < stored.more_sources()->size(); ++i)
    TRY(load_source(reader, *stored.more_sources()->Get(i), catalog, definition, progress));
  return progress;
}

Status plan_again(BindContext& context, ViewDefinition& definition) {
  TRY_ASSIGN(ViewDefinition planned, redefine_stored(context, definition));
  if (planned.sources != definition.sources)
    return fail(ErrorCode::kInvalid, "its query now reads other tables");
  definition.output->keys = planned.output->keys;
  definition.output->order = planned.output->order;
  definition.output->has_arrival = planned.output->has_arrival;
  planned.output = definition.output;
  definition = std::move(planned);
  return {};
}

}  // namespace

Result<flatbuffers::Offset<stored::View>> save_view(ManifestWriter& writer, const View& view,
                                                    bool sources_move_on) {
  const ViewProgress& progress = view.progress();
  flatbuffers::FlatBufferBuilder& builder = writer.builder();
  const bool falls_behind = sources_move_on && !progress.error;
  TRY_ASSIGN(const SavedSource first, save_source(writer, view, 0, falls_behind));
  std::vector<flatbuffers::Offset<stored::Source>> others;
  for (size_t i = 1; i < view.sources().size(); ++i) {
    TRY_ASSIGN(const SavedSource other, save_source(writer, view, i, falls_behind));
    others.push_back(
        stored::CreateSource(builder, other.name, other.detached, other.horizon, other.cursor, other.gaps));
  }
  TRY_ASSIGN(const StoredRows held, progress.unpublished ? writer.add(*progress.unpublished) : StoredRows());
  TRY_ASSIGN(const auto stages, save_stages(writer, view.dataflow()));
  const auto error = progress.error ? builder.CreateString(*progress.error) : 0;
  const auto stored_stages = builder.CreateVector(stages);
  const auto more_sources = builder.CreateVector(others);
  const auto& live = view.definition().live;
  return stored::CreateView(builder, first.name, first.detached, error, progress.paused, progress.seeding,
                            progress.version, progress.commits_seen, progress.skipped_rows,
                            live ? live->start_time.value_or(0) : 0, first.horizon, first.cursor, held,
                            StatePages::kVersion, stored_stages, first.gaps, more_sources,
                            view.dataflow() != nullptr ? view.dataflow()->facts().signature : 0,
                            progress.bounds.clock, to_stored_time(progress.bounds.floor),
                            to_stored_time(progress.bounds.frozen_before), progress.next_row_id);
}

Result<LoadedView> load_view(ManifestReader& reader, const stored::View& stored, ViewDefinition definition,
                             BindContext& context, Memory& memory) {
  const bool is_live = definition.live.has_value();
  TRY_ASSIGN(ViewProgress progress, load_progress(reader, stored, context.catalog, definition));
  if (is_live && definition.live->start_from.kind != ast::StartFrom::Kind::kBeginning)
    definition.live->start_time = stored.start_time();
  // One that has stopped needs no plan, but the views that read it need its keys.
  const Status planned = is_live && progress.error ? Status() : plan_again(context, definition);
  const bool has_stopped = progress.error.has_value();
  auto owned = std::make_unique<FlowView>(memory, std::move(definition), std::move(progress));
  FlowView& view = *owned;
  LoadedView loaded{std::move(owned)};
  if (has_stopped) return loaded;
  const Status status = planned.and_then([&] {
    return view.load(std::bind_front(load_stages, std::ref(reader), std::cref(stored), is_live))
        .map([&](bool fits) { loaded.has_state = fits; });
  });
  if (!status && is_storage_fault(status.error())) return Error(status.error());
  if (!status && loaded.view->progress().bounds.has_expired_rows())
    return Error(status.error()).within(concat("view ", excerpt(loaded.view->output().name)));
  loaded.view->stop_unless(status);
  return loaded;
}

}  // namespace freshet
