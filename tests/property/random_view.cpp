#include "random_view.h"

namespace property {
namespace {

using Frame = Window::Frame;

Expression remainder_of(Column which, int64_t divisor) {
  return arithmetic(column(which), '%', constant(divisor));
}
Expression word(const char* letters) { return constant(std::string(letters), Type::kText); }
Expression number(double value) { return constant(value, Type::kReal); }

class ViewMaker {
 public:
  ViewMaker(Random& random, const Climate& climate) : random_(random), climate_(climate) {}

  View make(const std::string& name) {
    View view{.name = name};
    if (random_.percent(25)) {
      view.start = climate_.origin + random_.between(0, climate_.rows / 3) * climate_.pace;
      view.start_sql = quoted_time(*view.start);
    } else if (random_.percent(10)) {
      view.start = climate_.now;
      view.start_sql = "NOW";
    }
    if (random_.percent(35)) view.filter = random_filter(random_);
    for (int64_t i = random_.pick({1, 1, 2, 3, 4}); i > 0; --i) add_window();
    for (const Column which : {kId, kSym, kNote, kN, kX}) {
      if (random_.percent(30) || (which == kN && anchor_reads_n_)) view.outputs.push_back({column(which)});
    }
    for (int64_t i = random_.between(1, 5); i > 0; --i) view.outputs.push_back(output());
    random_.shuffle(view.outputs);
    return view;
  }

 private:
  std::vector<Expression> keys(bool plain) {
    std::vector<Expression> chosen;
    for (int64_t i = random_.pick({1, 1, 1, 2, 2, 3}); i > 0; --i) {
      chosen.push_back(plain || random_.percent(75)
                           ? column(random_.pick({kSym, kSym, kSym, kSym, kNote, kN, kN, kY, kBig}))
                           : random_.pick({remainder_of(kN, 2), remainder_of(kId, 3),
                                           as_symbol(column(kNote)), coalesce(column(kSym), column(kNote)),
                                           is_missing(column(kX)), concatenate(column(kSym), word("!"))}));
    }
    return chosen;
  }

  Expression anchor() {
    if (random_.percent(45)) {
      const auto [hour, minute] = random_.pick({std::pair{0, 0}, {2, 30}, {2, 0}, {3, 0}, {23, 59}});
      return daily_anchor(hour, minute,
                          random_.pick({"", "+05:30", climate_.origin > 0 ? "Europe/Berlin" : ""}));
    }
    Expression expression;
    if (random_.percent(30)) {
      anchor_reads_n_ = true;
      expression = random_.pick({column(kN), arithmetic(column(kN), '/', constant(3))});
    } else {
      expression = random_.pick({time_floor("10s", 10 * kSecond), time_floor("15m", 15 * kMinute),
                                 time_floor("1h", kHour), time_floor("1d", kDay)});
    }
    expression.sql = "EXPRESSION " + expression.sql;
    return expression;
  }

  void add_window() {
    Window window{.frame = random_.pick({Frame::kRows, Frame::kRange, Frame::kAnchored})};
    window.keys = keys(window.frame == Frame::kAnchored);
    for (const Window& other : windows_) {
      // A view has one anchored window at most, and its RANGE windows have the same keys.
      if (other.frame != window.frame) continue;
      if (window.frame == Frame::kAnchored) window.frame = Frame::kRows;
      if (window.frame == Frame::kRange) window.keys = other.keys;
    }
    if (window.frame == Frame::kAnchored) {
      window.anchor = anchor();
    } else {
      const int64_t unit = window.frame == Frame::kRange ? climate_.pace : 1;
      const int64_t reach = random_.between(1, random_.pick({2, 5, 5, 20, 20, 150}));
      window.start = reach * unit;
      if (random_.percent(30)) window.end = random_.between(1, reach) * unit;
      window.exclude_current_row = random_.percent(20);
    }
    if (window.frame == Frame::kAnchored || random_.percent(50))
      window.name = "w" + std::to_string(windows_.size());
    windows_.push_back(window);
  }

  // Integers are small enough to be summed.
  Expression numeric() {
    if (random_.percent(75)) return column(random_.pick({kX, kX, kX, kY, kN}));
    return random_.pick({arithmetic(column(kX), '*', column(kY)), arithmetic(column(kX), '+', column(kN)),
                         arithmetic(column(kId), '-', column(kN)), coalesce(column(kY), number(0.5))});
  }

  Expression anything() {
    if (random_.percent(45)) return numeric();
    if (random_.percent(10)) return concatenate(column(kNote), column(kSym));
    return column(random_.pick({kNote, kNote, kSym, kBig, kTs, kId}));
  }

  static void spell(Call& call, const std::string& name, const std::string& more_arguments = "") {
    call.sql = name + "(" + sql_of(call.arguments) + more_arguments + ")";
    if (call.ignore_nulls) call.sql += " IGNORE NULLS";
  }

  void make_total(Call& call) {
    if (call.function == Function::kCount) {
      if (random_.percent(60)) call.arguments = {anything()};
      spell(call, "count", call.arguments.empty() ? "*" : "");
    } else if (call.function == Function::kAverage) {
      call.arguments = {random_.percent(15) ? column(kBig) : numeric()};
      call.type = Type::kReal;
      spell(call, "avg");
    } else {
      call.arguments = {numeric()};
      call.type = call.arguments[0].type;
      spell(call, call.type == Type::kReal && random_.percent(20) ? "ksum" : "sum");
    }
  }

  void make_pick(Call& call) {
    using enum Function;
    call.arguments = {anything()};
    call.type = call.arguments[0].type;
    if (call.function == kMin || call.function == kMax) {
      spell(call, call.function == kMin ? "min" : "max");
    } else if (call.function == kNth) {
      call.distance = random_.between(1, 4);
      spell(call, "nth_value", ", " + std::to_string(call.distance));
    } else if (call.function == kLag) {
      make_lag(call);
    } else {
      // Live views do not have this one over an anchor.
      const bool allowed = call.function == kFirst || call.window.frame != Frame::kAnchored;
      call.ignore_nulls = allowed && random_.percent(40);
      spell(call, call.function == kFirst ? "first_value" : "last_value");
    }
  }

  void make_lag(Call& call) {
    call.ignore_nulls = random_.percent(40);
    call.distance = random_.pick({1, 1, 2, 3, 25});
    if (call.type == Type::kTimestamp || random_.percent(60)) {
      spell(call, "lag", call.distance == 1 ? "" : ", " + std::to_string(call.distance));
      return;
    }
    const Expression fallback = call.type == Type::kText   ? word("none")
                                : call.type == Type::kReal ? random_.pick({number(-1.5), column(kY)})
                                                           : constant(-7);
    spell(call, "lag", ", " + std::to_string(call.distance) + ", " + fallback.sql);
    call.arguments.push_back(fallback);
  }

  void make_statistic(Call& call) {
    using enum Function;
    call.type = Type::kReal;
    call.arguments = {numeric()};
    if (call.function == kCovariance || call.function == kCorrelation) call.arguments.push_back(numeric());
    call.sample = call.function == kCorrelation || random_.percent(50);
    if (call.function == kVariance)
      spell(call, call.sample ? random_.pick({"var_samp", "variance"}) : "var_pop");
    if (call.function == kDeviation) {
      spell(call, call.sample ? random_.pick({"stddev_samp", "stddev"}) : "stddev_pop");
    }
    if (call.function == kCovariance) spell(call, call.sample ? "covar_samp" : "covar_pop");
    if (call.function == kCorrelation) spell(call, "corr");
  }

  void make_moving_average(Call& call) {
    struct Decay {
      const char* sql;
      double alpha;
      int64_t time_constant;
    };
    const auto decay = random_.pick<Decay>({{", 'alpha', 0.25", 0.25, 0},
                                            {", 'alpha', 1", 1, 0},
                                            {", 'period', 20", 2.0 / 21, 0},
                                            {", 'second', 2.9", 0, 2 * kSecond},
                                            {", 'minutes', 30", 0, 30 * kMinute}});
    call.type = Type::kReal;
    call.alpha = decay.alpha;
    call.time_constant = decay.time_constant;
    call.arguments = {numeric()};
    const bool weighted = random_.percent(50);
    spell(call, "avg", decay.sql + std::string(weighted ? ", y" : ""));
    if (weighted) call.arguments.push_back(column(kY));
  }

  Call call() {
    using enum Function;
    Call made{.window = random_.pick(windows_)};
    made.function =
        made.window.frame == Frame::kAnchored && random_.percent(35)
            ? random_.pick({kRowNumber, kRank, kDenseRank, kMovingAverage, kMovingAverage})
            : random_.pick({kCount, kSum, kSum, kSum, kAverage, kAverage, kMin, kMax, kFirst, kLast, kNth,
                            kLag, kLag, kVariance, kDeviation, kCovariance, kCorrelation});
    switch (made.function) {
      case kCount:
      case kSum:
      case kAverage: make_total(made); break;
      case kVariance:
      case kDeviation:
      case kCovariance:
      case kCorrelation: make_statistic(made); break;
      case kRowNumber: spell(made, "row_number"); break;
      case kRank: spell(made, "rank"); break;
      case kDenseRank: spell(made, "dense_rank"); break;
      case kMovingAverage: make_moving_average(made); break;
      default: make_pick(made);
    }
    return made;
  }

  Output output() {
    const Call first = call();
    const Expression a = first.result(0);
    if (!first.is_exact() || random_.percent(65)) return {a, {first}};
    const Call second = call();
    const Expression b = second.result(1);
    if (second.is_exact() && a.type == b.type) {
      if (a.type == Type::kReal) return {arithmetic(a, random_.pick({'/', '-', '*'}), b), {first, second}};
      return {random_.pick({coalesce(a, b), choose(comparison(a, "<", b), a, b)}), {first, second}};
    }
    if (a.type == Type::kReal) return {arithmetic(column(kX), '-', a), {first}};
    if (a.type == Type::kText) return {concatenate(a, column(kNote)), {first}};
    return {is_missing(a), {first}};
  }

  Random& random_;
  const Climate& climate_;
  std::vector<Window> windows_;
  // An anchor may read only columns that the rest of the query does.
  bool anchor_reads_n_ = false;
};

}  // namespace

View random_view(Random& random, const Climate& climate, const std::string& name) {
  return ViewMaker(random, climate).make(name);
}

Expression random_filter(Random& random) {
  const std::vector<Expression> simple{comparison(column(kSym), "<>", word("k1")),
                                       comparison(column(kSym), "=", word("k0")),
                                       comparison(column(kNote), ">=", word("b")),
                                       comparison(column(kN), ">", constant(0)),
                                       comparison(column(kX), "<", number(100)),
                                       comparison(column(kX), ">", column(kY)),
                                       comparison(remainder_of(kId, 5), "<>", constant(0)),
                                       is_missing(column(kY))};
  const Expression a = random.pick(simple);
  const Expression b = random.pick(simple);
  return random.pick({a, a, both(a, b), either(a, b)});
}

}  // namespace property
