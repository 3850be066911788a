find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

foreach(suite IN ITEMS files logs program shell storage subscriptions topics types)
  add_test(NAME cli.${suite} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.py)
  set_tests_properties(cli.${suite} PROPERTIES ENVIRONMENT FRESHET=$<TARGET_FILE:freshet_cli>)
endforeach()
