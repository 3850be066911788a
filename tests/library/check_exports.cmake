# Fails unless LIBRARY exports exactly the list FUNCTIONS.
execute_process(COMMAND ${NM} --dynamic --defined-only --format=just-symbols ${LIBRARY}
                OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" exported "${output}")

set(extra ${exported})
list(REMOVE_ITEM extra ${FUNCTIONS})
set(missing ${FUNCTIONS})
list(REMOVE_ITEM missing ${exported})
if(extra OR missing OR NOT exported)
  message(FATAL_ERROR "Exported but not in freshet.h: ${extra}\nIn freshet.h but not exported: ${missing}")
endif()
