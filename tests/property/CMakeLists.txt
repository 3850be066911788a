file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(tests main.cpp model_test.cpp property_test.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|[a-z]+_test)\\.cpp$")

# The generators and models, which the fuzz targets use too.
add_library(freshet_scenarios STATIC ${sources} ../sim/faulty_disk.cpp)
target_link_libraries(freshet_scenarios PUBLIC freshet::freshet)
target_include_directories(freshet_scenarios PUBLIC ..)
# The naive evaluator is too slow without any optimisation.
target_compile_options(freshet_scenarios PRIVATE -O1)

add_executable(freshet_property ${tests})
target_link_libraries(freshet_property PRIVATE freshet_scenarios freshet::doctest)

# doctest passes when a filter matches nothing, and that must not go unseen. The cost makes these start first.
function(add_property_test name filter)
  add_test(NAME property.${name} COMMAND freshet_property ${filter})
  set_tests_properties(property.${name} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 " COST 100)
endfunction()

set(slow_suites small large chains large_chains subscriptions rollups large_rollups streams rewriting refusal memory)
foreach(suite IN LISTS slow_suites)
  add_property_test(${suite} --test-suite=${suite})
endforeach()
list(JOIN slow_suites , slow_suites)
add_property_test(rest --test-suite-exclude=${slow_suites})
