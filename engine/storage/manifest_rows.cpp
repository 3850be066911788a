#include "storage/manifest_rows.h"

#include "base/bytes.h"
#include "storage/format_version.h"
#include "storage/struct_lists.h"

namespace freshet {
namespace {

constexpr uint32_t kDictionaryPageCodes = 8192;
constexpr uint32_t kMostManifestTables = 1U << 28;

stored::Block place_of(const Block& block) {
  return {block.file->number, block.bytes, block.offset, block.checksum};
}

Status save_pages(ColumnStore& store, const Dictionary& dictionary, uint32_t size, SavedDictionary& saved) {
  Buffer<char> bytes(store.memory());
  for (uint32_t first = 1, page = 0; first < size; first += kDictionaryPageCodes, ++page) {
    const uint32_t end = std::min(first + kDictionaryPageCodes, size);
    if (page == saved.pages.size()) saved.pages.emplace_back();
    if (end <= saved.size && saved.pages[page].is_settled()) continue;
    bytes.clear();
    ByteWriter writer(bytes);
    for (uint32_t code = first; code < end; ++code) writer.text(dictionary.text(code));
    TRY_ALLOC(writer.ok());
    TRY_ASSIGN(saved.pages[page], store.files()->write({bytes.data(), bytes.size()}));
  }
  saved.size = size;
  return {};
}

bool has_aligned_lists(const stored::Manifest& manifest) {
  bool aligned = true;
  for (const stored::Segment* segment : *manifest.segments())
    aligned = aligned && is_aligned(segment->columns()) && is_aligned(segment->filters());
  for (const stored::Dictionary* dictionary : *manifest.dictionaries())
    aligned = aligned && is_aligned(dictionary->pages());
  for (const stored::Relation* relation : *manifest.relations()) {
    if (relation->view() == nullptr) continue;
    aligned = aligned && is_aligned(relation->view()->gaps());
    if (const auto* sources = relation->view()->more_sources()) {
      for (const stored::Source* source : *sources) aligned = aligned && is_aligned(source->gaps());
    }
    for (const stored::Stage* stage : *relation->view()->stages())
      aligned = aligned && is_aligned(stage->state());
  }
  return aligned;
}

}  // namespace

Error inconsistent_manifest(std::string_view what) {
  return fail(ErrorCode::kCorrupt, "the manifest is damaged: ", what);
}

Result<stored::ColumnBlock> ManifestWriter::add(const Ref<StoredColumn>& column) const {
  TRY(column->persist());
  if (column->is_new_to(number_)) DataFiles::count(column->block());
  const ValueRange& range = column->range();
  return stored::ColumnBlock(place_of(column->block()), range.min, range.max, column->written_rows(),
                             range.has_nulls, range.all_null);
}

Result<uint32_t> ManifestWriter::add(const Segment& segment) {
  const auto [entry, is_new] = segment_indexes_.emplace(&segment, static_cast<uint32_t>(segments_.size()));
  if (!is_new) return entry->second;
  std::vector<stored::ColumnBlock> columns;
  for (const Ref<StoredColumn>& column : segment.columns()) {
    TRY_ASSIGN(columns.emplace_back(), add(column));
  }
  std::vector<stored::KeyFilter> filters;
  for (const Segment::KeyFilter& filter : segment.key_filters()) {
    TRY_ASSIGN(const stored::ColumnBlock words, add(filter.words));
    filters.emplace_back(filter.columns_hash, words);
  }
  segments_.push_back(stored::CreateSegmentDirect(builder_, segment.first().time, segment.first().id,
                                                  segment.last().time, segment.last().id, &columns,
                                                  &filters));
  return entry->second;
}

Result<flatbuffers::Offset<stored::Rows>> ManifestWriter::add(const RowSet& rows) {
  std::vector<uint32_t> indexes;
  for (const Ref<Segment>& segment : rows.segments()) {
    TRY_ASSIGN(indexes.emplace_back(), add(*segment));
  }
  return stored::CreateRowsDirect(builder_, &indexes);
}

Result<int32_t> ManifestWriter::add(const std::shared_ptr<Dictionary>& dictionary, uint32_t size) {
  const auto index = std::ranges::find(dictionary_order_, dictionary.get()) - dictionary_order_.begin();
  if (std::cmp_equal(index, dictionary_order_.size())) {
    SavedDictionary& saved = saved_[dictionary];
    TRY(save_pages(store_, *dictionary, size, saved));
    dictionary_order_.push_back(dictionary.get());
    dictionaries_.push_back(stored::CreateDictionary(builder_, add(saved.pages)));
  }
  return static_cast<int32_t>(index);
}

ManifestWriter::List<const stored::Block*> ManifestWriter::add(std::span<const Block> blocks) {
  std::vector<stored::Block> list;
  for (const Block& block : blocks) {
    DataFiles::count(block);
    list.push_back(place_of(block));
  }
  return builder_.CreateVectorOfStructs(list);
}

std::array<std::string_view, 2> ManifestWriter::finish(uint64_t log_sequence, uint64_t last_commit,
                                                       const Relations& relations) {
  std::erase_if(saved_, [&](const auto& entry) {
    return std::ranges::count(dictionary_order_, entry.first.get()) == 0;
  });
  const auto segments = builder_.CreateVector(segments_);
  const auto dictionaries = builder_.CreateVector(dictionaries_);
  const auto listed = builder_.CreateVector(relations);
  const auto replacement = replacement_.empty() ? 0 : builder_.CreateString(replacement_);
  const auto jobs = jobs_.empty() ? 0 : builder_.CreateVector(jobs_);
  stored::FinishManifestBuffer(
      builder_,
      stored::CreateManifest(builder_, kFormatVersion, log_sequence, last_commit, segments, dictionaries,
                             listed, replacement, jobs, last_job_id_, replacement_dialect_, accounts_));
  const std::string_view body(reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize());
  checksum_ = flatbuffers::EndianScalar(hash_bytes(body));
  return {std::string_view(reinterpret_cast<const char*>(&checksum_), sizeof checksum_), body};
}

Result<const stored::Manifest*> ManifestReader::verify(std::string_view bytes) {
  ByteReader reader(bytes);
  const auto checksum = reader.fixed<uint64_t>();
  const std::string_view body = reader.rest();
  if (!reader.ok() || checksum != hash_bytes(body) || body.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) {
    return inconsistent_manifest("its checksum is wrong");
  }
  // The version is the first field in every format, and is read before the rest is verified.
  const auto* data = reinterpret_cast<const uint8_t*>(body.data());
  flatbuffers::Verifier verifier(data, body.size(), 64, kMostManifestTables);
  if (verifier.VerifyOffset(0) == 0) return inconsistent_manifest("it has no root");
  const auto* root = flatbuffers::GetRoot<flatbuffers::Table>(data);
  if (!root->VerifyTableStart(verifier) ||
      !root->VerifyField<uint32_t>(verifier, stored::Manifest::VT_FORMAT_VERSION, sizeof(uint32_t))) {
    return inconsistent_manifest("it has no version");
  }
  TRY(check_format_version(stored::GetManifest(data)->format_version(), "manifest"));
  if (!stored::VerifyManifestBuffer(verifier) || !has_aligned_lists(*stored::GetManifest(data)))
    return inconsistent_manifest("it is malformed");
  return stored::GetManifest(data);
}

Status ManifestReader::load_dictionaries(SavedDictionaries& saved) {
  Buffer<char> bytes(store_.memory());
  for (const stored::Dictionary* stored : *manifest_.dictionaries()) {
    const auto& dictionary = dictionaries_.emplace_back(std::make_shared<Dictionary>(store_.memory()));
    TRY_ASSIGN(std::vector<Block> pages, load(*stored->pages()));
    for (const Block& page : pages) {
      TRY(page.read(bytes));
      for (ByteReader reader({bytes.data(), bytes.size()}); !reader.rest().empty();) {
        const uint32_t expected = dictionary->size();
        const uint32_t code = dictionary->intern(reader.text());
        TRY_ALLOC(code != Dictionary::kNullCode);
        if (!reader.ok() || code != expected) return page.damaged();
      }
    }
    dictionary->commit();
    saved[dictionary] = {std::move(pages), dictionary->size()};
  }
  return {};
}

Result<std::shared_ptr<Dictionary>> ManifestReader::dictionary(int32_t index) const {
  if (index < 0 || std::cmp_greater_equal(index, dictionaries_.size()))
    return inconsistent_manifest("a dictionary is missing");
  return dictionaries_[static_cast<size_t>(index)];
}

Status ManifestReader::load(const stored::Rows* stored, RowSet& rows) {
  if (stored == nullptr) return inconsistent_manifest("rows are missing");
  loaded_.push_back(rows.emptied());
  for (const uint32_t index : *stored->segments()) {
    if (index >= segments_.size()) return inconsistent_manifest("a segment is missing");
    auto& [segment, shape] = segments_[index];
    if (!segment) {
      TRY_ASSIGN(segment, load(*manifest_.segments()->Get(index), rows.shape()));
      shape = &rows.shape();
    }
    const bool follows = rows.rows() == 0 || rows.segments().back()->last() < segment->first();
    if (!follows || shape->types != rows.shape().types)
      return inconsistent_manifest("a segment is out of place");
    TRY_ALLOC(rows.add_segment(segment));
  }
  return {};
}

Result<Ref<Segment>> ManifestReader::load(const stored::Segment& stored, const RowShape& shape) {
  const auto& columns = *stored.columns();
  if (columns.size() != shape.types.size())
    return inconsistent_manifest("a segment has other columns than its table");
  auto segment = Ref<Segment>::make(store_.memory(), store_.memory(), shape.time_column);
  TRY_ALLOC(segment);
  const uint32_t rows = columns[0]->rows();
  for (uint32_t i = 0; i < columns.size(); ++i) {
    if (columns[i]->rows() != rows) return inconsistent_manifest("a segment's columns differ in length");
    TRY_ASSIGN(Ref<StoredColumn> column, load(*columns[i], shape.types[i]));
    TRY_ALLOC(segment->add_column(std::move(column)));
  }
  for (const stored::KeyFilter* filter : *stored.filters()) {
    TRY_ASSIGN(Ref<StoredColumn> words, load(filter->words(), TypeId::kInt64));
    TRY_ALLOC(segment->add_key_filter({filter->columns_hash(), std::move(words)}));
  }
  segment->set_extent(rows, {stored.first_time(), stored.first_id()}, {stored.last_time(), stored.last_id()});
  if (segment->last() < segment->first() || !shape.scale().is_valid(stored.first_time()) ||
      !shape.scale().is_valid(stored.last_time()))
    return inconsistent_manifest("a segment's times are impossible");
  return segment;
}

Result<Ref<StoredColumn>> ManifestReader::load(const stored::ColumnBlock& stored, const Type& type) {
  if (stored.rows() == 0 || stored.rows() > kBatchRows)
    return inconsistent_manifest("a column has too many rows, or none");
  TRY_ASSIGN(Block block, load(stored.block()));
  const ValueRange range{stored.min(), stored.max(), type.layout(), stored.has_nulls(), stored.all_null()};
  Ref<StoredColumn>& column = columns_[{block.file->number, block.offset}];
  if (!column || column->type() != type || column->written_rows() != stored.rows() ||
      column->block().checksum != block.checksum)
    column = Ref<StoredColumn>::make(store_.memory(), store_, type, stored.rows(), std::move(block), range);
  return column;
}

Result<Block> ManifestReader::load(const stored::Block& stored) {
  return store_.files()->existing(stored.file(), stored.offset(), stored.bytes(), stored.checksum());
}

Result<std::vector<Block>> ManifestReader::load(const flatbuffers::Vector<const stored::Block*>& blocks) {
  std::vector<Block> list;
  for (const stored::Block* block : blocks) {
    TRY_ASSIGN(list.emplace_back(), load(*block));
  }
  return list;
}

Status for_each_block(DataFiles& files, const stored::Manifest& manifest,
                      const std::function<void(const Block&)>& visit) {
  std::set<std::tuple<uint32_t, uint64_t, uint32_t, uint64_t>> seen;
  const auto take = [&](const stored::Block& stored) -> Status {
    if (!seen.emplace(stored.file(), stored.offset(), stored.bytes(), stored.checksum()).second) return {};
    return files.existing(stored.file(), stored.offset(), stored.bytes(), stored.checksum()).map(visit);
  };
  for (const stored::Segment* segment : *manifest.segments()) {
    for (const stored::ColumnBlock* column : *segment->columns()) TRY(take(column->block()));
    for (const stored::KeyFilter* filter : *segment->filters()) TRY(take(filter->words().block()));
  }
  for (const stored::Dictionary* dictionary : *manifest.dictionaries()) {
    for (const stored::Block* page : *dictionary->pages()) TRY(take(*page));
  }
  for (const stored::Relation* relation : *manifest.relations()) {
    if (relation->view() == nullptr) continue;
    for (const stored::Stage* stage : *relation->view()->stages()) {
      for (const stored::Block* page : *stage->state()) TRY(take(*page));
    }
  }
  return {};
}

}  // namespace freshet
