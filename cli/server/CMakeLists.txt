find_package(OpenSSL 3 QUIET)
if(NOT OpenSSL_FOUND)
  freshet_missing("OpenSSL 3" libssl-dev)
endif()

# What the protocols share. Each protocol is a folder with a library of its own.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/serve\\.cpp$")
add_library(freshet_server STATIC ${sources})
target_link_libraries(freshet_server PUBLIC freshet_cli_base OpenSSL::SSL Threads::Threads)

target_sources(freshet_cli PRIVATE serve.cpp)
target_compile_definitions(freshet_cli PRIVATE FRESHET_WITH_SERVER)

add_subdirectory(http)
add_subdirectory(postgres)
target_link_libraries(freshet_cli PRIVATE freshet_server freshet_http freshet_postgres)
