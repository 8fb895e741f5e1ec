# Puts the recipes into the library, for a viewer that has no disk. ops/view/recipes.c reads them:
# each is its name, a line feed, its text and a form feed.
file(GLOB recipe_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/samples/*.toml)
# These sort files or measure them, and their result is no print.
list(FILTER recipe_files EXCLUDE REGEX "/(check-then-repair|overhang-masks|patches)\\.toml$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipe_files})
string(ASCII 12 form_feed)
set(all_recipes "")
foreach(file ${recipe_files})
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND all_recipes "${name}\n${text}${form_feed}")
endforeach()
file(CONFIGURE OUTPUT recipes.txt CONTENT "@all_recipes@" @ONLY NEWLINE_STYLE LF)
lp_embed(layerpipe_static lp_built_in_recipes ${PROJECT_BINARY_DIR}/recipes.txt)
