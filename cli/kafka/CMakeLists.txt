freshet_find(rdkafka HEADER librdkafka/rdkafka.h LIBRARY rdkafka PACKAGE librdkafka-dev)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(freshet_kafka STATIC ${sources})
target_link_libraries(freshet_kafka PUBLIC freshet_cli_base PRIVATE freshet::rdkafka Threads::Threads)
if(FRESHET_BUILD_SERVER)
  target_compile_definitions(freshet_kafka PRIVATE FRESHET_WITH_SERVER)
  target_link_libraries(freshet_kafka PRIVATE freshet_server)
endif()

target_compile_definitions(freshet_cli PRIVATE FRESHET_WITH_KAFKA)
target_link_libraries(freshet_cli PRIVATE freshet_kafka)
