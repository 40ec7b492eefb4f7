# shellcheck shell=bash
# Built for speed on every target: each batch of events passes through it. Only its compressor is
# taken, since libbpf and libelf bring zlib's inflate anyway.

src=$(source_of libdeflate)
cp "$src/libdeflate.h" "$SYSROOT/include"
archive deflate -O2 -- "$src"/lib/{deflate_compress,utils}.c
