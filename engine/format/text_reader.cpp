#include "format/text_reader.h"

#include <map>
#include <set>

#include "format/cell_converter.h"
#include "format/csv_header.h"
#include "format/csv_splitter.h"
#include "format/json_splitter.h"
#include "format/type_guess.h"

namespace freshet {
namespace {

constexpr size_t kSampleBytes = size_t{3} << 20;
constexpr size_t kReportedRows = 5;
constexpr size_t kListedNames = 10;

std::string counted(uint64_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string list_names(std::span<const std::string> names) {
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kListedNames); ++i) {
    list += concat(i == 0 ? "" : ", ", excerpt(names[i]));
  }
  return names.size() > kListedNames ? list + ", ..." : list;
}

std::string describe(const Fault& fault) {
  const std::string column = fault.column.empty() ? "" : concat(", column ", excerpt(fault.column));
  return concat("line ", fault.line, column, ": ", fault.message);
}

std::string name_by_position(size_t column) { return concat("column", column + 1); }

bool is_word_for_null(std::string_view text) {
  return std::ranges::any_of(std::array{"NA", "N/A", "#N/A", "NULL", "None", "\\N", "-"},
                             [&](std::string_view word) { return same_name(text, word); });
}

// For each heading, its column. One that none has as it is may be written with spaces for its underscores.
std::vector<size_t> match_names(std::span<const std::string> headings, std::span<const TargetColumn> target) {
  std::vector<size_t> places(headings.size(), CellConverter::kUnused);
  for (const bool is_loose : {false, true}) {
    const auto key_of = [&](std::string_view name) {
      return is_loose ? loose_name(name) : fold_name(trim(name));
    };
    const std::set<size_t> taken(places.begin(), places.end());
    std::map<std::string, size_t> by_key;
    for (size_t place = 0; place < target.size(); ++place) {
      if (!taken.contains(place)) by_key.emplace(key_of(target[place].name), place);
    }
    for (size_t i = 0; i < headings.size(); ++i) {
      const auto found = by_key.find(key_of(headings[i]));
      if (places[i] == CellConverter::kUnused && found != by_key.end()) places[i] = found->second;
    }
  }
  return places;
}

class Reader final : public TextReader {
 public:
  Reader(Memory& memory, InputStream& input, ReadOptions options)
      : memory_(memory),
        options_(std::move(options)),
        window_(memory, input),
        cells_(memory),
        converter_(memory) {
    if (options_.name.empty()) options_.name = "input";
  }

  Status start();
  Result<std::vector<Field>> infer_fields() override;
  Status bind(std::vector<TargetColumn> target) override;
  Result<TargetBatch> next() override;
  uint64_t rows_skipped() const override { return rows_skipped_; }
  std::vector<std::string> notices() const override;

 private:
  const std::vector<std::string>& names() const { return csv_ ? csv_->names() : json_->names(); }
  Error error_for(const Fault& fault) const;
  Status read_more();
  Status find_first_line(std::string_view& line);
  Status skip_lines(uint64_t count);
  Status find_header(TextFormat format, std::optional<char>& delimiter, std::string_view& first_line);
  Status start_csv(TextFormat format, std::string_view first_line);
  SplitResult split(Unread& input);
  Status sample(const std::function<Status()>& observe);
  Result<NotationSample> sample_notation(std::span<const Type> types);
  Result<std::vector<TypeGuess>> guess_types();
  Result<std::vector<size_t>> match_header(std::span<const TargetColumn> target);
  Status reject(const Fault& fault);
  Status reject_cell(size_t row, size_t column, const Error& cause);
  void note_unnamed_values();

  Memory& memory_;
  ReadOptions options_;
  InputWindow window_;
  // One of these is set.
  std::optional<CsvSplitter> csv_;
  std::optional<JsonSplitter> json_;
  Cells cells_;
  CellConverter converter_;

  uint64_t header_line_ = 1;
  std::vector<size_t> unnamed_;  // columns with an empty heading; once bound, those unused and so far empty
  std::vector<std::string> target_names_;
  std::vector<std::string> skipped_columns_;
  bool drops_empty_rows_ = false;
  uint64_t last_sampled_line_ = 0;
  bool has_inferred_ = false;
  std::vector<std::string> early_notices_;
  uint64_t rows_skipped_ = 0;
  std::string skipped_rows_report_;
};

Error Reader::error_for(const Fault& fault) const {
  return fail(ErrorCode::kData, options_.name, ", ", describe(fault)).with_hint(fault.hint);
}

Status Reader::read_more() {
  const Unread& input = window_.unread();
  if (input.text().size() > kLongestRowBytes) {
    return error_for(
        {input.line,
         {},
         concat("the row ", excerpt(input.text()), " is longer than ", kLongestRowBytes >> 20, " MB"),
         "is a quote left open?"});
  }
  Status status = window_.read_more();
  if (!status) return std::move(status.error()).within(concat(options_.name, ", line ", input.line));
  return {};
}

// Moves to the first line that holds more than spaces and delimiters. `line` is empty if there is none.
Status Reader::find_first_line(std::string_view& line) {
  Unread& input = window_.unread();
  for (;;) {
    Unread rest = input;
    line = {};
    if (!rest.take_line(line)) {
      if (input.last) return {};
      TRY(read_more());
    } else if (line.find_first_not_of(options_.header ? " \t,;" : " ") == std::string_view::npos) {
      input = rest;
    } else {
      return {};
    }
  }
}

Status Reader::skip_lines(uint64_t count) {
  Unread& input = window_.unread();
  for (std::string_view line; input.line <= count && (!input.last || input.at != input.end);) {
    if (!input.take_line(line)) TRY(read_more());
  }
  return {};
}

Status Reader::start() {
  Unread& input = window_.unread();
  TRY(read_more());
  if (input.text().starts_with(kByteOrderMark)) input.at += kByteOrderMark.size();
  TRY(skip_lines(options_.skipped_lines.value_or(0)));
  std::string_view line;
  TRY(find_first_line(line));
  const TextFormat format =
      stated_format(options_).value_or(starts_json(line) ? TextFormat::kJsonLines : TextFormat::kCsv);
  TRY(check_options(options_, format));
  // A header must be right, but a first row may be skipped like any other.
  const bool is_header = options_.header && format != TextFormat::kJsonLines;
  if (line.find('\0') != std::string_view::npos || (is_header && !is_valid_utf8(line))) {
    return error_for({input.line,
                      {},
                      concat("the file is not UTF-8 text: it starts with ", excerpt(line)),
                      "save the file as UTF-8, and without compression"});
  }
  if (format != TextFormat::kJsonLines) return start_csv(format, line);
  if (options_.notation.decimal_mark)
    return fail(ErrorCode::kInvalid, "the decimal option does not apply to JSON lines");
  json_.emplace(memory_);
  return {};
}

// Moves past any line that declares the delimiter, and any title.
Status Reader::find_header(TextFormat format, std::optional<char>& delimiter, std::string_view& first_line) {
  constexpr std::string_view kDeclaration = "sep=";
  Unread& input = window_.unread();
  if (first_line.size() == kDeclaration.size() + 1 && first_line.starts_with(kDeclaration) &&
      can_delimit(first_line.back())) {
    delimiter = delimiter.value_or(first_line.back());
    input.take_line(first_line);
    TRY(find_first_line(first_line));
  }
  if (!delimiter && format == TextFormat::kTsv) {
    // A spreadsheet may have saved it with another delimiter under its old name.
    const bool may_be_misnamed =
        !options_.format && options_.header && input.text().find('\t') == std::string_view::npos &&
        first_line.find(", ") == std::string_view::npos && options_.column_names.size() != 1;
    delimiter = may_be_misnamed ? guess_delimiter(first_line, '\t') : '\t';
  }
  if (!options_.header || options_.skipped_lines || first_line.empty()) return {};
  const uint64_t line = input.line;
  TRY(skip_title(input, cells_, delimiter, options_.column_names));
  if (input.line == line) return {};
  early_notices_.push_back(concat(options_.name, ": the header is on line ", input.line, "; skipped ",
                                  excerpt(first_line), " and all else above it"));
  return find_first_line(first_line);
}

Status Reader::start_csv(TextFormat format, std::string_view first_line) {
  Unread& input = window_.unread();
  std::optional<char> delimiter = options_.delimiter;
  TRY(find_header(format, delimiter, first_line));
  const char usual = options_.notation.decimal_mark == ',' ? ';' : ',';
  if (!delimiter) delimiter = guess_delimiter(input.text(), usual);
  // Spreadsheets take to semicolons where the comma is the decimal mark.
  options_.notation.dots_may_group = delimiter == ';';
  CsvSplitter& csv = csv_.emplace(*delimiter, options_.null_text);
  if (first_line.empty()) return {};

  header_line_ = input.line;
  if (options_.header) {
    csv.expect_header();
    csv.learn_spacing(first_line);
  }
  std::vector<std::string> names;
  while (names.empty()) {
    Unread rest = input;
    TRY_ASSIGN(const auto fault, csv.split_first(rest, cells_, names));
    if (fault) return error_for(*fault);
    if (names.empty()) {
      TRY(read_more());
    } else if (options_.header) {
      input = rest;
    }
  }
  size_t required = 0;
  for (size_t column = 0; column < names.size(); ++column) {
    if (options_.header && names[column].empty()) {
      unnamed_.push_back(column);
    } else {
      required = column + 1;
    }
    if (!options_.header || names[column].empty()) names[column] = name_by_position(column);
    if (!is_valid_utf8(names[column])) return error_for(encoding_fault(header_line_, {}, names[column]));
  }
  csv.expect(std::move(names), required);
  return {};
}

SplitResult Reader::split(Unread& input) {
  TRY_ALLOC(cells_.reset(names().size(), input.text().size()));
  return csv_ ? csv_->split(input, cells_) : json_->split(input, cells_);
}

// Goes through the window without using it up. Malformed rows are left for next() to report.
Status Reader::sample(const std::function<Status()>& observe) {
  Unread input = window_.unread();
  for (const char* before = nullptr; input.at != before;) {
    before = input.at;
    TRY(split(input));
    if (cells_.rows() != 0) TRY(observe());
  }
  last_sampled_line_ = input.line - 1;
  if (csv_) csv_->forget_rows();
  return {};
}

Result<NotationSample> Reader::sample_notation(std::span<const Type> types) {
  NotationSample seen(types, options_.notation, csv_.has_value());
  TRY(sample([&] {
    seen.observe(cells_);
    return Status();
  }));
  return seen;
}

// A value with two readings has the same type in both, and is refused when it is read.
Result<std::vector<TypeGuess>> Reader::guess_types() {
  std::vector<TypeGuess> guesses;
  if (names().empty()) return guesses;
  TRY_ASSIGN(const NotationSample seen, sample_notation(std::vector<Type>(names().size())));
  std::vector<std::pair<std::optional<Type>, Notation>> written;
  for (size_t column = 0; column < names().size(); ++column) {
    guesses.emplace_back(memory_);
    written.emplace_back(seen.written_type(column, names()[column]), seen.notation_of(column).settled());
  }
  TRY(sample([&]() -> Status {
    for (size_t column = 0; column < guesses.size(); ++column) {
      if (const auto& [type, notation] = written[column]; type)
        TRY(notation.standardise(cells_, column, *type));
      TRY(guesses[column].observe(cells_, column));
    }
    return {};
  }));
  has_inferred_ = true;
  return guesses;
}

Result<std::vector<Field>> Reader::infer_fields() {
  const Unread& input = window_.unread();
  const size_t sample_bytes = std::min(kSampleBytes, memory_.limit() / 16);
  while (!input.last && input.text().size() < sample_bytes) TRY(read_more());
  if (json_) {
    json_->expect({});
    TRY(sample([] { return Status(); }));
    std::vector<std::string> keys = json_->other_keys();
    if (keys.size() > kMostColumns) {
      return fail(ErrorCode::kData, options_.name, " has more than ", kMostColumns, " different keys");
    }
    std::erase(keys, std::string());
    if (keys.empty()) {
      Unread rest = input;
      TRY_ASSIGN(const auto fault, split(rest));
      if (fault) return error_for(*fault);
    }
    json_->expect(std::move(keys));
  }
  TRY_ASSIGN(const std::vector<TypeGuess> guesses, guess_types());

  std::vector<Field> fields;
  size_t unnamed = 0;
  for (size_t column = 0; column < guesses.size(); ++column) {
    const std::string& name = names()[column];
    if (std::ranges::binary_search(unnamed_, column)) {
      if (!guesses[column].saw_values()) continue;
      // One is usual: the row numbers of a data frame. More are the padding of a title.
      if (++unnamed > 1) {
        return error_for({header_line_,
                          {},
                          "the header leaves several columns without a name",
                          "skip any title above the header with the option SKIP (--skip)"});
      }
    }
    if (std::ranges::any_of(fields, [&](const Field& field) { return same_name(field.name, name); })) {
      return error_for({header_line_, {}, concat("the header names the column ", excerpt(name), " twice")});
    }
    fields.push_back({name, guesses[column].type()});
    if (const std::string misfit = guesses[column].misfit(); !misfit.empty()) {
      early_notices_.push_back(
          concat(options_.name, ": column ", excerpt(name), " is text because of ", misfit));
    }
  }
  if (fields.empty()) return fail(ErrorCode::kData, options_.name, " has no columns to make a table from");
  return fields;
}

Result<std::vector<size_t>> Reader::match_header(std::span<const TargetColumn> target) {
  std::vector<size_t> places(names().size(), CellConverter::kUnused);
  std::vector<bool> supplied(target.size());
  const std::vector<size_t> matches = match_names(names(), target);
  for (size_t column = 0; column < places.size(); ++column) {
    const std::string& name = names()[column];
    if (matches[column] == CellConverter::kUnused) {
      if (!std::ranges::binary_search(unnamed_, column)) skipped_columns_.push_back(name);
      continue;
    }
    places[column] = matches[column];
    if (supplied[places[column]]) {
      return error_for({header_line_, {}, concat("the header names the column ", excerpt(name), " twice")});
    }
    supplied[places[column]] = true;
    std::erase(unnamed_, column);
  }
  if (std::ranges::find(supplied, true) == supplied.end()) {
    return error_for({header_line_,
                      {},
                      concat("the header ", list_names(names()), " matches no column of the table"),
                      concat("the first line must name columns, unless HEADER is off; the table has ",
                             list_names(target_names_))});
  }
  for (size_t place = 0; place < target.size(); ++place) {
    const TargetColumn& column = target[place];
    if (!supplied[place] && column.not_null && !column.has_default) {
      return error_for({header_line_, column.name, "the column is NOT NULL, but the header lacks it",
                        concat("the header has ", list_names(names()))});
    }
  }
  return places;
}

Status Reader::bind(std::vector<TargetColumn> target) {
  for (const TargetColumn& column : target) target_names_.push_back(column.name);
  std::vector<size_t> places;
  if (csv_ && options_.header && !names().empty()) {
    TRY_ASSIGN(places, match_header(target));
  } else {
    for (size_t place = 0; place < target.size(); ++place) places.push_back(place);
    if (csv_) csv_->expect(target_names_, target.size());
    if (json_) json_->expect(target_names_);
  }
  // Only in a column of text is there no other way to write NULL, which a row of them needs.
  drops_empty_rows_ = std::ranges::any_of(places, [&](size_t place) {
    return place != CellConverter::kUnused &&
           (target[place].not_null || (options_.header && !target[place].type.is_text()));
  });
  std::vector<Type> types;
  types.reserve(places.size());
  for (const size_t place : places)
    types.push_back(place == CellConverter::kUnused ? TypeId::kText : target[place].type);
  if (csv_ && drops_empty_rows_) csv_->drop_empty_rows(!std::ranges::all_of(types, &Type::is_text));
  std::vector<Notation> notations;
  if (!places.empty()) {
    TRY_ASSIGN(const NotationSample seen, sample_notation(types));
    for (size_t column = 0; column < places.size(); ++column) notations.push_back(seen.notation_of(column));
  }
  return converter_.bind(std::move(target), places, notations);
}

Status Reader::reject(const Fault& fault) {
  if (!options_.skip_errors) return error_for(fault);
  if (++rows_skipped_ <= kReportedRows) skipped_rows_report_ += concat("\n  ", describe(fault));
  return {};
}

Status Reader::reject_cell(size_t row, size_t column, const Error& cause) {
  Fault fault{cells_.line(row), names()[column], cause.message(), cause.hint()};
  for (size_t before = 0; csv_ && before < column; ++before) {
    fault.line += count_line_breaks(cells_.texts(before)[row]);
  }
  if (is_word_for_null(trim(cells_.texts(column)[row])) && csv_) {
    fault.hint = "if it stands for no value, say so with the option NULL (--null)";
  } else if (has_inferred_ && fault.line > last_sampled_line_ &&
             fault.hint.find("the option") == std::string::npos) {
    fault.hint = concat("the types were chosen from the first ", last_sampled_line_,
                        " lines; create the table first to choose others");
  }
  return reject(fault);
}

// A column without a heading is worth a notice only if something is in it.
void Reader::note_unnamed_values() {
  std::erase_if(unnamed_, [this](size_t column) {
    const bool empty = std::all_of(cells_.texts(column), cells_.texts(column) + cells_.rows(),
                                   [](std::string_view text) { return text.empty(); });
    if (!empty) skipped_columns_.push_back(names()[column]);
    return !empty;
  });
}

Result<TargetBatch> Reader::next() {
  Unread& input = window_.unread();
  while (!input.last || input.at != input.end) {
    const char* before = input.at;
    TRY_ASSIGN(const auto fault, split(input));
    TargetBatch rows;
    if (cells_.rows() != 0) {
      note_unnamed_values();
      TRY_ASSIGN(rows, converter_.convert(cells_, [this](size_t row, size_t column, const Error& cause) {
        return reject_cell(row, column, cause);
      }));
    }
    if (fault) TRY(reject(*fault));
    if (rows.batch.rows != 0) return rows;
    if (input.at == before) TRY(read_more());
  }
  if (json_ && !json_->matched_any_key() && !json_->other_keys().empty()) {
    return fail(ErrorCode::kData, options_.name, ": the keys ", list_names(json_->other_keys()),
                " match no column of the table")
        .with_hint(concat("the table has ", list_names(target_names_)));
  }
  return TargetBatch{};
}

std::vector<std::string> Reader::notices() const {
  std::vector<std::string> notices = early_notices_;
  const std::vector<std::string>& columns = json_ ? json_->other_keys() : skipped_columns_;
  if (!columns.empty()) {
    notices.push_back(concat(options_.name, ": skipped ", columns.size() == 1 ? "column " : "columns ",
                             list_names(columns), ", which the table does not have"));
  }
  if (csv_ && csv_->empty_rows() != 0) {
    const std::string rows = concat(counted(csv_->empty_rows(), "row"), " with only delimiters");
    notices.push_back(drops_empty_rows_ ? concat(options_.name, ": ignored ", rows)
                                        : concat(options_.name, ": read ", rows, " as NULLs"));
  }
  if (csv_ && !csv_->last_row_notice().empty())
    notices.push_back(concat(options_.name, ": ", csv_->last_row_notice()));
  if (rows_skipped_ != 0) {
    notices.push_back(concat(options_.name, ": skipped ", counted(rows_skipped_, "bad row"),
                             rows_skipped_ > kReportedRows ? ", starting with:" : ":", skipped_rows_report_));
  }
  return notices;
}

}  // namespace

Result<std::unique_ptr<TextReader>> TextReader::open(Memory& memory, InputStream& input,
                                                     ReadOptions options) {
  auto reader = std::make_unique<Reader>(memory, input, std::move(options));
  TRY(reader->start());
  return reader;
}

}  // namespace freshet
