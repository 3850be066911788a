cmake_minimum_required(VERSION 3.25)
project(freshet VERSION 0.1.0 DESCRIPTION "An embeddable SQL engine whose views stay up to date"
        LANGUAGES C CXX)

option(FRESHET_BUILD_CLI "Build the freshet program" ${PROJECT_IS_TOP_LEVEL})
option(FRESHET_BUILD_SERVER "Give the program its server, and --server (needs Linux)" ${LINUX})
option(FRESHET_BUILD_KAFKA "Let the program run pipelines over Kafka (needs librdkafka)" ${LINUX})
option(FRESHET_BUILD_TESTS "Build the test suites" ${PROJECT_IS_TOP_LEVEL})
option(FRESHET_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(FRESHET_FUZZ "Build the libFuzzer targets (needs clang)" OFF)

include(GNUInstallDirs)
include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)

if(FRESHET_BUILD_TESTS OR FRESHET_FUZZ)
  enable_testing()
endif()

add_subdirectory(engine)
add_subdirectory(ffi)
if(EMSCRIPTEN OR FRESHET_FUZZ)
  add_subdirectory(wasm)
endif()
if(FRESHET_BUILD_CLI AND NOT EMSCRIPTEN)
  add_subdirectory(cli)
endif()

if(NOT EMSCRIPTEN)
  include(cmake/Packaging.cmake)
endif()

if(FRESHET_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(FRESHET_FUZZ)
  add_subdirectory(fuzz)
endif()
