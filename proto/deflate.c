#include "proto/deflate.h"

#include <libdeflate.h>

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
    struct libdeflate_decompressor *decompressor = must(libdeflate_alloc_decompressor());
    enum libdeflate_result result =
        libdeflate_deflate_decompress(decompressor, deflated->data.data, deflated->data.len,
                                      buffer_reserve(out, deflated->size), deflated->size, NULL);
    libdeflate_free_decompressor(decompressor);
    if (result != LIBDEFLATE_SUCCESS)
        return fail(error, "compressed data is damaged");
    out->size += deflated->size;
    return 0;
}
