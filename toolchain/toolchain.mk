# Compilers and libraries. For T in x86_64, arm64 and host:
#   SYSROOT_T    include/ and lib/, in the cache, named after a hash of the recipes
#   TOOLCHAIN_T  the file to depend on to have them built
#   CC_T, STRIP_T, LIBS_T

TAPLINE_BUILD_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tapline-build
CACHE := $(abspath $(TAPLINE_BUILD_CACHE))
override TAPLINE_BUILD_CACHE := $(CACHE)
export TAPLINE_BUILD_CACHE

RECIPES_x86_64 := uapi musl zlib libdeflate libelf libbpf protobuf-c mbedtls
RECIPES_arm64 := $(RECIPES_x86_64)
RECIPES_host := zlib libdeflate elfutils libbpf protobuf-c mbedtls

recipe_hash = $(shell cat toolchain/sysroot.sh toolchain/recipes/mbedtls_config.h \
	$(RECIPES_$1:%=toolchain/recipes/%.sh) | sha256sum | cut -c-12)

define sysroot_rules
SYSROOT_$1 := $(CACHE)/sysroot/$1-$(call recipe_hash,$1)
TOOLCHAIN_$1 := $$(SYSROOT_$1)/ready
$$(TOOLCHAIN_$1):
	@toolchain/sysroot.sh $1 $$(SYSROOT_$1) $(RECIPES_$1)
endef

toolchain_saved_goal := $(.DEFAULT_GOAL)
$(foreach target,x86_64 arm64 host,$(eval $(call sysroot_rules,$(target))))

musl_flags = -nostdinc -isystem $(SYSROOT_$1)/include -iwithprefix include -B$(SYSROOT_$1)/lib
CC_x86_64 := x86_64-linux-gnu-gcc $(call musl_flags,x86_64)
CC_arm64 := aarch64-linux-gnu-gcc $(call musl_flags,arm64)
CC_host := gcc -isystem $(SYSROOT_host)/include

STRIP_x86_64 := x86_64-linux-gnu-strip
STRIP_arm64 := aarch64-linux-gnu-strip
STRIP_host := strip

COMMON_LIBS := -lbpf -lelf -lz -ldeflate -lprotobuf-c -lmbedtls -lmbedx509 -lmbedcrypto
LIBS_x86_64 := -static -L$(SYSROOT_x86_64)/lib $(COMMON_LIBS)
LIBS_arm64 := -static -L$(SYSROOT_arm64)/lib $(COMMON_LIBS)
LIBS_host := -L$(SYSROOT_host)/lib -Wl,--as-needed -ldw $(COMMON_LIBS) \
	-llzma -lzstd -ldebuginfod -ltraceevent -liberty -linih -lxxhash

.PHONY: toolchain packages
toolchain: $(TOOLCHAIN_x86_64) $(TOOLCHAIN_arm64) $(TOOLCHAIN_host)

# `make packages LISTS='build test'` installs other lists of toolchain/packages/.
LISTS := build build-arm64
packages:
	@toolchain/packages.sh $(LISTS)

.DEFAULT_GOAL := $(toolchain_saved_goal)
