#include <algorithm>

#include "scenario.h"

namespace property {
namespace {

class Shrinker {
 public:
  Shrinker(Scenario scenario, Failure failure)
      : scenario_(std::move(scenario)), failure_(std::move(failure)) {}

  Failure shrink() {
    for (int pass = 0; pass < 2; ++pass) {
      thin(scenario_.steps);
      for (Step& step : scenario_.steps) thin(step.view.outputs);
      for (Step& step : scenario_.steps) thin(step.rows);
    }
    return failure_;
  }

 private:
  // Tries to do without each half of a part of the scenario, then each quarter, and so on.
  template <class T>
  void thin(std::vector<T>& items) {
    for (ptrdiff_t width = (std::ssize(items) + 1) / 2; width > 0; width /= 2) {
      for (ptrdiff_t at = 0; at < std::ssize(items) && effort_left_ > 0;) {
        const auto end = items.begin() + std::min(at + width, std::ssize(items));
        const std::vector<T> removed(items.begin() + at, end);
        items.erase(items.begin() + at, end);
        if (still_fails()) continue;
        items.insert(items.begin() + at, removed.begin(), removed.end());
        at += width;
      }
    }
  }

  bool still_fails() {
    effort_left_ -= 100;
    for (const Step& step : scenario_.steps) effort_left_ -= std::ssize(step.rows);
    std::optional<Failure> failure = play(scenario_);
    // A view that has lost too much is refused, which is another failure.
    if (!failure || was_refused(*failure) != was_refused(failure_)) return false;
    if (was_refused(*failure) && failure->reason != failure_.reason) return false;
    failure_ = std::move(*failure);
    return true;
  }

  static bool was_refused(const Failure& failure) {
    return failure.reason.starts_with("the statement failed");
  }

  Scenario scenario_;
  Failure failure_;
  // In rows played.
  ptrdiff_t effort_left_ = 2'000'000;
};

}  // namespace

Failure shrink(Scenario scenario, Failure failure) {
  return Shrinker(std::move(scenario), std::move(failure)).shrink();
}

}  // namespace property
