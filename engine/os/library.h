/* Shared libraries that the system may not have. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Loads the library, for good, and gives the address of one of its functions; or NULL. */
void *lp_library_function(const char *library, const char *name);

#ifdef __cplusplus
}
#endif
