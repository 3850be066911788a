#include "sql/pipe_parser.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "sql/lexer.h"
#include "sql/pipe_grammar.h"

namespace freshet::pipe {
namespace {

using ast::Expr;
using ast::ExprKind;
using ast::SelectItem;
using Word = Scanner::Word;

// The binder takes a few more levels than this.
constexpr size_t kMostSteps = 40;
constexpr int64_t kDefaultRows = 10;

ast::Select& select_of(ast::Query& query) { return std::get<ast::Select>(query.body); }

ast::OrderItem ordered_by(const ast::Name& field, bool descending = false) {
  return {field_node(field), descending, ast::NullOrder::kLast, field.span};
}

class Parser {
 public:
  Parser(std::string_view text, uint32_t offset, bool is_maintained)
      : in_(text, offset),
        is_maintained_(is_maintained),
        span_{offset, offset + static_cast<uint32_t>(text.size())} {}

  // query := '|' command {'|' command}
  Result<ast::Query> parse() && {
    source_ = {.name = {.name = {std::string(kDefaultIndex), span_}, .span = span_}, .span = span_};
    begin_ = span_.begin;
    add_step();
    for (; in_.accept("|"); ++commands_) command();
    if (!in_.at_end()) in_.expected("'|' or the end of the query");
    if (std::optional<Error>& error = in_.error()) return std::move(*error);
    need_order();
    if (!limits_.empty()) select_of(steps_[0]).where = joined(ExprKind::kAnd, std::move(limits_));
    select_of(steps_[0]).from = std::move(source_);
    for (size_t i = 1; i < steps_.size(); ++i) {
      select_of(steps_[i]).from = {.kind = ast::TableRef::Kind::kSubquery,
                                   .query = std::make_shared<const ast::Query>(std::move(steps_[i - 1])),
                                   .span = span_};
    }
    steps_.back().span = span_;
    return std::move(steps_.back());
  }

 private:
  struct Command {
    std::string_view name;
    void (Parser::*parse)();
  };

  void command() {
    static constexpr auto kCommands = std::to_array<Command>({
        {"search", &Parser::search_terms},
        {"from", &Parser::from},
        {"where", &Parser::where},
        {"eval", &Parser::eval},
        {"stats", &Parser::stats},
        {"timechart", &Parser::timechart},
        {"bin", &Parser::bin},
        {"bucket", &Parser::bin},
        {"top", &Parser::top},
        {"rare", &Parser::rare},
        {"sort", &Parser::sort},
        {"head", &Parser::head},
        {"table", &Parser::table},
        {"fields", &Parser::fields},
        {"rename", &Parser::rename},
        {"dedup", &Parser::dedup},
        {"timerange", &Parser::timerange},
    });
    begin_ = in_.position();
    std::vector<std::string_view> names;
    for (const Command& known : kCommands) {
      if (in_.accept(known.name)) {
        (this->*known.parse)();
        return;
      }
      names.push_back(known.name);
    }
    const ast::Name word = in_.word(Word::kValue);
    const std::string hint = did_you_mean(word.text, names);
    // The program puts a bar with no space before terms that were typed without one.
    const bool may_be_typo =
        in_.text_of({span_.begin, begin_}) != "|" && !word.text.empty() && !same_name(word.text, "not") &&
        word.text.find_first_of("=<>*\"'") == std::string::npos && !in_.at("=") && !in_.at("in");
    in_.go_back(begin_);
    // Leading terms need no command.
    if (commands_ == 0 && !in_.at_command_end() && !may_be_typo) {
      search_terms();
      return;
    }
    if (word.text.empty()) {
      in_.expected("a command");
      return;
    }
    in_.reject(word.span, concat("unknown command ", excerpt(word.text)), hint);
  }

  // With all the fields of the step before, changed as the options say: see plan/expressions/pipe_fields.h.
  ast::Query& add_step(std::vector<Expr> options = {}) {
    return add_items(
        {{{.kind = ExprKind::kStar, .span = in_.since(begin_), .arguments = std::move(options)}}});
  }

  ast::Query& add_items(std::vector<SelectItem> items) {
    if (steps_.size() == kMostSteps) in_.reject(in_.since(begin_), "the query has too many commands");
    ast::Query& step = steps_.emplace_back();
    step.is_pipe = true;
    step.span = select_of(step).span = in_.since(begin_);
    select_of(step).items = std::move(items);
    return step;
  }

  static Expr assignment(const ast::Name& field, Expr value) {
    return {.kind = ExprKind::kNamedArgument,
            .span = field.span,
            .text = field.text,
            .arguments = {std::move(value)}};
  }

  // Events come newest first, unless nothing could tell.
  void need_order() { source_.newest_first = source_.newest_first || !(is_aggregated_ || is_maintained_); }

  void need_all_events(std::string_view name) {
    need_order();
    if (is_maintained_ && !is_aggregated_)
      in_.reject(in_.since(begin_), concat("a view cannot have ", name, " before its aggregation"),
                 "only commands that look at one event at a time may come before stats");
  }

  std::optional<int64_t> whole_number() {
    const ast::Name digits = in_.number();
    if (digits.text.empty()) return std::nullopt;
    int64_t value = 0;
    const char* end = digits.text.data() + digits.text.size();
    if (const auto read = std::from_chars(digits.text.data(), end, value);
        read.ptr != end || read.ec != std::errc())
      in_.reject(digits.span, concat("expected a whole number, found ", excerpt(digits.text)));
    return value;
  }

  // row_count := [[limit '='] integer]
  std::optional<int64_t> row_count() {
    const bool is_named = in_.accept_option("limit");
    const std::optional<int64_t> count = whole_number();
    if (is_named && !count) in_.expected("a whole number");
    return count;
  }

  // Commas between the items of a list are optional.
  bool has_more() { return in_.accept(",") || !(in_.at_command_end() || in_.at("by")); }

  std::vector<ast::Name> field_list() {
    std::vector<ast::Name> names;
    do {
      names.push_back(field_name(in_));
    } while (has_more());
    return names;
  }

  void filter(Expr condition) { select_of(add_step()).where = std::move(condition); }

  void search_terms() {
    Search found = search(in_, commands_ == 0);
    if (found.index) source_.name = {.name = *found.index, .span = found.index->span};
    for (Expr& term : found.terms) filter(std::move(term));
  }

  // from := FROM name [WHERE expression | search]
  void from() {
    const ast::Name name = in_.word_or_quoted(Word::kValue, "the name of an index or a view");
    if (commands_ != 0) in_.reject(in_.since(begin_), "from must be the first command");
    source_.name = {.name = name, .span = name.span};
    if (in_.accept("where")) {
      where();
      return;
    }
    for (Expr& term : search(in_, false).terms) filter(std::move(term));
  }

  // It limits the source, wherever it stands.
  // timerange := TIMERANGE {(from | to) '=' time}
  void timerange() {
    do {
      const bool is_start = in_.accept_option("from");
      if (!is_start && !in_.accept_option("to")) in_.expected("from=TIME or to=TIME");
      limits_.push_back(time_limit(in_, is_start ? ">=" : "<="));
    } while (!in_.at_command_end());
  }

  void where() { filter(expression(in_)); }

  // eval := EVAL field '=' expression, ...
  void eval() {
    std::vector<Expr> options;
    std::vector<std::string> assigned;
    do {
      const ast::Name field = field_name(in_);
      in_.expect("=");
      Expr value = expression(in_);
      if (reads_any(value, assigned)) {
        add_step(std::exchange(options, {}));
        assigned.clear();
      }
      assigned.push_back(field.text);
      options.push_back(assignment(field, std::move(value)));
    } while (in_.accept(","));
    add_step(std::move(options));
  }

  static bool reads_any(const Expr& value, const std::vector<std::string>& fields) {
    if (value.kind == ExprKind::kColumn) return std::ranges::count(fields, value.text) != 0;
    return std::ranges::any_of(value.arguments, [&](const Expr& part) { return reads_any(part, fields); });
  }

  // bin := BIN [span '=' width] field [span '=' width] [AS field]
  void bin() {
    std::optional<ast::Name> width = span_option();
    const ast::Name field = field_name(in_);
    if (!width) width = span_option();
    if (!width) {
      in_.expected("span=, as in span=5m");
      return;
    }
    Expr bucket = bucket_of(in_, field_node(field), *width);
    add_step({assignment(in_.accept("as") ? field_name(in_) : field, std::move(bucket))});
  }

  std::optional<ast::Name> span_option() {
    if (!in_.accept_option("span")) return std::nullopt;
    return in_.word_or_quoted(Word::kItem, "a span such as 5m");
  }

  // aggregates := aggregate [AS field], ...
  std::vector<SelectItem> aggregates(std::optional<ast::Name>* width = nullptr) {
    const auto take_width = [&] {
      if (width != nullptr && !*width) *width = span_option();
    };
    std::vector<SelectItem> items;
    do {
      take_width();
      items.push_back(aggregate(in_));
      if (in_.accept("as")) items.back().alias = field_name(in_);
      take_width();
    } while (has_more());
    return items;
  }

  // group_fields := [BY (field | time_bucket '(' field ',' width ')') [span '=' width] [AS field], ...]
  std::vector<SelectItem> group_fields(std::optional<ast::Name>* chart_width = nullptr) {
    std::vector<SelectItem> keys;
    for (bool more = in_.accept("by"); more; more = in_.accept(",") || !in_.at_command_end()) {
      const uint32_t begin = in_.position();
      ast::Name name = field_name(in_);
      Expr value = field_node(name);
      if (in_.at("(")) {
        in_.go_back(begin);
        value = expression(in_);
        const bool is_bucket = value.text.starts_with("bin") && value.arguments[0].kind == ExprKind::kColumn;
        name = {is_bucket ? value.arguments[0].text : std::string(in_.text_of(in_.since(begin))), value.span};
      }
      if (const std::optional<ast::Name> width = span_option(); width && chart_width != nullptr) {
        *chart_width = width;
      } else if (width) {
        value = bucket_of(in_, std::move(value), *width);
      }
      keys.push_back({std::move(value), in_.accept("as") ? field_name(in_) : std::move(name)});
    }
    return keys;
  }

  // The groups come in the order of their fields.
  void add_grouping(std::vector<SelectItem> items, const std::vector<SelectItem>& results) {
    const size_t keys = items.size();
    items.insert(items.end(), results.begin(), results.end());
    if (in_.error()) return;
    for (auto item = items.begin(); item != items.end(); ++item) {
      if (std::any_of(items.begin(), item,
                      [&](const SelectItem& other) { return other.alias->text == item->alias->text; }))
        in_.reject(item->alias->span, concat("the field ", excerpt(item->alias->text), " is given twice"),
                   "give one another name with AS");
    }
    ast::Query& step = add_items(std::move(items));
    for (size_t i = 1; i <= keys; ++i) {
      const Expr position = integer_node(static_cast<int64_t>(i), step.span);
      select_of(step).group_by.push_back(position);
      step.order_by.push_back({position});
    }
    is_aggregated_ = true;
  }

  // stats := STATS aggregates group_fields
  void stats() {
    const std::vector<SelectItem> results = aggregates();
    add_grouping(group_fields(), results);
  }

  // timechart := TIMECHART aggregates group_fields, with span '=' width anywhere
  void timechart() {
    std::optional<ast::Name> width;
    const std::vector<SelectItem> results = aggregates(&width);
    std::vector<SelectItem> keys = group_fields(&width);
    const ast::Name time{"_time", in_.since(begin_)};
    keys.insert(keys.begin(),
                {bucket_of(in_, field_node(time), width.value_or(ast::Name{"1m", time.span})), time});
    add_grouping(std::move(keys), results);
  }

  void top() { frequent(true); }
  void rare() { frequent(false); }

  // frequent := (TOP | RARE) row_count field_list group_fields
  void frequent(bool most) {
    const int64_t rows = row_count().value_or(kDefaultRows);
    const std::vector<ast::Name> counted = field_list();
    const std::vector<SelectItem> groups = group_fields();
    const ast::Name count{"count", in_.since(begin_)};
    std::vector<SelectItem> keys = groups;
    std::vector<Expr> present;
    for (const ast::Name& field : counted) {
      keys.push_back({field_node(field), field});
      present.push_back(presence_test(field_node(field), true));
    }
    filter(joined(ExprKind::kAnd, std::move(present)));
    add_grouping(keys, {{call_node("count", {{.kind = ExprKind::kStar}}, count.span), count}});
    steps_.back().order_by.clear();

    ast::CallClauses clauses{.over = ast::WindowSpec{.span = count.span}};
    for (const SelectItem& group : groups) clauses.over->partition_by.push_back(field_node(*group.alias));
    const std::vector<Expr> partition = clauses.over->partition_by;
    Expr total = call_node("sum", {field_node(count)}, count.span);
    total.detail = std::make_shared<const ast::CallClauses>(std::move(clauses));
    // A view cannot keep a total of rows that are yet to come.
    ast::Query& step =
        is_maintained_ ? add_step()
                       : add_step({assignment(
                             {"percent", count.span},
                             call_node("percent_of", {field_node(count), std::move(total)}, count.span))});
    for (const SelectItem& key : keys) {
      if (step.order_by.size() == groups.size()) step.order_by.push_back(ordered_by(count, most));
      step.order_by.push_back(ordered_by(*key.alias));
    }
    if (rows != 0 && groups.empty()) step.limit = integer_node(rows, count.span);
    if (rows != 0 && !groups.empty())
      step.limit_by =
          std::make_shared<const ast::LimitBy>(ast::LimitBy{integer_node(rows, count.span), partition});
  }

  // sort := SORT row_count [BY] ['+' | '-'] field [ASC | DESC], ...
  void sort() {
    const std::optional<int64_t> rows = row_count();
    in_.accept("by");
    std::vector<ast::OrderItem> order;
    do {
      const bool descending = !in_.accept("+") && in_.accept("-");
      const ast::Name field = field_name(in_);
      order.push_back(ordered_by(field, !in_.accept("asc") && (in_.accept("desc") || descending)));
    } while (has_more());
    need_order();
    if (rows > 0) need_all_events("a sort with a limit");
    ast::Query& step = add_step();
    step.order_by = std::move(order);
    if (rows > 0) step.limit = integer_node(*rows, step.span);
  }

  // head := HEAD row_count
  void head() {
    const int64_t rows = row_count().value_or(kDefaultRows);
    need_all_events("head");
    if (steps_.size() == 1 || steps_.back().limit) add_step();
    steps_.back().limit = integer_node(rows, in_.since(begin_));
  }

  // dedup := DEDUP row_count field_list
  void dedup() {
    ast::LimitBy limit{integer_node(row_count().value_or(1), in_.since(begin_))};
    for (const ast::Name& field : field_list()) limit.keys.push_back(field_node(field));
    need_all_events("dedup");
    add_step().limit_by = std::make_shared<const ast::LimitBy>(std::move(limit));
  }

  // table := TABLE field_list
  void table() {
    std::vector<SelectItem> items;
    for (const ast::Name& field : field_list()) {
      if (field.text.find('*') != std::string::npos) {
        items.push_back({{.kind = ExprKind::kStar, .span = field.span, .text = field.text}});
      } else if (std::ranges::count(items, field.text,
                                    [](const SelectItem& item) { return item.expression.text; }) == 0) {
        items.push_back({field_node(field), field});
      }
    }
    add_items(std::move(items));
  }

  // fields := FIELDS ['+' | '-'] field_list
  void fields() {
    if (in_.accept("+") || !in_.accept("-")) {
      table();
      return;
    }
    std::vector<Expr> options;
    do {
      in_.accept("-");
      options.push_back(field_node(field_name(in_)));
    } while (has_more());
    add_step(std::move(options));
  }

  // rename := RENAME field AS field, ...
  void rename() {
    std::vector<Expr> options;
    do {
      const Expr old = field_node(field_name(in_));
      in_.expect("as");
      options.push_back(assignment(field_name(in_), old));
      options.back().negated = true;
    } while (has_more());
    add_step(std::move(options));
  }

  Scanner in_;
  bool is_maintained_;
  Span span_;
  uint32_t begin_ = 0;  // of the current command
  size_t commands_ = 0;
  bool is_aggregated_ = false;
  ast::TableRef source_;
  std::vector<Expr> limits_;
  // The first reads the source. They get their FROM at the end.
  std::vector<ast::Query> steps_;
};

}  // namespace

Result<ast::Query> parse_query(std::string_view text, uint32_t offset, bool is_maintained) {
  return Parser(text, offset, is_maintained).parse();
}

}  // namespace freshet::pipe
