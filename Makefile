# On Debian, each target first installs the packages that it lacks (see scripts/need).

RELEASE := $(abspath $(or $(CARGO_TARGET_DIR),target))/release/libslock.so
MAGO_VERSION := 1.29.0
OWN_MAGO := $(CURDIR)/build/tools/bin/mago
OWN_CARGO_FUZZ := $(CURDIR)/build/tools/bin/cargo-fuzz
CARGO_FUZZ ?= $(OWN_CARGO_FUZZ)

# Set SLOCK_SO to use a library that is already built, and PHP with PHP_CONFIG to use another PHP.
export SLOCK_SO ?= $(RELEASE)
export MAGO ?= $(OWN_MAGO)
php := $(or $(PHP),php)

# Builds of the releases 0.1.0 and 0.3.0. Unless these variables name some, they are built from the commits in their paths.
first_release := $(abspath $(or $(SLOCK_FIRST_SO),build/releases/bfaf10a/libslock.so))
last_release := $(abspath $(or $(SLOCK_OLD_SO),build/releases/baeb289/libslock.so))

# Most phpt tests wait more than they compute, so four run on each core.
JOBS ?= $(shell echo $$((4 * $$(nproc))))

.PHONY: build demo lint test bench simulate torture upgrade-test valgrind fuzz install uninstall deb matrix dist
.NOTPARALLEL:

define compile
@scripts/need build
cargo build --release --locked
@touch $(RELEASE)
endef

build:
	$(compile)

# A file rule, so that `sudo make install` after `make` does not look for root's cargo.
$(RELEASE): Cargo.toml Cargo.lock build.rs $(shell find src -type f)
	$(compile)

# Unoptimised, mago builds several times faster and is still quick enough.
$(OWN_MAGO):
	@scripts/need build
	CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 \
		cargo install mago --version $(MAGO_VERSION) --locked --root build/tools

# The releases share a target folder, and so most of their compiled dependencies.
$(CURDIR)/build/releases/%/libslock.so:
	@scripts/need build
	mkdir -p $(@D)
	git archive --output=$(@D)/source.tar $*
	tar --extract --touch --file=$(@D)/source.tar --directory=$(@D)
	cd $(@D) && cargo build --locked --profile quick --target-dir ../target
	cp $(@D)/../target/quick/libslock.so $@

$(OWN_CARGO_FUZZ):
	@scripts/need build
	cargo install cargo-fuzz --locked --debug --root build/tools

demo: $(SLOCK_SO)
	@scripts/need demo
	$(php) examples/demo.php

lint: $(filter $(OWN_MAGO),$(MAGO))
	@scripts/need build frameworks
	cargo fmt --check
	cargo clippy --locked --all-targets -- --deny warnings
	scripts/lint-php

test: $(SLOCK_SO)
	scripts/test --jobs=$(JOBS) $(ARGS)

bench: $(SLOCK_SO)
	@scripts/need servers frameworks bench
	$(php) bench/run.php --publish $(ARGS)

# SEEDS is a range, or one seed to trace. OMIT names a safeguard to leave out.
simulate:
	@scripts/need build
	SEEDS=$(or $(SEEDS),0..10000) cargo test --locked --profile bench chosen_seeds -- --ignored --nocapture

torture: $(SLOCK_SO)
	@scripts/need servers frameworks
	$(php) torture/run.php $(ARGS)

upgrade-test: $(SLOCK_SO) $(first_release) $(last_release)
	@scripts/need servers frameworks test
	$(php) torture/upgrade.php --jobs=$(JOBS) $(ARGS) --rolling=$(last_release) --stopped=$(first_release)
	SLOCK_OLD_SO=$(last_release) SLOCK_FIRST_SO=$(first_release) $(php) php-tests/run.php --jobs=$(JOBS) \
		$$(grep -rlE --include='*.phpt' 'SLOCK_(OLD|FIRST)_SO|old_release' php-tests)

valgrind: $(SLOCK_SO)
	@scripts/need servers frameworks test valgrind
	$(php) php-tests/run.php --valgrind $(ARGS)

# The parser has no unsafe code, so it needs no sanitizer and no nightly Rust.
fuzz: $(filter $(OWN_CARGO_FUZZ),$(CARGO_FUZZ))
	@scripts/need build fuzz
	mkdir -p fuzz/corpus/dsn
	split --lines=1 src/dsn/spellings.txt fuzz/corpus/dsn/seed-
	$(CARGO_FUZZ) run --sanitizer none dsn -- -max_len=300 -max_total_time=180 $(ARGS)

install: $(SLOCK_SO)
	scripts/install

uninstall:
	scripts/install --undo

deb: $(SLOCK_SO)
	@scripts/need deb
	packaging/deb/build

matrix:
	@scripts/need build servers frameworks test deb cross
	JOBS=$(JOBS) matrix/run $(ROWS) -- $(ARGS)

dist:
	@scripts/need build deb cross
	packaging/dist
