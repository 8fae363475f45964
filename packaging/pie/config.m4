dnl Lets phpize, and so PIE, build the extension: cargo does the work, in Makefile.frag.

PHP_ARG_ENABLE([slock], [whether to enable SLock], [AS_HELP_STRING([--enable-slock], [Enable SLock])], [yes])

if test "$PHP_SLOCK" != "no"; then
  AC_PATH_PROG([CARGO], [cargo])
  if test -z "$CARGO"; then
    AC_MSG_ERROR([SLock needs Rust, and cargo is not on PATH. Get it from https://rustup.rs])
  fi
  SLOCK_PHP_CONFIG=$(command -v "$PHP_CONFIG")
  PHP_SUBST([CARGO])
  PHP_SUBST([SLOCK_PHP_CONFIG])
  PHP_MODULES="$PHP_MODULES \$(phplibdir)/slock.so"
  PHP_ADD_MAKEFILE_FRAGMENT([$abs_srcdir/Makefile.frag], [$abs_srcdir], [.])
fi
