/* Keeps libotf2's error messages off stderr, and remembers the one that matters. */
#ifndef TRACE_LIBRARY_H
#define TRACE_LIBRARY_H

/* Call before any use of the library. `hook`, unless NULL, is called at the first error. */
void library_catch_errors(void (*hook)(void *data), void *data);

/* The first error since then, which is the cause of those that follow; NULL if none. */
const char *library_error(void);

#endif
