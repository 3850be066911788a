#include "format/json_splitter.h"

#include "function/json.h"
#include "function/rapidjson.h"

namespace freshet {
namespace {

constexpr size_t kMostSpellings = 4 * kMostColumns;
constexpr unsigned kParseFlags =
    rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
constexpr std::string_view kShapeHint = "each line must hold one whole JSON object";

}  // namespace

// Sets the cells of one row from the members of one object.
class JsonSplitter::Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  Handler(JsonSplitter& splitter, const JsonStream& stream, uint64_t line, Cells& cells)
      : splitter_(splitter), stream_(stream), line_(line), cells_(cells) {}

  // Why the handler stopped the reader, if it did.
  SplitResult& outcome() { return outcome_; }
  std::string column_name() const { return column_ == kNoColumn ? std::string() : splitter_.names_[column_]; }

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's.
  bool Null() { return set({}, CellKind::kNull); }
  bool Bool(bool value) { return set(value ? "true" : "false", CellKind::kUntyped); }
  bool RawNumber(const char* text, size_t length, bool /*copy*/) {
    return copy_and_set({text, length}, CellKind::kUntyped);
  }
  bool String(const char* text, size_t length, bool /*copy*/) {
    return check_encoding({text, length}) && copy_and_set({text, length}, CellKind::kString);
  }
  bool Key(const char* text, size_t length, bool /*copy*/) {
    return check_encoding({text, length}) && (depth_ > 1 || select({text, length}));
  }
  bool StartObject() { return enter(); }
  bool StartArray() { return enter(); }
  bool EndObject(size_t /*members*/) { return leave(); }
  bool EndArray(size_t /*elements*/) { return leave(); }
  // NOLINTEND(readability-identifier-naming)

 private:
  bool stop(SplitResult outcome) {
    outcome_ = std::move(outcome);
    return false;
  }

  // After unescaping, which can yield half a surrogate pair.
  bool check_encoding(std::string_view text) {
    return is_valid_utf8(text) || stop(encoding_fault(line_, column_name(), text));
  }

  bool select(std::string_view key) {
    auto column = splitter_.column_of(key);
    if (!column) return stop(std::move(column.error()));
    column_ = *column;
    if (column_ == kNoColumn || cells_.kinds(column_)[cells_.rows()] == CellKind::kOmitted) return true;
    return stop(Fault{line_, column_name(), concat("the key ", excerpt(key), " appears twice")});
  }

  bool wants_value() const { return depth_ == 1 && column_ != kNoColumn; }

  bool set(std::string_view text, CellKind kind) {
    if (wants_value()) cells_.set(std::exchange(column_, kNoColumn), text, kind);
    return true;
  }

  bool copy_and_set(std::string_view text, CellKind kind) {
    if (!wants_value()) return true;
    char* copy = cells_.allocate_text(text.size());
    if (copy == nullptr) return stop(out_of_memory());
    std::ranges::copy(text, copy);
    return set({copy, text.size()}, kind);
  }

  // The iterative reader announces a bracket before it takes it.
  bool enter() {
    if (++depth_ == 2) nested_begin_ = stream_.at;
    return depth_ <= kDeepestJson ||
           stop(Fault{line_, column_name(), concat("JSON is nested more than ", kDeepestJson, " deep")});
  }

  bool leave() {
    return --depth_ != 1 ||
           set(stream_.text.substr(nested_begin_, stream_.at + 1 - nested_begin_), CellKind::kNested);
  }

  JsonSplitter& splitter_;
  const JsonStream& stream_;
  uint64_t line_;
  Cells& cells_;
  SplitResult outcome_;
  size_t depth_ = 0;
  size_t column_ = kNoColumn;
  size_t nested_begin_ = 0;
};

void JsonSplitter::expect(std::vector<std::string> names) {
  names_ = std::move(names);
  other_keys_.clear();
  matched_any_key_ = false;
  spellings_.clear();
  spelling_bytes_.clear();
  spelling_index_.clear();
}

Result<size_t> JsonSplitter::column_of(std::string_view key) {
  const uint64_t hash = hash_bytes(key);
  const uint32_t known = spelling_index_.find(hash, [&](uint32_t id) { return spellings_[id].key == key; });
  if (known != HashIndex::kAbsent) return spellings_[known].column;

  const std::string_view name = trim(key);
  const auto matches = [name](const std::string& other) { return same_name(trim(other), name); };
  size_t column = kNoColumn;
  if (const auto found = std::ranges::find_if(names_, matches); found != names_.end()) {
    column = static_cast<size_t>(found - names_.begin());
    matched_any_key_ = true;
  } else if (other_keys_.size() <= kMostColumns && std::ranges::none_of(other_keys_, matches)) {
    other_keys_.emplace_back(name);
  }
  if (spellings_.size() < kMostSpellings) {
    char* copy = spelling_bytes_.allocate(key.size());
    TRY_ALLOC(copy);
    std::ranges::copy(key, copy);
    TRY_ALLOC(spellings_.push({{copy, key.size()}, column}));
    TRY_ALLOC(spelling_index_.insert(hash, static_cast<uint32_t>(spellings_.size() - 1)));
  }
  return column;
}

SplitResult JsonSplitter::split_line(std::string_view text, uint64_t line, Cells& cells) {
  if (text.front() != '{') {
    return Fault{line,
                 {},
                 concat("expected a JSON object but found ", excerpt(text)),
                 concat(kShapeHint, text.front() == '[' ? "; jq -c '.[]' writes an array so" : "")};
  }
  for (size_t column = 0; column < names_.size(); ++column) cells.set(column, {}, CellKind::kOmitted);

  TRY_ALLOC(stack_.reserve(reader_stack_bytes(text, kDeepestJson)));
  ReservedStack stack{stack_.data()};
  ReservedReader reader(&stack, stack_.capacity());
  JsonStream stream{text};
  Handler handler(*this, stream, line, cells);
  const rapidjson::ParseResult parsed = reader.Parse<kParseFlags>(stream, handler);
  if (!handler.outcome() || *handler.outcome()) return std::move(handler.outcome());
  // The reader takes a zero byte for the end.
  if (!parsed.IsError() && stream.at == text.size()) return std::nullopt;

  const std::string_view rest = text.substr(parsed.IsError() ? parsed.Offset() : stream.at);
  return Fault{line, handler.column_name(),
               rest.empty() ? concat("invalid JSON: the line ends too soon in ", excerpt(text))
                            : concat("invalid JSON at ", excerpt(rest)),
               std::string(kShapeHint)};
}

SplitResult JsonSplitter::split(Unread& input, Cells& cells) {
  std::string_view text;
  while (!cells.full() && input.take_line(text)) {
    const uint64_t line = input.line - 1;
    text = trim(text);
    if (text.empty()) continue;
    TRY_ASSIGN(auto fault, split_line(text, line, cells));
    if (fault) return fault;
    cells.add_row(line);
  }
  return std::nullopt;
}

}  // namespace freshet
