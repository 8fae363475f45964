SLOCK_ROOT = $(top_srcdir)/../..
CARGO_TARGET_DIR ?= $(top_builddir)/target

$(phplibdir)/slock.so: $(SLOCK_ROOT)/Cargo.lock $(SLOCK_ROOT)/build.rs $(shell find $(SLOCK_ROOT)/src -type f)
	PHP=$(PHP_EXECUTABLE) PHP_CONFIG=$(SLOCK_PHP_CONFIG) $(CARGO) build --release --locked \
		--manifest-path $(SLOCK_ROOT)/Cargo.toml --target-dir $(CARGO_TARGET_DIR)
	mkdir -p $(phplibdir)
	cp $(CARGO_TARGET_DIR)/release/libslock.so $@
