find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(httplib QUIET IMPORTED_TARGET cpp-httplib)
endif()
if(NOT httplib_FOUND)
  freshet_missing("cpp-httplib with pkg-config" "libcpp-httplib-dev pkg-config")
endif()
freshet_find(zlib HEADER zlib.h LIBRARY z PACKAGE zlib1g-dev)

# The one translation unit that parses httplib.h.
file(GLOB sources CONFIGURE_DEPENDS transport/*.cpp)
add_library(freshet_http_transport STATIC ${sources})
target_compile_definitions(freshet_http_transport PRIVATE ZLIB_CONST)
target_link_libraries(freshet_http_transport PUBLIC freshet_server PRIVATE PkgConfig::httplib freshet::zlib)

file(GLOB sources CONFIGURE_DEPENDS *.cpp clickhouse/*.cpp ksql/*.cpp rest/*.cpp)
add_library(freshet_http STATIC ${sources})
target_link_libraries(freshet_http PUBLIC freshet_http_transport)
