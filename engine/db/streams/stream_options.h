// The WITH of ksqlDB's statements.
#pragma once

#include "plan/expressions/typing.h"

namespace freshet {

// Sets what the options say. The formats of a query's result start as those of its source.
Status apply_stream_options(BindContext& context, const ast::CreateStream& statement, StreamInfo& info);

// Fails unless the formats can hold the columns. One that the statement does not name becomes JSON instead.
Status fit_formats(BindContext& context, const ast::CreateStream& statement, std::span<const Field> fields,
                   StreamInfo& info);

}  // namespace freshet
