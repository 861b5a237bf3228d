GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
MYSQL := $(CURDIR)/.tools/mysql-8.4
KUBERNETES := $(CURDIR)/.tools/kubernetes-1.34
NODE_MODULES := static/node_modules/.package-lock.json
NPM_EXECUTOR := internal/harness/npmexecutor
NPM_EXECUTOR_MODULES := $(NPM_EXECUTOR)/node_modules/.package-lock.json
NPM_PROVIDER := internal/harness/npmprovider
NPM_PROVIDER_MODULES := $(NPM_PROVIDER)/node_modules/.package-lock.json
PYTHON_FILES := clients/python/*.py internal/harness/clients/*.py
JAVA_FILES := clients/java/*.java internal/harness/clients/*.java
VERSION ?= $(shell git describe --tags --always --dirty)

# Debian keeps mariadbd off an ordinary user's PATH.
export PATH := $(PATH):/usr/sbin

# Most tests wait for much of their time, so two packages run at once. The fault tests start whole clusters, and run alone.
TEST := go test -p 2 -count 1 -timeout 30m
FAULT_TESTS := ./internal/harness/faulttest
# The race detector leaves out SQLite's own translated C, which it would slow down many times over.
RACE := -race -gcflags 'modernc.org/...=-race=false'
# These packages' tests are long, and drive code that others race too. `make test UNRACED=` races them as well.
UNRACED ?= ./cmd/belfry ./internal/harness/browsertest ./internal/harness/canarytest ./internal/harness/simulate ./views
RACED = $(filter-out $(shell go list -tags integration $(UNRACED) $(FAULT_TESTS)),$(shell go list -tags integration ./...))
WITH_SERVERS := go run ./internal/harness/testserver/withservers
# The packages whose tests open stores through internal/harness/testserver.
STORE_BACKED = $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/\[.*internal\/harness\/testserver/ {print $$1}')

QUARTZ_JARS := $(addprefix /usr/share/java/,quartz2.jar=libquartz2-java mariadb-java-client.jar=libmariadb-java \
	HikariCP.jar=libhikaricp-java c3p0.jar=libc3p0-java slf4j-api.jar=libslf4j-java)

.PHONY: test test-mysql simulate replay simulate-guards soak bench lint lint-clients generate check-generated check-api record-api snapshot dist image check-chart programs

# Everything on MariaDB and Redis, then the store-backed packages again on the embedded stores.
test: programs $(NODE_MODULES) $(NPM_EXECUTOR_MODULES) $(NPM_PROVIDER_MODULES)
	$(WITH_SERVERS) $(TEST) $(RACE) -tags integration $(RACED)
	$(WITH_SERVERS) $(TEST) $(RACE) -tags integration $(FAULT_TESTS)
	$(if $(UNRACED),$(WITH_SERVERS) $(TEST) -tags integration $(UNRACED))
	$(TEST) $(STORE_BACKED)

# The store-backed and fault tests on MySQL 8.4, or only those of PACKAGES.
test-mysql: export BELFRY_TEST_MYSQLD := $(MYSQL)/bin/mysqld
test-mysql: programs $(NODE_MODULES) $(NPM_EXECUTOR_MODULES) $(NPM_PROVIDER_MODULES) $(MYSQL)/bin/mysqld
	$(WITH_SERVERS) $(TEST) -tags integration $(or $(PACKAGES),$(STORE_BACKED))
	$(if $(PACKAGES),,$(WITH_SERVERS) $(TEST) -tags integration $(FAULT_TESTS))

# docs/testing.md describes the simulation and the soak. SEED is the first seed, and FAULTS says how many to inject.
SEED ?= 1
SIMULATE := go run ./internal/harness/simulate -seed $(SEED) -without '$(WITHOUT)'
simulate: FAULTS ?= 1000000
simulate:
	$(SIMULATE) -faults $(FAULTS)

# Prints what happens under one seed, and with MESSAGES=1 every message too.
replay:
	$(SIMULATE) -replay $(if $(MESSAGES),-messages)

# Takes each guard out of the code in turn, and fails unless the simulation notices.
simulate-guards:
	$(SIMULATE) -guards

# A long random mix of real faults, at the default settings.
soak: FAULTS ?= 1000
soak: programs
	go test -tags integration -count 1 -timeout 0 -v -run RandomMix $(FAULT_TESTS) -args -lease 10s -faults $(FAULTS) -seed $(SEED)

# MEASURES picks some by name. QUARTZ= leaves out the peer of jobs, and RIVER= that of tasks, with its PostgreSQL.
QUARTZ ?= internal/harness/quartz/run.sh
RIVER ?= internal/harness/river
bench: programs
	$(if $(RIVER),@.ci/install-missing /usr/lib/postgresql=postgresql)
	$(if $(QUARTZ),@.ci/install-missing javac=default-jdk-headless $(QUARTZ_JARS))
	go run ./internal/harness/bench -quartz '$(QUARTZ)' -river '$(RIVER)' $(MEASURES)

lint: lint-clients $(GOLANGCI_LINT) $(NODE_MODULES) $(NPM_EXECUTOR_MODULES) $(NPM_PROVIDER_MODULES)
	go vet -tags integration ./...
	go vet -C internal/harness/river .
	$(GOLANGCI_LINT) run
	npm --prefix static run lint
	npm --prefix static run typecheck
	static/node_modules/.bin/eslint --max-warnings 0 --config static/eslint.config.js $(NPM_EXECUTOR) $(NPM_PROVIDER)
	static/node_modules/.bin/tsc --project $(NPM_EXECUTOR)
	static/node_modules/.bin/tsc --project $(NPM_PROVIDER)

lint-clients:
	@.ci/install-missing mypy=mypy flake8=flake8 javac=default-jdk-headless $(QUARTZ_JARS)
	internal/harness/quartz/run.sh --check
	flake8 --max-line-length 120 $(PYTHON_FILES)
	mypy --strict --python-version 3.9 --cache-dir /dev/null $(PYTHON_FILES)
	javac --release 8 -encoding UTF-8 -Xlint:all,-options -Xdoclint:all,-missing -Werror -d .tools/classes $(JAVA_FILES)

generate: $(NODE_MODULES)
	go tool templ generate -log-level warn
	npm --prefix static run build

check-generated:
	.ci/unchanged-by $(MAKE) generate

# Compares the public packages with the last release, whose API record-api stores.
check-api:
	.ci/check-api

record-api:
	.ci/check-api --record .

# Dumps a small installation of today's schema as migrations/testdata/NAME.*.sql, for later migrations to be held to.
snapshot:
	@test -n "$(NAME)" || { echo "name the snapshot: make snapshot NAME=v1" >&2; exit 1; }
	@.ci/install-missing sqlite3=sqlite3 mariadb-dump=mariadb-client
	go test ./migrations -count 1 -run Snapshots -snapshot $(NAME)
	$(WITH_SERVERS) go test ./migrations -count 1 -run Snapshots -snapshot $(NAME)

dist:
	@.ci/install-missing zip=zip shasum=perl
	.ci/dist $(VERSION)

IMAGE ?= belfry:$(VERSION)
image:
	docker build --build-arg VERSION=$(VERSION) --tag $(IMAGE) .

# Installs the Helm chart on a real control plane, in which no pod runs.
check-chart: $(KUBERNETES)/bin/kube-apiserver
	@.ci/install-missing openssl=openssl python3=python3
	PATH="$(KUBERNETES)/bin:$$PATH" .ci/check-chart

programs:
	@.ci/install-missing mariadbd=mariadb-server-core mariadb-install-db=mariadb-server redis-server=redis-server \
		chromium=chromium npm=npm promtool=prometheus gcc=build-essential python3=python3 javac=default-jdk-headless

$(NODE_MODULES): static/package-lock.json | programs
	npm --prefix static ci --no-audit --no-fund

$(NPM_EXECUTOR_MODULES): $(NPM_EXECUTOR)/package-lock.json | programs
	npm --prefix $(NPM_EXECUTOR) ci --no-audit --no-fund --ignore-scripts

$(NPM_PROVIDER_MODULES): $(NPM_PROVIDER)/package-lock.json | programs
	npm --prefix $(NPM_PROVIDER) ci --no-audit --no-fund --ignore-scripts

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(MYSQL)/bin/mysqld:
	@command -v micromamba >/dev/null || { echo "make test-mysql needs micromamba, to install MySQL 8.4 from conda-forge" >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(MYSQL) --override-channels --channel conda-forge mysql-server=8.4

$(KUBERNETES)/bin/kube-apiserver:
	@command -v micromamba >/dev/null || { echo "make check-chart needs micromamba, to install Kubernetes from conda-forge" >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(KUBERNETES) --override-channels --channel conda-forge \
		kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm=4 etcd
