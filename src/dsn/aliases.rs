//! How frameworks, other clients and hosting providers spell what we spell otherwise.

/// Each row has our name, and then the others with spaces between them.
type Aliases = [(&'static str, &'static str)];

const SCHEMES: &Aliases = &[
    ("shm", "semaphore"),
    ("memory", "in-memory"),
    ("flock", ""),
    ("redis", "valkey tcp"),
    ("rediss", "valkeys tls ssl"),
    ("redis+unix", "valkey+unix unix"),
    ("redis+sentinel", "valkey+sentinel"),
    ("rediss+sentinel", "valkeys+sentinel"),
    ("redis+cluster", "valkey+cluster"),
    ("rediss+cluster", "valkeys+cluster"),
    ("mysql", "mysql2 mysqli mariadb pdo-mysql pdo_mysql"),
    ("postgresql", "postgres pgsql pdo-pgsql pdo_pgsql"),
];

/// Symfony's stores that have no back end here.
pub const FOREIGN_SCHEMES: &str = "memcached mongodb null oci sqlite sqlite3 sqlsrv";

const OPTIONS: &Aliases = &[
    ("user", "username auth[user]"),
    ("password", "pass auth[pass]"),
    ("auth", "auth[] auth[0] auth[1]"),
    ("db", "database dbindex dbname"),
    ("socket", "unix_socket path socketpath"),
    ("timeout", "connect_timeout socket_connect_timeout"),
    ("cluster", "redis_cluster"),
    ("sentinel", "redis_sentinel sentinel_master service"),
    ("sentinel_user", "sentinel_username"),
    ("tls", "ssl"),
    ("sslmode", "ssl_mode"),
    ("ca", "cafile sslrootcert ssl_ca sslca ssl_ca_certs"),
    ("capath", "ssl_capath"),
    ("passphrase", "sslpassword"),
    ("cert", "local_cert sslcert ssl_cert"),
    ("key", "local_pk sslkey ssl_key"),
    ("verify_peer", "ssl_verify_server_cert sslverify"),
    ("verify_peer_name", "ssl_check_hostname"),
];

/// Options whose values are spelt otherwise too. Each row has our option, our value, and the others' `name=value`, in
/// lower case and without spaces. They are those of Prisma, of Node's mysql2 and pg, and of Python's redis.
const VALUES: [(&str, &str, &str); 3] = [
    (
        "verify_peer",
        "1",
        r#"sslaccept=strict tls={"rejectunauthorized":true} ssl_cert_reqs=required ssl_cert_reqs=cert_required"#,
    ),
    (
        "verify_peer",
        "0",
        r#"sslaccept=accept_invalid_certs tls={"rejectunauthorized":false} ssl_cert_reqs=none ssl_cert_reqs=cert_none"#,
    ),
    ("sslmode", "require", "sslmode=no-verify"),
];

/// The options of PHP's TLS streams stand in one of these arrays, as in `ssl[cafile]`.
const STREAM_ARRAYS: [&str; 3] = ["ssl[", "stream[", "context[stream]["];

/// Options that change neither where the locks are nor who is trusted with them.
const IGNORED_FOR_REDIS: &str = "alias async_connect cache class client_info cluster_command_timeout compression \
    compression_level conn_uid decode_responses failover family health_check_interval lazy max_retries name \
    persistent persistent_id protocol read_timeout read_write_timeout replication retry_interval retry_on_timeout \
    role scan serializer socket_keepalive socket_timeout tcp_keepalive tcp_nodelay weight";
const IGNORED_FOR_SQL: &str = "advisory_locks application_name cachemetadata charset checkout_timeout \
    client_encoding collation conn_max_age connection_limit currentschema default_dbname encoding engine \
    fallback_application_name interpolateparams isolation_level keepalives keepalives_count keepalives_idle \
    keepalives_interval max_connection_lifetime max_idle_connection_lifetime options parsetime persistent pgbouncer \
    pool pool_max_conns pool_mode pool_timeout prefix prefix_indexes prepared_statements quoteidentifiers \
    reaping_frequency reconnect schema search_path server_version serverversion socket_timeout sslcompression \
    sslnegotiation sslsni statement_cache_size statement_timeout sticky strict supa synchronous_commit \
    target_session_attrs tcp_user_timeout timezone uselibpqcompat workaround";
const IGNORED_FOR_TLS: &str =
    "capture_peer_cert capture_peer_cert_chain ciphers disable_compression sni_enabled ssl_cipher";

/// Options that it would be wrong to ignore: what to do instead, and their names.
const REFUSED: &Aliases = &[
    ("give the prefix to the constructor or in slock.prefix", "prefix"),
    ("convert it to PEM, and name that in cert and key", "sslidentity"),
    ("SLock checks no revocation lists, so leave it out", "sslcrl sslcrldir ssl_crl ssl_crlpath"),
    ("write the connection's details in the DSN itself", "passfile hostaddr"),
];

pub fn has(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

fn look_up(table: &Aliases, name: &str) -> Option<&'static str> {
    table.iter().find(|(ours, others)| *ours == name || has(others, name)).map(|&(ours, _)| ours)
}

pub fn scheme(written: &str) -> Option<&'static str> {
    let written = written.to_ascii_lowercase();
    // Symfony adds this to any of Doctrine's schemes.
    match written.strip_suffix("+advisory") {
        Some(base) => look_up(SCHEMES, base).filter(|ours| ["mysql", "postgresql"].contains(ours)),
        None => look_up(SCHEMES, &written),
    }
}

pub fn schemes() -> Vec<&'static str> {
    SCHEMES.iter().map(|&(ours, _)| ours).collect()
}

/// Our name for an option, or else its own in lower case.
pub fn option(written: &str) -> String {
    let name = written.to_ascii_lowercase().replace('-', "_");
    // An option may be an array itself, as in `ssl[peer_fingerprint][sha256]`.
    let inner = STREAM_ARRAYS.iter().find_map(|array| name.strip_prefix(array)?.split_once(']'));
    let name = inner.map(|(option, key)| format!("{option}{key}")).unwrap_or(name);
    look_up(OPTIONS, &name).map_or(name, str::to_owned)
}

/// Our option and value for a pair that others spell otherwise. `name` is what `option` returns.
pub fn option_and_value(name: &str, value: &str) -> Option<(&'static str, &'static str)> {
    let pair = format!("{name}={}", value.to_ascii_lowercase().replace(' ', ""));
    VALUES.iter().find(|(_, _, others)| has(others, &pair)).map(|&(name, value, _)| (name, value))
}

pub fn is_ignored(scheme: &str, option: &str) -> bool {
    let own = match scheme {
        "mysql" | "postgresql" => IGNORED_FOR_SQL,
        _ if scheme.starts_with("redis") => IGNORED_FOR_REDIS,
        _ => return false,
    };
    has(own, option) || has(IGNORED_FOR_TLS, option)
}

pub fn instead_of(option: &str) -> Option<&'static str> {
    look_up(REFUSED, option)
}
