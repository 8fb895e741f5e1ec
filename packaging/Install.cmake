# What `cmake --install` installs, and the packages that `cpack` makes of it.
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/layerpipe)

install(TARGETS layerpipe_shared EXPORT layerpipe INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS layerpipe_static)
install(FILES engine/include/layerpipe.h TYPE INCLUDE)
install(EXPORT layerpipe NAMESPACE layerpipe:: FILE layerpipe-targets.cmake
        DESTINATION ${cmake_folder})

# The static library brings its CUDA runtime along, so that its users need no toolkit.
if(TARGET CUDA::cudart_static)
  install(FILES $<TARGET_FILE:CUDA::cudart_static> DESTINATION ${CMAKE_INSTALL_LIBDIR}/layerpipe)
  set(pc_cuda "\${libdir}/layerpipe/libcudart_static.a")
endif()
set(static_libraries ${LP_JSON_LIBRARIES} ${LP_LIBS_LIBRARIES} ${LP_RUNTIME} pthread)
if(TARGET CUDA::cudart_static)
  list(APPEND static_libraries rt)
endif()
list(JOIN static_libraries " -l" pc_libraries)
set(pc_libraries -l${pc_libraries})
string(REGEX REPLACE "[^/]+" ".." prefix_from_pc ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
configure_file(${here}/layerpipe.pc.in layerpipe.pc @ONLY)
configure_package_config_file(${here}/layerpipe-config.cmake.in layerpipe-config.cmake
  INSTALL_DESTINATION ${cmake_folder} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(layerpipe-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/layerpipe.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/layerpipe-config.cmake
              ${PROJECT_BINARY_DIR}/layerpipe-config-version.cmake DESTINATION ${cmake_folder})

install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY samples DESTINATION ${CMAKE_INSTALL_DATADIR}/layerpipe PATTERN out EXCLUDE)

if(LP_PROGRAM)
  install(TARGETS layerpipe_cli)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "\" \"" emulator)
  if(emulator)
    set(emulator "\"${emulator}\"")
  endif()
  install(CODE "execute_process(COMMAND ${emulator} \"$<TARGET_FILE:layerpipe_cli>\" --man
                OUTPUT_FILE \"${PROJECT_BINARY_DIR}/layerpipe.1\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${PROJECT_BINARY_DIR}/layerpipe.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${here}/completion.bash RENAME layerpipe
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The layerpipe developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
