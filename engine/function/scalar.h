// Scalar functions and operators: choosing an overload, and running it over vectors.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "column/column.h"
#include "column/value.h"

namespace freshet {

class ZoneCache;

// What is known of an argument when a call is bound.
struct Argument {
  Type type;
  // Its value, if that is the same for every row and every run.
  const Value* constant = nullptr;
  // A quoted literal or a text parameter, which takes whatever type its place calls for.
  bool untyped = false;
};

// Whether the argument's place decides its type.
inline bool is_open(const Argument& argument) {
  return argument.untyped || argument.type.id() == TypeId::kNull;
}

// What a running statement offers to non-deterministic functions.
struct Environment {
  int64_t now = 0;  // fixed for the statement
  uint64_t random_state = 0;
  // Its session keeps the name. Background work is the admin's.
  std::string_view user = "admin";
};

struct Call {
  std::span<const Vector> arguments;
  size_t rows;
  // Empty, and of the result type; the kernel adds `rows` rows. Text may point into the arguments.
  Column& result;
  Environment& environment;
};

// Each evaluator has its own copy, so a kernel may keep caches in its captures.
using Kernel = std::function<Status(const Call&)>;

enum class Volatility : uint8_t {
  kImmutable,
  kStable,    // the same throughout a statement, as now() is
  kVolatile,  // differs by row, as random() does
};

struct ScalarFunction {
  // The caller casts each argument to its parameter's type.
  std::vector<Type> parameters;
  Type result;
  Kernel kernel;
  Volatility volatility = Volatility::kImmutable;
  // Only if the call names arguments: the index of each parameter's, or SIZE_MAX where the caller passes 0.
  std::vector<size_t> places;
};

// `name` is in lower case. Operators go by their symbols: + - * / % ^ || = <> < <= > >= & | << >> ~,
// and by "not", "like" and "ilike" (with an optional third argument, the escape character).
// AND, OR, IS NULL, CASE, COALESCE and IN are the evaluator's, as they must not evaluate every argument.
// `names` is empty, or has each argument's name; a positional argument's is empty.
Result<ScalarFunction> bind_scalar(std::string_view name, std::span<const Argument> arguments,
                                   ZoneCache& zones, std::span<const std::string_view> names = {});

bool is_scalar(std::string_view name);
// Every name that bind_scalar() knows.
std::vector<std::string_view> scalar_names();

}  // namespace freshet
