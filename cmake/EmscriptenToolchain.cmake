# Finds Emscripten and loads its own toolchain file. The copy in .tools/ comes first, because ./dev installs
# it only when the one on PATH will not do.
find_program(FRESHET_EMCC emcc HINTS ${CMAKE_CURRENT_LIST_DIR}/../.tools/emscripten/bin)
if(NOT FRESHET_EMCC)
  message(FATAL_ERROR "Cannot find emcc. Run ./dev wasm, or put Emscripten 3.1.58 or later on PATH.")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES FRESHET_EMCC)

file(REAL_PATH ${FRESHET_EMCC} emcc)
cmake_path(GET emcc PARENT_PATH emscripten_root)
include(${emscripten_root}/cmake/Modules/Platform/Emscripten.cmake)
