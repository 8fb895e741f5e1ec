/* Text files of the service, built into the program by CMakeLists.txt. */
#pragma once

extern const char asset_schema_sql[];
extern const char asset_schema_2_sql[];
extern const char asset_openapi_json[];
extern const char asset_index_html[];
extern const char asset_page_css[];
extern const char asset_page_js[];
