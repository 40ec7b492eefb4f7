# `make tables` makes generated/ and docs/syscall-coverage.md again. No other target needs it.

TABLES_WORK := build/tables
TABLES_PACKAGE := linux-source-6.12
TABLES_SOURCE ?= $(TABLES_WORK)/$(TABLES_PACKAGE)

$(TABLES_WORK)/$(TABLES_PACKAGE)/Makefile:
	rm -rf $(TABLES_WORK)
	mkdir -p $(TABLES_WORK)/download
	cd $(TABLES_WORK)/download && apt-get download $(TABLES_PACKAGE) && dpkg-deb -x *.deb .
	tar -C $(TABLES_WORK)/download -xf $(TABLES_WORK)/download/usr/src/$(TABLES_PACKAGE).tar.xz
	mv $(TABLES_WORK)/download/$(TABLES_PACKAGE) $(TABLES_WORK)
	rm -rf $(TABLES_WORK)/download

.PHONY: tables
tables: $(TABLES_SOURCE)/Makefile
	MAKEFLAGS= python3 -B host-tools/syscalls/generate/make_tables.py $(TABLES_SOURCE) $(TABLES_WORK)
