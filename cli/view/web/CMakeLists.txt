# The single file: the viewer's page, with the library as WebAssembly. scripts/build-web configures it.
set(LP_WEB_LICENCES "" CACHE PATH "The folder of licences that scripts/build-libraries collects")
find_package(Python3 REQUIRED)

# The worker's own script follows Emscripten's, which defines createModule().
lp_join_script(worker worker.js)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/worker.new "${worker}")
configure_file(${CMAKE_CURRENT_BINARY_DIR}/worker.new joined-worker.js COPYONLY)
set(worker ${CMAKE_CURRENT_BINARY_DIR}/joined-worker.js)

set(calls malloc free lp_context_create lp_reader_open_callback lp_view_open lp_view_ask
  lp_answer_read lp_answer_free lp_status_name)
list(TRANSFORM calls PREPEND _)
list(JOIN calls , calls)
add_executable(layerpipe_web exports.c)
set_target_properties(layerpipe_web PROPERTIES OUTPUT_NAME engine LINKER_LANGUAGE CXX
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${worker})
target_link_libraries(layerpipe_web PRIVATE layerpipe_static)
target_link_options(layerpipe_web PRIVATE
  # A higher level would run Binaryen, which conda-forge has in too old a version.
  -O1 --no-entry --extern-post-js=${worker}
  -sMODULARIZE -sEXPORT_NAME=createModule -sENVIRONMENT=worker -sDYNAMIC_EXECUTION=0 -sASSERTIONS=0
  -sEXPORTED_FUNCTIONS=${calls} -sINCOMING_MODULE_JS_API=instantiateWasm -sALLOW_TABLE_GROWTH
  -sEXPORTED_RUNTIME_METHODS=FS,HEAPU8,addFunction,UTF8ToString,stringToUTF8,stringToNewUTF8,lengthBytesUTF8
  # The stack is as large as on Linux. It comes first, so that it cannot grow into other data.
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=8MB LINKER:--stack-first)

file(GLOB licences ${LP_WEB_LICENCES}/*)
list(PREPEND licences ${PROJECT_SOURCE_DIR}/LICENSE)
foreach(licence LICENSE system/lib/libc/musl/COPYRIGHT system/lib/libcxx/LICENSE.TXT)
  list(APPEND licences ${EMSCRIPTEN_ROOT_PATH}/${licence})
endforeach()

# Makes NAME.html, whose script is the module ENTRY.
function(lp_pack_page name entry)
  lp_join_viewer(text ${entry})
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${name}-page.html)
  file(WRITE ${page}.new "${text}")
  configure_file(${page}.new ${page} COPYONLY)
  set(engine ${PROJECT_BINARY_DIR}/engine)
  set(out ${PROJECT_BINARY_DIR}/${name}.html)
  add_custom_command(OUTPUT ${out} DEPENDS layerpipe_web pack.py ${page} ${licences}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/pack.py --page ${page} --out ${out}
      --wasm ${engine}.wasm --worker ${engine}.js --licences ${licences})
  add_custom_target(${name}_html ALL DEPENDS ${out})
endfunction()

lp_pack_page(layerpipe main.js)
if(LP_TESTS)
  lp_pack_page(transport ${PROJECT_SOURCE_DIR}/tests/web/bare.js)
endif()
