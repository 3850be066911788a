#pragma once

#include <mutex>

#include "catalog/catalog.h"

namespace freshet {

// The last statements and refreshes that have ended, for system.query_log. It is in memory only. For any
// thread.
class QueryLog {
 public:
  static constexpr size_t kMostEntries = 1000;

  // What all runs of a statement share.
  struct Subject {
    // The text is cut short if it is long.
    Subject(std::string_view sql, std::string_view its_kind, const Principal& by = {});

    std::string text;
    std::string_view kind;
    std::string user;
    bool is_external;
  };

  struct Entry {
    std::shared_ptr<const Subject> subject;
    int64_t start = 0;
    int64_t end = 0;
    uint64_t read_rows = 0;
    uint64_t read_bytes = 0;
    uint64_t written_rows = 0;
    uint64_t result_rows = 0;
    uint64_t peak_memory = 0;
    // 0 and empty unless it failed.
    int error_code = 0;
    std::string error;
    uint64_t number = 0;
  };

  void add(Entry entry, const Error* failure);
  SystemTable table() const;

 private:
  std::vector<std::optional<Entry>> entries() const;

  mutable std::mutex mutex_;
  std::vector<Entry> ring_;
  uint64_t added_ = 0;
};

}  // namespace freshet
