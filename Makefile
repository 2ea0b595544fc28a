# `make demo` and `make test` need only Rust and a C++ compiler: scripts/ensure-tools fetches the rest.

export LAS_TOOLS ?= $(CURDIR)/.tools
export PATH := $(LAS_TOOLS)/bin:$(PATH)
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
VSCODE := editors/vscode

# The server that the editors are tested with and that the extension holds. Set LAS_BIN to use one that is built already.
ifndef LAS_BIN
DEV_SERVER := dev-build
RELEASE_SERVER := build
export LAS_BIN = $(TARGET)/debug/las
vsix archive screenshots: LAS_BIN = $(TARGET)/release/las
endif

.PHONY: demo build install wheel archive vsix test test-rust test-grammar test-nvim test-vscode test-packages test-install
.PHONY: test-corpus bench breadth experiments preferences stress lint format screenshots dev-build
.NOTPARALLEL:

demo: build
	"$(TARGET)/release/las" learn examples/birds.las

build:
	scripts/ensure-tools cmake
	cargo build --locked --release -p las

install:
	scripts/ensure-tools cmake
	cargo install --locked --path server/las --target-dir "$(TARGET)"

wheel:
	scripts/ensure-tools cmake maturin python3
	python3 scripts/third-party-licences.py LICENSE-THIRD-PARTY
	maturin build --release --out dist

archive: $(RELEASE_SERVER)
	scripts/ensure-tools python3
	scripts/package-archive

vsix: $(RELEASE_SERVER) $(VSCODE)/node_modules
	scripts/ensure-tools node python3
	scripts/package-vscode

test: test-rust test-grammar test-nvim test-vscode test-packages

test-rust:
	scripts/ensure-tools cmake python3
	cargo test --locked --workspace

test-grammar:
	scripts/ensure-tools tree-sitter
	scripts/test-grammar

test-nvim: $(DEV_SERVER)
	scripts/ensure-tools nvim ps
	scripts/test-nvim

test-vscode: $(DEV_SERVER) $(VSCODE)/node_modules
	scripts/ensure-tools node code-server chromium ps python3
	scripts/package-vscode
	cd $(VSCODE) && npm test -- $(ARGS)

test-packages: $(DEV_SERVER)
	scripts/ensure-tools python3
	scripts/test-packages

# ARGS names the installs to try, if not all.
test-install:
	scripts/ensure-tools cmake nvim ps python3
	CARGO_TARGET_DIR="$(TARGET)" scripts/test-install $(ARGS)

# CORPUS is a folder of other people's tasks and recorded results, which is not part of this repository.
CORPUS ?= ../shared/corpus
BENCH = cargo run --locked --quiet -p las-bench --

test-corpus: dev-build
	"$(TARGET)/debug/las-bench" corpus "$(CORPUS)" $(ARGS)

bench: build
	$(BENCH) --las "$(TARGET)/release/las" speed "$(CORPUS)" $(ARGS)

breadth: build
	$(BENCH) --las "$(TARGET)/release/las" breadth $(ARGS)

experiments: build
	$(BENCH) --las "$(TARGET)/release/las" experiments "$(CORPUS)" $(ARGS)

preferences: build
	$(BENCH) --las "$(TARGET)/release/las" preferences $(ARGS)

STRESS = cargo run --locked --quiet -p las-stress -- --las "$(TARGET)/release/las"

stress: build
	for target in parser formatter editor commands; do $(STRESS) fuzz $$target $(ARGS) || exit; done
	for kind in soak kills stops; do $(STRESS) $$kind || exit; done

lint: $(VSCODE)/node_modules
	scripts/ensure-tools cmake node stylua actionlint shellcheck
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cd $(VSCODE) && npm run lint
	cd editors/nvim && stylua --check .
	actionlint .github/workflows/*.yml
	shellcheck --severity=warning .ci/run $$(grep -l '^#!.*bash' scripts/*)

format: $(VSCODE)/node_modules
	scripts/ensure-tools node stylua
	cargo fmt --all
	cd $(VSCODE) && npm run format
	cd editors/nvim && stylua .

screenshots: vsix
	scripts/ensure-tools code-server chromium nvim
	cd $(VSCODE) && npm run screenshots
	scripts/screenshot-nvim

# --workspace gives the dependencies the features that `cargo test` built them with.
dev-build:
	scripts/ensure-tools cmake
	cargo build --locked --workspace

$(VSCODE)/node_modules: $(VSCODE)/package-lock.json
	scripts/ensure-tools node
	cd $(VSCODE) && npm ci --ignore-scripts
