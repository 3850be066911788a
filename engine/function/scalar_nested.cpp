// Making lists and structs, and taking them apart.
#include <algorithm>

#include "column/compare.h"
#include "column/nested.h"
#include "function/cast.h"
#include "function/cast_nested.h"
#include "function/scalar_registry.h"
#include "function/scalar_unicode.h"
#include "function/series.h"

namespace freshet {
namespace {

// Fills the result with the bytes that `write(row, bytes)` gives, or false if there is no memory. The result
// is NULL where one of `strict` is.
template <class Write>
Status fill_nested(const Call& call, std::span<const Vector> strict, Write write) {
  Buffer<char> bytes(call.result.memory());
  return fill_rows({strict, call.rows, call.result, call.environment},
                   [&](size_t row) -> Result<std::string_view> {
                     bytes.clear();
                     TRY_ALLOC(write(row, bytes));
                     return keep_text(call.result, {bytes.data(), bytes.size()});
                   });
}

Status pack_members(const Call& call) {
  return fill_nested(call, {}, [&](size_t row, Buffer<char>& bytes) {
    return append_members(bytes, call.arguments, row, row + 1);
  });
}

// Fills the result with the value of `member_at(row)`, which never sees a row that has a NULL argument.
template <class MemberAt>
Status fill_members(const Call& call, MemberAt member_at) {
  MemberDecoder decoder;
  for (size_t row = 0; row < call.rows; ++row) {
    const bool absent =
        std::ranges::any_of(call.arguments, [&](const Vector& given) { return given.is_null(row); });
    TRY_ALLOC(
        call.result.append(decoder.decode(absent ? kNullMember : member_at(row), call.result.type()), 1));
  }
  return {};
}

Status make_list(const Binding& binding) {
  const Type element = common_type(binding.arguments).value_or(Type());
  std::ranges::fill(binding.function.parameters, element);
  binding.function.result = Type::list(element);
  binding.function.kernel = pack_members;
  return check_nesting(binding.function.result);
}

Status make_row(const Binding& binding) {
  std::vector<Field> fields;
  fields.reserve(binding.arguments.size());
  for (const Type& type : binding.function.parameters)
    fields.push_back({concat('f', fields.size() + 1), type});
  binding.function.result = Type::structure(std::move(fields));
  binding.function.kernel = pack_members;
  return check_nesting(binding.function.result);
}

Result<std::string_view> field_name_in(const Argument& argument) {
  const Value* name = known_value(argument);
  if (name != nullptr && name->type().is_text()) return name->as_text();
  return fail(ErrorCode::kInvalid, "the name of a field must be constant text");
}

Status make_struct(const Binding& binding) {
  if (binding.arguments.size() % 2 != 0)
    return fail(ErrorCode::kInvalid, "named_struct() takes pairs of a name and a value");
  std::vector<Field> fields;
  for (size_t i = 0; i < binding.arguments.size(); i += 2) {
    TRY_ASSIGN(const std::string_view name, field_name_in(binding.arguments[i]));
    fields.push_back({std::string(name), binding.function.parameters[i + 1]});
  }
  TRY_ASSIGN(binding.function.result, struct_of(std::move(fields)));
  binding.function.kernel = [](const Call& call) {
    std::vector<Vector> values;
    for (size_t i = 1; i < call.arguments.size(); i += 2) values.push_back(call.arguments[i]);
    return pack_members({values, call.rows, call.result, call.environment});
  };
  return {};
}

Status read_field(const Binding& binding) {
  const Type& type = binding.arguments[0].type;
  TRY_ASSIGN(const std::string_view name, field_name_in(binding.arguments[1]));
  if (type.id() != TypeId::kStruct) return fail(ErrorCode::kInvalid, type.name(), " has no fields");
  const size_t index = field_named(type.fields(), name);
  if (index == kNoField) return fail(ErrorCode::kNotFound, type.name(), " has no field ", excerpt(name));
  binding.function.result = type.fields()[index].type;
  binding.function.kernel = [index](const Call& call) {
    const std::span<const Field> fields = call.arguments[0].type->fields();
    return fill_members(call, [&](size_t row) {
      std::string_view rest = call.arguments[0].text(row);
      for (const Field& field : fields.first(index)) take_member(rest, field.type);
      return take_member(rest, fields[index].type);
    });
  };
  return {};
}

// A row of a list argument.
struct ListValue {
  ListValue(const Vector& lists, size_t row) : element(lists.type->element()), rest(lists.text(row)) {}

  std::string_view take() { return take_member(rest, element); }
  void skip(int64_t count) {
    while (count > 0 && !take().empty()) --count;
  }
  int64_t length() const { return static_cast<int64_t>(count_members(rest, element)); }
  // A subscript from 1, for one that may count from -1 at the end.
  int64_t place(int64_t subscript) const { return subscript < 0 ? subscript + length() + 1 : subscript; }

  const Type& element;
  std::string_view rest;
};

Status read_element(const Binding& binding) {
  binding.function.result = binding.function.parameters[0].element();
  binding.function.kernel = [](const Call& call) {
    return fill_members(call, [&](size_t row) {
      ListValue list(call.arguments[0], row);
      const int64_t place = list.place(call.arguments[1].values<int64_t>()[row]);
      if (place < 1) return kNullMember;
      list.skip(place - 1);
      return list.take();
    });
  };
  return {};
}

Status slice_lists(const Call& call) {
  return fill_rows(call, [&](size_t row) {
    ListValue list(call.arguments[0], row);
    const int64_t first = std::max<int64_t>(list.place(call.arguments[1].values<int64_t>()[row]), 1);
    const int64_t last = list.place(call.arguments[2].values<int64_t>()[row]);
    list.skip(first - 1);
    const std::string_view from_first = list.rest;
    if (last >= first) list.skip(last - first + 1);
    return from_first.substr(0, from_first.size() - list.rest.size());
  });
}

Status list_lengths(const Call& call) {
  return fill_rows(call, [&](size_t row) { return ListValue(call.arguments[0], row).length(); });
}

// As in PostgreSQL, NULL if the array is empty or has no such dimension. Inner lengths are the first
// element's.
Status dimension_lengths(const Call& call) {
  MemberDecoder decoder;
  return fill_rows(call, [&](size_t row) -> std::optional<int64_t> {
    Vector list = call.arguments[0].skip(row);
    int64_t dimension = call.arguments[1].values<int64_t>()[row];
    for (; dimension > 1 && list.type->element().is_list(); --dimension)
      list = decoder.decode(ListValue(list, 0).take(), list.type->element());
    const int64_t length = dimension == 1 ? ListValue(list, 0).length() : 0;
    return length == 0 ? std::nullopt : std::optional(length);
  });
}

// Gives the list at `list` and the value at `value` one element type, and returns the type of the list.
Result<Type> unify_with_element(const Binding& binding, size_t list, size_t value) {
  std::vector<Type>& parameters = binding.function.parameters;
  const Argument& given = binding.arguments[list];
  const Argument elements =
      is_open(given) ? Argument{given.type, nullptr, given.untyped} : Argument{given.type.element()};
  const std::optional<Type> element = common_type(std::array{elements, binding.arguments[value]});
  if (!element) {
    return fail(ErrorCode::kInvalid, binding.arguments[value].type.name(), " does not match the elements of ",
                given.type.name())
        .with_hint("cast them to one type");
  }
  parameters[value] = *element;
  return parameters[list] = Type::list(*element);
}

Result<Type> unify_lists(const Binding& binding) {
  const std::optional<Type> type = common_type(binding.arguments);
  if (!type || !type->is_list()) {
    return fail(ErrorCode::kInvalid, "expected arrays of one type, not ", binding.arguments[0].type.name(),
                " and ", binding.arguments[1].type.name())
        .with_hint("cast them to one type");
  }
  std::ranges::fill(binding.function.parameters, *type);
  return *type;
}

// Arguments of the result's type are lists, and any other is an element. As in PostgreSQL, a NULL list adds
// nothing.
Status join_lists(const Call& call) {
  std::vector<bool> is_list;
  for (const Vector& argument : call.arguments) is_list.push_back(*argument.type == call.result.type());
  TRY(fill_nested(call, {}, [&](size_t row, Buffer<char>& bytes) {
    for (size_t i = 0; i < is_list.size(); ++i) {
      const Vector& part = call.arguments[i];
      if (!(is_list[i] ? part.is_null(row) || bytes.append(part.text(row)) : append_member(bytes, part, row)))
        return false;
    }
    return true;
  }));
  for (size_t row = 0; row < call.rows && is_list[0] && is_list[1]; ++row) {
    if (call.arguments[0].is_null(row) && call.arguments[1].is_null(row)) TRY(set_null(call, row));
  }
  return {};
}

Status concatenate_lists(const Binding& binding) {
  binding.function.kernel = join_lists;
  TRY_ASSIGN(binding.function.result, unify_lists(binding));
  return {};
}

template <size_t List>
Status add_element(const Binding& binding) {
  binding.function.kernel = join_lists;
  TRY_ASSIGN(binding.function.result, unify_with_element(binding, List, 1 - List));
  return check_nesting(binding.function.result);
}

// For ||, whose other operand is a list or an element.
Status extend_list(const Binding& binding) {
  const bool reads_as_lists = std::ranges::all_of(binding.arguments, [](const Argument& argument) {
    const Value* text = argument.untyped ? known_value(argument) : nullptr;
    return text == nullptr || trim(text->as_text()).find_first_of("[{") == 0;
  });
  if (reads_as_lists && unify_lists(binding)) return concatenate_lists(binding);
  const bool list_first = binding.arguments[0].type.is_list() && unify_with_element(binding, 0, 1);
  return list_first || !binding.arguments[1].type.is_list() ? add_element<0>(binding)
                                                            : add_element<1>(binding);
}

// From 1; 0 if there is none. NULL equals NULL.
int64_t find_element(ListValue list, const Vector& values, size_t row, MemberDecoder& decoder) {
  int64_t place = 1;
  for (std::string_view member; !(member = list.take()).empty(); ++place) {
    if (compare(decoder.decode(member, list.element), 0, values, row) == 0) return place;
  }
  return 0;
}

Status lists_contain(const Call& call) {
  MemberDecoder decoder;
  return fill_rows(call, [&](size_t row) {
    return static_cast<uint8_t>(find_element({call.arguments[0], row}, call.arguments[1], row, decoder) != 0);
  });
}

Status list_positions(const Call& call) {
  MemberDecoder decoder;
  return fill_rows({call.arguments.first(1), call.rows, call.result, call.environment}, [&](size_t row) {
    const int64_t place = find_element({call.arguments[0], row}, call.arguments[1], row, decoder);
    return place == 0 ? std::nullopt : std::optional(place);
  });
}

template <Status (*Function)(const Call&)>
Status searching(const Binding& binding) {
  binding.function.kernel = Function;
  TRY(unify_with_element(binding, 0, 1));
  return {};
}

// Whether all, or any, of the elements of the other list are in the list at `Holder`. NULL is in no list.
template <size_t Holder, bool All>
Status list_inclusion(const Binding& binding) {
  binding.function.kernel = [](const Call& call) {
    MemberDecoder sought;
    MemberDecoder decoder;
    return fill_rows(call, [&](size_t row) -> uint8_t {
      ListValue others(call.arguments[1 - Holder], row);
      for (std::string_view member; !(member = others.take()).empty();) {
        const bool held =
            member != kNullMember && find_element({call.arguments[Holder], row},
                                                  sought.decode(member, others.element), 0, decoder) != 0;
        if (held != All) return held;
      }
      return All;
    });
  };
  TRY(unify_lists(binding));
  return {};
}

// `value op ANY (list)` or ALL, with the operator as a third argument.
template <bool All>
Status quantified_comparison(const Binding& binding) {
  const Value* symbol = known_value(binding.arguments[2]);
  if (symbol == nullptr) return fail(ErrorCode::kInvalid, "the operator must be a constant");
  const auto has = [&](char c) { return symbol->as_text().find(c) != std::string_view::npos; };
  const std::array holds{has('<'), has('='), has('>')};
  binding.function.kernel = [holds](const Call& call) {
    MemberDecoder decoder;
    const Call strict{call.arguments.subspan(1), call.rows, call.result, call.environment};
    return fill_rows(strict, [&](size_t row) -> std::optional<uint8_t> {
      ListValue list(call.arguments[1], row);
      bool unknown = false;
      for (std::string_view member; !(member = list.take()).empty();) {
        if (member == kNullMember || call.arguments[0].is_null(row)) {
          unknown = true;
          continue;
        }
        const int order = compare(call.arguments[0], row, decoder.decode(member, list.element), 0);
        if ((order == 0 ? holds[1] : holds[order < 0 ? 0 : 2]) != All) return !All;
      }
      return unknown ? std::nullopt : std::optional<uint8_t>(All);
    });
  };
  TRY(unify_with_element(binding, 1, 0));
  return {};
}

using Members = Buffer<std::string_view>;

void sort_members(Members& members) { std::ranges::sort(members); }
void reverse_members(Members& members) { std::ranges::reverse(members); }

// Keeps the first of equal elements in its place.
void drop_repeated_members(Members& members) {
  const auto place = [](std::string_view member) { return member.data(); };
  std::ranges::sort(members, {}, [&](std::string_view member) { return std::pair(member, place(member)); });
  members.truncate(members.size() - std::ranges::unique(members).size());
  std::ranges::sort(members, {}, place);
}

Status rearrange_lists(const Call& call, void (*rearrange)(Members&)) {
  Members members(call.result.memory());
  return fill_nested(call, call.arguments, [&](size_t row, Buffer<char>& bytes) {
    members.clear();
    ListValue list(call.arguments[0], row);
    for (std::string_view member; !(member = list.take()).empty();) {
      if (!members.push(member)) return false;
    }
    rearrange(members);
    return std::ranges::all_of(members, [&](std::string_view member) { return bytes.append(member); });
  });
}

template <void (*Rearrange)(Members&)>
Status rearranged(const Call& call) {
  return rearrange_lists(call, Rearrange);
}

// NULL elements are left out, unless a third argument stands for them.
Status lists_to_text(const Call& call) {
  MemberDecoder decoder;
  std::string text;
  return fill_nested(call, call.arguments.first(2), [&](size_t row, Buffer<char>& bytes) {
    const bool shows_nulls = call.arguments.size() > 2 && !call.arguments[2].is_null(row);
    ListValue list(call.arguments[0], row);
    std::string_view separator;
    for (std::string_view member; !(member = list.take()).empty();) {
      if (member == kNullMember && !shows_nulls) continue;
      text = std::exchange(separator, call.arguments[1].text(row));
      const Vector value =
          member == kNullMember ? call.arguments[2].skip(row) : decoder.decode(member, list.element);
      append_text(text, value, 0);
      if (!bytes.append(text)) return false;
    }
    return true;
  });
}

// In PostgreSQL empty text has no parts, and an empty separator splits nothing. In DuckDB the first has one,
// and the second splits into characters.
template <bool AsDuckDb>
Status split_texts(const Binding& binding) {
  binding.function.result = Type::list(TypeId::kText);
  binding.function.kernel = [](const Call& call) {
    return fill_nested(call, call.arguments, [&](size_t row, Buffer<char>& bytes) {
      std::string_view rest = call.arguments[0].text(row);
      const std::string_view separator = call.arguments[1].text(row);
      for (bool more = AsDuckDb || !rest.empty(); more;) {
        const size_t unsplit = AsDuckDb ? prefix_size(rest, 1) : rest.size();
        const std::string_view part = rest.substr(0, separator.empty() ? unsplit : rest.find(separator));
        if (!append_member(bytes, {&call.result.type().element(), &part}, 0)) return false;
        more = part.size() < rest.size();
        if (more) rest.remove_prefix(part.size() + separator.size());
      }
      return true;
    });
  };
  return {};
}

Status list_series(const Call& call) {
  Buffer<char> bytes(call.result.memory());
  return fill_rows(call, [&](size_t row) -> Result<std::string_view> {
    bytes.clear();
    SeriesCursor cursor;
    TRY(cursor.start(call.arguments, row));
    while (cursor.has_more()) {
      const int64_t value = cursor.take();
      TRY_ALLOC(append_member(bytes, {call.arguments[0].type, &value}, 0));
      if (bytes.size() <= kLongestText) continue;
      return fail(ErrorCode::kData, "this series is too long")
          .with_hint("one in FROM that reads no column may have any length");
    }
    return keep_text(call.result, {bytes.data(), bytes.size()});
  });
}

Status make_series(const Binding& binding) {
  binding.function.result = Type::list(binding.function.parameters[0]);
  binding.function.kernel = list_series;
  return {};
}

using enum Slot;
using enum Arity;

constexpr auto kNestedOverloads = std::to_array<Overload>({
    {"array", {}, kList, make_list},
    {"array", {kCommon}, kList, make_list, kLastRepeats},
    {"row", {kAny}, kAny, make_row, kLastRepeats},
    {"named_struct", {kAny}, kAny, make_struct, kLastRepeats},
    {"struct_extract", {kAny, kText}, kAny, read_field},
    {"[]", {kList, kBigint}, kAny, read_element},
    {"[]", {kStruct, kText}, kAny, read_field},
    {"array_slice", {kList, kBigint, kBigint}, kList, slice_lists},
    {"length", {kList}, kInt, list_lengths},
    {"cardinality", {kList}, kInt, list_lengths},
    {"array_length", {kList}, kInt, list_lengths},
    {"array_length", {kList, kBigint}, kInt, dimension_lengths},
    {"||", {kList, kAny}, kList, extend_list},
    {"||", {kAny, kList}, kList, extend_list},
    {"array_cat", {kList, kList}, kList, concatenate_lists},
    {"array_append", {kList, kAny}, kList, add_element<0>},
    {"array_prepend", {kAny, kList}, kList, add_element<1>},
    {"contains", {kList, kAny}, kBoolean, searching<lists_contain>},
    {"array_contains", {kList, kAny}, kBoolean, searching<lists_contain>},
    {"array_position", {kList, kAny}, kInt, searching<list_positions>},
    {"@>", {kList, kList}, kBoolean, list_inclusion<0, true>},
    {"<@", {kList, kList}, kBoolean, list_inclusion<1, true>},
    {"&&", {kList, kList}, kBoolean, list_inclusion<0, false>},
    {"ANY", {kAny, kList, kText}, kBoolean, quantified_comparison<false>},
    {"ALL", {kAny, kList, kText}, kBoolean, quantified_comparison<true>},
    {"array_sort", {kList}, kList, rearranged<sort_members>},
    {"array_reverse", {kList}, kList, rearranged<reverse_members>},
    {"array_distinct", {kList}, kList, rearranged<drop_repeated_members>},
    {"array_to_string", {kList, kText, kText}, kText, lists_to_text, kLastOptional},
    {"string_to_array", {kText, kText}, kList, split_texts<false>},
    {"string_split", {kText, kText}, kList, split_texts<true>},
    // The binder makes rows of these arrays.
    {"generate_series", {kBigint, kBigint, kBigint}, kList, make_series, kLastOptional},
    {"generate_series", {kTimestamp, kTimestamp, kInterval}, kList, make_series},
});

}  // namespace

std::span<const Overload> nested_functions() { return kNestedOverloads; }

}  // namespace freshet
