// Conversions to and from DateTime and enumerations.
#pragma once

#include "function/scalar_kernel.h"

namespace freshet {

// Kernels. A number counts the type's last digit, which for a DateTime is the second.
Status number_to_date_time(const Call& call);
Status date_time_to_number(const Call& call);
Status text_to_date_time(const Call& call);
// From a date or another timestamp.
Status time_to_date_time(const Call& call);

// From a label or its number.
Status cast_to_enum(const Call& call);
Status enum_to_integer(const Call& call);

}  // namespace freshet
