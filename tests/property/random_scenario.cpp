// Random tables, rows and statements.
#include <cmath>
#include <limits>

#include "random_view.h"
#include "scenario.h"

namespace property {
namespace {

using Kind = Step::Kind;
using Limits = std::numeric_limits<double>;

// The model's variance squares its inputs in a long double, which on some machines is only a double.
constexpr int kWidestExponent =
    std::numeric_limits<long double>::max_exponent > Limits::max_exponent ? Limits::max_exponent : 200;

class ScenarioMaker {
 public:
  ScenarioMaker(uint64_t seed, Scale scale) : random_(seed), scale_(scale) {
    // Shortly before Berlin's clocks go forward, before they go back, and before 1970.
    const int64_t event = random_.pick<int64_t>({1'711'846'800, 1'729'990'800, 0}) * kSecond;
    climate_.rows = scale == Scale::kLarge ? 40'000 : scale == Scale::kSmall ? 200 : 30;
    climate_.pace = scale == Scale::kLarge ? random_.pick({kSecond / 100, kSecond, 10 * kSecond})
                                           : random_.pick({int64_t{1}, kSecond, kMinute, 15 * kMinute});
    climate_.origin = newest_ = event - random_.between(1, climate_.rows / 2) * climate_.pace;
    climate_.now = climate_.origin + 5 * climate_.pace;
    symbols_ = random_.pick({1, 2, 3, 8, scale == Scale::kLarge ? 3000 : 40});
    null_percent_ = random_.pick({0, 5, 5, 40});
    extreme_percent_ = random_.pick({0, 0, 2, 25});
  }

  Scenario make() {
    Scenario scenario{schema(), climate_.now};
    std::vector<Step>& steps = scenario.steps;
    const bool large = scale_ == Scale::kLarge;
    if (random_.percent(70)) steps.push_back(create());
    if (large) {
      steps.push_back(insert(random_.between(20'001, 30'000), 0));
      steps.push_back(insert(random_.pick({8191, 8192, 8193, 20'000}), random_.pick({0, 0, 2})));
    } else {
      steps.push_back(insert(climate_.rows / 5, 10));
    }
    steps.push_back(create());
    for (int i = scale_ == Scale::kSmall ? 40 : large ? 24 : 12; i > 0; --i) {
      steps.push_back(random_.percent(80) ? write() : manage());
      if (random_.percent(large ? 8 : 40)) steps.push_back({Kind::kCheck});
    }
    for (const View& view : views_) {
      steps.push_back({.kind = Kind::kResume, .view = {view.name}});
      steps.push_back({.kind = Kind::kQuery, .view = view});
    }
    return scenario;
  }

 private:
  Schema schema() {
    Schema made{{kId, kSym, kNote, kN, kBig, kX, kY, kTs},
                {"LONG NOT NULL", "SYMBOL", random_.pick({"VARCHAR", "STRING", "SYMBOL"}),
                 random_.pick({"SHORT", "INT", "LONG"}), "LONG", "DOUBLE", "DOUBLE", "TIMESTAMP"},
                random_.pick({"HOUR", "DAY", "MONTH"})};
    random_.shuffle(made.layout);
    if (random_.percent(40)) {
      made.upsert_keys =
          random_.pick<std::vector<Column>>({{kTs}, {kTs, kSym}, {kTs, kSym}, {kNote, kTs, kN}, {kTs, kY}});
    }
    return made;
  }

  double extreme() {
    if (random_.percent(30))
      return random_.pick({Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()});
    const double sign = random_.pick({1.0, -1.0});
    if (random_.percent(30)) return sign * random_.pick({0.0, 1e16, 0x1p53, 1e-16});
    const auto mantissa = static_cast<double>(random_.between(int64_t{1} << 52, (int64_t{1} << 53) - 1));
    const auto any = static_cast<int>(random_.between(-kWidestExponent, kWidestExponent));
    return sign *
           std::ldexp(mantissa, random_.pick({any, any / 8, kWidestExponent, -kWidestExponent - 40}) - 53);
  }

  Value value_for(Column which) {
    if (random_.percent(null_percent_)) return {};
    switch (which) {
      case kSym:
        if (random_.below(scale_ == Scale::kLarge ? 2000 : 30) == 0) return rare_symbol();
        return "k" + std::to_string(random_.between(0, symbols_ - 1));
      case kNote:
        return std::string(random_.pick({"", "a", "b", "it's", "\xC3\xA9t\xC3\xA9", "k0",
                                         "a text too long to be stored inline, 1",
                                         "a text too long to be stored inline, 2"}));
      case kN: return random_.between(-1, 4);
      case kBig: return random_.pick<int64_t>({INT64_MAX, -INT64_MAX, (int64_t{1} << 53) + 1, 0, 1, -3});
      case kX:
        return random_.percent(extreme_percent_) ? extreme()
                                                 : static_cast<double>(random_.between(-2000, 20'000)) / 100;
      default:
        return random_.percent(extreme_percent_) ? extreme()
                                                 : random_.pick({0.0, -0.0, 0.1, 1.0, 2.5, 300.0});
    }
  }

  std::string rare_symbol() { return "rare" + std::to_string(random_.below(3)); }

  // Near the newest row, or anywhere back to before the first.
  int64_t past_time() {
    const int64_t all = (newest_ - climate_.origin) / climate_.pace + 5;
    const int64_t time = newest_ - random_.between(0, random_.pick<int64_t>({3, 30, all})) * climate_.pace;
    // Most times are on a grid, so that they meet each other and the ends of frames.
    return random_.percent(15) ? time + random_.pick({-1, 1}) : time;
  }

  Row row(int late_percent) {
    Row made{next_id_++};
    for (const Column which : {kSym, kNote, kN, kBig, kX, kY}) made.push_back(value_for(which));
    if (!random_.percent(late_percent)) {
      const int64_t gap = random_.below(200) == 0 ? 200 : random_.pick({0, 0, 1, 1, 1, 2, 3});
      made.emplace_back(newest_ += gap * climate_.pace);
    } else if (written_.empty() || random_.percent(60)) {
      made.emplace_back(past_time());
      if (random_.percent(15)) made[kSym] = rare_symbol();
    } else {
      // An upsert, if the table has them. It may change nothing that a view reads.
      const Row old = random_.pick(written_);
      made.push_back(old[kTs]);
      for (const Column which : {kSym, kNote, kN, kBig, kX, kY}) {
        if (random_.percent(75)) made[which] = old[which];
      }
    }
    written_.push_back(made);
    return made;
  }

  Step insert(int64_t rows, int late_percent) {
    Step step{random_.pick({Kind::kInsert, Kind::kAppend, Kind::kArrow})};
    for (int64_t i = 0; i < rows; ++i) step.rows.push_back(row(late_percent));
    return step;
  }

  Expression condition() {
    const Row some = random_.pick(written_);
    const Expression from = comparison(column(kTs), ">=", constant(some[kTs], Type::kTimestamp));
    const int64_t width = random_.between(1, random_.pick<int64_t>({5, climate_.rows / 3})) * climate_.pace;
    const Expression period =
        both(from, comparison(column(kTs), "<", constant(integer(some[kTs]) + width, Type::kTimestamp)));
    const Expression one = comparison(column(kId), "=", constant(integer(some[kId])));
    const Expression recent = comparison(column(kId), ">=", constant(next_id_ - random_.between(1, 4)));
    const Expression filter = random_filter(random_);
    const Expression rare = comparison(column(kSym), "=", constant(rare_symbol(), Type::kText));
    if (random_.percent(8)) return random_.pick({filter, from, comparison(column(kId), ">", constant(0))});
    return random_.pick({one, one, recent, period, both(period, filter), rare});
  }

  Assignment assignment(Column target) {
    if (target == kTs) {
      if (random_.percent(40)) return {kTs, constant(past_time(), Type::kTimestamp)};
      return {kTs, time_plus(random_.pick({-40, -2, -1, 0, 1, 3, 40}) * climate_.pace)};
    }
    if (target == kX && random_.percent(40)) return {kX, arithmetic(column(kX), '+', column(kY))};
    if (target == kSym && random_.percent(20)) return {kSym, column(kNote)};
    return {target, constant(value_for(target), kColumnTypes[target])};
  }

  Step update() {
    Step step{.kind = Kind::kUpdate, .condition = condition()};
    std::vector<Column> targets{kSym, kNote, kN, kBig, kX, kY, kTs};
    random_.shuffle(targets);
    targets.resize(random_.pick<size_t>({1, 1, 2, 4}));
    for (const Column target : targets) step.assignments.push_back(assignment(target));
    return step;
  }

  // Each goes wrong only after some good rows.
  Step failing_write() {
    if (random_.percent(50)) {
      Step step = insert(random_.between(1, 9), 20);
      step.rows.back()[random_.pick({kId, kTs})] = {};
      random_.shuffle(step.rows);
      return step;
    }
    if (random_.percent(50)) {
      Step step{.kind = Kind::kUpdate, .assignments = {assignment(kX)}, .condition = condition()};
      const Expression rarely = comparison(arithmetic(column(kId), '%', constant(3)), "=", constant(0));
      step.assignments.push_back({kId, choose(rarely, constant({}, Type::kInteger), column(kId))});
      return step;
    }
    const int64_t rows = climate_.rows / 4;
    return {.kind = Kind::kBadStatement,
            .sql = "INSERT INTO t (id, sym, ts) SELECT " + std::to_string(INT64_MAX - rows + 1) +
                   " + i, 'ghost', " + quoted_time(past_time()) + "::TIMESTAMP FROM generate_series(1, " +
                   std::to_string(rows) + ") AS g(i)"};
  }

  Step write() {
    if (random_.percent(55)) {
      const int64_t rows = random_.between(1, random_.pick<int64_t>({1, 1, 3, 10, climate_.rows / 4}));
      return insert(rows, random_.pick({0, 0, 10, 50, 100}));
    }
    if (random_.percent(55)) return update();
    return random_.percent(65) ? Step{.kind = Kind::kDelete, .condition = condition()} : failing_write();
  }

  Step create() {
    views_.push_back(random_view(random_, climate_, "v" + std::to_string(views_.size())));
    return {.kind = Kind::kCreate, .view = views_.back()};
  }

  Step manage() {
    using enum Kind;
    const Kind kind = random_.pick({kCreate, kCreate, kPause, kPause, kResume, kResume, kResume, kResume,
                                    kRebuild, kTick, kQuery, kDrop});
    if (kind == kCreate) return create();
    const View view = random_.pick(views_);
    return {.kind = kind, .view = kind == kQuery ? view : View{view.name}};
  }

  Random random_;
  Scale scale_;
  Climate climate_;
  int symbols_ = 0;
  int null_percent_ = 0;
  int extreme_percent_ = 0;
  int64_t newest_ = 0;
  int64_t next_id_ = 1;
  std::vector<Row> written_;
  std::vector<View> views_;
};

}  // namespace

Scenario random_scenario(uint64_t seed, Scale scale) { return ScenarioMaker(seed, scale).make(); }

}  // namespace property
