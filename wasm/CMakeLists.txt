# The C ABI as an ES module: freshet.mjs and freshet.wasm.
set(exports ${FRESHET_ABI_FUNCTIONS} malloc free)
list(TRANSFORM exports PREPEND _)
list(JOIN exports "," exports)

add_executable(freshet_wasm)
target_link_libraries(freshet_wasm PRIVATE ${FRESHET_UP_TO_ffi})
set_target_properties(freshet_wasm PROPERTIES OUTPUT_NAME freshet SUFFIX .mjs LINKER_LANGUAGE CXX)
target_link_options(freshet_wasm PRIVATE --no-entry -sMODULARIZE -sEXPORT_ES6 -sALLOW_TABLE_GROWTH
                    -sEXPORTED_FUNCTIONS=${exports}
                    -sEXPORTED_RUNTIME_METHODS=HEAPU8,UTF8ToString,addFunction,getValue,removeFunction,setValue,stringToNewUTF8)

if(FRESHET_BUILD_TESTS)
  add_test(NAME wasm.module COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} ${CMAKE_CURRENT_SOURCE_DIR}/smoke_test.mjs
                                    $<TARGET_FILE:freshet_wasm>)
endif()
