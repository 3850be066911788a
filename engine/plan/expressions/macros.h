// Functions of other systems that are defined in terms of ours.
#pragma once

#include "plan/expressions/expression_binder.h"

namespace freshet {

struct Macro {
  // A letter for what each argument must be. The first macro of a name that fits a call wins.
  //   *  anything    n  a number    i  a whole number    f  a number with a fraction    s  text
  //   d  a date      t  a time      S  a DateTime        D  a constant interval of whole days
  //   l  an array    r  a real      ?  anything, or nothing
  //   I  an integer narrower than a BIGINT                  m  a map    y  a DYNAMIC    b  a truth value
  //   z  a zone, or else the one that the first argument was given, or nothing
  std::string_view parameters;
  // An expression over $1, $2 and so on, in the standard dialect. A call leaves out those that are absent.
  std::string body;
};

// A row of a table of macros.
struct NamedMacro {
  std::string_view name;
  std::string_view parameters;
  std::string_view body;
};

std::vector<Macro> macros_in(std::span<const NamedMacro> table, std::string_view name);
// Those of the dialect come first, and take the place of functions that mean something else there.
std::vector<Macro> clickhouse_macros(std::string_view name, ast::Dialect dialect);

std::vector<Macro> ksql_macros(std::string_view name, ast::Dialect dialect);

std::vector<Macro> pipe_macros(std::string_view name);

// Binds the call of a scalar function or of a macro.
Result<Expression> bind_function_call(const ExpressionBinder& binder, std::string_view name,
                                      std::vector<Expression> arguments, Span span);

// Fails if copies of its parts have made an expression too large.
Status check_size(const Expression& expression);

}  // namespace freshet
