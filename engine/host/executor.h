// Threads that the host lends. The core starts none, and gives the same results with and without them.
#pragma once

#include <cstddef>
#include <functional>

namespace freshet {

// Where it is false, the code that shares work out is left out.
#ifdef __EMSCRIPTEN__
inline constexpr bool kHasThreads = false;
#else
inline constexpr bool kHasThreads = true;
#endif

class Executor {
 public:
  using Task = std::function<void(size_t index)>;

  virtual ~Executor() = default;
  // How many tasks are worth running at once; at least 2.
  virtual size_t threads() const = 0;
  // Calls the task once for each index below `count`, in any order and on as many threads as it can spare,
  // and returns when all are done. Called from any thread, but never from a task.
  virtual void run(size_t count, const Task& task) = 0;
};

}  // namespace freshet
