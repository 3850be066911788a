#pragma once

#include "random.h"
#include "view.h"

namespace property {

// What a scenario's rows look like, so that frames and anchors can be made to matter.
struct Climate {
  // The first row's time, and the usual time between rows.
  int64_t origin = 0;
  int64_t pace = 1;
  // Roughly, in the whole scenario.
  int64_t rows = 0;
  // The clock.
  int64_t now = 0;
};

View random_view(Random& random, const Climate& climate, const std::string& name);
// Reads any column but ts.
Expression random_filter(Random& random);

}  // namespace property
