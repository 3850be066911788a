// Timestamps, dates and intervals. What parses must print as text that parses to the same.
#include "finding.h"
#include "time/format.h"
#include "time/parse.h"
#include "time/written.h"

namespace freshet {
namespace {

template <class T>
void try_parser(std::string_view text, Result<T> (*parse)(std::string_view), auto append) {
  const Result<T> value = parse(text);
  if (!value) {
    require_readable(value.error());
    return;
  }
  std::string printed;
  std::string again;
  append(printed, *value);
  append(again, must(parse(printed)));
  require_equal("printed, and printed again once parsed", printed, again);
}

void try_times(std::string_view text) {
  try_parser(text, parse_timestamp, append_timestamp);
  try_parser(text, parse_timestamp_ns, append_timestamp_ns);
  try_parser(text, parse_date, append_date);
  try_parser(text, parse_interval, append_interval);
  std::ignore = parse_time_of_day(text);
  if (const auto digits = likely_epoch_digits(text))
    must(parse_timestamp(epoch_as_text(text, *digits).value_or("")));
  for (const size_t digits : {0, 3, 6, 9}) std::ignore = epoch_as_text(text, digits);
  const std::optional<WrittenDate> written = WrittenDate::scan(text);
  if (!written) return;
  for (const DateOrder order : {DateOrder::kDayFirst, DateOrder::kMonthFirst, DateOrder::kYearFirst}) {
    if (const auto date = written->date(order))
      try_parser(written->with_time(*date), parse_timestamp, append_timestamp);
  }
}

}  // namespace
}  // namespace freshet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  freshet::try_times({reinterpret_cast<const char*>(data), size});
  return 0;
}
