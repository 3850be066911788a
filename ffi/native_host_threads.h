// Threads of the library's own.
#pragma once

#include <pthread.h>

#include <memory>

#include "base/result.h"
#include "host/executor.h"

namespace freshet {

// It gets none of the program's signals. Unlike std::thread, this reports failure without an exception.
Result<pthread_t> start_thread(void* (*body)(void*), void* argument);

// Keeps one thread less than that, as each caller takes its own tasks too.
Result<std::unique_ptr<Executor>> make_thread_pool(size_t threads);

}  // namespace freshet
