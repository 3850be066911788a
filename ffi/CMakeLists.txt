add_compile_options(${FRESHET_PRIVATE_OPTIONS})

file(GLOB host_sources CONFIGURE_DEPENDS native_host*.cpp page_allocator.cpp)
add_library(freshet_native_host OBJECT ${host_sources})
target_include_directories(freshet_native_host PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(freshet_native_host PRIVATE _FILE_OFFSET_BITS=64)
target_link_libraries(freshet_native_host PUBLIC freshet_base)

file(GLOB abi_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM abi_sources ${host_sources})
add_library(freshet_ffi OBJECT include/freshet.h ${abi_sources})
set_target_properties(freshet_ffi PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(freshet_ffi PUBLIC include)
target_compile_definitions(freshet_ffi PRIVATE FRESHET_VERSION="${PROJECT_VERSION}")
target_link_libraries(freshet_ffi PUBLIC freshet_native_host)

set(objects ${FRESHET_ENGINE} freshet_native_host freshet_ffi)
set(FRESHET_UP_TO_ffi ${objects} PARENT_SCOPE)
set(FRESHET_UP_TO_native_host freshet_base freshet_native_host PARENT_SCOPE)

# The functions that freshet.h declares: all that the shared library and the WebAssembly module export.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/freshet.h)
file(READ include/freshet.h header)
string(REGEX MATCHALL "\nFRESHET_API [^(]+" functions "${header}")
list(TRANSFORM functions REPLACE ".*[ *\n]" "")
set(FRESHET_ABI_FUNCTIONS ${functions} PARENT_SCOPE)

# Users of a library see freshet.h and nothing of the engine.
function(add_freshet_library target kind name)
  add_library(${target} ${kind})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE "$<BUILD_INTERFACE:${objects}>")
  add_library(freshet::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME freshet EXPORT_NAME ${name} LINKER_LANGUAGE CXX
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS ${target} EXPORT freshet INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

add_freshet_library(freshet_static STATIC freshet)
install(FILES include/freshet.h TYPE INCLUDE)

if(EMSCRIPTEN)
  return()
endif()

add_freshet_library(freshet_shared SHARED shared)
set_target_properties(freshet_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
# Hidden visibility is not enough: the standard library's templates are always visible.
if(APPLE)
  target_link_options(freshet_shared PRIVATE "LINKER:-exported_symbol,_freshet_*")
else()
  set(version_script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  file(CONFIGURE OUTPUT ${version_script} CONTENT "{ global: freshet_*; local: *; };\n")
  target_link_options(freshet_shared PRIVATE LINKER:--version-script=${version_script})
endif()

# What a C program adds to libfreshet.a.
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER runtime INCLUDE REGEX "^(std)?c\\+\\+$")
list(TRANSFORM runtime PREPEND -l)
set(static_libraries ${runtime} -lm -pthread)
if(TARGET freshet_utf8proc)
  target_sources(freshet_static PRIVATE $<TARGET_OBJECTS:freshet_utf8proc>)
else()
  list(PREPEND static_libraries -lutf8proc)
endif()
set(FRESHET_STATIC_LIBRARIES ${static_libraries} PARENT_SCOPE)
target_link_libraries(freshet_static INTERFACE "$<INSTALL_INTERFACE:${static_libraries}>"
                                               "$<BUILD_INTERFACE:${runtime};-lm>")
