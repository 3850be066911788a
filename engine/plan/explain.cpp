#include "plan/explain.h"

#include "function/cast.h"

namespace freshet {
namespace {

using Labels = std::vector<std::string>;

// A computed column without a name goes by its expression, if that is no longer than this.
constexpr size_t kLongestLabel = 60;

std::string listed(std::span<const std::string> items, std::string_view separator = ", ") {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) text += concat(i == 0 ? "" : separator, items[i]);
  return text;
}

Labels labels_of(std::span<const Field> fields) {
  Labels names;
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

std::string value_text(const Value& value) {
  if (value.is_null()) return "NULL";
  std::string text;
  append_text(text, value.vector(), 0);
  return value.type().is_numeric() || value.type().is_decimal() || value.type().id() == TypeId::kBoolean
             ? text
             : excerpt(text);
}

// Writes expressions much as SQL does.
class ExpressionWriter {
 public:
  explicit ExpressionWriter(std::span<const std::string> columns, std::string operand = "")
      : columns_(columns), operand_(std::move(operand)) {}

  Labels each(std::span<const Expression> expressions, bool nested = false) const {
    Labels texts;
    for (const Expression& expression : expressions) texts.push_back(text(expression, nested));
    return texts;
  }

  std::string order(std::span<const SortKey> keys) const {
    Labels texts;
    for (const auto& [key, direction] : keys) {
      const std::string_view nulls = direction.nulls_first ? " NULLS FIRST" : " NULLS LAST";
      texts.push_back(concat(text(key), direction.descending ? " DESC" : "",
                             direction.nulls_first == direction.descending ? "" : nulls));
    }
    return listed(texts);
  }

  std::string call(const StatefulExpression& function) const {
    const auto inputs = std::span(function.inputs);
    return concat(function.name, '(', function.distinct ? "DISTINCT " : "",
                  listed(each(inputs.first(inputs.size() - (function.function.needs_arrival ? 1 : 0)))), ')');
  }

  // `nested` asks for parentheses around operators.
  std::string text(const Expression& node, bool nested = false) const {
    const auto enclosed = [nested](const std::string& inner) {
      return nested ? concat('(', inner, ')') : inner;
    };
    switch (node.kind) {
      case Expression::Kind::kColumn: return columns_[node.index];
      case Expression::Kind::kConstant: return value_text(node.value);
      case Expression::Kind::kParameter: return concat('$', node.index + 1);
      case Expression::Kind::kAnd: return enclosed(listed(terms(node), " AND "));
      case Expression::Kind::kOr: return enclosed(listed(terms(node), " OR "));
      case Expression::Kind::kIsNull: return enclosed(concat(text(node.arguments[0], true), " IS NULL"));
      case Expression::Kind::kCase: return case_text(each(node.arguments));
      case Expression::Kind::kCoalesce: return concat("coalesce(", listed(each(node.arguments)), ')');
      case Expression::Kind::kOperand: return operand_;
      case Expression::Kind::kWith:
        return ExpressionWriter(columns_, shortened(text(node.arguments[0], true)))
            .text(node.arguments[1], nested);
      default: break;
    }
    if (node.name == "cast") {
      if (node.type.is_text() && node.arguments[0].type.is_text()) return text(node.arguments[0], nested);
      return concat(text(node.arguments[0], true), "::", node.type.name());
    }
    if (node.name == "not") return enclosed(concat("NOT ", text(node.arguments[0], true)));
    if (node.name.starts_with("in ")) return enclosed(concat(text(node.arguments[0], true), " IN (...)"));
    const bool is_word = !node.name.empty() && node.name[0] >= 'a' && node.name[0] <= 'z';
    if (node.arguments.size() == 2 &&
        (!is_word || node.name.starts_with("is ") || node.name.ends_with("like")))
      return enclosed(listed(each(node.arguments, true), concat(' ', node.name, ' ')));
    return concat(node.name, '(', listed(each(node.arguments)), ')');
  }

  static std::string shortened(const std::string& label) {
    return label.size() > kLongestLabel ? "(...)" : label;
  }

 private:
  Labels terms(const Expression& junction) const {
    Labels texts;
    for (const Expression& term : junction.arguments)
      texts.push_back(text(term, term.kind != Expression::Kind::kCall));
    return texts;
  }

  static std::string case_text(const Labels& parts) {
    std::string text = "CASE";
    for (size_t i = 0; i + 1 < parts.size(); i += 2)
      text += concat(" WHEN ", parts[i], " THEN ", parts[i + 1]);
    return concat(text, " ELSE ", parts.back(), " END");
  }

  std::span<const std::string> columns_;
  std::string operand_;
};

std::string optional_part(std::string_view heading, const std::string& text) {
  return text.empty() ? "" : concat(heading, text);
}

// Gives the line of one step, or nothing for a step that only picks columns, and labels its fields.
struct StepWriter {
  const Plan& plan;
  // At first, those of all its inputs.
  Labels& labels;
  bool qualifies;

  ExpressionWriter writer() const { return ExpressionWriter(labels); }

  std::string source(std::string line) const {
    for (const Field& field : plan.fields)
      labels.push_back(field.name.empty() ? concat("column", labels.size() + 1) : field.name);
    return line;
  }

  std::string operator()(const ScanStep& scan) const {
    const Relation& relation = *scan.relation;
    Labels names;
    size_t partials = 0;
    for (const size_t column : scan.columns) {
      names.push_back(column < relation.fields.size() ? relation.fields[column].name : "rowid");
      // A view keeps these for the queries that it answers.
      if (names.back().starts_with(kHiddenColumnPrefix)) names.back() = concat("partial", ++partials);
      labels.push_back(qualifies ? concat(relation.name, '.', names.back()) : names.back());
    }
    Labels bounds;
    for (const TimeBound& bound : scan.bounds) {
      bounds.push_back(concat(relation.fields[*relation.time_column].name, bound.upper ? " <" : " >",
                              bound.inclusive ? "= " : " ", writer().text(bound.value)));
    }
    return concat("Scan ", kind_name(relation.kind), ' ', relation.name, scan.reverse ? " backwards" : "",
                  " (", listed(names), ')', optional_part(" where ", listed(bounds, " AND ")),
                  scan.lookup ? concat(" by key ", relation.keys[scan.lookup->key].name) : "");
  }

  std::string operator()(const ValuesStep& values) const {
    return source(concat("Values: ", values.rows, values.rows == 1 ? " row" : " rows"));
  }
  std::string operator()(const SeriesStep& series) const {
    return source(concat("Series: ", listed(writer().each(series.arguments))));
  }
  std::string operator()(const SystemStep& system) const {
    return source(concat("Scan system table ", system.name));
  }
  std::string operator()(const FilterStep& filter) const {
    return concat("Filter: ", writer().text(filter.condition));
  }

  std::string operator()(const ProjectStep& projection) const {
    Labels outputs = writer().each(projection.expressions);
    Labels computed;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (projection.expressions[i].is_column()) continue;
      const std::string& name = plan.fields[i].name;
      computed.push_back(outputs[i] + optional_part(" AS ", name));
      outputs[i] = name.empty() ? ExpressionWriter::shortened(outputs[i]) : name;
    }
    labels = std::move(outputs);
    return optional_part("Compute: ", listed(computed));
  }

  std::string operator()(const GroupStep& group) const {
    Labels outputs = writer().each(group.keys);
    const std::string keys = listed(outputs);
    for (const StatefulExpression& call : group.aggregates) outputs.push_back(writer().call(call));
    const std::string aggregates = listed(std::span(outputs).subspan(group.keys.size()));
    labels.clear();
    for (const std::string& output : outputs) labels.push_back(ExpressionWriter::shortened(output));
    return concat(keys.empty() ? "Aggregate" : "Group by ", keys, optional_part(": ", aggregates));
  }

  std::string operator()(const WindowStep& step) const {
    Labels windows;
    for (const Window& window : step.windows) {
      Labels calls;
      for (const StatefulExpression& call : window.calls) calls.push_back(writer().call(call));
      windows.push_back(concat(listed(calls),
                               optional_part(" partition by ", listed(writer().each(window.partition))),
                               optional_part(" order by ", writer().order(window.order))));
      for (const std::string& call : calls) labels.push_back(ExpressionWriter::shortened(call));
    }
    return concat(step.windows[0].streams ? "Streaming window: " : "Sorted window: ", listed(windows, "; "));
  }

  std::string operator()(const SortStep& sort) const {
    if (sort.keys.empty()) return "Reverse";
    return concat("Sort by ", writer().order(sort.keys),
                  optional_part(", keeping ", listed(writer().each(sort.needed), " + ")));
  }

  std::string operator()(const LimitStep& limit) const {
    const std::string count = writer().text(limit.count);
    const std::string offset = writer().text(limit.offset);
    return concat("Limit ", count == "NULL" ? "ALL" : count,
                  offset == "NULL" ? "" : concat(" offset ", offset));
  }

  std::string operator()(const TopStep& top) const {
    return concat("Top ", top.count, optional_part(" for each ", listed(writer().each(top.partition))),
                  optional_part(" by ", writer().order(top.order)));
  }

  std::string operator()(const JoinStep& join) const {
    constexpr auto kKinds =
        std::to_array<std::string_view>({"Inner", "Left", "Full", "ASOF", "Semi", "Anti", "Mark"});
    const auto right_labels = std::span(labels).subspan(plan.inputs[0].fields.size());
    const ExpressionWriter right(right_labels);
    Labels keys;
    for (const JoinStep::Key& key : join.keys) {
      keys.push_back(concat(writer().text(key.left), key.nulls_match ? " is not distinct from " : " = ",
                            right.text(key.right)));
    }
    if (join.times) {
      keys.push_back(concat(writer().text(join.times->left),
                            join.strictly_before ? " > " : " >= ", right.text(join.times->right)));
    }
    const bool crosses = join.kind == JoinStep::Kind::kInner && keys.empty();
    std::string line = concat(crosses ? "Cross" : kKinds[static_cast<size_t>(join.kind)], " join",
                              optional_part(" on ", listed(keys, " AND ")),
                              join.residual ? concat(" where ", writer().text(*join.residual)) : "");
    if (!join.gives_right()) labels.resize(plan.inputs[0].fields.size());
    if (join.kind == JoinStep::Kind::kMark) labels.emplace_back("found");
    return line;
  }

  std::string operator()(const UnionStep& /*step*/) const {
    labels.resize(plan.fields.size());
    return "Union all";
  }
  std::string operator()(const UnnestStep& step) const {
    std::string line = concat("Unnest: ", writer().text(step.array));
    labels.insert(labels.end(), {"element", "ordinality"});
    return line;
  }
  std::string operator()(const StreamGroupStep& step) const {
    constexpr auto kKinds = std::to_array<std::string_view>({"", "tumbling", "hopping", "session"});
    const ast::StreamWindow& window = step.window;
    std::string line = (*this)(step.group);
    if (step.having) line += concat(" having ", writer().text(*step.having));
    if (!step.is_windowed()) return line;
    line += concat(" in ", kKinds[static_cast<size_t>(window.kind)], " windows of ", window.size, " ms");
    if (window.advance != window.size) line += concat(" every ", window.advance, " ms");
    return concat(line, ", grace ", window.grace.value_or(0), " ms", step.emits_final ? ", final" : "");
  }

  std::string operator()(const StreamJoinStep& join) const {
    const ExpressionWriter right{std::span(labels).subspan(plan.inputs[0].fields.size())};
    Labels keys;
    for (const JoinStep::Key& key : join.keys)
      keys.push_back(concat(writer().text(key.left), " = ", right.text(key.right)));
    labels.resize(plan.fields.size() - kRecordTail);
    for (const Field& field : std::span(plan.fields).last(kRecordTail)) labels.push_back(field.name);
    constexpr auto kKinds = std::to_array<std::string_view>({"Inner", "Left", "Right", "Full"});
    const bool of_streams = join.right == StreamJoinStep::Right::kStream;
    return concat(kKinds[(join.keeps_unmatched[0] ? 1 : 0) + (join.keeps_unmatched[1] ? 2 : 0)],
                  of_streams ? " stream-stream" : " stream-table", " join on ", listed(keys, " AND "),
                  of_streams ? concat(" within (", join.within.before, ", ", join.within.after, ") ms") : "");
  }

  std::string operator()(const ChangeRecordsStep& /*step*/) const {
    labels.resize(plan.fields.size());
    return "Changes as records";
  }

  std::string operator()(const AppendStep& /*step*/) const {
    labels.resize(plan.fields.size());
    return "Append";
  }

  std::string operator()(const ExchangeStep& /*step*/) const { return "Repartition"; }
  std::string operator()(const FillStep& /*step*/) const { return "Fill missing buckets"; }
};

// `qualifies` says that there is more than one table. Gives the labels of the plan's fields.
Labels describe_step(const Plan& plan, bool qualifies, const std::function<std::string(const Plan&)>& remark,
                     std::vector<std::string>& lines) {
  const size_t first = lines.size();
  Labels labels;
  for (const Plan& input : plan.inputs) {
    std::ranges::move(describe_step(input, qualifies || plan.as<JoinStep>() != nullptr, remark, lines),
                      std::back_inserter(labels));
  }
  const std::string line = std::visit(StepWriter{plan, labels, qualifies}, plan.step);
  if (line.empty()) return labels;
  for (std::string& below : std::span(lines).subspan(first)) below.insert(0, "  ");
  lines.insert(lines.begin() + static_cast<ptrdiff_t>(first), line + remark(plan));
  return labels;
}

}  // namespace

std::vector<std::string> describe_plan(const Plan& plan,
                                       const std::function<std::string(const Plan&)>& remark) {
  std::vector<std::string> lines;
  describe_step(plan, false, remark, lines);
  return lines;
}

std::string describe_expression(const Expression& expression, std::span<const Field> fields) {
  return ExpressionWriter(labels_of(fields)).text(expression);
}

std::string describe_call(const StatefulExpression& call, std::span<const Field> fields) {
  return ExpressionWriter(labels_of(fields)).call(call);
}

}  // namespace freshet
