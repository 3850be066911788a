// The user's files, on POSIX.
#pragma once

#include "host/host.h"

namespace freshet {

// Output goes to a temporary file that replaces the named one when it is finished; devices and pipes are
// written directly. A missing file is kNotFound, and any other failure kIo.
class PosixFiles final : public UserFiles {
 public:
  Result<std::unique_ptr<InputStream>> open(const std::string& path) override;
  Result<std::unique_ptr<OutputStream>> create(const std::string& path) override;
};

}  // namespace freshet
