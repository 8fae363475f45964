//! The server's side of RESP2 and RESP3.

use std::io::Write;

pub type Bytes = Vec<u8>;
/// A command's name, in capitals, and its arguments.
pub type Command = Vec<Bytes>;

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Nil,
    Int(i64),
    Double(f64),
    Bulk(Bytes),
    Status(String),
    Error(String),
    Array(Vec<Reply>),
    Set(Vec<Reply>),
    /// Keys and values in turn.
    Map(Vec<Reply>),
    /// Members and scores in turn.
    Scored(Vec<Reply>),
    Push(Vec<Reply>),
    /// `SUBSCRIBE` answers once for each channel.
    Several(Vec<Reply>),
}

impl Reply {
    pub fn ok() -> Self {
        Self::Status("OK".into())
    }

    pub fn bulk(bytes: impl AsRef<[u8]>) -> Self {
        Self::Bulk(bytes.as_ref().to_vec())
    }

    pub fn count(count: usize) -> Self {
        Self::Int(count as i64)
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self::Error(text.into())
    }

    pub fn unknown(command: &[Bytes]) -> Self {
        Self::Error(format!("ERR unknown command '{}'", text(&command[0])))
    }

    pub fn write(&self, is_resp3: bool, output: &mut Bytes) {
        let mut list = |kind: char, length: usize, items: &[Self]| {
            let _ = write!(output, "{}{length}\r\n", if is_resp3 { kind } else { '*' });
            items.iter().for_each(|item| item.write(is_resp3, output));
        };
        match self {
            Self::Map(items) if is_resp3 => list('%', items.len() / 2, items),
            Self::Scored(items) if is_resp3 => {
                let pairs: Vec<_> = items.chunks(2).map(|pair| Self::Array(pair.to_vec())).collect();
                list('*', pairs.len(), &pairs);
            }
            Self::Array(items) | Self::Map(items) | Self::Scored(items) => list('*', items.len(), items),
            Self::Set(items) => list('~', items.len(), items),
            Self::Push(items) => list('>', items.len(), items),
            Self::Several(replies) => replies.iter().for_each(|reply| reply.write(is_resp3, output)),
            Self::Nil => output.extend(if is_resp3 { &b"_\r\n"[..] } else { b"$-1\r\n" }),
            Self::Int(number) => _ = write!(output, ":{number}\r\n"),
            Self::Double(number) if is_resp3 => _ = write!(output, ",{number}\r\n"),
            Self::Double(number) => Self::bulk(number.to_string()).write(false, output),
            Self::Status(text) => _ = write!(output, "+{text}\r\n"),
            Self::Error(text) => _ = write!(output, "-{}\r\n", text.replace(['\r', '\n'], " ")),
            Self::Bulk(bytes) => {
                let _ = write!(output, "${}\r\n", bytes.len());
                output.extend(bytes);
                output.extend(b"\r\n");
            }
        }
    }
}

/// The first command and its length, if all of it is there.
pub fn read_command(input: &[u8]) -> Option<(Command, usize)> {
    let mut rest = input;
    let mut command = Command::new();
    for _ in 0..read_length(&mut rest, b'*')? {
        let length = read_length(&mut rest, b'$')?;
        command.push(rest.get(..length)?.to_vec());
        rest = rest.get(length + 2..)?;
    }
    command[0].make_ascii_uppercase();
    Some((command, input.len() - rest.len()))
}

fn read_length(input: &mut &[u8], kind: u8) -> Option<usize> {
    let end = input.iter().position(|&byte| byte == b'\n')?;
    assert_eq!(input[0], kind, "the client doesn't speak RESP");
    let length = input[1..end - 1].iter().fold(0, |length, digit| 10 * length + usize::from(digit - b'0'));
    *input = &input[end + 1..];
    Some(length)
}

pub fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or("?")
}

/// Whether the argument at this position is the given keyword.
pub fn has_word(command: &[Bytes], at: usize, word: &str) -> bool {
    command.get(at).is_some_and(|argument| argument.eq_ignore_ascii_case(word.as_bytes()))
}
