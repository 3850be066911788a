#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/result.h"

namespace freshet {

class Zone;
class ZoneData;

// Time zones by name, each read from the host once. Thread-safe; it must outlive the kernels bound with it.
class ZoneCache {
 public:
  // Without `data`, only UTC and fixed offsets are known.
  explicit ZoneCache(ZoneData* data) : data_(data) {}

  // Takes an IANA name, 'UTC', or an offset such as '+02:00'. Any other name gives kNotFound.
  Result<std::shared_ptr<const Zone>> find(std::string_view name);

 private:
  ZoneData* data_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Zone>, std::less<>> zones_;
};

}  // namespace freshet
