// GROUP BY, whose ROLLUP, CUBE and GROUPING SETS are written out as sets of keys.
#include <algorithm>

#include "sql/grammar.h"

namespace freshet::grammar {
namespace {

// Places among the keys.
using KeySet = std::vector<size_t>;
using KeySets = std::vector<KeySet>;

constexpr size_t kMostGroupingSets = 256;

void check_set_count(TokenStream& in, KeySets& sets, uint32_t begin) {
  if (sets.size() <= kMostGroupingSets) return;
  in.reject(in.since(begin), concat("GROUP BY can have at most ", kMostGroupingSets, " grouping sets"),
            ErrorCode::kUnsupported);
  sets.resize(1);
}

// Each of the first joined with each of the second.
KeySets set_product(TokenStream& in, const KeySets& first, const KeySets& second, uint32_t begin) {
  KeySets product;
  for (const KeySet& left : first) {
    for (const KeySet& right : second) {
      KeySet& both = product.emplace_back(left);
      both.insert(both.end(), right.begin(), right.end());
    }
    check_set_count(in, product, begin);
  }
  return product;
}

// key_set := expression | '(' expression, ... ')'
KeySet key_set(TokenStream& in, std::vector<ast::Expr>& keys) {
  const bool parenthesised = in.at("(");
  std::vector<ast::Expr> members(1);
  expression(in, members[0]);
  if (parenthesised && members[0].kind == ast::ExprKind::kCall && members[0].text == "row" &&
      members[0].call() == nullptr && std::ranges::all_of(members[0].arguments, is_value))
    members = std::exchange(members[0].arguments, {});
  KeySet set;
  for (ast::Expr& member : members) {
    set.push_back(keys.size());
    keys.push_back(std::move(member));
  }
  return set;
}

// grouping := key_set | '(' ')' | (ROLLUP | CUBE) '(' key_set, ... ')' | GROUPING SETS '(' grouping, ... ')'
KeySets grouping(TokenStream& in, std::vector<ast::Expr>& keys) {
  const uint32_t begin = in.position();
  if (in.accept("( )")) return KeySets(1);
  const bool listed = in.accept("GROUPING SETS (");
  const bool rolls_up = !listed && in.accept("ROLLUP (");
  if (!listed && !rolls_up && !in.accept("CUBE (")) return {key_set(in, keys)};
  const TokenStream::Level level(in);
  KeySets sets(listed ? 0 : 1);
  do {
    if (listed) {
      std::ranges::move(grouping(in, keys), std::back_inserter(sets));
    } else if (rolls_up) {
      sets.insert(sets.begin(), set_product(in, {sets[0]}, {key_set(in, keys)}, begin)[0]);
    } else {
      sets = set_product(in, sets, {key_set(in, keys), {}}, begin);
    }
    check_set_count(in, sets, begin);
  } while (in.accept(","));
  in.expect(")");
  return sets;
}

}  // namespace

// group_by := ALL | grouping, ...
void group_by(TokenStream& in, ast::Select& out) {
  const uint32_t begin = in.position();
  out.group_by_all = in.accept("ALL");
  if (out.group_by_all) return;
  KeySets sets(1);
  do {
    sets = set_product(in, sets, grouping(in, out.group_by), begin);
  } while (in.accept(","));
  if (sets.size() > 1 || out.group_by.empty()) out.grouping_sets = std::move(sets);
}

}  // namespace freshet::grammar
