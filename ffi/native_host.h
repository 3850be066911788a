// The host of an ordinary process, on POSIX.
#pragma once

#include "host/host.h"

namespace freshet {

// The system's clock, its zones (from $TZDIR if that is set), its files, and an allocator that avoids page
// faults. Under AddressSanitizer and Emscripten the allocator is null, which stands for malloc.
Host native_host();

}  // namespace freshet
