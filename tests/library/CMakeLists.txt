# The libraries as a C program meets them.
add_executable(linking_shared linking.c)
target_link_libraries(linking_shared PRIVATE freshet::shared)
add_test(NAME library.shared COMMAND linking_shared)

# Naming the archive by its path keeps CMake from linking with the C++ compiler.
add_executable(linking_static linking.c)
add_dependencies(linking_static freshet_static)
target_include_directories(linking_static PRIVATE ${PROJECT_SOURCE_DIR}/ffi/include)
cmake_path(GET UTF8PROC_LIBRARY PARENT_PATH utf8proc_folder)
target_link_directories(linking_static PRIVATE ${utf8proc_folder})
target_link_libraries(linking_static PRIVATE $<TARGET_FILE:freshet_static> ${FRESHET_STATIC_LIBRARIES})
add_test(NAME library.static COMMAND linking_static)

add_library(known_abi OBJECT known_abi.c)
set_target_properties(known_abi PROPERTIES C_STANDARD 11)
target_include_directories(known_abi PRIVATE ${PROJECT_SOURCE_DIR}/ffi/include)

if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  add_test(NAME library.exports
           COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:freshet_shared>
                   "-DFUNCTIONS=${FRESHET_ABI_FUNCTIONS}" -P ${CMAKE_CURRENT_SOURCE_DIR}/check_exports.cmake)
endif()

# Python cannot load a library that needs a sanitizer's runtime.
if(NOT FRESHET_SANITIZE AND NOT FRESHET_SANITIZE_THREADS)
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  foreach(name IN ITEMS sqlite tasks)
    add_test(NAME library.${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
    set_tests_properties(library.${name} PROPERTIES ENVIRONMENT FRESHET_LIBRARY=$<TARGET_FILE:freshet_shared>)
  endforeach()
endif()
