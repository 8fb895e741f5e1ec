# What `layerpipe view` and the service share: the guards, and the viewer's page and requests.
pkg_check_modules(LP_HTTP IMPORTED_TARGET libmicrohttpd>=0.9.71)
if(NOT LP_HTTP_FOUND)
  return()
endif()

file(GLOB http_sources CONFIGURE_DEPENDS *.c)
list(FILTER http_sources EXCLUDE REGEX "/os_[^/]*$")
lp_system_sources(http_sources os_%.c)
add_library(layerpipe_http STATIC ${http_sources})
target_include_directories(layerpipe_http PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(layerpipe_http PUBLIC layerpipe_commands PkgConfig::LP_HTTP Threads::Threads)
lp_embed(layerpipe_http viewer_html ${PROJECT_BINARY_DIR}/viewer.html)
