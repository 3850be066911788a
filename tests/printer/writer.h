// What the files of the printer share: `out << "WHERE" << condition` adds words and nodes, with spaces.
#pragma once

#include <initializer_list>

#include "sql/grammar.h"

namespace freshet::printer {

struct Writer {
  std::optional<ast::Dialect> dialect;
  // For a tree near the limit of nesting: prefers the spelling with the fewest levels to the usual one.
  bool is_shallow = false;

  std::string text;
  std::string_view obstacle;  // what could not be printed
  bool is_pipe = false;
  bool has_grouping_sets = false;
  bool in_grouping_sets = false;

  bool is_clickhouse() const { return dialect == ast::Dialect::kClickHouse; }
};

// ---- writer.cpp ----

// Whether it is no word, or one that would be taken for a keyword in some place where a name may stand.
bool needs_quotes(std::string_view name);
std::string spelling(Writer& out, std::string_view name, bool quoted = false);
std::string spelling(Writer& out, const ast::QualifiedName& name);
inline std::string string_literal(std::string_view text) { return quote(text, '\''); }

Writer& operator<<(Writer& out, std::string_view words);
Writer& operator<<(Writer& out, int64_t number);
Writer& operator<<(Writer& out, const ast::Name& name);
Writer& operator<<(Writer& out, const ast::QualifiedName& name);
Writer& operator<<(Writer& out, const ast::Duration& duration);

inline std::string_view when(bool holds, std::string_view words) { return holds ? words : ""; }

// `words` are in the order of the enumeration.
template <class Enum>
std::string_view word_for(Enum value, std::initializer_list<std::string_view> words) {
  return std::span(words)[static_cast<size_t>(value)];
}

template <class T>
Writer& operator<<(Writer& out, const std::vector<T>& items) {
  for (const T& item : items) out << when(&item != items.data(), ",") << item;
  return out;
}

// A part that may be absent, and the words around it if it is not.
template <class T>
struct Clause {
  std::string_view before;
  const T* part;
  std::string_view after;
};

template <class T>
Clause<T> clause(std::string_view before, const std::optional<T>& part, std::string_view after = "") {
  return {before, part ? &*part : nullptr, after};
}

template <class T>
Clause<T> clause(std::string_view before, const std::shared_ptr<const T>& part, std::string_view after = "") {
  return {before, part.get(), after};
}

template <class T>
Clause<std::vector<T>> clause(std::string_view before, const std::vector<T>& part,
                              std::string_view after = "") {
  return {before, part.empty() ? nullptr : &part, after};
}

template <class T>
Writer& operator<<(Writer& out, const Clause<T>& optional) {
  return optional.part != nullptr ? out << optional.before << *optional.part << optional.after : out;
}

// ---- print_expression.cpp ----

// An expression where the parser takes only operators tighter than `above`, and before one of `next`.
struct Operand {
  const ast::Expr& node;
  grammar::Precedence above = grammar::Precedence::kAny;
  grammar::Precedence next = grammar::Precedence::kAny;
};

Writer& operator<<(Writer& out, const Operand& operand);
Writer& operator<<(Writer& out, const ast::Expr& node);
Writer& operator<<(Writer& out, const ast::TypeName& type);
Writer& operator<<(Writer& out, const ast::OrderItem& item);
Writer& operator<<(Writer& out, const ast::WindowSpec& window);

// ---- print_query.cpp ----

// A query within a statement, with its EMIT. Parentheses keep it from taking the words that follow.
struct Source {
  const ast::Query& query;
  bool is_followed = false;
};

Writer& operator<<(Writer& out, const Source& source);
Writer& operator<<(Writer& out, const ast::Query& query);
Writer& operator<<(Writer& out, const ast::Values& values);
Writer& operator<<(Writer& out, const ast::CommonTable& table);
Writer& operator<<(Writer& out, const ast::SelectItem& item);
Writer& operator<<(Writer& out, const ast::TableRef& from_list);
// A list of tables with no query around it to show the dialect.
void write_sources(Writer& out, std::string_view keyword, const std::optional<ast::TableRef>& from_list);

// ---- print_table.cpp ----

std::string_view words_for(ast::ObjectKind kind);
// Any columns and keys, and any engine.
void write_table_body(Writer& out, const ast::CreateTable& table);
Writer& operator<<(Writer& out, const ast::Partitioning& partitioning);
Writer& operator<<(Writer& out, const ast::CreateTable& table);
Writer& operator<<(Writer& out, const ast::CreateStream& stream);
Writer& operator<<(Writer& out, const ast::AlterTable& alter);
Writer& operator<<(Writer& out, const ast::Optimize& optimize);
Writer& operator<<(Writer& out, const ast::Drop& drop);
Writer& operator<<(Writer& out, const ast::CreateIndex& index);
Writer& operator<<(Writer& out, const ast::DropIndex& index);

// ---- print_rows.cpp ----

Writer& operator<<(Writer& out, const ast::Insert& insert);
Writer& operator<<(Writer& out, const ast::Update& update);
Writer& operator<<(Writer& out, const ast::Delete& removal);
Writer& operator<<(Writer& out, const ast::Truncate& truncate);
Writer& operator<<(Writer& out, const ast::CopyFrom& copy);
Writer& operator<<(Writer& out, const ast::CopyTo& copy);
Writer& operator<<(Writer& out, const ast::Produce& produce);
Writer& operator<<(Writer& out, const ast::PrintTopic& print);
Writer& operator<<(Writer& out, const ast::Subscribe& subscribe);
// From the columns on.
void write_inserted(Writer& out, const std::vector<ast::Name>& columns, const ast::Query& query,
                    bool is_followed);

// ---- print_view.cpp ----

Writer& operator<<(Writer& out, const ast::CreateLiveView& view);
Writer& operator<<(Writer& out, const ast::CreateView& view);
Writer& operator<<(Writer& out, const ast::CreateTableView& view);
Writer& operator<<(Writer& out, const ast::ModifyView& modify);
Writer& operator<<(Writer& out, const ast::AlterView& alter);
Writer& operator<<(Writer& out, const ast::CheckView& check);
Writer& operator<<(Writer& out, const ast::System& system);
Writer& operator<<(Writer& out, const ast::ControlQuery& control);

// ---- print_access.cpp ----

Writer& operator<<(Writer& out, const ast::ChangeAccount& change);
Writer& operator<<(Writer& out, const ast::ChangeGrants& change);
Writer& operator<<(Writer& out, const ast::ShowAccess& show);

// ---- print_session.cpp ----

Writer& operator<<(Writer& out, const ast::Option& option);
Writer& operator<<(Writer& out, const ast::Statement& statement);

}  // namespace freshet::printer
