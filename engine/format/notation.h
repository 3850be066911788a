// How a file writes numbers and times. Options say, or else its first rows show; nothing is guessed.
#pragma once

#include "format/cells.h"
#include "time/written.h"

namespace freshet {

// That of one column. What is unset is not known.
struct Notation {
  std::optional<char> decimal_mark;
  // Whether the other mark is known to stand between thousands.
  bool has_groups = false;
  // Whether the file is of a kind that often has decimal commas, so that "1.234" may be a whole number.
  bool dots_may_group = false;
  std::optional<DateOrder> dates;
  // Whether an option gave that order. Only then can a year be short.
  bool dates_are_stated = false;
  // As likely_epoch_digits() gives.
  std::optional<size_t> epoch_digits;
  bool takes_any_date = false;

  // The same, but with some reading for whatever would have two. It serves to find types, not values.
  Notation settled() const;

  static bool applies_to(const Type& type);
  // Whether a cast could take one of its values for another, so that each must be standardised first.
  bool misleads_casts(const Type& type) const;
  // The text as a cast to the type takes it, or nothing to leave it to the cast. Fails if it has two
  // readings.
  Result<std::optional<std::string>> standardise(std::string_view text, const Type& type) const;
  // Does that to a column's cells. False if some stay as they are because it failed.
  Result<bool> standardise(Cells& cells, size_t column, const Type& type) const;
};

// What the first rows of a file show.
class NotationSample {
 public:
  // A column's type is null where that is not known yet, and TEXT where it does not matter. Numbers are
  // sampled only if `has_local_numbers`, as JSON has one way to write them.
  NotationSample(std::span<const Type> types, const Notation& stated, bool has_local_numbers);

  void observe(Cells& cells);
  Notation notation_of(size_t column) const;

  // For a column without a type: DOUBLE or TIMESTAMP, if its values are all such and a cast would not take
  // them.
  std::optional<Type> written_type(size_t column, std::string_view name) const;

 private:
  // Of the two marks, or of the two orders, one for each.
  struct Signs {
    std::array<bool, 2> decimal{};
    std::array<bool, 2> groups{};
    std::array<bool, 2> order{};
  };
  struct Seen : Signs {
    bool is_typed = false;
    bool may_be_numbers = false;
    bool may_be_dates = false;
    bool may_be_epochs = false;
    bool has_values = false;
    // Some value is a number that a cast does not take, and some value could hardly be anything but a number.
    bool has_written_number = false;
    bool has_sure_number = false;
    bool has_written_date = false;
  };

  void observe_number(Seen& seen, std::string_view text) const;
  void observe_time(Seen& seen, std::string_view text) const;
  void gather_signs();

  Notation stated_;
  Signs file_;
  std::vector<Seen> columns_;
};

}  // namespace freshet
