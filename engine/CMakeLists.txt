# The folders, lowest first. Each may include only itself and those before it.
set(layers base time column host sql function format storage catalog plan exec view db task)

# Each storage/schema/NAME.fbs becomes "NAME_generated.h", for the storage layer and those above it.
file(GLOB schemas CONFIGURE_DEPENDS storage/schema/*.fbs)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
list(TRANSFORM schemas REPLACE ".*/(.*)\\.fbs$" "${generated}/\\1_generated.h" OUTPUT_VARIABLE schema_headers)
add_custom_command(OUTPUT ${schema_headers} DEPENDS ${schemas} ${FRESHET_FLATC} VERBATIM
                   COMMAND ${FRESHET_FLATC} --cpp  --scoped-enums -o ${generated} ${schemas})
add_custom_target(freshet_generate_schemas DEPENDS ${schema_headers})
add_library(freshet_schemas INTERFACE)
add_dependencies(freshet_schemas freshet_generate_schemas)
target_include_directories(freshet_schemas SYSTEM INTERFACE ${generated})
target_link_libraries(freshet_schemas INTERFACE freshet::flatbuffers)

add_compile_options(${FRESHET_PRIVATE_OPTIONS})

# optimise_sources(OPTION NAMES SOURCE...) gives the option to the sources whose names match.
function(optimise_sources option names)
  list(FILTER ARGN INCLUDE REGEX "/(${names})\\.cpp$")
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release,MinSizeRel>:${option}>)
endfunction()

# Only a build for speed gives plain loops vector instructions. Every row passes through these files, so builds that
# are otherwise for size, and that have vectors, make an exception of them.
set(hot "simd|exact_(sum|number)|column|key_(table|cache|filter)|sliding_sums|aggregate_(least|picks|sums)")
string(APPEND hot "|scalar_arithmetic|arrow_column|row_placer|window_stream")

set(lower "")
foreach(layer IN LISTS layers)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_library(freshet_${layer} OBJECT ${sources})
  target_include_directories(freshet_${layer} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(freshet_${layer} PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:${FRESHET_ENGINE_OPTIONS}>")
  target_link_libraries(freshet_${layer} PUBLIC freshet_dependencies)
  if(TARGET freshet_storage)
    target_link_libraries(freshet_${layer} PUBLIC freshet_schemas)
  endif()
  # These run once a statement, not once a row.
  if(layer MATCHES "^(sql|catalog|plan)$")
    target_compile_options(freshet_${layer} PRIVATE $<$<CONFIG:Release>:-Os>)
  endif()
  # Tracing comparisons helps a fuzzer to guess at bytes. Where none are read, it only makes it several times slower.
  if(FRESHET_FUZZ AND FRESHET_SANITIZE AND layer MATCHES "^(column|function|catalog|plan|exec|view|db|task)$")
    target_compile_options(freshet_${layer} PRIVATE -fno-sanitize-coverage=trace-cmp,stack-depth)
  endif()
  # In a download, size counts for more.
  if(EMSCRIPTEN AND NOT layer MATCHES "^(base|column|function|storage|exec|format)$")
    target_compile_options(freshet_${layer} PRIVATE $<$<CONFIG:Release>:-Oz>)
  endif()
  if(EMSCRIPTEN)
    # The same goes for these files of the other layers, which bind, plan, describe or are little used.
    set(seldom_run "aggregate_(bind.*|combinators)|type_names|regex_compile|flow_planner.*")
    string(APPEND seldom_run "|manifest_rows|directory|stored_copy|text_reader|csv_header")
    string(APPEND seldom_run "|type|type_guess|scalar|(cast|scalar)_(nested|state)|scalar_(map|time_format)|time_pattern|journal")
    optimise_sources(-Oz ${seldom_run} ${sources})
    optimise_sources(-O2 ${hot} ${sources})
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$" AND CMAKE_BUILD_TYPE STREQUAL MinSizeRel)
    optimise_sources(-O3 "${hot}|scalar_compare|encoding_reals" ${sources})
  endif()
  list(APPEND lower freshet_${layer})
  # What a program that uses this layer links.
  set(FRESHET_UP_TO_${layer} ${lower} PARENT_SCOPE)
endforeach()

target_compile_definitions(freshet_catalog PRIVATE FRESHET_VERSION="${PROJECT_VERSION}")

set(FRESHET_ENGINE ${lower} PARENT_SCOPE)
