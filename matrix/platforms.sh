# The kinds of PHP that SLock is built for. Each `use_*` installs one, and sets the environment of cargo and of the tests.

. matrix/toolchains.sh

# The oldest Rust that SLock supports, from conda-forge, which also has the standard library for Arm and its source.
use_rust() {
    local version
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    conda "rust-$version" {rust,rust-src,rust-std-aarch64-unknown-linux-gnu}="$version"
    RUST=$WORK/rust-$version
    TARGET=x86_64-unknown-linux-gnu
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
}

use_php() {
    PLATFORM=$1
    export PHP=$WORK/$1/bin/php PHP_CONFIG=$WORK/$1/bin/php-config
    unset PHP_FPM SWOOLE_SO SLOCK_OLD_SO SLOCK_FIRST_SO OPENSSL_DIR
    use_rust
}

# use_conda VERSION
use_conda() {
    conda "php-$1" "php=$1"
    use_php "php-$1"
}

# use_debian SUITE ARCH
use_debian() {
    once "$WORK/$1-$2" debian_php "$WORK/$1-$2" "$1" "$2"
    use_php "$1-$2"
    once "$WORK/openssl-$1-$2" debian_openssl "$WORK/openssl-$1-$2" "$1" "$2"
    export SLOCK_TEST_UNPACKED=1 OPENSSL_DIR=$WORK/openssl-$1-$2
    if [ "$2" = arm64 ]; then
        once "$WORK/qemu" debian_qemu "$WORK/qemu"
        TARGET=aarch64-unknown-linux-gnu
        export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
        export BINDGEN_EXTRA_CLANG_ARGS_aarch64_unknown_linux_gnu=--sysroot=/usr/aarch64-linux-gnu
    fi
}

# As FrankenPHP has it: thread-safe, embedded, and with a timer for each thread in place of the process's signals.
use_zts() {
    own_php zts --enable-zts --enable-embed --disable-zend-signals --enable-zend-max-execution-timers
    use_php zts
    export SLOCK_THREAD_HOST=$WORK/zts/bin/threads
    cc -Wall -Werror -D_GNU_SOURCE $("$PHP_CONFIG" --includes) matrix/threads.c -o "$SLOCK_THREAD_HOST" \
        -L"$WORK/zts/lib" -Wl,-rpath,"$WORK/zts/lib" -lphp -pthread
}

# With musl as a shared library, as on Alpine. No package has Rust's standard library for musl, so cargo builds it.
use_musl() {
    own_php musl --enable-fpm --{build,host}=x86_64-linux-musl CC=musl-gcc
    use_php musl
    once "$WORK/openssl-musl" musl_openssl "$WORK/openssl-musl"
    export OPENSSL_DIR=$WORK/openssl-musl
    # Alpine's libgcc_s is not at hand, and Debian's needs glibc. The unwinder that came with Rust stands in for it.
    ln -sf "$RUST"/lib/gcc/*/*/libgcc_eh.a "$WORK/musl/lib/libgcc_s.a"
    TARGET=x86_64-unknown-linux-musl
    export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std,panic_unwind
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_LINKER=musl-gcc
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_RUSTFLAGS="-C target-feature=-crt-static -L $WORK/musl/lib"
    export BINDGEN_EXTRA_CLANG_ARGS_x86_64_unknown_linux_musl="-nostdlibinc -isystem /usr/include/x86_64-linux-musl"
}

# build_library PROFILE [CARGO OPTION...]: builds for the platform in use, and sets SLOCK_SO.
build_library() {
    local folder=$WORK/target/$PLATFORM others=("$WORK"/target/*)
    # Most crates don't depend on PHP, so another platform's folder is a head start.
    if [ ! -e "$folder" ] && [ -e "${others[0]}" ]; then
        cp --archive "${others[0]}" "$folder"
    fi
    PATH=$RUST/bin:$PATH cargo build --locked --target "$TARGET" --target-dir "$folder" --profile "$@"
    export SLOCK_SO=$folder/$TARGET/$1/libslock.so
}
