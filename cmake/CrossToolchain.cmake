# Debian's cross compiler for FRESHET_TRIPLE, such as aarch64-linux-gnu or arm-linux-gnueabihf, with qemu-user to
# run the tests.
if(NOT FRESHET_TRIPLE)
  message(FATAL_ERROR "Set FRESHET_TRIPLE to the target, such as aarch64-linux-gnu or arm-linux-gnueabihf.")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES FRESHET_TRIPLE)

set(CMAKE_SYSTEM_NAME Linux)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${FRESHET_TRIPLE})
set(CMAKE_C_COMPILER ${FRESHET_TRIPLE}-gcc)
set(CMAKE_CXX_COMPILER ${FRESHET_TRIPLE}-g++)
# No remarks on the calling conventions of long-gone compilers.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR} -L /usr/${FRESHET_TRIPLE})
