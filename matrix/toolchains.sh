# Installs toolchains under build/matrix/, and leaves the machine's own as they are. Sourced from the checkout's root.
# Each is installed once: delete its folder to get a newer one.

WORK=$PWD/build/matrix
mkdir -p "$WORK"

# once FOLDER COMMAND...: runs the command, which fills the folder, unless it has succeeded before.
once() {
    local folder=$1
    shift
    [ ! -e "$folder/.complete" ] || return 0
    echo "Preparing ${folder#"$PWD"/}; its log is beside it." >&2
    rm -rf "$folder"
    "$@" > "$folder.log" 2>&1
    touch "$folder/.complete"
}

# conda NAME PACKAGE...: installs conda-forge's packages in $WORK/NAME.
conda() {
    local folder=$WORK/$1
    shift
    once "$folder" micromamba create --yes --prefix "$folder" --override-channels --channel conda-forge "$@"
}

# private_apt FOLDER SUITE ARCH: points apt-get, in this shell, at a Debian system in that folder with nothing installed.
private_apt() {
    local source="[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${DEBIAN_MIRROR:-http://deb.debian.org/debian} $2 main"
    mkdir -p "$1"/{etc/apt/{apt.conf.d,preferences.d},var/lib/dpkg,var/cache/apt/archives/partial}
    touch "$1/var/lib/dpkg/status"
    printf 'deb %s\ndeb-src %s\n' "$source" "$source" > "$1/etc/apt/sources.list"
    export APT_CONFIG=$1/apt.conf
    printf 'Dir "%s"; APT { Architecture "%s"; Architectures "%s"; }; Acquire::Languages "none";\n' "$1" "$3" "$3" > "$APT_CONFIG"
    apt-get update --error-on=any
}

# script FILE LINE: writes a shell script of one line.
script() {
    mkdir -p "$(dirname "$1")"
    printf '#!/bin/sh\n%s\n' "$2" > "$1"
    chmod +x "$1"
}

# Debian 13's emulator, which is statically linked. That of Debian 12 aborts when a process with threads forks.
debian_qemu() (
    private_apt "$1/apt" trixie "$(dpkg --print-architecture)"
    cd "$1"
    apt-get download qemu-user
    dpkg-deb --fsys-tarfile qemu-user_*.deb | tar --extract --strip-components=3 ./usr/bin/qemu-aarch64
)

# debian_php FOLDER SUITE ARCH: unpacks Debian's PHP into FOLDER/root, and writes scripts that run it from there.
debian_php() (
    local folder=$1 root=$1/root
    private_apt "$folder/apt" "$2" "$3"
    apt-get install --yes --download-only --no-install-recommends php-cli php-fpm php-mysql php-pgsql
    cd "$folder/apt/var/cache/apt/archives"
    local cli=(php[0-9]*-cli_*.deb)
    local version=${cli[0]%%-cli_*}
    version=${version#php}
    apt-get download "php$version-dev"
    for package in *.deb; do
        dpkg-deb --extract "$package" "$root"
    done

    # The scripts name the emulator and the loader, so the kernel needs no binfmt entry. With --argv0, PHP_BINARY is the script.
    local triplet loader emulator= extensions
    triplet=$(dpkg-architecture --host-arch "$3" --query DEB_HOST_MULTIARCH)
    loader=$(find "$root" -type f -name 'ld-linux-*.so.*')
    [ "$3" = "$(dpkg --print-architecture)" ] || emulator="'$WORK/qemu/qemu-${triplet%%-*}'"
    extensions=$root$("$root/usr/bin/php-config$version" --extension-dir)
    local run="PHP_INI_SCAN_DIR=\${PHP_INI_SCAN_DIR-} exec $emulator '$loader' --argv0 \"\$0\""
    run+=" --library-path '$root/lib/$triplet:$root/usr/lib/$triplet'"
    script "$folder/bin/php" "$run '$root/usr/bin/php$version' -d 'extension_dir=$extensions' \"\$@\""
    script "$folder/sbin/php-fpm" "$run '$root/usr/sbin/php-fpm$version' -d 'extension_dir=$extensions' \"\$@\""
    script "$folder/bin/php-config" "'$root/usr/bin/php-config$version' \"\$@\" | sed -E 's,(^|-I)/usr,\\1$root/usr,g'"
)

# debian_openssl FOLDER SUITE ARCH: that Debian's OpenSSL, laid out as OPENSSL_DIR wants it.
debian_openssl() (
    local triplet
    triplet=$(dpkg-architecture --host-arch "$3" --query DEB_HOST_MULTIARCH)
    private_apt "$1/apt" "$2" "$3"
    cd "$1"
    apt-get download libssl-dev "$(apt-cache depends libssl-dev | awk '/Depends: libssl/ { print $2 }')"
    for package in *.deb; do
        dpkg-deb --extract "$package" root
    done
    mkdir include lib
    cp --recursive root/usr/include/{,"$triplet"/}openssl include
    cp --archive root/usr/lib/"$triplet"/lib{ssl,crypto}.so* lib
)

# musl_openssl FOLDER: builds the OpenSSL of Debian 13's source package, without what needs Linux's own headers.
musl_openssl() (
    private_apt "$1/apt" trixie "$(dpkg --print-architecture)"
    cd "$1"
    apt-get source --download-only openssl
    mkdir source
    tar --extract --strip-components=1 --directory source --file openssl_*.orig.tar.?z
    cd source
    CC=musl-gcc ./Configure linux-x86_64 --prefix="$1" --libdir=lib --openssldir=/usr/lib/ssl -O0 \
        no-{afalgeng,apps,async,docs,secure-memory,shared,tests}
    make --jobs="$(nproc)" build_libs
    make install_dev
)

php_source() (
    private_apt "$1/apt" trixie "$(dpkg --print-architecture)"
    cd "$1"
    apt-get source --download-only php8.4
    tar --extract --strip-components=1 --file php8.4_*.orig.tar.?z
)

# compile_php FOLDER OPTION...: builds the PHP of Debian 13's source package, with what the tests need and no more.
compile_php() (
    local folder=$1
    shift
    mkdir -p "$folder/objects"
    cd "$folder/objects"
    CFLAGS=-O0 "$WORK/php-source/configure" --prefix="$folder" --disable-{all,cgi,phpdbg} \
        --enable-{ctype,filter,pcntl,posix,session,tokenizer} "$@"
    make --jobs="$(nproc)"
    make install
)

# own_php NAME OPTION...: a PHP in $WORK/NAME, of a kind that neither Debian nor conda-forge has built.
own_php() {
    local folder=$WORK/$1
    shift
    once "$WORK/php-source" php_source "$WORK/php-source"
    once "$folder" compile_php "$folder" "$@"
}
