// A directory of real files whose syncs do nothing, so that a time measured over it leaves them aside.
#pragma once

#include <atomic>

#include "freshet.h"
#include "system.h"

namespace bench {

class UnsyncedDirectory {
 public:
  UnsyncedDirectory();

  // For one database, which must close before this goes.
  const freshet_file_system* file_system() const { return &callbacks_; }
  // How many times the manifest has been replaced.
  size_t checkpoints() const { return checkpoints_; }

 private:
  static std::string path(void* self, const char* name);
  static int rename(void* self, const char* from, const char* to);

  Scratch scratch_;
  std::atomic<size_t> checkpoints_ = 0;
  freshet_file_system callbacks_;
};

}  // namespace bench
