pkg_check_modules(LP_CRITERION REQUIRED IMPORTED_TARGET criterion libzip)

# Suites are the files named test_*.c; their helpers live in folders named support.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.c)
list(FILTER test_sources INCLUDE REGEX "/test_[^/]*$|/support/[^/]*$")
add_executable(layerpipe_tests ${test_sources})
set_target_properties(layerpipe_tests PROPERTIES
  OUTPUT_NAME layerpipe-tests RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(layerpipe_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(layerpipe_tests PRIVATE
  layerpipe_commands layerpipe_static PkgConfig::LP_CRITERION PkgConfig::LP_JSON PkgConfig::LP_LIBS m)
# See support/wrapped.h.
target_link_options(layerpipe_tests PRIVATE
  LINKER:--wrap=lp_thread_start LINKER:--wrap=lp_forecast_favours_device)
add_dependencies(layerpipe_tests layerpipe_cli)
add_test(NAME criterion COMMAND layerpipe_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

function(add_benchmark name source)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE layerpipe_static PkgConfig::LP_JSON PkgConfig::LP_LIBS m)
endfunction()

add_benchmark(layerpipe-bench-library bench/library.c)
add_benchmark(layerpipe-bench-outlines bench/outlines.c)
add_benchmark(layerpipe-bench-png bench/png_speed.c)
