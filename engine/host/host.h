// What the engine asks of the program around it. The core itself makes no system call and reads no clock.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/memory.h"
#include "host/executor.h"
#include "host/file_system.h"

namespace freshet {

class Clock {
 public:
  virtual ~Clock() = default;
  // Microseconds since 1970, UTC. Called from any thread.
  virtual int64_t now() = 0;
};

class Sleeper {
 public:
  virtual ~Sleeper() = default;
  // Lets other threads run for about so long. Called from any thread.
  virtual void sleep(int64_t micros) = 0;
};

class ZoneData {
 public:
  virtual ~ZoneData() = default;
  // The TZif bytes (RFC 8536) of an IANA zone, whatever the case of its name, or kNotFound. The engine
  // passes only names made of letters, digits, '_', '+', '-' and inner '/'.
  virtual Result<std::string> read(std::string_view name) = 0;
};

class InputStream {
 public:
  virtual ~InputStream() = default;
  // Fills some of `buffer`, and returns how much; 0 at the end.
  virtual Result<size_t> read(std::span<char> buffer) = 0;
};

class OutputStream {
 public:
  virtual ~OutputStream() = default;
  virtual Status write(std::string_view bytes) = 0;
  // Completes the file. A stream destroyed without this leaves any earlier file of its name as it was.
  virtual Status finish() = 0;
};

// The user's own files, which COPY reads and writes.
class UserFiles {
 public:
  virtual ~UserFiles() = default;
  virtual Result<std::unique_ptr<InputStream>> open(const std::string& path) = 0;
  virtual Result<std::unique_ptr<OutputStream>> create(const std::string& path) = 0;
};

struct Host {
  std::unique_ptr<Allocator> allocator;   // null for malloc
  std::unique_ptr<Clock> clock;           // null for a manual clock
  std::unique_ptr<ZoneData> zones;        // null if only UTC and fixed offsets are known
  std::unique_ptr<UserFiles> files;       // null if COPY may not touch files
  std::unique_ptr<FileSystem> directory;  // null for a database in memory
  std::unique_ptr<Sleeper> sleeper;       // null without threads
  std::unique_ptr<Executor> executor;     // null unless threads are lent
};

}  // namespace freshet
