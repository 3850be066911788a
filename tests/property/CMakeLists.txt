file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(freshet_property ${sources})
target_link_libraries(freshet_property PRIVATE freshet::freshet freshet::doctest)
# The naive evaluator is too slow without any optimisation.
target_compile_options(freshet_property PRIVATE -O1)

foreach(suite IN ITEMS small large memory model)
  add_test(NAME property.${suite} COMMAND freshet_property --test-suite=${suite})
endforeach()
