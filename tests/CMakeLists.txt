if(EMSCRIPTEN)
  # Test programs run under Node, on the machine's own files.
  add_link_options(-sNODERAWFS -sEXIT_RUNTIME)
endif()

add_subdirectory(unit)
