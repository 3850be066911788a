# Libraries come from the system's packages.
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

add_library(freshet_dependencies INTERFACE)
target_link_libraries(freshet_dependencies INTERFACE ${UTF8PROC_LIBRARY})
target_compile_definitions(freshet_dependencies INTERFACE FMT_HEADER_ONLY "FMT_STATIC_THOUSANDS_SEPARATOR=','")
