# The language, warnings and code generation of every target.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Parsing the standard library dominates compiling and linting, so each target is one translation unit.
# Names in anonymous namespaces must therefore differ within a folder.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# A fused multiply-add would break exact sums, and make results differ between platforms.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)

# gcc 12 sees an overlap in every `"text" + std::string` (its bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-restrict)
  # Optimising for size, it takes the value of an empty std::optional for read.
  add_compile_options($<$<CONFIG:MinSizeRel>:-Wno-maybe-uninitialized>)
endif()

if(EMSCRIPTEN)
  add_compile_options(-msimd128)
  add_link_options(-msimd128 -sWASM_BIGINT -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=2MB
                   # With the stack below the data, an overflow traps instead of damaging it.
                   -Wl,--stack-first)
else()
  # The static and the shared library are made from the same objects.
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()

# The engine uses neither exceptions nor type information. But the sanitizer's check of virtual calls reads the
# latter, in templates that the linker shares between the engine and its host.
set(FRESHET_ENGINE_OPTIONS -fno-exceptions)
if(NOT FRESHET_SANITIZE)
  list(APPEND FRESHET_ENGINE_OPTIONS -fno-rtti)
endif()

if(FRESHET_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -fno-omit-frame-pointer)
  add_compile_definitions(FRESHET_SANITIZED)
  add_link_options(${sanitizers})
endif()

option(FRESHET_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
if(FRESHET_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

# A program in C must hold the part of a sanitizer that checks the library's C++.
if((FRESHET_SANITIZE OR FRESHET_SANITIZE_THREADS) AND CMAKE_C_COMPILER_ID MATCHES Clang)
  add_link_options(-fsanitize-link-c++-runtime)
  link_libraries($<BUILD_INTERFACE:stdc++>)
endif()

# Under the sanitizers, -O1 repays its time in the engine, but not in the tests or the program.
set(FRESHET_ENGINE_FLAGS "" CACHE STRING "A list of compiler options for the library's own sources")
set(FRESHET_PRIVATE_OPTIONS ${FRESHET_ENGINE_FLAGS})

option(FRESHET_COVERAGE "Count the lines of the library that run (needs clang)" OFF)
if(FRESHET_COVERAGE)
  list(APPEND FRESHET_PRIVATE_OPTIONS -fprofile-instr-generate -fcoverage-mapping)
  add_link_options(-fprofile-instr-generate)
elseif(FRESHET_FUZZ)
  if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang OR NOT FRESHET_SANITIZE)
    message(FATAL_ERROR "FRESHET_FUZZ needs clang and FRESHET_SANITIZE; use the debug preset.")
  endif()
  list(APPEND FRESHET_PRIVATE_OPTIONS -fsanitize=fuzzer-no-link)
endif()
