# libFuzzer targets, which need clang. The target `fuzzers` builds them all.
# The engine must be compiled with -fsanitize=fuzzer-no-link, or the fuzzer cannot see its branches.
add_executable(fuzz_sql_parser sql_parser.cpp)
target_compile_options(fuzz_sql_parser PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz_sql_parser PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_sql_parser PRIVATE ${FRESHET_UP_TO_sql})

add_custom_target(fuzzers)
add_dependencies(fuzzers fuzz_sql_parser)

# Each fuzz_NAME.cpp is a target for a reader of stored files, of records or of the wire. Its seeds, if any,
# are in corpus/fuzz_NAME.
file(GLOB readers CONFIGURE_DEPENDS fuzz_*.cpp)
if(NOT TARGET freshet_postgres_wire)
  list(FILTER readers EXCLUDE REGEX "/fuzz_wire\\.cpp$")
endif()
foreach(source IN LISTS readers)
  cmake_path(GET source STEM target)
  add_executable(${target} ${source})
  target_compile_definitions(${target} PRIVATE FRESHET_FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE -fsanitize=fuzzer)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  if(target STREQUAL fuzz_wire)
    target_compile_options(freshet_postgres_wire PRIVATE -fsanitize=fuzzer-no-link)
    target_link_libraries(${target} PRIVATE freshet_postgres_wire)
  else()
    target_link_libraries(${target} PRIVATE ${FRESHET_UP_TO_db})
  endif()
  add_dependencies(fuzzers ${target})
endforeach()
