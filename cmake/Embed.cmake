# lp_embed_text(TARGET NAME TEXT): gives TARGET `const char NAME[]`.
function(lp_embed_text target name text)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  file(GENERATE OUTPUT ${name}.c CONTENT "const char ${name}[] = \"${bytes}\";\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()

# lp_embed(TARGET NAME FILE): likewise, with the text of FILE.
function(lp_embed target name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  lp_embed_text(${target} ${name} "${text}")
endfunction()
