#!/bin/bash
# deb.sh RELEASE OUTPUT
# Packs what `make install` would put under /usr. Run it from the top folder.

# shellcheck source=toolchain/cache.sh
. toolchain/cache.sh
# shellcheck source=toolchain/debian.sh
. toolchain/debian.sh
umask 022
export LC_ALL=C

release=$1 output=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root

write_copyright() {
    local library
    cat LICENSE
    for library in musl libbpf elfutils zlib libdeflate protobuf-c mbedtls; do
        printf '\n\n======== %s, which is linked in ========\n\n' $library
        cat "$(source_of $library)/debian/copyright"
    done
}

# dpkg-shlibdeps wants to run in a source package.
needed_packages() (
    cd "$work"
    mkdir debian
    touch debian/control
    dpkg-shlibdeps -O root/usr/bin/host-decode | sed 's/^shlibs:Depends=//'
)

packaging/install.sh install "$root"/usr{,/bin,/sbin}
gzip -9n "$root"/usr/share/man/*/*
write_copyright >"$root/usr/share/doc/tapline/copyright"
mkdir "$root/DEBIAN"
depends=$(needed_packages)
kib=$(($(find "$root" -type f -exec cat {} + | wc -c) / 1024))

(cd "$root" && find usr -type f | sort | xargs -d '\n' md5sum) >"$root/DEBIAN/md5sums"
cat >"$root/DEBIAN/control" <<END
Package: tapline
Version: $release
Architecture: amd64
Maintainer: ${DEBFULLNAME:-The Tapline developers} <${DEBEMAIL:-tapline@localhost}>
Installed-Size: $kib
Depends: $depends
Recommends: libdebuginfod1, openssh-client, pahole
Suggests: bash-completion, clang, libbpf-dev
Section: devel
Priority: optional
Description: syscall tracer, probes and hardware breakpoints for embedded Linux
 A small static agent captures raw events on an x86_64 or arm64 device, and
 host-decode on the workstation gives them names and meaning. This package
 holds host-decode and the agents for both. It starts no service.
END
dpkg-deb --root-owner-group --threads-max=1 --build "$root" "$output" >/dev/null
