SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help

CONTROLLER_GEN := bin/controller-gen
GENERATED := api/v1alpha1/zz_generated.deepcopy.go config/crd/bases config/rbac/role.yaml config/webhook/manifests.yaml \
	config/manager/manager.yaml charts/sop-operator/files docs/reference/api.md
export VERSION ?= $(shell sed -n 's/^appVersion: //p' charts/sop-operator/Chart.yaml)
export IMAGE ?= sop-operator:$(VERSION)
export RELEASE_URL ?= https://github.com/sop-operator/sop-operator/releases/download/v$(VERSION)
FUZZTIME ?= 2m
# The race detector needs a C compiler. It goes into GOFLAGS, so that the programs which the tests build share their cache.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: help build control-plane services helm demo unit test integration e2e e2e-node chaos bench bench-node static image release record-release fuzz lint govulncheck generate verify clean

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-15s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Write bin/sop-operator and bin/kubectl-sop.
	go build -o bin/ ./cmd/...
	@ln -sf kubectl-sop bin/kubectl_complete-sop

control-plane: ## Put kube-apiserver, etcd and kubectl in bin/k8s.
	@hack/control-plane.sh

services: ## Put the servers and tools that the tests run in bin/services, if they can be had.
	@hack/services.sh

helm:
	@hack/services.sh helm

demo: build control-plane ## Have a runbook inspect and change a local cluster, with an approval.
	@hack/demo.sh

# A test gets its API server from test/testenv, so the packages that do not import it need none.
TEST_IMPORTS := {{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.TestImports}} {{.XTestImports}}{{end}}
unit: ## Run every test that needs no server. ARGS are flags of go test.
	packages=$$(go list -f '$(TEST_IMPORTS)' ./... | awk '!/\/test\/testenv/ {print $$1}') && \
	go test -vet=off $$packages $(ARGS)
	go -C hack/tools/image test -vet=off ./... $(ARGS)

SERVER_TEST = KUBEBUILDER_ASSETS="$(CURDIR)/bin/k8s" GOFLAGS="$$(go env GOFLAGS) $(RACE)" \
	go test -vet=off -parallel 4 -timeout 20m
integration: control-plane services ## Run the tests on a real API server, or those of one AREA. ARGS are flags of go test.
	$(SERVER_TEST) ./test/integration/$(or $(AREA),...) $(ARGS)

test: control-plane services ## Run every test, those on a real API server too.
	$(if $(RACE),,@echo "Skipping the race detector: there is no C compiler.")
	$(SERVER_TEST) ./...
	go -C hack/tools/image test ./...

E2E := go test -vet=off -tags e2e -c -o bin/e2e ./test/e2e
e2e: build control-plane helm ## Install the chart with IMAGE in the cluster of your kubeconfig, test it, and remove it.
	$(E2E)
	bin/e2e -test.v -test.timeout 20m

e2e-node: build control-plane helm image ## Do the same on a real node that is started for it.
	$(E2E)
	hack/node.sh bin/e2e -test.v -test.timeout 20m

# As the image has it: no race detector, whatever GOFLAGS says.
STATIC := CGO_ENABLED=0 GOFLAGS=-buildvcs=false go build -trimpath -o bin/static/
static:
	$(STATIC) ./cmd/sop-operator ./test/chaos ./test/bench

chaos: control-plane static ## Send runs while everything around them breaks, and check the promises. ARGS are its flags.
	@hack/services.sh mosquitto rabbitmq-server initdb
	bin/static/chaos $(ARGS)

bench: control-plane static ## Measure the operator against a bare client, and Argo Workflows if ARGS name it.
	@hack/services.sh initdb
	bin/static/bench $(ARGS)

bench-node: build control-plane helm image ## Measure commands against Temporal and a bare Job, on a real node. ARGS are flags of the test.
	@hack/tools/temporal/install.sh
	$(E2E)
	hack/node.sh bin/e2e -test.run '^$$' -test.bench . -test.benchtime 7x $(ARGS)

image: bin/image ## Build IMAGE into dist/image.tar, or with PUSH=1 into its registry.
	@hack/image.sh

release: control-plane helm ## Write the CLI's archives, the chart, install.yaml and a krew manifest into dist/release.
	@hack/release.sh

record-release: control-plane ## Record the release in the folder CHECKOUT, so that the tests guard it from now on.
	test/compat/record.sh "$(CHECKOUT)"

fuzz: ## Fuzz each parser for FUZZTIME.
	go test ./internal/folder/sopfile -run '^$$' -fuzz '^FuzzManifest$$' -fuzztime $(FUZZTIME) -fuzzminimizetime 10x
	go test ./internal/folder/sopfile -run '^$$' -fuzz '^FuzzSteps$$' -fuzztime $(FUZZTIME) -fuzzminimizetime 10x
	go test ./internal/folder/sopfile -run '^$$' -fuzz '^FuzzStrictSteps$$' -fuzztime $(FUZZTIME) -fuzzminimizetime 10x
	go test ./internal/spec/expression -run '^$$' -fuzz . -fuzztime $(FUZZTIME) -fuzzminimizetime 10x

lint: bin/golangci-lint ## Run go vet and golangci-lint.
	go vet -tags e2e ./...
	bin/golangci-lint run

govulncheck: ## Look for known vulnerabilities in the code that is called.
	go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 ./...

generate: $(CONTROLLER_GEN) helm ## Write the deep copies, the manifests, their copies in the chart, and the API reference.
	$(CONTROLLER_GEN) object crd rbac:roleName=sop-operator-manager webhook paths='{./api/...,./controllers/...,./internal/operator/webhooks/...,./internal/operator/manager/...,./internal/operator/certs/...,./internal/operator/stepserver/...}' output:crd:dir=config/crd/bases
	hack/chart.sh
	go run ./hack/reference >docs/reference/api.md

verify: $(CONTROLLER_GEN) ## Fail if generated files or go.mod are out of date.
	@before=$$(mktemp -d) && trap 'rm -rf "$$before"' EXIT && tar -c $(GENERATED) | tar -x -C "$$before" && \
	$(MAKE) --no-print-directory generate && \
	for path in $(GENERATED); do diff -ru "$$before/$$path" "$$path" || { echo "$$path was out of date; commit it as it is now." >&2; exit 1; }; done
	go mod tidy -diff

clean: ## Remove bin and dist.
	rm -rf bin dist

$(CONTROLLER_GEN): hack/tools/controller-gen/go.mod
	go -C hack/tools/controller-gen build -o "$(CURDIR)/$@" sigs.k8s.io/controller-tools/cmd/controller-gen

bin/golangci-lint: hack/golangci-lint.sh
	@hack/golangci-lint.sh

bin/image: hack/tools/image/main.go hack/tools/image/go.mod
	GOFLAGS=-buildvcs=false go -C hack/tools/image build -o "$(CURDIR)/$@" .
