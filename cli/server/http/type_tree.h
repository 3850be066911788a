// The parts of a type, for protocols that have names of their own for it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace freshet::cli {

struct TypeTree {
  // From the name that the engine gives, such as "STRUCT(a INT, b DECIMAL(9,2))[]".
  static TypeTree parse(std::string_view text);

  // "LIST", "MAP", "STRUCT", or the first word of any other.
  std::string name;
  // Of those others, with the parentheses: "(9,2)".
  std::string arguments;
  // A list's element, a map's key and value, or a struct's fields.
  std::vector<TypeTree> parts;
  // If it is a field of a struct.
  std::string field;
};

// Its arguments with a space after each comma: "(9, 2)".
std::string spaced_arguments(const TypeTree& decimal);

}  // namespace freshet::cli
