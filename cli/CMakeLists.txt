freshet_find(cli11 HEADER CLI/CLI.hpp PACKAGE libcli11-dev)
freshet_find(libedit HEADER histedit.h LIBRARY edit PACKAGE libedit-dev)

# What the commands and the server share.
set(base_sources database.cpp display.cpp failure.cpp formats.cpp input_file.cpp interrupt.cpp json.cpp
                 lines.cpp output.cpp pipe_statement.cpp progress.cpp session.cpp source.cpp stop_signals.cpp
                 subscriptions.cpp table_format.cpp view_catalog.cpp)
add_library(freshet_cli_base STATIC ${base_sources})
target_compile_definitions(freshet_cli_base PUBLIC _FILE_OFFSET_BITS=64)
target_include_directories(freshet_cli_base PUBLIC .)
target_link_libraries(freshet_cli_base PUBLIC freshet::freshet freshet::rapidjson freshet::utf8proc)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${base_sources})
add_executable(freshet_cli ${sources})
target_link_libraries(freshet_cli PRIVATE freshet_cli_base freshet::cli11 freshet::libedit)
set_target_properties(freshet_cli PROPERTIES OUTPUT_NAME freshet RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS freshet_cli)

if(FRESHET_BUILD_SERVER)
  add_subdirectory(server)
endif()
if(FRESHET_BUILD_KAFKA)
  add_subdirectory(kafka)
endif()
