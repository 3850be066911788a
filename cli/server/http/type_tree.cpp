#include "server/http/type_tree.h"

#include "server/http/sql_scanner.h"

namespace freshet::cli {
namespace {

TypeTree read_type(SqlScanner& in) {
  TypeTree type{std::string(in.next().text)};
  const std::string_view after_name = in.rest();
  if ((type.name == "STRUCT" || type.name == "MAP") && in.accept("(")) {
    do {
      const std::string field = type.name == "STRUCT" ? in.next().unquoted() : "";
      type.parts.emplace_back(read_type(in)).field = field;
    } while (in.accept(","));
    in.accept(")");
  } else if (in.accept("(")) {
    for (size_t depth = 1; depth != 0 && !in.rest().empty();) {
      const SqlToken token = in.next();
      if (token.is("(")) ++depth;
      if (token.is(")")) --depth;
    }
    type.arguments = after_name.substr(0, after_name.size() - in.rest().size());
  }
  while (in.accept("[") && in.accept("]")) type = {.name = "LIST", .parts = {std::move(type)}};
  return type;
}

}  // namespace

TypeTree TypeTree::parse(std::string_view text) {
  SqlScanner in(text);
  return read_type(in);
}

std::string spaced_arguments(const TypeTree& decimal) {
  std::string text = decimal.arguments;
  return text.insert(text.find(',') + 1, " ");
}

}  // namespace freshet::cli
