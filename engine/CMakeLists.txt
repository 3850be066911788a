# The folders, lowest first. Each may include only itself and those before it.
set(layers base time column host sql function format storage catalog plan exec view db)

set(lower "")
foreach(layer IN LISTS layers)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_library(freshet_${layer} OBJECT ${sources})
  target_include_directories(freshet_${layer} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(freshet_${layer} PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:${FRESHET_ENGINE_OPTIONS}>")
  target_link_libraries(freshet_${layer} PUBLIC freshet_dependencies)
  # These run once a statement, not once a row.
  if(layer MATCHES "^(sql|catalog|plan)$")
    target_compile_options(freshet_${layer} PRIVATE $<$<CONFIG:Release>:-Os>)
  endif()
  list(APPEND lower freshet_${layer})
  # What a program that uses this layer links.
  set(FRESHET_UP_TO_${layer} ${lower} PARENT_SCOPE)
endforeach()

set(FRESHET_ENGINE ${lower} PARENT_SCOPE)
