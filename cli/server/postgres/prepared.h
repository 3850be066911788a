// A statement, with the types and the values that a client gives its parameters.
#pragma once

#include "handles.h"
#include "server/postgres/wire/copy_options.h"
#include "server/postgres/wire/messages.h"

namespace freshet::cli::postgres {

// The engine's text of each value.
using Parameters = std::vector<std::optional<std::string>>;

std::vector<Column> columns_of(const freshet_result* result);

class Prepared {
 public:
  struct Description {
    // A parameter each, or what a COPY takes.
    std::vector<Column> inputs;
    std::vector<Column> outputs;
  };

  // The statement is null if the text had none. A type of 0 is left to the engine.
  explicit Prepared(Statement statement, std::vector<uint32_t> types = {});

  freshet_statement* get() const { return statement_.get(); }
  // As freshet_statement_command(); empty without a statement.
  std::string_view command() const { return command_; }
  StatementOptions options() const;
  std::optional<std::string> option(std::string_view name) const;

  Description describe() const;
  // The types that were left open are as `inputs` has them, and stay so.
  const std::vector<uint32_t>& settle_types(std::span<const Column> inputs);

  Parameters decode(const Bind& bind);
  void bind(const Parameters& values);

 private:
  // Nothing where the text will do as it is.
  std::optional<WireType> type_for(size_t index, std::string_view value, bool binary);
  void declare(size_t index, size_t dimensions);

  Statement statement_;
  std::string_view command_;
  std::vector<uint32_t> declared_;
  std::vector<uint32_t> settled_;
  // Those that the engine has been told of each.
  std::vector<size_t> dimensions_;
};

}  // namespace freshet::cli::postgres
