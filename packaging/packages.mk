# Installing and packaging. The top Makefile includes this file.

VERSION := $(shell packaging/version)
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/arm64
DIST ?= dist

# Builds the static binary with its version. Add -o FILE and the package.
STATIC_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X ovnsight/cmd.release=$(VERSION)'
NFPM = go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
EXTRAS = .cache/extras

.PHONY: install dist extras

extras:
	rm -rf $(EXTRAS)
	CGO_ENABLED=0 go run -trimpath ./packaging/extras $(EXTRAS)
	gzip -9n $(EXTRAS)/man/*.1

install: extras ## Install under PREFIX: /usr/local for root, else ~/.local
	$(STATIC_BUILD) -o $(EXTRAS)/ovnsight .
	packaging/stage $(EXTRAS)/ovnsight $(EXTRAS) "$(PREFIX)" "$(DESTDIR)$(PREFIX)"
	@echo "Installed $(DESTDIR)$(PREFIX)/bin/ovnsight"

dist: extras ## Build the archives, .deb and .rpm for PLATFORMS into dist/
	@test -n "$(VERSION)" || { echo "This is not a git checkout, so give the version: make dist VERSION=1.2.3" >&2; exit 1; }
	mkdir -p "$(DIST)"
	rm -f "$(DIST)"/ovnsight[-_]* "$(DIST)/SHA256SUMS"
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(STATIC_BUILD) -o $(EXTRAS)/ovnsight . && \
		NFPM="$(NFPM)" packaging/pack $(EXTRAS)/ovnsight $(EXTRAS) $$platform $(VERSION) "$(DIST)" || exit; \
	done
	cd "$(DIST)" && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) ovnsight[-_]* >SHA256SUMS
