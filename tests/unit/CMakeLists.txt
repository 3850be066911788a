# A program for each engine folder that has unit tests, linked with that folder and those below it.
freshet_find(doctest HEADER doctest/doctest.h PACKAGE doctest-dev)

# Optimising the tests themselves would take far longer than running them.
add_compile_options(-O0)

add_library(unit_main OBJECT main.cpp)
target_compile_definitions(unit_main PUBLIC DOCTEST_CONFIG_NO_EXCEPTIONS_BUT_WITH_ALL_ASSERTS
                                            DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(unit_main PUBLIC ${FRESHET_ENGINE_OPTIONS})
target_link_libraries(unit_main PUBLIC freshet_dependencies freshet::doctest)

file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
if(EMSCRIPTEN)
  # These are about threads, pipes and mapped pages.
  list(REMOVE_ITEM folders native_host)
endif()
foreach(layer IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(unit_${layer} ${sources})
    target_include_directories(unit_${layer} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(unit_${layer} PRIVATE unit_main ${FRESHET_UP_TO_${layer}})
    add_test(NAME unit.${layer} COMMAND unit_${layer})
  endif()
endforeach()

# These hold the tests of limits, where a refusal must come quickly and in little memory. WebAssembly has no
# resource limits, so its heap is capped at link time, and its time by ctest.
foreach(layer IN ITEMS db sql)
  if(EMSCRIPTEN)
    set_tests_properties(unit.${layer} PROPERTIES TIMEOUT 150)
    target_link_options(unit_${layer} PRIVATE -sMAXIMUM_MEMORY=1GB)
  elseif(NOT FRESHET_SANITIZE_THREADS)
    target_sources(unit_${layer} PRIVATE resource_caps.cpp)
  endif()
endforeach()

target_sources(unit_ffi PRIVATE ${PROJECT_SOURCE_DIR}/tests/sim/faulty_disk.cpp)
target_include_directories(unit_ffi PRIVATE ${PROJECT_SOURCE_DIR}/tests/sim)

target_sources(unit_sql PRIVATE ${PROJECT_SOURCE_DIR}/tests/runner/test_file.cpp)
target_link_libraries(unit_sql PRIVATE sql_printer)
target_compile_definitions(unit_sql PRIVATE FRESHET_SQL_TESTS="${PROJECT_SOURCE_DIR}/tests/sql")
