/* The responses to /metrics. Each collector's text is a piece, kept until that collector reports
 * again, so a large fabric is not rendered at every HCA tick. A response points at the pieces and
 * holds one block of them at a time. Pieces are deflated separately, each ending on a byte
 * boundary, so that they join into one gzip stream. */
#include "http/metrics.h"

#define ZLIB_CONST
#include <endian.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>

#include "common/clock.h"
#include "common/memory.h"

enum { RAW_DEFLATE = -15, DEFLATE_MEMORY = 7, DEFLATE_CHUNK = 16384, SEND_BLOCK = 65536 };

static const unsigned char GZIP_HEADER[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};

struct piece {
    unsigned references;
    uint64_t generation, expires;
    size_t pinned_bytes; /* once a newer piece has replaced it */
    struct buffer deflated;
    uLong checksum, length; /* of the text; set when it is deflated */
    size_t family_count;
    struct buffer families[];
};

struct source {
    struct store *store;
    struct exposition *exposition;
    struct piece *piece;
};

struct metrics {
    struct MHD_Response *responses[2]; /* plain, gzip */
    z_stream deflater;
    size_t pinned_bytes;
    size_t count, family_count;
    struct source sources[];
};

struct part {
    const void *data;
    size_t length;
};

/* What a response holds on to. */
struct body {
    struct metrics *metrics;
    struct part *parts;
    size_t part_count;
    struct __attribute__((packed)) {
        unsigned char last_block[2];
        uint32_t checksum, length;
    } trailer;
    struct piece *pieces[];
};

static void release_piece(struct metrics *metrics, struct piece *piece) {
    if (!piece || --piece->references > 0)
        return;
    metrics->pinned_bytes -= piece->pinned_bytes;
    for (size_t i = 0; i < piece->family_count; i++)
        buffer_free(&piece->families[i]);
    buffer_free(&piece->deflated);
    free(piece);
}

static void release_body(void *context) {
    struct body *body = context;
    for (size_t i = 0; i < body->metrics->count; i++)
        release_piece(body->metrics, body->pieces[i]);
    free(body->parts);
    free(body);
}

static void drop_responses(struct metrics *metrics) {
    for (size_t i = 0; i < PLUGIN_COUNT(metrics->responses); i++) {
        if (metrics->responses[i])
            MHD_destroy_response(metrics->responses[i]);
        metrics->responses[i] = NULL;
    }
}

struct metrics *metrics_new(const struct stores *stores, struct exposition_filter filter) {
    struct metrics *metrics =
        memory_new(1, sizeof *metrics + stores->count * sizeof(struct source));
    metrics->count = stores->count;
    for (size_t i = 0; i < stores->count; i++) {
        struct store *store = stores->items[i];
        metrics->sources[i] = (struct source){store, .exposition = exposition_new(store, filter)};
        metrics->family_count += store_catalogue(store)->family_count;
    }
    int status = deflateInit2(&metrics->deflater, Z_BEST_SPEED, Z_DEFLATED, RAW_DEFLATE,
                              DEFLATE_MEMORY, Z_DEFAULT_STRATEGY);
    return memory_check(status == Z_OK ? metrics : NULL);
}

void metrics_free(struct metrics *metrics) {
    drop_responses(metrics);
    for (size_t i = 0; i < metrics->count; i++) {
        release_piece(metrics, metrics->sources[i].piece);
        exposition_free(metrics->sources[i].exposition);
    }
    deflateEnd(&metrics->deflater);
    free(metrics);
}

size_t metrics_pinned_bytes(const struct metrics *metrics) {
    return metrics->pinned_bytes;
}

/* The source's piece, if no client is reading it; else a new one. */
static struct piece *writable_piece(struct metrics *metrics, struct source *source) {
    struct piece *piece = source->piece;
    if (piece && piece->references == 1)
        return piece;
    if (piece) {
        piece->pinned_bytes = piece->deflated.length;
        for (size_t i = 0; i < piece->family_count; i++)
            piece->pinned_bytes += piece->families[i].length;
        metrics->pinned_bytes += piece->pinned_bytes;
        piece->references--;
    }
    size_t count = store_catalogue(source->store)->family_count;
    piece = memory_new(1, sizeof *piece + count * sizeof(struct buffer));
    piece->references = 1;
    piece->family_count = count;
    return source->piece = piece;
}

static void refresh(struct metrics *metrics, struct source *source, uint64_t now) {
    uint64_t generation = store_generation(source->store);
    if (source->piece && source->piece->generation == generation && now < source->piece->expires)
        return;
    drop_responses(metrics);
    struct piece *piece = writable_piece(metrics, source);
    piece->generation = generation;
    piece->expires = exposition_write(source->exposition, now, piece->families);
    piece->deflated.length = 0;
}

static void feed_deflater(z_stream *deflater, const struct buffer *text, int flush,
                          struct buffer *out) {
    deflater->next_in = (const Bytef *)text->data;
    deflater->avail_in = (uInt)text->length;
    do {
        deflater->next_out = (Bytef *)buffer_reserve(out, DEFLATE_CHUNK);
        deflater->avail_out = DEFLATE_CHUNK;
        deflate(deflater, flush);
        out->length += DEFLATE_CHUNK - deflater->avail_out;
    } while (deflater->avail_out == 0);
}

static void deflate_piece(z_stream *deflater, struct piece *piece) {
    deflateReset(deflater);
    piece->checksum = piece->length = 0;
    for (size_t i = 0; i < piece->family_count; i++) {
        const struct buffer *text = &piece->families[i];
        if (text->length) {
            piece->checksum = crc32_z(piece->checksum, (const Bytef *)text->data, text->length);
            piece->length += text->length;
            feed_deflater(deflater, text, Z_NO_FLUSH, &piece->deflated);
        }
    }
    feed_deflater(deflater, &(struct buffer){0}, Z_SYNC_FLUSH, &piece->deflated);
}

static size_t list_gzip_parts(struct body *body, struct part *parts) {
    size_t count = 0;
    uLong checksum = 0;
    uLong length = 0;
    parts[count++] = (struct part){GZIP_HEADER, sizeof GZIP_HEADER};
    for (size_t i = 0; i < body->metrics->count; i++) {
        struct piece *piece = body->pieces[i];
        if (piece->deflated.length == 0)
            deflate_piece(&body->metrics->deflater, piece);
        parts[count++] = (struct part){piece->deflated.data, piece->deflated.length};
        checksum = crc32_combine(checksum, piece->checksum, (z_off_t)piece->length);
        length += piece->length;
    }
    body->trailer.last_block[0] = 3; /* final, fixed codes, empty */
    body->trailer.checksum = htole32((uint32_t)checksum);
    body->trailer.length = htole32((uint32_t)length);
    parts[count++] = (struct part){&body->trailer, sizeof body->trailer};
    return count;
}

static size_t list_plain_parts(const struct body *body, struct part *parts) {
    size_t count = 0;
    for (size_t i = 0; i < body->metrics->count; i++) {
        const struct piece *piece = body->pieces[i];
        for (size_t j = 0; j < piece->family_count; j++)
            if (piece->families[j].length)
                parts[count++] = (struct part){piece->families[j].data, piece->families[j].length};
    }
    return count;
}

/* Clients share a response, each at a position of its own. */
static ssize_t read_body(void *context, uint64_t position, char *out, size_t size) {
    const struct body *body = context;
    size_t filled = 0;
    for (size_t i = 0; i < body->part_count && filled < size; i++) {
        const struct part *part = &body->parts[i];
        size_t skipped = MIN(position, part->length);
        size_t length = MIN(part->length - skipped, size - filled);
        memcpy(out + filled, (const char *)part->data + skipped, length);
        position -= skipped;
        filled += length;
    }
    return filled ? (ssize_t)filled : (ssize_t)MHD_CONTENT_READER_END_OF_STREAM;
}

static struct MHD_Response *new_response(struct metrics *metrics, bool gzip) {
    struct body *body = memory_new(1, sizeof *body + metrics->count * sizeof(struct piece *));
    body->metrics = metrics;
    for (size_t i = 0; i < metrics->count; i++) {
        body->pieces[i] = metrics->sources[i].piece;
        body->pieces[i]->references++;
    }
    struct part *parts = body->parts =
        memory_new(metrics->family_count + metrics->count + 2, sizeof *parts);
    body->part_count = gzip ? list_gzip_parts(body, parts) : list_plain_parts(body, parts);
    uint64_t length = 0;
    for (size_t i = 0; i < body->part_count; i++)
        length += parts[i].length;
    struct MHD_Response *response = memory_check(
        MHD_create_response_from_callback(length, SEND_BLOCK, read_body, body, release_body));
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    if (gzip)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    return response;
}

struct MHD_Response *metrics_response(struct metrics *metrics, bool gzip) {
    uint64_t now = clock_now();
    for (size_t i = 0; i < metrics->count; i++)
        refresh(metrics, &metrics->sources[i], now);
    if (!metrics->responses[gzip])
        metrics->responses[gzip] = new_response(metrics, gzip);
    return metrics->responses[gzip];
}
