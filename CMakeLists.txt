cmake_minimum_required(VERSION 3.22)
project(layerpipe VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Checks and edits the layer stacks of resin printers")

option(LP_CUDA "Build the CUDA back end if nvcc is found" ON)
option(LP_PROGRAM "Build the layerpipe program, and not only the library" ${PROJECT_IS_TOP_LEVEL})
option(LP_TESTS "Build the tests (needs Criterion)" OFF)
option(LP_WERROR "Treat warnings as errors" OFF)
option(LP_FUZZ "Build the libFuzzer program (needs clang)" OFF)
set(LP_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/System.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LP_JSON REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(LP_LIBS REQUIRED IMPORTED_TARGET liblz4 libpng libdeflate zlib
  libcrypto>=3)
find_path(LP_TOML_INCLUDE toml++/toml.h REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS engine/*.c engine/*.cpp ops/*.c codecs/*.c)
list(FILTER library_sources EXCLUDE REGEX "/(x86|v128)/[^/]*$|/engine/os/[^/]*/[^/]*$")
lp_system_sources(library_sources engine/os/%/*.c)
add_library(layerpipe_static STATIC ${library_sources})
set_target_properties(layerpipe_static PROPERTIES OUTPUT_NAME layerpipe)
target_include_directories(layerpipe_static
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(layerpipe_static SYSTEM PRIVATE ${LP_TOML_INCLUDE})
target_compile_definitions(layerpipe_static PRIVATE LP_VERSION="${PROJECT_VERSION}")
target_link_libraries(layerpipe_static
  PRIVATE PkgConfig::LP_JSON PkgConfig::LP_LIBS Threads::Threads ${LP_RUNTIME})
include(cmake/Simd.cmake)

include(cmake/Embed.cmake)
include(cmake/Page.cmake)
lp_join_styles(styles ops/report/report.css)
lp_embed_text(layerpipe_static lp_report_css "${styles}")
foreach(page check repair)
  lp_join_script(script ops/report/${page}.js)
  lp_embed_text(layerpipe_static lp_report_${page}_js "${script}")
endforeach()

include(cmake/Recipes.cmake)
include(cmake/Cuda.cmake)

add_library(layerpipe::static ALIAS layerpipe_static)

# A page links the static library into a module of its own, and installs nothing.
if(EMSCRIPTEN)
  add_subdirectory(cli/view/web)
  return()
endif()

# The shared library is the static one, with only the public calls exported.
file(CONFIGURE OUTPUT shared.c CONTENT "#include <layerpipe.h>\n")
add_library(layerpipe_shared SHARED ${PROJECT_BINARY_DIR}/shared.c)
set_target_properties(layerpipe_shared PROPERTIES OUTPUT_NAME layerpipe EXPORT_NAME layerpipe
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(layerpipe_shared
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>)
lp_export_archive(layerpipe_shared layerpipe_static)
add_library(layerpipe::layerpipe ALIAS layerpipe_shared)

include(GNUInstallDirs)
if(LP_PROGRAM)
  add_subdirectory(cli)
endif()
if(SKBUILD AND PROJECT_IS_TOP_LEVEL) # pip is building the Python package
  add_subdirectory(bindings/python)
elseif(PROJECT_IS_TOP_LEVEL AND WIN32)
  include(packaging/Windows.cmake)
elseif(PROJECT_IS_TOP_LEVEL)
  include(packaging/Install.cmake)
endif()
if(LP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(LP_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
