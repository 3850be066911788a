// A job to and from a manifest or a record of the log.
#pragma once

#include "job_generated.h"
#include "view/job.h"

namespace freshet {

flatbuffers::Offset<stored::Job> save_job(flatbuffers::FlatBufferBuilder& builder, const Job& job);
// Nothing if it makes no sense.
std::optional<Job> load_job(const stored::Job& stored);

}  // namespace freshet
