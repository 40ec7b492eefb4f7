# Builds with the caller's compiler, flags and libraries, and downloads nothing: docs/porting.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

AGENT_PACKAGES := libbpf libelf zlib libdeflate libprotobuf-c mbedtls mbedx509 mbedcrypto
HOST_PACKAGES := $(AGENT_PACKAGES) libdw libtraceevent inih libxxhash
# These have no pkg-config file.
HOST_OTHER_LIBS := -liberty -ldl -pthread $(if $(filter no,$(ZYDIS)),,-lZydis)
HOST_DEFINES := $(if $(filter no,$(ZYDIS)),-DWITHOUT_ZYDIS)

# $(call once,NAME,VALUE) works VALUE out on first use, so that other goals never ask for it.
once = $(eval $1 := $$2)$($1)
pkg_config = $(shell $(PKG_CONFIG) $1 $2)$(if $(filter-out 0,$(.SHELLSTATUS)),\
	$(error $(PKG_CONFIG) must know all of these: $2))
# Another compiler's new warning must not stop someone's image from building, and build systems map
# source paths in their own way.
system_flags = $(filter-out -Werror -Wconversion -ffile-prefix-map=%,$(COMMON_CFLAGS)) \
	$(call pkg_config,--cflags,$1) $(CPPFLAGS) $(CFLAGS)

CC_system-agent = $(CC)
CC_system-host = $(CC)
FLAGS_system-agent = $(call once,FLAGS_system-agent,$(call system_flags,$(AGENT_PACKAGES)))
FLAGS_system-host = $(call once,FLAGS_system-host,$(call system_flags,$(HOST_PACKAGES)) $(HOST_DEFINES))

# An object built beforehand is named after its sources, so that a stale one is never taken.
BPF_HASH := $(shell cat $(sort $(wildcard bpf/*)) include/tapline.h | sha256sum | cut -c-12)
PREBUILT_BPF := $(ARCHES:%=prebuilt/bpf-%-$(BPF_HASH).o)

ifeq ($(filter %system-agent,$(MAKECMDGOALS)),)
$(PREBUILT_BPF): prebuilt/bpf-%-$(BPF_HASH).o: build/%/tapline.bpf.o
	install -D -m 644 $< $@
else
SYSTEM_MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
SYSTEM_ARCH := $(or $(filter $(ARCHES),$(SYSTEM_MACHINE:aarch64=arm64)),\
	$(error the agent runs on x86_64 and aarch64, but CC builds for '$(SYSTEM_MACHINE)'))
BPF_OBJECT_system-agent := $(wildcard prebuilt/bpf-$(SYSTEM_ARCH)-$(BPF_HASH).o)
BPF_ARCH_system-agent := $(BPF_ARCH_$(SYSTEM_ARCH))
# clang needs the target's kernel and libbpf headers, and only CC knows where those are.
BPF_INCLUDES_system-agent = $(shell $(CC) $(FLAGS_system-agent) -E -Wp,-v -xc /dev/null \
	2>&1 >/dev/null | sed -n 's|^ /|-idirafter /|p')
ifeq ($(BPF_OBJECT_system-agent)$(shell command -v $(firstword $(CLANG))),)
$(error prebuilt/ has no BPF object for these sources, and '$(CLANG)' was not found: set CLANG, \
	or run `make prebuilt` on a machine that has clang)
endif
endif

build/system-agent/tapline-agent: $(call objects,system-agent,$(AGENT_SOURCES))
build/system-agent/tapline-agent: SYSTEM_LIBS = $(call pkg_config,--libs,$(AGENT_PACKAGES))
build/system-host/host-decode: $(call objects,system-host,$(HOST_SOURCES))
build/system-host/host-decode: SYSTEM_LIBS = $(call pkg_config,--libs,$(HOST_PACKAGES)) \
	$(HOST_OTHER_LIBS)

# LTO loses track of symbols that only the assembler defines.
$(call objects,system-host,$(shell grep -rlF .incbin host-tools)): EXTRA_FLAGS := -fno-lto

build/system-agent/tapline-agent build/system-host/host-decode:
	$(call say,LINK)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SYSTEM_LIBS) $(LDLIBS)

.PHONY: prebuilt system-agent system-host-decode install-system-agent install-system-host-decode
prebuilt: $(PREBUILT_BPF)
system-agent: build/system-agent/tapline-agent
system-host-decode: build/system-host/host-decode

install-system-agent: build/system-agent/tapline-agent
	install -D -m 755 -t '$(DESTDIR)$(SBINDIR)' $<

install-system-host-decode: build/system-host/host-decode
	install -D -m 755 -t '$(DESTDIR)$(BINDIR)' $<
