/* The status page. */
#ifndef HTTP_PAGE_H
#define HTTP_PAGE_H

#include "http/request.h"

enum MHD_Result page_answer(const struct request *request);

#endif
