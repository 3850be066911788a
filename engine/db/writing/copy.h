#pragma once

#include "db/session.h"
#include "format/text_reader.h"

namespace freshet {

// Takes options as COPY FROM has them between its parentheses.
Status set_read_options(ReadOptions& options, std::string_view list);

// Reads rows into a table in one commit, and gives their number. With `create`, a missing table is made to
// fit the input; if that has a timestamp column without NULLs, the table is ready to be a live view's base.
Result<uint64_t> import_text(Session& session, std::string_view table, InputStream& input,
                             ReadOptions options, bool create);

}  // namespace freshet
