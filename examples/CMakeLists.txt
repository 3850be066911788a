# Each example runs as a test.
add_executable(example_start start.c)
target_link_libraries(example_start PRIVATE freshet::shared)
add_test(NAME example.start COMMAND example_start)
set_tests_properties(example.start PROPERTIES PASS_REGULAR_EXPRESSION "^AMD 104.5\n$")

add_executable(example_embed embed.c)
target_link_libraries(example_embed PRIVATE freshet::shared)
add_test(NAME example.embed COMMAND example_embed)
set_tests_properties(example.embed PROPERTIES PASS_REGULAR_EXPRESSION "^boiler peaked at 23.0\n$")

add_executable(example_subscribe subscribe.c)
target_link_libraries(example_subscribe PRIVATE freshet::shared)
add_test(NAME example.subscribe COMMAND example_subscribe)
set_tests_properties(example.subscribe PROPERTIES PASS_REGULAR_EXPRESSION "^boiler is too hot\nboiler has cooled\n$")

add_executable(example_external_user external_user.c)
target_link_libraries(example_external_user PRIVATE freshet::shared)
add_test(NAME example.external_user COMMAND example_external_user)
set_tests_properties(example.external_user PROPERTIES
                     PASS_REGULAR_EXPRESSION "^Access denied for eve@example.org .SELECT on trades.amount..\n$")

add_executable(example_gateway gateway/flash.c gateway/gateway.c)
target_link_libraries(example_gateway PRIVATE freshet::shared)
add_test(NAME example.gateway COMMAND example_gateway 10 3)
set_tests_properties(example.gateway PROPERTIES PASS_REGULAR_EXPRESSION "day 3: 3 alerts, 240 hourly rows,.*for each")

if(NOT FRESHET_BUILD_CLI)
  return()
endif()

add_test(NAME example.moving_average
         COMMAND freshet_cli --format csv -f ${CMAKE_CURRENT_SOURCE_DIR}/moving_average.sql)
set_tests_properties(example.moving_average PROPERTIES PASS_REGULAR_EXPRESSION "AMD,100.0.*AMD,105.0.*AMD,107.0")

add_test(NAME example.refreshable
         COMMAND freshet_cli --now 2026-01-05 --format csv -f ${CMAKE_CURRENT_SOURCE_DIR}/refreshable.sql)
set_tests_properties(example.refreshable PROPERTIES PASS_REGULAR_EXPRESSION "/,3\n.*/search,340\n/,15\n$")

add_test(NAME example.persistent COMMAND freshet_cli --format csv -f ${CMAKE_CURRENT_SOURCE_DIR}/persistent.sql)
set_tests_properties(example.persistent PROPERTIES
                     PASS_REGULAR_EXPRESSION "harbour,0,2,20\nold town,60000,2,35\n.*late_rows\n1\n$")

add_test(NAME example.logs COMMAND freshet_cli --now 2026-01-06 --format csv -f ${CMAKE_CURRENT_SOURCE_DIR}/logs.sql)
set_tests_properties(example.logs PROPERTIES PASS_REGULAR_EXPRESSION "cart,3,200.0\nAccelerated by errors_5m")
