// Feeds arbitrary bytes to the SQL parser, and checks what its callers rely on, and that each tree is the
// same once it is printed and parsed again.
#include <cstdlib>

#include "finding.h"
#include "printer/printer.h"
#include "sql/parser.h"

namespace freshet {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

bool within(Span inner, Span outer) {
  return outer.begin <= inner.begin && inner.begin <= inner.end && inner.end <= outer.end;
}

Span whole(std::string_view text) { return {0, static_cast<uint32_t>(text.size())}; }

void check_error(const Error& error, std::string_view text) {
  require(within(error.span(), whole(text)));
  require(!error.message().empty() && is_valid_utf8(error.message()) && is_valid_utf8(error.hint()));
}

void check_expression(const ast::Expr& node, Span parent, uint32_t depth) {
  require(depth <= kMaxNesting && node.span.known() && within(node.span, parent));
  for (const ast::Expr& argument : node.arguments) check_expression(argument, node.span, depth + 1);
}

// A view is stored as the text of its query, so that text must parse by itself.
template <class View>
void check_view(const ast::Statement& statement, std::string_view text) {
  const auto* view = std::get_if<View>(&statement.node);
  if (view == nullptr) return;
  const Span span = view->query_text;
  require(within(span, statement.span));
  require(parse_statement(text.substr(span.begin, span.end - span.begin)).has_value());
}

// A CALL runs as the one item of a select list.
void check_call(const ast::Statement& statement) {
  const auto* call = std::get_if<ast::CallProcedure>(&statement.node);
  if (call == nullptr) return;
  const auto* select = std::get_if<ast::Select>(&call->query->body);
  require(select != nullptr && select->items.size() == 1 &&
          select->items[0].expression.kind == ast::ExprKind::kCall);
  check_expression(select->items[0].expression, statement.span, 1);
}

// Returns the bytes to skip: past the statement, even if it is faulty.
size_t check_statement(std::string_view text) {
  const auto parsed = parse_statement(text);
  if (!parsed) {
    check_error(parsed.error(), text);
    const size_t length = statement_length(text);
    return length != 0 ? length : text.size();
  }
  require(parsed->consumed > 0 && parsed->consumed <= text.size());
  text = text.substr(0, parsed->consumed);
  require(is_valid_utf8(text));
  if (const auto& statement = parsed->statement) {
    require(within(statement->span, whole(text)));
    const size_t length = statement_length(text.substr(statement->span.begin));
    require(length == 0 || statement->span.begin + length == text.size());
    check_view<ast::CreateLiveView>(*statement, text);
    check_view<ast::CreateView>(*statement, text);
    check_call(*statement);
    if (const std::string fault = printer::round_trip_fault(*statement); !fault.empty())
      report_finding(concat(text, "\nis printed as ", fault));
  }
  return text.size();
}

void check(std::string_view text) {
  if (const auto expression = parse_expression(text)) {
    check_expression(*expression, whole(text), 1);
  } else {
    check_error(expression.error(), text);
  }
  while (!text.empty()) text.remove_prefix(check_statement(text));
}

}  // namespace
}  // namespace freshet

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  freshet::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
