# The page that `layerpipe view` and the service serve. It is touched only when it changes.
lp_join_viewer(page http.js)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/viewer.html "${page}")
configure_file(${CMAKE_CURRENT_BINARY_DIR}/viewer.html ${PROJECT_BINARY_DIR}/viewer.html COPYONLY)
