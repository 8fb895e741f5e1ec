# The CUDA back end: every .cu file under engine/ and ops/, built by nvcc if there is one.
option(LP_CUDA_EMULATED "For tests only: run the GPU kernels on an emulation of CUDA" OFF)

file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS engine/*.cu ops/*.cu)

if(LP_CUDA_EMULATED)
  include(tests/emulated_gpu/Emulated.cmake)
  return()
endif()
if(NOT LP_CUDA)
  message(NOTICE "layerpipe: this build runs on the CPU only, since LP_CUDA is off")
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(LP_NVCC nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda /opt/cuda)
  if(LP_NVCC)
    set(ENV{CUDACXX} ${LP_NVCC})
  endif()
endif()
set(architectures "${CMAKE_CUDA_ARCHITECTURES}$ENV{CUDAARCHS}")
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(NOTICE "layerpipe: this build runs on the CPU only, since no working nvcc was found")
  return()
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 11.8)
  message(NOTICE "layerpipe: this build runs on the CPU only, since nvcc is older than 11.8")
  return()
endif()

# One binary for each family of cards, since code for 8.0 also runs on 8.6 and 8.9. Other cards
# compile the PTX when first used. The choice is cached, as enable_language() caches its own.
if(NOT architectures)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.8)
    set(architectures 75-real 80-real 90)
  else()
    set(architectures 75-real 80-real 90 120-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures" FORCE)
endif()
message(NOTICE "layerpipe: this build uses CUDA ${CMAKE_CUDA_COMPILER_VERSION}, "
               "for the architectures ${CMAKE_CUDA_ARCHITECTURES}")

find_package(CUDAToolkit REQUIRED)

add_library(layerpipe_kernels OBJECT ${cuda_sources})
set_target_properties(layerpipe_kernels PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden)
target_include_directories(layerpipe_kernels
  PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/engine/include)
target_compile_definitions(layerpipe_kernels PRIVATE LP_HAVE_CUDA)
target_link_libraries(layerpipe_kernels PRIVATE PkgConfig::LP_JSON)
# As on the CPU, no fused multiply-adds.
target_compile_options(layerpipe_kernels PRIVATE --fmad=false -Xcompiler=-Wall,-Wextra
  $<$<BOOL:${LP_WERROR}>:-Werror=all-warnings>)
target_sources(layerpipe_static PRIVATE $<TARGET_OBJECTS:layerpipe_kernels>)

# The runtime is static and loads the driver only when asked, so one binary starts without one.
set_target_properties(layerpipe_static PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
target_compile_definitions(layerpipe_static PUBLIC $<BUILD_INTERFACE:LP_HAVE_CUDA>)
target_link_libraries(layerpipe_static PRIVATE CUDA::cudart_static)
