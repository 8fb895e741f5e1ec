# Builds the .cu files with the host's C++ compiler, against the emulation in this folder.
if(NOT LP_TESTS)
  message(FATAL_ERROR "LP_CUDA_EMULATED is for the tests only, and needs LP_TESTS")
endif()
message(STATUS "layerpipe: the GPU is EMULATED on the CPU; this build is for tests only")
install(CODE "message(FATAL_ERROR \"A build with an emulated GPU cannot be installed\")")

set_source_files_properties(${cuda_sources} PROPERTIES
  LANGUAGE CXX
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_LIST_DIR}
  COMPILE_OPTIONS "-include;cuda_runtime.h;-Wno-unknown-pragmas")
target_sources(layerpipe_static
  PRIVATE ${cuda_sources} ${CMAKE_CURRENT_LIST_DIR}/runtime.cpp ${CMAKE_CURRENT_LIST_DIR}/grid.cpp)
target_compile_definitions(layerpipe_static PUBLIC LP_HAVE_CUDA LP_CUDA_EMULATED)
