find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

foreach(suite IN ITEMS examples functions links)
  add_test(NAME docs.${suite} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.py)
  set_tests_properties(docs.${suite} PROPERTIES ENVIRONMENT
                       "FRESHET=$<TARGET_FILE:freshet_cli>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/server")
endforeach()
