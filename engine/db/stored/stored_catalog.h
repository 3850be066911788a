// A database's relations, to and from a manifest.
#pragma once

#include "db/database.h"
#include "storage/manifest_rows.h"

namespace freshet {

// Whether a manifest holds rows and dictionaries for it.
inline bool stores_rows(const Relation& relation) {
  return relation.kind != ast::ObjectKind::kView && relation.target.empty();
}

// Each of `staged` is a table that is new, or that stands in for the one of its name.
Result<ManifestWriter::Relations> save_catalog(ManifestWriter& writer, const Database& database,
                                               std::span<const Relation> staged,
                                               std::span<const Job> staged_jobs);

// Into an empty database.
Status load_catalog(const stored::Manifest& manifest, Database& database);

// Empty if no dialect has this number.
std::optional<ast::Dialect> load_dialect(uint8_t stored);

}  // namespace freshet
