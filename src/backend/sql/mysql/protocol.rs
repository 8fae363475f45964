//! MySQL's packets, queries and prepared statements. The `mysql` crate can only block, and `mysql_async` runs only on tokio.

use crate::backend::sql::failure::SqlFailure;
use crate::backend::sql::wire::Wire;
use crate::text::printable;
use mysql_common::constants::{ColumnType, Command};
use mysql_common::io::ParseBuf;
use smallvec::SmallVec;
use std::future::poll_fn;
use std::task::{Context, Poll};

/// Our statements and their replies are far shorter, so none is split into several packets.
pub const LONGEST_PACKET: usize = 1 << 20;
pub const OK: u8 = 0x00;
const NULL: u8 = 0xfb;
pub const EOF: u8 = 0xfe;
const ERROR: u8 = 0xff;

pub type MySqlRows = SmallVec<[MySqlRow; 1]>;
/// Its values as text.
pub type MySqlRow = SmallVec<[Option<MySqlBytes>; 2]>;
pub type MySqlBytes = SmallVec<[u8; 16]>;
pub type StatementId = [u8; 4];

pub enum MySqlFault {
    Server { code: u16, message: String },
    Other(SqlFailure),
}

impl From<SqlFailure> for MySqlFault {
    fn from(failure: SqlFailure) -> Self {
        Self::Other(failure)
    }
}

pub fn garbled() -> MySqlFault {
    SqlFailure::Closed("its answer is not in MySQL's protocol".to_owned()).into()
}

pub struct Packets {
    pub wire: Wire,
    /// Of the next packet. Both sides count, from 0 for each command.
    sequence: u8,
}

impl Packets {
    pub fn new(wire: Wire) -> Self {
        Self { wire, sequence: 0 }
    }

    pub fn send(&mut self, payload: &[u8]) {
        self.send_parts(payload, &[]);
    }

    pub fn send_command(&mut self, command: Command, arguments: &[&[u8]]) {
        self.sequence = 0;
        self.send_parts(&[command as u8], arguments);
    }

    fn send_parts(&mut self, first: &[u8], more: &[&[u8]]) {
        let parts = || [&first].into_iter().chain(more);
        let length = parts().map(|part| part.len()).sum::<usize>() as u32;
        self.wire.write(|output| {
            output.extend((length | u32::from(self.sequence) << 24).to_le_bytes());
            parts().for_each(|part| output.extend_from_slice(part));
        });
        self.sequence = self.sequence.wrapping_add(1);
    }

    /// Ready once `read` has all the packets that it wants. It starts again whenever more have come.
    pub fn poll_read<T>(
        &mut self,
        context: &Context,
        read: impl Fn(&mut Reader) -> Result<T, ReadStop>,
    ) -> Poll<Result<T, MySqlFault>> {
        let outcome = self.wire.poll_read(context, |input| {
            let mut reader = Reader { rest: input, sequence: self.sequence };
            let outcome = match read(&mut reader) {
                Err(ReadStop::Incomplete) => return None,
                Err(ReadStop::MySqlFault(fault)) => Err(fault),
                Ok(value) => Ok(value),
            };
            let used = input.len() - reader.rest.len();
            self.sequence = reader.sequence;
            input.drain(..used);
            Some(outcome)
        });
        outcome.map(|outcome| outcome?)
    }

    async fn read<T>(&mut self, read: impl Fn(&mut Reader) -> Result<T, ReadStop>) -> Result<T, MySqlFault> {
        poll_fn(|context| self.poll_read(context, &read)).await
    }

    pub async fn receive(&mut self) -> Result<Vec<u8>, MySqlFault> {
        self.read(|reader| Ok(reader.packet()?.to_vec())).await
    }

    pub async fn query(&mut self, sql: &str) -> Result<MySqlRows, MySqlFault> {
        self.send_command(Command::COM_QUERY, &[sql.as_bytes()]);
        self.read(|reader| reader.result(|_, packet| text_values(packet))).await
    }

    /// The statement must have one parameter and some columns.
    pub async fn prepare(&mut self, sql: &str) -> Result<StatementId, MySqlFault> {
        self.send_command(Command::COM_STMT_PREPARE, &[sql.as_bytes()]);
        self.read(|reader| {
            let id = *reader.packet()?[1..].first_chunk().ok_or_else(garbled)?;
            let _parameters_and_columns = (reader.types()?, reader.types()?);
            Ok(id)
        })
        .await
    }

    pub async fn execute(&mut self, statement: StatementId, name: &[u8]) -> Result<MySqlRows, MySqlFault> {
        // No cursor, one run, no NULL, and the parameter's type.
        const TERMS: [u8; 9] = [0, 1, 0, 0, 0, 0, 1, ColumnType::MYSQL_TYPE_VAR_STRING as u8, 0];
        debug_assert!(name.len() < NULL.into(), "its length must fit one byte");
        self.send_command(Command::COM_STMT_EXECUTE, &[&statement, &TERMS, &[name.len() as u8], name]);
        self.read(|reader| reader.result(binary_values)).await
    }
}

/// Walks through the packets that have come so far.
pub struct Reader<'a> {
    rest: &'a [u8],
    sequence: u8,
}

pub enum ReadStop {
    Incomplete,
    MySqlFault(MySqlFault),
}

impl From<MySqlFault> for ReadStop {
    fn from(fault: MySqlFault) -> Self {
        Self::MySqlFault(fault)
    }
}

impl<'a> Reader<'a> {
    /// The next packet, which is not empty and not an error.
    pub fn packet(&mut self) -> Result<&'a [u8], ReadStop> {
        let (&[low, middle, high, sequence], rest) = self.rest.split_first_chunk().ok_or(ReadStop::Incomplete)?;
        let length = u32::from_le_bytes([low, middle, high, 0]) as usize;
        if length == 0 || length > LONGEST_PACKET {
            return Err(garbled().into());
        }
        let (packet, rest) = rest.split_at_checked(length).ok_or(ReadStop::Incomplete)?;
        (self.rest, self.sequence) = (rest, sequence.wrapping_add(1));
        match *packet {
            [ERROR, low, high, b'#', _, _, _, _, _, ref message @ ..] | [ERROR, low, high, ref message @ ..] => {
                Err(MySqlFault::Server { code: u16::from_le_bytes([low, high]), message: printable(message) }.into())
            }
            _ => Ok(packet),
        }
    }

    fn result(&mut self, values: fn(&[u8], &[u8]) -> Option<MySqlRow>) -> Result<MySqlRows, ReadStop> {
        let mut rows = MySqlRows::new();
        if self.packet()?[0] == OK {
            return Ok(rows);
        }
        let types = self.types()?;
        loop {
            match self.packet()? {
                end if is_end(end) => return Ok(rows),
                packet => rows.push(values(&types, packet).ok_or_else(garbled)?),
            }
        }
    }

    /// Reads a list of descriptions of columns or parameters.
    fn types(&mut self) -> Result<MySqlBytes, ReadStop> {
        let mut types = MySqlBytes::new();
        loop {
            match self.packet()? {
                end if is_end(end) => return Ok(types),
                &[.., kind, _, _, _, _, _] => types.push(kind),
                _ => return Err(garbled().into()),
            }
        }
    }
}

fn is_end(packet: &[u8]) -> bool {
    packet[0] == EOF && packet.len() < 9
}

fn binary_values(types: &[u8], packet: &[u8]) -> Option<MySqlRow> {
    // After the header, a bit for each column that is NULL; the first two bits are unused.
    let mut rest = ParseBuf(&packet[1..]);
    let nulls = rest.checked_eat((types.len() + 2).div_ceil(8))?;
    let value = |(bit, &kind): (usize, &u8)| {
        let number = match ColumnType::try_from(kind).ok()? {
            _ if nulls[bit / 8] & 1 << (bit % 8) != 0 => return Some(None),
            ColumnType::MYSQL_TYPE_TINY => rest.checked_eat_u8()?.into(),
            ColumnType::MYSQL_TYPE_LONG => rest.checked_eat_u32_le()?.into(),
            ColumnType::MYSQL_TYPE_LONGLONG => rest.checked_eat_u64_le()?,
            _ => return Some(Some(MySqlBytes::from_slice(rest.checked_eat_lenenc_str()?))),
        };
        Some(Some(MySqlBytes::from_slice(itoa::Buffer::new().format(number).as_bytes())))
    };
    (2..).zip(types).map(value).collect()
}

fn text_values(packet: &[u8]) -> Option<MySqlRow> {
    let (mut rest, mut row) = (ParseBuf(packet), MySqlRow::new());
    while let Some(&first) = rest.0.first() {
        row.push(match first {
            NULL => rest.checked_eat(1).and(None),
            _ => Some(MySqlBytes::from_slice(rest.checked_eat_lenenc_str()?)),
        });
    }
    Some(row)
}
