//! MySQL's packets and text queries. The `mysql` crate can only block, and `mysql_async` runs only on tokio.

use crate::backend::sql::failure::Failure;
use crate::backend::sql::wire::Wire;
use crate::text::printable;
use mysql_common::constants::Command;
use mysql_common::io::ParseBuf;
use std::future::poll_fn;
use std::task::{Context, Poll, ready};

const HEADER: usize = 4;
/// Our statements and their replies are far shorter, so none is split into several packets.
pub const LONGEST_PACKET: usize = 1 << 20;
pub const OK: u8 = 0x00;
const NULL: u8 = 0xfb;
pub const EOF: u8 = 0xfe;
const ERROR: u8 = 0xff;

/// The values of a result's last row, as text.
pub type Row = Vec<Option<Vec<u8>>>;

pub enum Fault {
    Server { code: u16, message: String },
    Other(Failure),
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::Other(failure)
    }
}

pub fn garbled() -> Fault {
    Failure::Closed("its answer is not in MySQL's protocol".to_owned()).into()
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

    pub fn send(&mut self, parts: &[&[u8]]) {
        let length = parts.iter().map(|part| part.len()).sum::<usize>() as u32;
        self.wire.write(|output| {
            output.extend((length | u32::from(self.sequence) << 24).to_le_bytes());
            parts.iter().for_each(|part| output.extend_from_slice(part));
        });
        self.sequence = self.sequence.wrapping_add(1);
    }

    pub fn send_command(&mut self, command: Command, text: &str) {
        self.sequence = 0;
        self.send(&[&[command as u8], text.as_bytes()]);
    }

    /// The next packet, which is not empty and not an error.
    pub fn poll_receive(&mut self, context: &Context) -> Poll<Result<Vec<u8>, Fault>> {
        let packet = ready!(self.wire.poll_read(context, |input| {
            let header = u32::from_le_bytes(*input.first_chunk()?);
            let length = (header & 0xff_ffff) as usize;
            if length == 0 || length > LONGEST_PACKET {
                return Some(None);
            }
            let packet = input.get(HEADER..HEADER + length)?.to_vec();
            input.drain(..HEADER + length);
            self.sequence = ((header >> 24) as u8).wrapping_add(1);
            Some(Some(packet))
        }))?;
        Poll::Ready(match packet.as_deref() {
            Some(
                &[ERROR, low, high, b'#', _, _, _, _, _, ref message @ ..] | &[ERROR, low, high, ref message @ ..],
            ) => Err(Fault::Server { code: u16::from_le_bytes([low, high]), message: printable(message) }),
            _ => packet.ok_or_else(garbled),
        })
    }

    pub async fn receive(&mut self) -> Result<Vec<u8>, Fault> {
        poll_fn(|context| self.poll_receive(context)).await
    }

    pub async fn query(&mut self, sql: &str) -> Result<Row, Fault> {
        let is_end = |packet: &[u8]| packet[0] == EOF && packet.len() < 9;
        self.send_command(Command::COM_QUERY, sql);
        let mut row = Row::new();
        if self.receive().await?[0] == OK {
            return Ok(row);
        }
        // The columns' descriptions.
        while !is_end(&self.receive().await?) {}
        loop {
            let packet = self.receive().await?;
            if is_end(&packet) {
                return Ok(row);
            }
            row = values(&packet).ok_or_else(garbled)?;
        }
    }
}

fn values(packet: &[u8]) -> Option<Row> {
    let (mut rest, mut row) = (ParseBuf(packet), Row::new());
    while let Some(&first) = rest.0.first() {
        row.push(match first {
            NULL => rest.checked_eat(1).and(None),
            _ => Some(rest.checked_eat_lenenc_str()?.to_vec()),
        });
    }
    Some(row)
}
