//! Reads RESP2 and RESP3. The redis crate's parser takes a third of all the time that a lock needs on the client.

use super::failure::Failure;
use redis::{PushKind, Value};

/// No reply of ours nests this deep.
const DEEPEST: usize = 16;

pub enum Stop {
    /// More bytes must come first.
    Incomplete,
    Malformed,
}

/// Takes one reply or push off the front of `input`. An error reply is the inner error.
pub fn read(input: &mut &[u8]) -> Result<Result<Value, Failure>, Stop> {
    let mut rest = *input;
    let reply = if rest.first() == Some(&b'-') {
        Err(Failure::refusal(&String::from_utf8_lossy(&line(&mut rest)?[1..])))
    } else {
        // A long list comes in many pieces, and copying what has come of it each time would take quadratic time.
        if rest.len() > 4096 {
            value(&mut { rest }, DEEPEST, false)?;
        }
        Ok(value(&mut rest, DEEPEST, true)?)
    };
    *input = rest;
    Ok(reply)
}

fn line<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], Stop> {
    let end = input.iter().position(|&byte| byte == b'\n').ok_or(Stop::Incomplete)?;
    let line = input[..end].strip_suffix(b"\r").ok_or(Stop::Malformed)?;
    *input = &input[end + 1..];
    Ok(line)
}

/// Without `copy`, strings come out empty. A map comes out as the list of its keys and values, as in RESP2.
fn value(input: &mut &[u8], depth: usize, copy: bool) -> Result<Value, Stop> {
    let (&kind, text) = line(input)?.split_first().ok_or(Stop::Malformed)?;
    let number = || str::from_utf8(text).ok().and_then(|text| text.parse::<i64>().ok()).ok_or(Stop::Malformed);
    let string = |bytes: &[u8]| Value::BulkString(if copy { bytes.to_vec() } else { Vec::new() });
    Ok(match kind {
        b'+' if text == b"OK" => Value::Okay,
        b'+' | b'-' | b',' | b'(' => string(text),
        b':' => Value::Int(number()?),
        b'#' => Value::Int((text == b"t").into()),
        b'_' => Value::Nil,
        b'$' | b'*' if text == b"-1" => Value::Nil,
        b'$' | b'=' => {
            let len = usize::try_from(number()?).map_err(|_| Stop::Malformed)?;
            let bytes = &input.split_off(..len + 2).ok_or(Stop::Incomplete)?[..len];
            // A verbatim string starts with its format.
            string(if kind == b'=' { bytes.get(4..).unwrap_or_default() } else { bytes })
        }
        b'*' | b'~' | b'%' | b'>' if depth > 0 => {
            let count = number()?.saturating_mul(if kind == b'%' { 2 } else { 1 });
            let mut items = (0..count).map(|_| value(input, depth - 1, copy)).collect::<Result<Vec<_>, _>>()?;
            if kind == b'>' && matches!(items.first(), Some(Value::BulkString(first)) if first == b"message") {
                items.remove(0);
                return Ok(Value::Push { kind: PushKind::Message, data: items });
            }
            Value::Array(items)
        }
        _ => return Err(Stop::Malformed),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn encode(value: &Value) -> Vec<u8> {
        match value {
            Value::Int(number) => format!(":{number}\r\n").into(),
            Value::BulkString(bytes) => [format!("${}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat(),
            Value::Array(items) => {
                format!("*{}\r\n", items.len()).bytes().chain(items.iter().flat_map(encode)).collect()
            }
            _ => b"_\r\n".to_vec(),
        }
    }

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Nil),
            any::<i64>().prop_map(Value::Int),
            any::<Vec<u8>>().prop_map(Value::BulkString)
        ];
        leaf.prop_recursive(3, 20, 5, |inner| proptest::collection::vec(inner, 0..5).prop_map(Value::Array))
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn it_agrees_with_the_redis_crate_and_waits_for_the_last_byte(value in values()) {
            let bytes = encode(&value);
            let mut input = &[&bytes[..], b":1"].concat()[..];
            prop_assert_eq!(read(&mut input).ok().and_then(Result::ok), redis::parse_redis_value(&bytes).ok());
            prop_assert_eq!(input, b":1");
            prop_assert!((0..bytes.len()).all(|len| matches!(read(&mut &bytes[..len]), Err(Stop::Incomplete))));
        }

        #[test]
        fn nonsense_never_panics(text in "([-+:$*%>=_#][-0-9a]{0,20}\r?\n){0,30}") {
            let mut input = text.as_bytes();
            prop_assert!(read(&mut input).is_ok() == (input.len() < text.len()));
        }
    }
}
