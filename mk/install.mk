# Installing, and the Debian package. packaging/install.sh lists the files.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SCRIPT_SETTINGS = BUILD='$(BUILD)' VERSION=$(VERSION) LIBS='$(strip $(LIBSHADERD_LIBS))'

.PHONY: install uninstall deb
install: all $(LIBSHADERD_TO_INSTALL)
install uninstall:
	@$(SCRIPT_SETTINGS) DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' LIBDIR='$(LIBDIR)' \
		sh packaging/install.sh $@

DEB_MAINTAINER ?= The shaderd authors
deb: override PREFIX = /usr
deb: all $(LIBSHADERD_TO_INSTALL)
	@$(SCRIPT_SETTINGS) MAINTAINER='$(DEB_MAINTAINER)' \
		sh packaging/debian/build.sh '$(or $(DEB_FOLDER),$(BUILD))'
