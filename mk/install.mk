# Installing, and the Debian package. packaging/install.sh lists the files.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INSTALL_SCRIPT = BUILD='$(BUILD)' VERSION=$(VERSION) DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' \
	LIBDIR='$(LIBDIR)' sh packaging/install.sh

.PHONY: install uninstall deb
install: all $(LIBSHADERD_TO_INSTALL)
install uninstall:
	@$(INSTALL_SCRIPT) $@

DEB_MAINTAINER ?= The shaderd authors
deb: override PREFIX = /usr
deb: all $(LIBSHADERD_TO_INSTALL)
	@BUILD='$(BUILD)' VERSION=$(VERSION) MAINTAINER='$(DEB_MAINTAINER)' \
		sh packaging/debian/build.sh '$(or $(DEB_FOLDER),$(BUILD))'
