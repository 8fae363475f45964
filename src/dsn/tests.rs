use super::*;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;

fn shown(text: &str) -> String {
    Dsn::parse(text).map_or_else(|error| error.cause().to_owned(), |dsn| dsn.to_string())
}

#[test]
fn dsns_as_people_type_them_mean_the_same_as_clean_ones() {
    for (typed, clean) in [
        (" SHM:// ", "shm://"),
        ("shm:///", "shm://"),
        ("shm://app/", "shm://app"),
        ("shm:///dev/shm//slock.app", "shm://app"),
        ("Redis://Cache.Internal/\n", "redis://cache.internal:6379"),
        ("redis://[0:0::1]:7000/2/", "redis://[::1]:7000/2"),
        ("redis://h/2?db=02&db=02&grace=0", "redis://h:6379/2"),
        ("redis://ann:x@h?user=ann&password=x&", "redis://h:6379"),
        ("redis+unix:///run/r.sock?db=2", "redis+unix:///run/r.sock?db=2"),
        ("redis+unix://:secret@/run/redis@main.sock", "redis+unix:///run/redis%40main.sock"),
        ("redis://h?DB=3", "redis://h:6379/3"),
        ("redis+unix://:secret@/run/my%20redis.sock", "redis+unix:///run/my%20redis.sock"),
        ("redis+sentinel://b, a:1/main/4", "redis+sentinel://a:1,b:26379/main/4"),
        ("rediss+cluster://b,a,", "rediss+cluster://a:6379,b:6379"),
        ("redis://b,  redis://a\tredis://c", "redis://a:6379 redis://b:6379 redis://c:6379"),
        ("flock:///var/lock/app/", "flock:///var/lock/app"),
        ("mysql://root@db/shop", "mysql://db:3306"),
        ("mysql://a%3Ab:pass=@db?socket=/cloudsql/auth:eu:db", "mysql://db:3306?socket=/cloudsql/auth:eu:db"),
        ("flock:///srv/auth/@/env=prod", "flock:///srv/auth/%40/env=prod"),
    ] {
        assert_eq!(shown(typed), clean);
    }
}

#[test]
fn other_libraries_dsns_equal_clean_ones_in_every_part() {
    let rows = include_str!("spellings.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut clean = "";
    for row in rows {
        let parse = |text| Dsn::parse(text).unwrap_or_else(|error| panic!("{text}: {}", error.cause()));
        match row.strip_prefix("    ") {
            Some(theirs) => assert!(parse(theirs) == parse(clean), "{theirs} is {}, not {clean}", shown(theirs)),
            None => clean = row,
        }
    }
}

#[test]
fn tls_verifies_all_that_the_dsn_does_not_waive() {
    use tls::Verify::{Authority, Name, NameUnlessGenerated, Nothing};
    for (text, verify_and_optional) in [
        ("redis://h", None),
        ("rediss://h", Some((Name, false))),
        ("rediss://h?ssl[allow_self_signed]=1", Some((Name, false))),
        ("rediss://h?verify_peer_name=0", Some((Authority, false))),
        ("rediss://h?verify_peer=0", Some((Nothing, false))),
        ("mysql://h", None),
        ("postgres://h?sslmode=prefer&peer_fingerprint=00112233445566778899aabbccddeeff", Some((Nothing, false))),
        ("postgres://h?sslmode=require&capath=/cas", Some((Authority, false))),
        ("mysql://h?ssl=true", Some((Name, false))),
        ("mysql://h?ca=/ca", Some((NameUnlessGenerated, false))),
        ("mysql://h?ca=/ca&peer_name=db", Some((Name, false))),
        ("mysql://h?ca=/ca&socket=/s", None),
        ("mysql://h?ssl-mode=PREFERRED", Some((Nothing, true))),
        ("mysql://h?ssl-mode=REQUIRED", Some((Nothing, false))),
        ("postgres://h", Some((Nothing, true))),
        ("postgres://h?sslmode=disable&sslrootcert=/ca", None),
        ("postgres://h?sslrootcert=/ca", Some((Name, false))),
        ("postgres://h?sslmode=require&sslrootcert=/ca", Some((Authority, false))),
        ("postgres://h?sslmode=prefer&sslrootcert=system", Some((Name, false))),
        ("postgres://h?sslmode=require&channel_binding=require", Some((Name, false))),
    ] {
        let (Ok(Dsn::Redis(Redis { tls, .. }))
        | Ok(Dsn::MySql(SqlDsn { tls, .. }) | Dsn::PostgreSql(SqlDsn { tls, .. }))) = Dsn::parse(text)
        else {
            panic!("{text}: {}", shown(text))
        };
        assert_eq!(tls.map(|tls| (tls.verify, tls.optional)), verify_and_optional, "{text}");
    }
}

#[test]
fn a_mistake_is_named() {
    for (typed, complaint) in [
        ("memcached://h", "\"memcached\""),
        ("redis://h?timeot=1", "\"timeot\""),
        ("redis://h?ca=/ca.pem", "rediss://"),
        ("redis://h:99999", "port"),
        ("redis://h/first", "database"),
        ("redis://a,b", "several hosts"),
        ("redis://a redis://A:6379/1", "listed twice"),
        ("redis://a shm://", "each must name one Redis"),
        ("redis+sentinel://h", "master"),
        ("flock://var/lock", "three slashes"),
        ("redis://h?db", "db has no value"),
        ("redis://h?db=", "double quotes"),
        ("rediss://h?ca", "ca has no value"),
        ("mysql://root@h?socket", "socket has no value"),
        ("redis://h/1?db=2", "(db) twice"),
        ("redis://h?db=1&DB=2", "db twice"),
        ("redis://h?timeout=1&timeout=2", "timeout twice"),
        ("mysql://ann@h?user=bob", "user twice"),
        ("redis://:a@h?password=b", "password twice"),
        ("redis://h?password=a&b", "%26"),
        ("redis://h?grace=-1", "grace is in seconds"),
        ("mysql://h/run/mysqld.sock", "?socket="),
        ("redis://ann:", "double quotes"),
        ("redis://h;db=1", "HOST:PORT"),
        ("0", "double quotes"),
        ("localhost:6379", "SCHEME://"),
        ("unix://:a@/b@/run/r.sock", "percent-encode"),
        ("redis:6379", "SCHEME://"),
        ("sqlite::memory:", "\"sqlite\""),
        ("null", "\"null\""),
        ("redis:?host[a]&host[b]", "redis_cluster=1"),
        ("redis:?host[a]&host[/run/r.sock:]", "several hosts"),
        ("redis:?host[a]&redis_cluster=1&redis_sentinel=main", "cluster and for Sentinel"),
        ("redis://h/2?dbindex=3", "(db) twice"),
        ("redis://h:1?port=2", "port twice"),
        ("redis://h?prefix=app:", "slock.prefix"),
        ("redis://h?timeout=1parsec", "250ms"),
        ("redis://h?serverVersion=7", "\"serverVersion\""),
        ("redis://ann:@h", "no password"),
        ("tcp://h?auth[]=a&auth[]=b&auth[]=c", "a user and a password"),
        ("rediss:///run/r.sock", "no TLS"),
        ("rediss://h?sslmode=disable", "TLS twice"),
        ("rediss://h?ssl[verify_peer]=maybe", "one of 1, 0"),
        ("rediss://h?ssl[peer_fingerprint]=ab", "digest in hex"),
        ("rediss://h?ssl[peer_fingerprint][sha1]=00112233445566778899aabbccddeeff", "40 hex digits"),
        (
            "mysql://h?sslmode=disable&peer_fingerprint=00112233445566778899aabbccddeeff",
            "peer_fingerprint asks for more",
        ),
        ("postgres://h?channel_binding=require&allow_self_signed=1", "more than allow_self_signed=1"),
        ("rediss://h?verify_peer=0&verify_peer_name=1", "verify_peer_name=1 asks for more than verify_peer=0"),
        ("rediss://h?sslmode=verify-ca&peer_name=n", "peer_name asks for more than sslmode=verify-ca"),
        ("rediss://h?verify_peer_name=0&peer_name=n", "peer_name asks for more than verify_peer_name=0"),
        ("mysql://h?verify_peer=0&peer_name=n", "peer_name asks for more than verify_peer=0"),
        ("mysql://h?ssl-mode=DISABLED&verify_peer=1", "verify_peer=1 asks for more than sslmode=disable"),
        ("mysql://h?tls=1&ssl-mode=PREFERRED", "tls=1 asks for more than sslmode=prefer"),
        ("postgres://h?tls=0&verify_peer=1&ca=/ca", "verify_peer=1 asks for more than tls=0"),
        ("postgres://h?sslmode=disable&channel_binding=require", "binding=require asks for more than sslmode=disable"),
        ("postgres://h?verify_peer=0&channel_binding=require", "binding=require asks for more than verify_peer=0"),
        ("postgres://h?sslmode=verify-ca&sslrootcert=system", "system asks for more than sslmode=verify-ca"),
        ("rediss://h?key=/k.pem", "needs the option cert"),
        ("mysql://h?ssl-mode=strict", "verify-full"),
        ("mysql://h?sslmode=verify-full&verify_peer=0", "verify-full asks for more than verify_peer=0"),
        ("mysql://h?sslmode=verify-ca&verify_peer=1", "verify_peer) twice"),
        ("mysql://a?host=b", "host twice"),
        ("mysql:dbname=shop", "HOST"),
        ("postgres://a,b/shop", "Name the primary"),
        ("postgres://h/shop?sslcrl=/crl.pem", "revocation"),
        ("postgres://h/shop?gssencmode=require", "gssencmode"),
        ("redis+advisory://h", "\"redis+advisory\""),
        ("mysql://h?single_node=maybe", "single_node is one of 1, 0"),
        ("mysql://h?sslaccept=strict&ssl-mode=DISABLED", "asks for more than sslmode=disable"),
        ("mysql://h?sslidentity=/client.p12", "PEM"),
        ("pgsql:host=h password='a", "malformed"),
    ] {
        assert!(shown(typed).contains(complaint), "{typed}: {}", shown(typed));
    }
}

#[test]
fn a_misplaced_password_is_refused_and_not_shown() {
    for (typed, complaint) in [
        ("postgresql://u@h/db&password=SECRET", "inside its path"),
        ("postgresql://u@h/db;PWD:SECRET", "inside its path"),
        ("postgresql://u@%2Frun&password=SECRET/db", "inside its host"),
        ("postgresql://h/db?user=u;password=SECRET", "another option's value"),
        ("postgresql://u%3ASECRET@h", "%3A"),
        ("mysql://u%3ASECRET@h", "%3A"),
        ("mysql://u;password=SECRET@h", "the user's name"),
        ("pgsql:host=h;user=u;dbname=db,password=SECRET", "another option's value"),
        ("mysql:host=h;dbname=db password = SECRET", "another option's value"),
        ("unix:///r.sock&auth=SECRET", "inside its path"),
        ("unix:///r.sock&auth[]=SECRET", "inside its path"),
        ("redis+unix:///:SECRET@/r.sock", "malformed"),
        ("redis+unix:///SECRET@/r.sock", "malformed"),
        ("unix:///r.sock;redis://:SECRET@h", "inside its path"),
        ("flock:///run/a;redis://:SECRET@h", "inside its path"),
        ("redis+sentinel://h/main&sentinel_password=SECRET", "inside its path"),
        ("rediss://h?ca=/ca.pem;password=SECRET", "another option's value"),
        ("redis://h?password%3DSECRET", "an option's name"),
        ("redis://h?password:SECRET", "lacks its ="),
        ("redis://h?passwordSECRET", "lacks its ="),
        ("redis://h?password:SECRET==", "\"password\""),
        ("redis://h?pasword%3DSECRET", "\"pasword\""),
    ] {
        let shown = shown(typed);
        assert!(shown.contains(complaint) && !shown.to_uppercase().contains("SECRET"), "{typed}: {shown}");
    }
}

#[test]
fn only_what_php_ini_would_change_is_harmful() {
    for (written, harmful) in [
        ("redis://a redis://[::1]:7000/2 ; the shop's", None),
        (r#""redis://:a;b\"@h?db=1&timeout=2";comment"#, None),
        (r#"'redis://h?db=1'"#, None),
        (r#"redis://${HOST:-a}"?db=1""#, None),
        (r#" "redis://a?db=1"#, None),
        ("redis://a;redis://b", Some(';')),
        ("redis://ann:12=x@h", Some('=')),
        ("flock:///run/a~b", Some('~')),
        ("shm://a!b", Some('!')),
        ("redis://:a|b@h", Some('|')),
        ("redis://:a'b@h", Some('\'')),
        (r#"redis://:a"b@h"#, Some('"')),
        (r#""redis://h"?db=1"#, Some('=')),
    ] {
        for (name, counts) in [("slock.dsn ", true), (" php_value[slock.dsn]", true), (";slock.dsn", false)] {
            let file = format!("a = b;c\n{name}={written}\r\nd = (e)\n");
            assert_eq!(ini::first_cut(file.as_bytes()).map(|(_, cut)| cut), harmful.filter(|_| counts), "{file}");
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(5000))]

    #[test]
    fn an_escaped_password_arrives_whole(password in ".+", in_query: bool) {
        let escaped = utf8_percent_encode(&password, NON_ALPHANUMERIC);
        let text = if in_query { format!("redis://h?password={escaped}") } else { format!("redis://:{escaped}@h") };
        let Ok(Dsn::Redis(redis)) = Dsn::parse(&text) else { panic!("{text} is refused") };
        prop_assert_eq!(redis.login.password, Some(password));
    }

    #[test]
    fn an_unescaped_password_is_never_shown(
        scheme in "redis|rediss|tcp|mysql|postgres|redis\\+sentinel|redis\\+cluster",
        user in "(ann)?",
        password in "([0-9]{1,3}|[/?#@:%,=& ]){0,3}hunter([/?#@:%,=& c]){0,3}",
        tail in "(/0)?",
    ) {
        let text = format!("{scheme}://{user}:{password}@host{tail}");
        prop_assert!(!shown(&text).contains("hunter"), "{} shows as {}", text, shown(&text));
    }

    #[test]
    fn what_is_shown_parses_to_the_same_place(text in "(shm|flock|redis|redis\\+(unix|sentinel|cluster)|mysql)://[a-c0-9:/,\\[\\]]{0,12}") {
        if let Ok(dsn) = Dsn::parse(&text) {
            prop_assert_eq!(shown(&dsn.to_string()), dsn.to_string());
        }
    }
}
