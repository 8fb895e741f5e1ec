# What every target needs under MinGW-w64.
add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN __USE_MINGW_ANSI_STDIO=1)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-include${PROJECT_SOURCE_DIR}/engine/os/windows/libc.h>")

# Windows aligns the stack to 16 bytes, and GCC keeps AVX registers there as if it were aligned to
# 32 or 64 (GCC's bug 54412). So the assembler turns each aligned move into an unaligned one, which
# is as fast.
add_compile_options(-Wa,-muse-unaligned-vector-move)

# Nothing but Windows is needed at run time, and the stack is as large as on Linux.
add_link_options(-static LINKER:--stack,8388608,--gc-sections,--no-insert-timestamp)
# See engine/os/windows/text.c.
foreach(name localeconv __imp_localeconv __imp__snprintf __imp__vsnprintf)
  add_link_options(LINKER:--wrap=${name})
endforeach()
set(LP_RUNTIME bcrypt stdc++)
set(CMAKE_SHARED_LIBRARY_PREFIX "")
