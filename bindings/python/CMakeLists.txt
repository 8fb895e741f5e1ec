# What a wheel holds beside the package's Python files. scikit-build-core builds this.
find_package(Python REQUIRED COMPONENTS Interpreter)

set(header ${PROJECT_SOURCE_DIR}/engine/include/layerpipe.h)
add_custom_command(OUTPUT _declarations.py DEPENDS declare.py ${header} VERBATIM
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/declare.py ${CMAKE_C_COMPILER} ${header}
          _declarations.py)
add_custom_target(layerpipe_python ALL DEPENDS _declarations.py)

# A wheel cannot hold links, so the library has one name.
set_property(TARGET layerpipe_shared PROPERTY VERSION)
set_property(TARGET layerpipe_shared PROPERTY SOVERSION)

# The program finds its recipes from its own folder, as in any installation.
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_declarations.py DESTINATION . COMPONENT python)
install(TARGETS layerpipe_shared DESTINATION . COMPONENT python)
foreach(program layerpipe_cli layerpipe_view layerpipe_service)
  if(TARGET ${program})
    install(TARGETS ${program} DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT python)
  endif()
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/samples DESTINATION ${CMAKE_INSTALL_DATADIR}/layerpipe
        COMPONENT python PATTERN out EXCLUDE PATTERN embed EXCLUDE)
