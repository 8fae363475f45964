//! The start of a table's file, which tells a usable table from other files.

use super::boot::Boot;
use super::layout::{FORMAT, SIGNATURE, TableLayout, header};
use crate::sys;
use crate::sys::cell::words;
use crate::sys::clock::Nanos;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::FileExt;

pub struct Header(Vec<u64>);

pub enum Contents {
    /// A table of our format, and its id.
    Table(TableLayout, u64),
    OtherFormat {
        format: u64,
        detached_until: Nanos,
    },
    Damaged,
    Foreign,
}

impl Header {
    /// Turns a file of zeros into an empty table.
    pub fn write(file: &File, layout: &TableLayout) -> io::Result<()> {
        let (mut cells, boot) = ([0; header::CELLS], Boot::to_record(file));
        cells[header::SIGNATURE] = SIGNATURE;
        cells[header::FORMAT] = FORMAT;
        cells[header::BOOT] = boot.id;
        cells[header::BOOT_VERIFIED] = boot.verified.into();
        cells[header::ID] = sys::random() as u64 | 1;
        cells[header::ENTRIES] = layout.entry_count as u64;
        file.write_all_at(cells.map(u64::to_le_bytes).as_flattened(), 0)?;
        layout.seals().into_iter().try_for_each(|at| file.write_all_at(&cells[header::ID].to_le_bytes(), at as u64 * 8))
    }

    /// What can't be read counts as zeros.
    pub fn read(file: &File, metadata: &Metadata) -> Self {
        let mut bytes = [0; header::CELLS * 8];
        if metadata.is_file() {
            let _ = file.read_at(&mut bytes, 0);
        }
        Self(words(&bytes).collect())
    }

    /// Whether this is a table, of any format, from before a reboot.
    pub fn is_from_earlier_boot(&self, file: &File, metadata: &Metadata) -> bool {
        let Self(cells) = self;
        let verified = cells[header::FORMAT] == FORMAT && cells[header::BOOT_VERIFIED] == 1;
        cells[header::SIGNATURE] == SIGNATURE && Boot { id: cells[header::BOOT], verified }.has_ended(file, metadata)
    }

    pub fn contents(&self, file: &File, metadata: &Metadata) -> Contents {
        let Self(cells) = self;
        if cells[header::SIGNATURE] != SIGNATURE {
            return if metadata.is_file() && metadata.len() == 0 { Contents::Damaged } else { Contents::Foreign };
        }
        let (format, id) = (cells[header::FORMAT], cells[header::ID]);
        if format != FORMAT {
            return Contents::OtherFormat { format, detached_until: cells[header::DETACHED_UNTIL] };
        }
        let is_sealed = |at: usize| {
            let mut seal = [0; 8];
            file.read_exact_at(&mut seal, at as u64 * 8).is_ok() && u64::from_le_bytes(seal) == id
        };
        match TableLayout::checked(cells[header::ENTRIES], metadata.len()) {
            Some(layout) if id != 0 && layout.seals().into_iter().all(is_sealed) => Contents::Table(layout, id),
            _ => Contents::Damaged,
        }
    }
}
