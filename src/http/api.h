/* The JSON routes that hcactl and the status page read. docs/api.md describes them. */
#ifndef HTTP_API_H
#define HTTP_API_H

#include "http/request.h"

enum MHD_Result api_status(const struct request *request);
enum MHD_Result api_events(const struct request *request);
enum MHD_Result api_job(const struct request *request);
enum MHD_Result api_rows(const struct request *request);
enum MHD_Result api_history(const struct request *request);

#endif
