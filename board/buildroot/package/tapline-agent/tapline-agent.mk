################################################################################
#
# tapline-agent
#
################################################################################

TAPLINE_AGENT_SITE = $(abspath $(BR2_EXTERNAL_TAPLINE_PATH)/../..)
TAPLINE_AGENT_SITE_METHOD = local
TAPLINE_AGENT_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = --exclude /build
TAPLINE_AGENT_LICENSE = MIT
TAPLINE_AGENT_LICENSE_FILES = LICENSE docs/licences.md

ifeq ($(BR2_PACKAGE_TAPLINE_AGENT_FROM_SOURCE),y)
TAPLINE_AGENT_DEPENDENCIES += host-pkgconf host-protobuf-c elfutils libbpf libdeflate mbedtls \
	protobuf-c zlib
TAPLINE_AGENT_PROGRAM = $(@D)/build/system-agent/tapline-agent

define TAPLINE_AGENT_BUILD_CMDS
	$(TARGET_CONFIGURE_OPTS) $(MAKE) -C $(@D) PROTOC=$(HOST_DIR)/bin/protoc \
		CLANG=$(BR2_PACKAGE_TAPLINE_AGENT_CLANG) system-agent
endef
else
TAPLINE_AGENT_LICENSE += , Apache-2.0 (Mbed TLS), BSD-2-Clause (libbpf, protobuf-c), \
	LGPL-3.0+ (libelf), MIT (libdeflate), Zlib (zlib)
TAPLINE_AGENT_PROGRAM = $(call qstrip,$(BR2_PACKAGE_TAPLINE_AGENT_FILE))

define TAPLINE_AGENT_BUILD_CMDS
	test -f $(TAPLINE_AGENT_PROGRAM) || { \
		echo "$(TAPLINE_AGENT_PROGRAM) is missing: run make in $(TAPLINE_AGENT_SITE)"; \
		exit 1; \
	}
endef
endif

define TAPLINE_AGENT_INSTALL_TARGET_CMDS
	$(INSTALL) -D -m 0755 $(TAPLINE_AGENT_PROGRAM) $(TARGET_DIR)/usr/sbin/tapline-agent
	TAPLINE_AUTHORIZED_KEY=$(BR2_PACKAGE_TAPLINE_AGENT_AUTHORIZED_KEY) \
		$(@D)/board/init/authorize.sh $(TARGET_DIR)
endef

define TAPLINE_AGENT_INSTALL_INIT_SYSV
	$(INSTALL) -D -m 0755 -t $(TARGET_DIR)/etc/init.d $(@D)/board/init/S50tapline-agent
endef

define TAPLINE_AGENT_INSTALL_INIT_SYSTEMD
	$(INSTALL) -D -m 0644 -t $(TARGET_DIR)/usr/lib/systemd/system \
		$(@D)/board/init/tapline-agent.service
endef

# Kernel probes and debug info change more than a package should: the whole fragment adds them.
TAPLINE_AGENT_KERNEL_OPTIONS = $(filter-out CONFIG_MODULES CONFIG_KPROBE% CONFIG_DEBUG_%, \
	$(shell sed -n 's/=y$$//p' $(TAPLINE_AGENT_SITE)/board/kernel.config))

define TAPLINE_AGENT_LINUX_CONFIG_FIXUPS
	$(foreach option,$(TAPLINE_AGENT_KERNEL_OPTIONS),$(call KCONFIG_ENABLE_OPT,$(option))$(sep))
endef

$(eval $(generic-package))
