#pragma once

#include "db/execution.h"

namespace freshet {

// For code that visits each kind of statement.
template <class T, class... Kinds>
inline constexpr bool kIsOneOf = (std::is_same_v<T, Kinds> || ...);
// A parsed statement with its parameters.
class Statement {
 public:
  Statement(std::shared_ptr<Session> session, std::string text, ast::Statement tree, size_t parameters)
      : session_(std::move(session)),
        text_(std::move(text)),
        tree_(std::move(tree)),
        parameters_(parameters) {}

  const std::string& text() const { return text_; }
  Span span() const { return tree_.span; }
  const ast::Statement& tree() const { return tree_; }
  Session& session() const { return *session_; }
  size_t parameter_count() const { return parameters_.size(); }
  void bind(size_t index, const Value& value) { parameters_[index] = value; }
  // Each value of the parameter is converted to the type. One that is a DECIMAL without a precision keeps the
  // digits that it has.
  Status declare(size_t index, std::string_view type);
  const std::string& command();

  // Each has no rows, and stands for a list of fields. A parameter that has no value is taken as NULL.
  struct Description {
    std::unique_ptr<Execution> inputs;
    std::unique_ptr<Execution> outputs;
  };
  Result<Description> describe() const;

  // A write is done when this returns; a query has its snapshot. The execution must not outlive the
  // statement.
  Result<std::unique_ptr<Execution>> run() { return run(session_->start_statement()); }
  Result<std::unique_ptr<Execution>> run(const Environment& environment);
  // For a host that does what the statement leaves to it. `rows` is null, or those of a COPY FROM STDIN.
  Result<std::unique_ptr<Execution>> run_hosted(const RowFeed* rows);
  // Ends a run, and keeps what it bound for the next.
  void recycle(std::unique_ptr<Execution> execution);

  // A copy with the same parameters and a session of its own, which another thread may use.
  std::shared_ptr<Statement> detached() const;
  // Gives it the dialect too.
  Status pass_parameters(Execution& execution, bool allows_missing = false) const;

 private:
  struct Declared {
    Type type;
    bool keeps_digits = false;
  };

  Result<std::unique_ptr<Execution>> start(const Environment& environment, const RowFeed* rows);
  Result<Value> as_declared(size_t index, const Value& value) const;

  std::shared_ptr<Session> session_;
  std::string text_;
  ast::Statement tree_;
  std::vector<std::optional<Value>> parameters_;
  std::map<size_t, Declared> declared_;
  std::string command_;
  std::shared_ptr<const QueryLog::Subject> subject_;
  std::unique_ptr<Execution> idle_;
};

// Whether the log may hold such a statement as its text.
bool is_logged_as_sql(const ast::Statement& statement);

}  // namespace freshet
