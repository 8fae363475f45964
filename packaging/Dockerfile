# Builds one of PIE's archives, for this machine's architecture. From the root of the checkout:
#   docker build -f packaging/Dockerfile --build-arg PHP=8.4 --build-arg SAPI=zts --build-arg LIBC=musl --output build/dist .
ARG PHP=8.4
# cli, or zts for a thread-safe PHP.
ARG SAPI=cli
ARG LIBC=glibc

FROM php:${PHP}-${SAPI}-alpine AS php-musl
RUN apk add --no-cache binutils coreutils libgcc tar

FROM php-musl AS tools-musl
RUN apk add --no-cache clang-dev gcc musl-dev openssl-dev pkgconf

FROM php:${PHP}-${SAPI}-bookworm AS php-glibc
ENV OLDEST_GLIBC=2.28

FROM php-glibc AS headers
RUN apt-get update && apt-get install --yes --no-install-recommends libssl-dev
RUN triplet=$(gcc -print-multiarch) && mkdir -p /sdk/include /sdk/lib \
    && cp -R /usr/include/openssl "/usr/include/$triplet/openssl" /sdk/include \
    && cp -a "/usr/lib/$triplet"/libssl.so* "/usr/lib/$triplet"/libcrypto.so* /sdk/lib \
    && php -i > /sdk/phpinfo

# A library needs the glibc that it was linked with, and this is the oldest that a distribution still supports.
# PHP and OpenSSL 3.0 can't run here, and needn't: the build reads only their headers, their symbols and `php -i`.
FROM almalinux:8 AS tools-glibc
RUN dnf install --assumeyes clang-devel gcc
COPY --from=headers /sdk /sdk
COPY --from=headers /usr/local/include/php /usr/local/include/php
COPY --from=headers /usr/local/bin/php-config /usr/local/bin/
RUN printf '#!/bin/sh\ncat /sdk/phpinfo\n' > /usr/local/bin/php && chmod +x /usr/local/bin/php
ENV OPENSSL_DIR=/sdk PHP=/usr/local/bin/php PHP_CONFIG=/usr/local/bin/php-config

FROM tools-${LIBC} AS build
ENV PATH=/root/.cargo/bin:$PATH
RUN curl --proto =https --silent --show-error --fail --output /rustup.sh https://sh.rustup.rs && sh /rustup.sh -y --profile minimal
WORKDIR /slock
COPY .cargo .cargo
COPY Cargo.toml Cargo.lock build.rs ./
COPY src src
RUN cargo build --release --locked

FROM php-${LIBC} AS pack
COPY Cargo.toml LICENSE /slock/
COPY packaging/archive /slock/packaging/
COPY --from=build /slock/target/release/libslock.so /
RUN /slock/packaging/archive /libslock.so /dist

FROM scratch
COPY --from=pack /dist /
