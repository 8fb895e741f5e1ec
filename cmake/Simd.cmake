# Vector code; docs/architecture.md explains it. Each source named here, and each in a folder x86/
# or v128/, defines a function LP_SIMD_FILL that puts its functions in the table of
# engine/layer/simd.h.
option(LP_SIMD "Use the processor's own vector code, and not only the portable C" ON)

# Portable C that is compiled once. The files in v128/ and x86/ overwrite its entries.
set(portable_once
  engine/layer/join.c codecs/anycubic/pw0.c codecs/common/codes.c codecs/common/planes.c
  codecs/common/span_ends.c)
# Portable C that the compiler vectorises, and that is compiled again for each level: all of these
# for 256-bit vectors, and those that gain by it for 512-bit ones.
set(portable_512
  engine/layer/pixels.c ops/neighbourhood/stencil_cpu.c codecs/chitu/repeats.c
  codecs/chitu/seven_bit.c codecs/common/cursor.c codecs/creality/columns.c codecs/goo/codes3.c
  codecs/goo/codes5.c codecs/png/cut.c codecs/png/inflate.c codecs/png/speculative.c
  codecs/common/cut_rows.c engine/layer/box.c engine/layer/enclosed.c engine/layer/gaps.c
  engine/layer/masks.c engine/layer/overlaps.c engine/layer/regions.c engine/raster/bands.c
  ops/forces/sections_cpu.c ops/loads/compliance.c ops/loads/frame_solver.c
  ops/neighbourhood/reach.c ops/repair/steps/probe_line.c)
set(portable_256 ${portable_512}
  ops/pixel/merge.c ops/neighbourhood/thin_steps.c codecs/png/sparse.c)

# Names the function that each source defines at this level, and adds it to `fills`.
macro(lp_list_fills level)
  foreach(source ${ARGN})
    string(MAKE_C_IDENTIFIER lp_fill_${source} name)
    set_source_files_properties(${source} PROPERTIES
      COMPILE_DEFINITIONS LP_SIMD_FILL=${name}_$<TARGET_PROPERTY:LP_LEVEL>)
    string(APPEND fills "LP_FILL(LP_${level}, ${name}_${level})\n")
  endforeach()
endmacro()

# Compiles the `portable` sources, and those that match `pattern`, with these options.
macro(lp_add_level level portable pattern)
  file(GLOB_RECURSE own CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
    engine/${pattern} ops/${pattern} codecs/${pattern})
  lp_list_fills(${level} ${${portable}} ${own})
  add_library(layerpipe_${level} OBJECT ${${portable}} ${own})
  set_target_properties(layerpipe_${level} PROPERTIES LP_LEVEL ${level}
    INCLUDE_DIRECTORIES $<TARGET_PROPERTY:layerpipe_static,INCLUDE_DIRECTORIES>
    COMPILE_DEFINITIONS $<TARGET_PROPERTY:layerpipe_static,COMPILE_DEFINITIONS>)
  target_compile_options(layerpipe_${level} PRIVATE ${ARGN})
  target_sources(layerpipe_static PRIVATE $<TARGET_OBJECTS:layerpipe_${level}>)
endmacro()

set(fills "")
set_target_properties(layerpipe_static PROPERTIES LP_LEVEL PLAIN)
lp_list_fills(PLAIN ${portable_once} ${portable_256})
if(LP_SIMD AND EMSCRIPTEN)
  target_compile_definitions(layerpipe_static PRIVATE LP_WASM)
  target_compile_options(layerpipe_static PRIVATE -msimd128)
  lp_add_level(V128 none *_v128.c -msimd128)
  # These loops widen bytes to words, and clang would take only four bytes at a time.
  set_source_files_properties(codecs/goo/codes3.c codecs/chitu/seven_bit.c
    PROPERTIES COMPILE_OPTIONS "-mllvm;-vectorizer-maximize-bandwidth")
elseif(LP_SIMD AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  target_compile_definitions(layerpipe_static PRIVATE LP_ARM)
  lp_add_level(V128 none *_v128.c)
elseif(LP_SIMD AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  target_compile_definitions(layerpipe_static PRIVATE LP_X86)
  lp_add_level(V128 none *_v128.c -msse4.1)
  # Without -mprfchw a prefetch for writing only reads, and the store must still take the line from
  # other cores. Haswell, which has AVX2 but not that instruction, ignores it.
  set(avx2 -mavx2 -mbmi -mbmi2 -mpopcnt -mprfchw)
  lp_add_level(AVX2 portable_256 *_avx2.c ${avx2})
  lp_add_level(AVX512 portable_512 *_avx512.c ${avx2}
    -mavx512f -mavx512bw -mavx512vl -mavx512cd -mavx512vbmi -mavx512vbmi2)
endif()
file(CONFIGURE OUTPUT simd/fills.def CONTENT "${fills}")
set_source_files_properties(engine/layer/simd.c PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/simd)

# A square root that may set errno cannot be taken on a vector.
set_source_files_properties(ops/neighbourhood/stencil_cpu.c
  PROPERTIES COMPILE_OPTIONS -fno-math-errno)
# Nor can a choice between two floats be made on one, if comparing them may trap.
set_source_files_properties(engine/raster/bands.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
# These do both.
set_source_files_properties(ops/forces/sections_cpu.c ops/loads/branches.c
  PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
# Gathering words into vectors one by one is slower than copying them.
set_source_files_properties(ops/repair/steps/probe_line.c
  PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
