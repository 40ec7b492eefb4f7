# shellcheck shell=bash
# Built for speed on every target: each batch of events passes through it.

src=$(source_of libdeflate)
cp "$src/libdeflate.h" "$SYSROOT/include"
archive deflate -O2 -- "$src"/lib/{deflate_compress,deflate_decompress,utils,x86/cpu_features}.c
