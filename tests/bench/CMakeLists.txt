freshet_find(sqlite3 HEADER sqlite3.h LIBRARY sqlite3 PACKAGE libsqlite3-dev)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(freshet_bench ${sources})
target_link_libraries(freshet_bench PRIVATE freshet::freshet freshet::sqlite3)

# This checks the results, not the times.
add_test(NAME bench.tiny COMMAND freshet_bench --tiny)
