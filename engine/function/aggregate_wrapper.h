#pragma once

#include "function/aggregate_kinds.h"

namespace freshet {

// An aggregate whose states are those of another, which it feeds or reads in its own way.
class AggregateWrapper : public Aggregate {
 public:
  explicit AggregateWrapper(AggregatePointer inner) : inner_(std::move(inner)) {}

  size_t state_bytes() const final { return inner_->state_bytes(); }
  Status merge(const States& targets, const States& sources) const final {
    return inner_->merge(targets, sources);
  }
  void release(const States& states) const final { inner_->release(states); }
  Status serialize(const char* state, Buffer<char>& bytes) const final {
    return inner_->serialize(state, bytes);
  }
  Status deserialize(std::string_view& bytes, char* state, Pool& pool) const final {
    return inner_->deserialize(bytes, state, pool);
  }

 protected:
  const Aggregate& inner() const { return *inner_; }

 private:
  AggregatePointer inner_;
};

}  // namespace freshet
