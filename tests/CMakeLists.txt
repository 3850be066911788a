if(EMSCRIPTEN)
  # Test programs run under Node, on the machine's own files.
  # Optimising each at link time would take longer than running it.
  add_link_options(-sNODERAWFS -sEXIT_RUNTIME -O0)
  add_compile_options(-O1)
endif()

add_subdirectory(printer)
add_subdirectory(unit)
add_subdirectory(runner)
if(NOT EMSCRIPTEN)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)
endif()

# The rest need native libraries, threads or a terminal.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_subdirectory(library)
if(FRESHET_BUILD_CLI)
  add_subdirectory(cli)
  if(FRESHET_BUILD_SERVER)
    add_subdirectory(server)
    add_subdirectory(docs)
  endif()
endif()
add_subdirectory(abi)
add_subdirectory(bench)
add_subdirectory(property)
add_subdirectory(sim)
