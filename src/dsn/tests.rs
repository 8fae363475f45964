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
        ("redis://h?DB=3", "redis://h:6379/3"),
        ("redis+unix://:secret@/run/my%20redis.sock", "redis+unix:///run/my redis.sock"),
        ("redis+sentinel://b, a:1/main/4", "redis+sentinel://a:1,b:26379/main/4"),
        ("rediss+cluster://b,a,", "rediss+cluster://a:6379,b:6379"),
        ("redis://b,  redis://a\tredis://c", "redis://a:6379 redis://b:6379 redis://c:6379"),
        ("flock:///var/lock/app/", "flock:///var/lock/app"),
        ("mysql://root@db/shop", "mysql://db:3306"),
    ] {
        assert_eq!(shown(typed), clean);
    }
}

#[test]
fn a_mistake_is_named() {
    for (typed, complaint) in [
        ("memcached://h", "\"memcached\""),
        ("redis://h?timeot=1", "\"timeot\""),
        ("redis://h?ca=/ca.pem", "\"ca\""),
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
    ] {
        assert!(shown(typed).contains(complaint), "{typed}: {}", shown(typed));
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
            assert_eq!(ini::first_cut(file.as_bytes()), harmful.filter(|_| counts), "{file}");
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
        scheme in "redis|rediss|mysql|redis\\+sentinel|redis\\+cluster",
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
