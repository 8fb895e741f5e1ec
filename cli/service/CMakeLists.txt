# layerpipe gets the `serve` and `worker` commands, which start layerpipe-service (launch.c).
target_sources(layerpipe_cli PRIVATE commands.c
  $<IF:$<BOOL:${WIN32}>,${CMAKE_CURRENT_SOURCE_DIR}/launch_windows.c,${CMAKE_CURRENT_SOURCE_DIR}/launch.c>)
target_include_directories(layerpipe_cli PRIVATE ${PROJECT_SOURCE_DIR})

option(LP_SERVICE "Build the service if its libraries are found" ON)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  message(NOTICE "layerpipe: this build has no service, which is for Linux")
  return()
endif()
if(NOT LP_SERVICE)
  message(NOTICE "layerpipe: this build has no service, since LP_SERVICE is off")
  return()
endif()
pkg_check_modules(LP_SERVICE_LIBS IMPORTED_TARGET sqlite3>=3.35 libnats>=3.4)
if(NOT LP_SERVICE_LIBS_FOUND OR NOT TARGET layerpipe_http)
  message(NOTICE "layerpipe: this build has no service, which needs libmicrohttpd 0.9.71, "
                 "SQLite 3.35 and libnats 3.4, or later ones")
  return()
endif()

file(GLOB_RECURSE service_sources CONFIGURE_DEPENDS *.c)
list(FILTER service_sources EXCLUDE REGEX "/launch[^/]*$")
add_executable(layerpipe_service ${service_sources})
set_target_properties(layerpipe_service PROPERTIES
  OUTPUT_NAME layerpipe-service RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(layerpipe_service PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(layerpipe_service PRIVATE
  layerpipe_http PkgConfig::LP_SERVICE_LIBS Threads::Threads)
# The list of jobs shares modules and styles with the viewer. Each joined file is touched only when it
# changes.
lp_join_styles(css web/page.css)
lp_join_script(js web/page.js)
foreach(kind css js)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/joined.${kind} "${${kind}}")
  configure_file(${CMAKE_CURRENT_BINARY_DIR}/joined.${kind} page.${kind} COPYONLY)
endforeach()
# common/assets.h declares these.
foreach(file store/schema.sql store/schema-2.sql web/openapi.json web/index.html
        ${CMAKE_CURRENT_BINARY_DIR}/page.css ${CMAKE_CURRENT_BINARY_DIR}/page.js)
  get_filename_component(file ${file} ABSOLUTE)
  get_filename_component(name ${file} NAME)
  string(MAKE_C_IDENTIFIER asset_${name} name)
  lp_embed(layerpipe_service ${name} ${file})
endforeach()
add_dependencies(layerpipe_cli layerpipe_service)

install(TARGETS layerpipe_service)
file(GLOB units systemd/*)
install(FILES ${units} DESTINATION ${CMAKE_INSTALL_DATADIR}/layerpipe/systemd)
