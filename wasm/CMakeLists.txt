# freshet.wasm: the C ABI and its host, for bindings/js. Elsewhere the host is only compiled, for the linter.
add_library(freshet_wasm_host OBJECT host.cpp copying.c)
target_link_libraries(freshet_wasm_host PRIVATE freshet_ffi)
if(NOT EMSCRIPTEN)
  return()
endif()

target_compile_options(freshet_ffi PRIVATE $<$<CONFIG:Release>:-Oz>)
set_source_files_properties(copying.c PROPERTIES COMPILE_OPTIONS "-mbulk-memory;-O2" SKIP_UNITY_BUILD_INCLUSION ON)

set(exports ${FRESHET_ABI_FUNCTIONS} freshet_js_open freshet_js_backup freshet_js_import freshet_js_tick malloc free)
# Tasks are for hosts with a broker. What is not exported adds nothing to the download.
list(FILTER exports EXCLUDE REGEX "^freshet_(task|topology)_")
list(TRANSFORM exports PREPEND _)
list(JOIN exports "," exports)

set(objects ${FRESHET_UP_TO_ffi})
list(REMOVE_ITEM objects freshet_native_host)
add_executable(freshet_wasm)
target_link_libraries(freshet_wasm PRIVATE ${objects} freshet_wasm_host)
set_target_properties(freshet_wasm PROPERTIES OUTPUT_NAME freshet SUFFIX .wasm LINKER_LANGUAGE CXX)
target_link_options(freshet_wasm PRIVATE --no-entry -Oz -sSTANDALONE_WASM -sERROR_ON_UNDEFINED_SYMBOLS=0
                    -sEXPORTED_FUNCTIONS=${exports})
