# The part that does no I/O and calls no engine, which is what the fuzzer links.
file(GLOB wire_sources CONFIGURE_DEPENDS wire/*.cpp)
add_library(freshet_postgres_wire STATIC ${wire_sources})
target_include_directories(freshet_postgres_wire PUBLIC ${PROJECT_SOURCE_DIR}/cli
                                                        ${PROJECT_SOURCE_DIR}/ffi/include)
target_link_libraries(freshet_postgres_wire PRIVATE freshet::rapidjson freshet::utf8proc)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(freshet_postgres STATIC ${sources})
target_link_libraries(freshet_postgres PUBLIC freshet_postgres_wire freshet_server)
