#include "proto/deflate.h"

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#define RAW_WINDOW (-MAX_WBITS)
#define FASTEST_LEVEL 1

Tl__Deflated deflate_bytes(const void *data, size_t size, struct buffer *storage)
{
    static struct libdeflate_compressor *compressor; /* kept, to spare each batch its page faults */
    Tl__Deflated deflated = TL__DEFLATED__INIT;

    if (!compressor)
        compressor = must(libdeflate_alloc_compressor(FASTEST_LEVEL));
    size_t room = libdeflate_deflate_compress_bound(compressor, size);
    storage->size = 0;
    storage->size = libdeflate_deflate_compress(compressor, size ? data : "", size,
                                                buffer_reserve(storage, room), room);
    deflated.size = (uint32_t)size;
    deflated.data = (ProtobufCBinaryData){storage->size, storage->data};
    return deflated;
}

int inflate_bytes(const Tl__Deflated *deflated, struct buffer *out, struct error *error)
{
    if (!deflated)
        return 0;
    if (deflated->size > MAX_INFLATED_SIZE)
        return fail(error, "compressed data claims %u bytes, and the limit is %u", deflated->size,
                    MAX_INFLATED_SIZE);
    z_stream stream = {
        .next_in = deflated->data.data,
        .avail_in = (uInt)deflated->data.len,
        .next_out = buffer_reserve(out, deflated->size),
        .avail_out = deflated->size,
    };
    inflateInit2(&stream, RAW_WINDOW);
    int status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    if (status != Z_STREAM_END || stream.avail_out)
        return fail(error, "compressed data is damaged");
    out->size += deflated->size;
    return 0;
}
