add_subdirectory(view/page)

# The command line sees the public header only.
file(GLOB cli_sources CONFIGURE_DEPENDS *.c)
list(FILTER cli_sources EXCLUDE REGEX "/(main|os_[^/]*)\\.c$")
lp_system_sources(cli_sources os_%*.c)
# An archive, from which the service takes the option parser.
add_library(layerpipe_commands STATIC ${cli_sources})
target_link_libraries(layerpipe_commands PUBLIC layerpipe_static PkgConfig::LP_JSON m)
# Recipes are found from the program's own folder, so an installation can be moved.
file(RELATIVE_PATH recipes ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/layerpipe/samples)
set_source_files_properties(recipes.c PROPERTIES COMPILE_DEFINITIONS LP_RECIPES_FROM_PROGRAM="${recipes}")
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/samples ${PROJECT_BINARY_DIR}/samples SYMBOLIC)
endif()

add_executable(layerpipe_cli main.c)
set_target_properties(layerpipe_cli PROPERTIES
  OUTPUT_NAME layerpipe RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(layerpipe_cli PRIVATE layerpipe_commands)
add_subdirectory(http)
add_subdirectory(view)
add_subdirectory(service)
