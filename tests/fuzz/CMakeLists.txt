file(GLOB fuzz_sources CONFIGURE_DEPENDS main.c support/*.c ../raster/support/exact.c)
add_executable(layerpipe-fuzz ${fuzz_sources})
set_target_properties(layerpipe-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(layerpipe-fuzz PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(layerpipe-fuzz PRIVATE -fno-sanitize=fuzzer-no-link)
target_link_options(layerpipe-fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(layerpipe-fuzz PRIVATE
  layerpipe_static PkgConfig::LP_JSON PkgConfig::LP_LIBS m)
