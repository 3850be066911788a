# Prints syntax trees as SQL, for the parser's unit tests and its fuzzer. The engine keeps definitions as text.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(sql_printer STATIC ${sources})
target_include_directories(sql_printer PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(sql_printer PRIVATE -O0 ${FRESHET_ENGINE_OPTIONS})
target_include_directories(sql_printer PRIVATE ${PROJECT_SOURCE_DIR}/engine)
target_link_libraries(sql_printer PRIVATE freshet_dependencies)
