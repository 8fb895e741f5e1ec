# Language standards, warnings and sanitizers for every target of the project.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "The vector code needs GCC 12 or later, or clang, and this is GCC "
    "${CMAKE_C_COMPILER_VERSION}. Install gcc-12, and build in a new folder with CC=gcc-12.")
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# Fused multiply-adds would make results depend on the processor.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-ffp-contract=off>")
# GCC 12 for ARM crashes when it vectorises some loops over fmax(). On x86 these are calls anyway.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND CMAKE_C_COMPILER_ID STREQUAL GNU
   AND CMAKE_C_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:-fno-builtin-fmax;-fno-builtin-fmin>")
endif()
if(LP_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror>)
endif()
if(LP_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${LP_SANITIZE};-fno-sanitize-recover=all;-g;-UNDEBUG>")
  add_link_options(-fsanitize=${LP_SANITIZE})
  if(LP_SANITIZE MATCHES address)
    add_compile_definitions(LP_EXACT_BUFFERS)
  endif()
endif()
if(LP_FUZZ)
  add_compile_options(-O2 -gline-tables-only -fsanitize=fuzzer-no-link)
endif()
