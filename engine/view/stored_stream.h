// A StreamInfo in the manifest.
#pragma once

#include "manifest_generated.h"
#include "view/view_definition.h"

namespace freshet {

// 0 if the relation has none.
flatbuffers::Offset<stored::Stream> save_stream(flatbuffers::FlatBufferBuilder& builder,
                                                const Relation& relation);
// For a relation that has its columns.
Status load_stream(const stored::Stream& stored, Relation& relation);
// What a stored view says on its own.
Result<ViewDefinition> load_stream_view(const stored::Relation& stored);

}  // namespace freshet
