target_sources(layerpipe_cli PRIVATE command.c)

# On Windows the libraries are static and cost nothing to load, so one program does it all.
if(WIN32)
  target_sources(layerpipe_cli PRIVATE server.c)
  target_link_libraries(layerpipe_cli PRIVATE layerpipe_http)
  return()
endif()

target_sources(layerpipe_cli PRIVATE launch.c)
if(NOT TARGET layerpipe_http)
  message(NOTICE "layerpipe: this build has no viewer, which needs libmicrohttpd 0.9.71 or later")
  return()
endif()
add_executable(layerpipe_view command.c main.c server.c)
set_target_properties(layerpipe_view PROPERTIES
  OUTPUT_NAME layerpipe-view RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(layerpipe_view PRIVATE layerpipe_http)
add_dependencies(layerpipe_cli layerpipe_view)
install(TARGETS layerpipe_view)
