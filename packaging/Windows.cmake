# What `cmake --install` installs for Windows, and the zip that `cpack` makes of it.
set(LP_LICENCES "" CACHE STRING "The licences of all that is linked in, as a list of files")

function(lp_add_version target file_name file_type)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/windows/version.rc.in ${target}.rc @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}.rc)
endfunction()
lp_add_version(layerpipe_cli layerpipe.exe VFT_APP)
lp_add_version(layerpipe_shared layerpipe.dll VFT_DLL)

install(TARGETS layerpipe_cli layerpipe_shared RUNTIME DESTINATION . ARCHIVE DESTINATION lib)
install(FILES ${PROJECT_BINARY_DIR}/exports.def RENAME layerpipe.def DESTINATION lib)
install(FILES engine/include/layerpipe.h DESTINATION include)
install(FILES README.md CHANGELOG.md DESTINATION .)
install(DIRECTORY docs samples DESTINATION . PATTERN out EXCLUDE)
install(FILES LICENSE RENAME layerpipe.txt DESTINATION licences)
install(FILES ${LP_LICENCES} ${CMAKE_CURRENT_LIST_DIR}/windows/README.txt DESTINATION licences)

set(CPACK_GENERATOR ZIP)
set(CPACK_PACKAGE_FILE_NAME layerpipe-${PROJECT_VERSION}-windows-x86_64)
set(CPACK_STRIP_FILES ON)
include(CPack)
