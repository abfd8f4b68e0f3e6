# The clients in all four languages. Needs Go, Node.js with npm, and a JDK with Maven.

.PHONY: test-clients lint-clients bench-clients generate check-generated

NODE_MODULES := clients/typescript/node_modules/.package-lock.json
GRPCURL := .tools/grpcurl/bin/grpcurl

# Maven's runs are too short to repay the optimising compiler.
export MAVEN_OPTS ?= -XX:TieredStopAtLevel=1 -XX:+UseSerialGC

test-clients: install $(NODE_MODULES) $(GRPCURL)
	PATH="$(abspath $(dir $(GRPCURL))):$$PATH" $(BIN)/pytest clients/conformance

lint-clients: $(NODE_MODULES)
	cd clients/go && go vet ./...
	! gofmt -d clients/go clients/conformance/drivers/go 2>&1 | grep .
	cd clients/typescript && npm run --silent lint
	cd clients/java && mvn --batch-mode --quiet compile

bench-clients: install $(NODE_MODULES)
	$(BIN)/python -m clients.conformance.overhead

generate: install $(NODE_MODULES)
	$(BIN)/python protos/generate.py

check-generated: install $(NODE_MODULES)
	$(BIN)/python protos/generate.py --check

$(NODE_MODULES): clients/typescript/package-lock.json
	cd clients/typescript && npm ci

# conda-forge's build saves a minute of compiling.
$(GRPCURL):
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --prefix "$(abspath .tools/grpcurl)" --channel conda-forge grpcurl
else
	GOBIN="$(abspath $(@D))" go install github.com/fullstorydev/grpcurl/cmd/grpcurl@v1.9.4
endif
