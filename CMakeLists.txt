cmake_minimum_required(VERSION 3.25)
project(freshet VERSION 0.1.0 LANGUAGES C CXX)

option(FRESHET_BUILD_TESTS "Build the test suites" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(engine)

if(FRESHET_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
