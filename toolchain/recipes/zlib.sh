# shellcheck shell=bash
# Built for speed on every target: each frame passes through its CRC.

src=$(source_of zlib)
cp "$src"/{zlib,zconf}.h "$SYSROOT/include"
# The agent has one thread and little room, so it works out zlib's tables when it first needs them.
# It writes no gzip files.
small=()
[[ $TARGET == host ]] || small=(-DDYNAMIC_CRC_TABLE -DBUILDFIXED -DNO_GZCOMPRESS)
archive z -O2 -D_LARGEFILE64_SOURCE -DHAVE_UNISTD_H -DHAVE_HIDDEN "${small[@]}" -- "$src"/*.c
