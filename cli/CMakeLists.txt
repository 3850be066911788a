freshet_find(cli11 HEADER CLI/CLI.hpp PACKAGE libcli11-dev)
freshet_find(libedit HEADER histedit.h LIBRARY edit PACKAGE libedit-dev)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(freshet_cli ${sources})
target_compile_definitions(freshet_cli PRIVATE _FILE_OFFSET_BITS=64)
target_link_libraries(freshet_cli PRIVATE freshet::freshet freshet::cli11 freshet::libedit freshet::rapidjson
                                          freshet::utf8proc)
set_target_properties(freshet_cli PROPERTIES OUTPUT_NAME freshet RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS freshet_cli)
