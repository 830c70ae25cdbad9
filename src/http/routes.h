/* The paths that are served. */
#ifndef HTTP_ROUTES_H
#define HTTP_ROUTES_H

#include "http/request.h"

/* Answers a GET or a HEAD. */
enum MHD_Result routes_answer(const struct request *request, const char *path);

#endif
