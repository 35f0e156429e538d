GOLANGCI_LINT_VERSION = v2.15.0
# Any golangci-lint 2 that was built with this Go or a newer one will do. Without one, the pinned release is built once.
GOLANGCI_LINT ?= $(or $(shell command -v golangci-lint),.cache/bin/golangci-lint)
LAB = test/lab/lab
LAB_TEST = go test -tags lab -count 1 -timeout 30m -v

.PHONY: build test race-test test-deps lint lab-test sweep sweep-lab package-test bench screenshot docs

build: ## Build ./ovnsight
	$(STATIC_BUILD) -o ovnsight .

include packaging/packages.mk

test-deps: ## Install the servers that the tests run against
	test/install-servers

test: test-deps ## Run the tests: against the demo, and real OVSDB and SSH servers
	go test -timeout 20m ./...

CONCURRENT = ./ovn ./backend/live/apply ./backend/live/guard ./backend/live/hosts ./backend/disk/history ./backend/disk/journal ./backend/live/openstack ./backend/live/source ./backend/live/watch ./backend/model/service ./backend/live/tunnel

race-test: test-deps ## Run the packages that have goroutines under the race detector (needs a C compiler)
	CGO_ENABLED=1 go test -race $(CONCURRENT)

lint: $(GOLANGCI_LINT) ## Check the format, the types and the import order
	@unformatted=$$(gofmt -l $$(go list -f '{{.Dir}}' -tags lab,packages ./... | sed 's,$$,/*.go,')); \
		test -z "$$unformatted" || { echo "run gofmt on: $$unformatted" >&2; exit 1; }
	go vet ./...
	go vet -tags lab,packages ./...
	$(GOLANGCI_LINT) run

.cache/bin/golangci-lint:
	GOBIN=$(CURDIR)/.cache/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

# A scenario whose name starts with TestLast runs after the others, and may delete the seeded objects.
# LAB_RELEASE=zed or next picks another release: see test/lab/README.md.
lab-test: build test-deps ## Start the lab, run the scenarios against it, and stop it (needs root)
	@! $(LAB) run true 2>/dev/null || { echo "A lab is running, and the scenarios need a fresh one. Stop it: $(LAB) down" >&2; exit 1; }
	trap '$(LAB) down' EXIT INT TERM; \
		go test -tags lab -c -o /dev/null ./backend/live/openstack ./test/scenario & compiling=$$!; \
		$(LAB) up && $(LAB) seed && wait $$compiling && \
		(eval "$$($(LAB) env)" && ./ovnsight check --hosts packages --ssh-config "$$LAB_SSH_CONFIG" && $(LAB_TEST) -run Lab ./backend/live/openstack) && \
		$(LAB_TEST) -skip '^TestLast' ./test/scenario && \
		$(LAB_TEST) -run '^TestLast' ./test/scenario

sweep: test-deps ## Damage the saved sound clouds in every way, and compare check and trace with OVN
	go test -count 1 -timeout 30m -v ./test/sweep -sample 0

sweep-lab: test-deps ## Start the lab, and confirm ten of the sweep's damages with real packets (needs root)
	@! $(LAB) run true 2>/dev/null || { echo "A lab is running, and the sweep needs a fresh one. Stop it: $(LAB) down" >&2; exit 1; }
	trap '$(LAB) down' EXIT INT TERM; $(LAB) up && $(LAB) seed && $(LAB_TEST) -run Lab ./test/sweep

package-test: ## Install the .deb, and from a fresh clone, and run both
	go test -tags packages -count 1 -timeout 20m ./test/packages

bench: build test-deps ## Measure ovnsight beside ovn-nbctl, ovn-sbctl and openstack
	go run ./test/bench -binary ./ovnsight $(BENCH)

screenshot: build ## Picture the console on the demo, for the README
	go run ./tools/screenshot ./ovnsight docs/console.svg docs/trace.svg

docs: ## Write the generated pages again
	go test ./views -run Manual -update
	go generate ./backend/model/check
