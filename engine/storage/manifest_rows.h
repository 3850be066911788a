// Versions of tables, and dictionaries, to and from a manifest.
#pragma once

#include <map>

#include "column/dictionary.h"
#include "manifest_generated.h"
#include "storage/row_set.h"

namespace freshet {

// The pages of a dictionary that are on disk.
struct SavedDictionary {
  std::vector<Block> pages;
  uint32_t size = 1;
};
using SavedDictionaries = std::map<std::shared_ptr<Dictionary>, SavedDictionary>;

// Writes whatever is not on disk yet, and counts each block that it points at, once.
class ManifestWriter {
 public:
  template <class T>
  using List = flatbuffers::Offset<flatbuffers::Vector<T>>;

  using Relations = std::vector<flatbuffers::Offset<stored::Relation>>;

  ManifestWriter(ColumnStore& store, SavedDictionaries& saved)
      : store_(store), saved_(saved), number_(store.number_manifest()) {}

  flatbuffers::FlatBufferBuilder& builder() { return builder_; }
  ColumnStore& store() const { return store_; }

  Result<flatbuffers::Offset<stored::Rows>> add(const RowSet& rows);
  // Stores the codes below `size`, unless the dictionary has been added already. Gives its index.
  Result<int32_t> add(const std::shared_ptr<Dictionary>& dictionary, uint32_t size);
  List<const stored::Block*> add(std::span<const Block> blocks);

  void set_replacement(std::string sql, uint8_t dialect) {
    replacement_ = std::move(sql);
    replacement_dialect_ = dialect;
  }

  void set_jobs(std::vector<flatbuffers::Offset<stored::Job>> jobs, int32_t last_id) {
    jobs_ = std::move(jobs);
    last_job_id_ = last_id;
  }

  void set_accounts(List<flatbuffers::Offset<stored::Account>> accounts) { accounts_ = accounts; }

  // The bytes of the file: an XXH3 of the rest, then the FlatBuffer. They last as long as the writer.
  std::array<std::string_view, 2> finish(uint64_t log_sequence, uint64_t last_commit,
                                         const Relations& relations);

 private:
  Result<uint32_t> add(const Segment& segment);
  Result<stored::ColumnBlock> add(const Ref<StoredColumn>& column) const;

  ColumnStore& store_;
  SavedDictionaries& saved_;
  uint64_t number_;
  flatbuffers::FlatBufferBuilder builder_;
  std::map<const Segment*, uint32_t> segment_indexes_;
  std::vector<flatbuffers::Offset<stored::Segment>> segments_;
  std::vector<const Dictionary*> dictionary_order_;
  std::vector<flatbuffers::Offset<stored::Dictionary>> dictionaries_;
  List<flatbuffers::Offset<stored::Account>> accounts_;
  std::string replacement_;
  uint8_t replacement_dialect_ = 0;
  std::vector<flatbuffers::Offset<stored::Job>> jobs_;
  int32_t last_job_id_ = 0;
  uint64_t checksum_ = 0;
};

class ManifestReader {
 public:
  // Checks the bytes, which must be aligned to 8 and outlive the reader.
  static Result<const stored::Manifest*> verify(std::string_view bytes);

  ManifestReader(ColumnStore& store, const stored::Manifest& manifest)
      : store_(store), manifest_(manifest), segments_(manifest.segments()->size()) {}

  ColumnStore& store() const { return store_; }

  Status load_dictionaries(SavedDictionaries& saved);
  Result<std::shared_ptr<Dictionary>> dictionary(int32_t index) const;
  // Fills an empty set. No column is read.
  Status load(const stored::Rows* stored, RowSet& rows);
  Result<std::vector<Block>> load(const flatbuffers::Vector<const stored::Block*>& blocks);

 private:
  Result<Ref<Segment>> load(const stored::Segment& stored, const RowShape& shape);
  Result<Ref<StoredColumn>> load(const stored::ColumnBlock& stored, const Type& type);
  Result<Block> load(const stored::Block& stored);

  ColumnStore& store_;
  const stored::Manifest& manifest_;
  std::vector<std::shared_ptr<Dictionary>> dictionaries_;
  // With the types that each was loaded as.
  std::vector<std::pair<Ref<Segment>, const RowShape*>> segments_;
  // By file and offset, so that columns which were shared are so again.
  std::map<std::pair<uint32_t, uint64_t>, Ref<StoredColumn>> columns_;
  std::vector<RowSet> loaded_;  // keeps those shapes alive
};

// For a manifest that passed its checksum, but makes no sense.
Error inconsistent_manifest(std::string_view what);

// Visits each block that the manifest points at, once.
Status for_each_block(DataFiles& files, const stored::Manifest& manifest,
                      const std::function<void(const Block&)>& visit);

}  // namespace freshet
