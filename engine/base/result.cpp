#include "base/result.h"

namespace freshet {

Error::Error(ErrorCode code, std::string message, Span span)
    : details_(new Details{code, span, std::move(message), {}}) {}

Error::Error(const Error& other) : details_(new Details(*other.details_)) {}

Error& Error::operator=(const Error& other) { return *this = Error(other); }

void Error::Deleter::operator()(Details* details) const { delete details; }

Error&& Error::at(Span span) && {
  if (!details_->span.known()) details_->span = span;
  return std::move(*this);
}

Error&& Error::with_hint(std::string hint) && {
  details_->hint = std::move(hint);
  return std::move(*this);
}

Error&& Error::within(std::string_view context) && {
  details_->message = concat(context, ": ", details_->message);
  return std::move(*this);
}

Error out_of_memory() { return {ErrorCode::kMemory, "out of memory"}; }

}  // namespace freshet
