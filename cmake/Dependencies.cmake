# Libraries come from the system's packages.

function(freshet_missing what package)
  message(FATAL_ERROR "Cannot find ${what}. Install it (on Debian: apt-get install ${package}), "
                      "or add its prefix to CMAKE_PREFIX_PATH.")
endfunction()

# Defines the target freshet::<name> for a header and, unless there is none, a library.
function(freshet_find name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;LIBRARY;PACKAGE" "")
  string(TOUPPER ${name} prefix)
  if(CMAKE_CROSSCOMPILING)
    # Headers alone serve any target, so take the build machine's.
    set(search NO_CMAKE_FIND_ROOT_PATH PATHS /usr/local/include /usr/include /opt/homebrew/include)
  endif()
  find_path(${prefix}_INCLUDE_DIR ${arg_HEADER} ${search})
  if(NOT ${prefix}_INCLUDE_DIR)
    freshet_missing(${arg_HEADER} ${arg_PACKAGE})
  endif()

  set(include_dir ${${prefix}_INCLUDE_DIR})
  if(CMAKE_CROSSCOMPILING)
    # That folder also holds the build machine's C library, so expose only this library's own entry.
    string(REGEX MATCH "^[^/]+" entry ${arg_HEADER})
    set(include_dir ${PROJECT_BINARY_DIR}/system_headers)
    file(MAKE_DIRECTORY ${include_dir})
    file(CREATE_LINK ${${prefix}_INCLUDE_DIR}/${entry} ${include_dir}/${entry} SYMBOLIC)
  endif()
  add_library(freshet::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(freshet::${name} INTERFACE ${include_dir})

  if(arg_LIBRARY)
    find_library(${prefix}_LIBRARY ${arg_LIBRARY})
    if(NOT ${prefix}_LIBRARY)
      freshet_missing("lib${arg_LIBRARY} for ${CMAKE_SYSTEM_PROCESSOR}" ${arg_PACKAGE})
    endif()
    target_link_libraries(freshet::${name} INTERFACE ${${prefix}_LIBRARY})
  endif()
endfunction()

freshet_find(expected HEADER tl/expected.hpp PACKAGE libexpected-dev)
freshet_find(fast_float HEADER fast_float/fast_float.h PACKAGE libfast-float-dev)
freshet_find(flatbuffers HEADER flatbuffers/flatbuffers.h PACKAGE libflatbuffers-dev)
freshet_find(fmt HEADER fmt/compile.h PACKAGE libfmt-dev)
freshet_find(rapidjson HEADER rapidjson/reader.h PACKAGE rapidjson-dev)
freshet_find(xxhash HEADER xxhash.h PACKAGE libxxhash-dev)

find_program(FRESHET_FLATC flatc NO_CMAKE_FIND_ROOT_PATH)
if(NOT FRESHET_FLATC)
  freshet_missing(flatc flatbuffers-compiler)
endif()

set(FRESHET_UTF8PROC_SOURCE "" CACHE PATH "A folder with utf8proc.c to build in, for a platform that lacks the library")
if(FRESHET_UTF8PROC_SOURCE)
  if(NOT EXISTS "${FRESHET_UTF8PROC_SOURCE}/utf8proc.c")
    message(FATAL_ERROR "Cannot find utf8proc.c in ${FRESHET_UTF8PROC_SOURCE}. ./dev fetches it; "
                        "or set FRESHET_UTF8PROC_SOURCE to its folder.")
  endif()
  add_library(freshet_utf8proc STATIC ${FRESHET_UTF8PROC_SOURCE}/utf8proc.c)
  set_target_properties(freshet_utf8proc PROPERTIES C_VISIBILITY_PRESET hidden)
  target_include_directories(freshet_utf8proc SYSTEM PUBLIC ${FRESHET_UTF8PROC_SOURCE})
  target_compile_definitions(freshet_utf8proc PUBLIC UTF8PROC_STATIC)
  target_compile_options(freshet_utf8proc PRIVATE -w)
  add_library(freshet::utf8proc ALIAS freshet_utf8proc)
else()
  freshet_find(utf8proc HEADER utf8proc.h LIBRARY utf8proc PACKAGE libutf8proc-dev)
endif()
if(NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
endif()

# What the engine uses.
add_library(freshet_dependencies INTERFACE)
target_link_libraries(freshet_dependencies INTERFACE freshet::expected freshet::fast_float freshet::fmt
                      freshet::rapidjson freshet::utf8proc freshet::xxhash $<TARGET_NAME_IF_EXISTS:Threads::Threads>)
# A fixed separator keeps locales, and 100 KB of their code, out of fmt.
target_compile_definitions(freshet_dependencies INTERFACE FMT_HEADER_ONLY "FMT_STATIC_THOUSANDS_SEPARATOR=','")
