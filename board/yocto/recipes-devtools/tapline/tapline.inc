SECTION = "devel"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=1df8c03e2b2d17e7cc2b25836dda4bca"

def tapline_path(d, name):
    path = os.path.join(d.getVar('TAPLINE_TOP'), name)
    bb.parse.mark_dependency(d, path)
    return path

def tapline_release(d):
    with open(tapline_path(d, 'proto/version.h')) as header:
        return header.read().split('TAPLINE_RELEASE "')[1].split('"')[0]

PV := "${@tapline_release(d)}"

TAPLINE_FILES = "LICENSE Makefile bpf include proto toolchain"
FILESEXTRAPATHS:prepend := "${TAPLINE_TOP}:"
SRC_URI = "${@' '.join('file://%s;subdir=${BP}' % name for name in d.getVar('TAPLINE_FILES').split())}"

COMPATIBLE_HOST:class-target = "(x86_64|aarch64)-.*-linux(-musl)?$"
DEPENDS = "elfutils libbpf libdeflate mbedtls protobuf-c protobuf-c-native zlib"

inherit pkgconfig

EXTRA_OEMAKE = "PROTOC=protoc DESTDIR=${D} BINDIR=${bindir} SBINDIR=${sbindir}"
