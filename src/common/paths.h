/* Finds the product's other programs and its plugins, installed or in a build tree. */
#ifndef COMMON_PATHS_H
#define COMMON_PATHS_H

/* The caller frees the results. */
char *paths_program(const char *name);
char *paths_plugins(void);

#endif
