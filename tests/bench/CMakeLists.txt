freshet_find(sqlite3 HEADER sqlite3.h LIBRARY sqlite3 PACKAGE libsqlite3-dev)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(freshet_bench ${sources})
target_link_libraries(freshet_bench PRIVATE freshet::freshet freshet::sqlite3)
target_compile_definitions(freshet_bench PRIVATE FRESHET_PEERS="${CMAKE_CURRENT_SOURCE_DIR}/peers/main.py")
if(FRESHET_BUILD_CLI AND FRESHET_BUILD_SERVER)
  target_sources(freshet_bench PRIVATE server/bench_mixed.cpp server/bench_speed.cpp server/remote.cpp)
  target_include_directories(freshet_bench PRIVATE .)
  target_compile_definitions(freshet_bench PRIVATE FRESHET_PROGRAM="$<TARGET_FILE:freshet_cli>")
  add_dependencies(freshet_bench freshet_cli)
endif()

# This checks the results, not the times.
add_test(NAME bench.tiny COMMAND freshet_bench --tiny)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME bench.publish COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/publish_test.py)
