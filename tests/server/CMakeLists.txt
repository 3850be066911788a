find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

file(GLOB suites RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *_test.py)
foreach(file IN LISTS suites)
  string(REPLACE _test.py "" suite ${file})
  add_test(NAME server.${suite} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(server.${suite} PROPERTIES ENVIRONMENT FRESHET=$<TARGET_FILE:freshet_cli>)
endforeach()
