//! The back ends that this thread has used, and the prefixes on them. Both outlive requests.

use crate::backend::operation::Operation;
use crate::backend::traits::{Backend, Context, Key, Leases};
use crate::backend::{self, Kind};
use crate::dsn::Dsn;
use crate::error::{Result, fail};
use crate::locker::settings::{DEFAULT_PREFIX, Settings};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::cell::{Cell, RefCell, RefMut};
use std::hash::BuildHasher;
use std::mem;
use std::rc::Rc;

/// With more namespaces than this, unused ones are dropped, and with them unused connections.
const FEW: usize = 64;

/// A DSN as it was given.
#[derive(Clone, Hash, PartialEq, Eq)]
pub enum DsnSource<T = String> {
    Text(T),
    List(Vec<T>),
}

impl DsnSource<&str> {
    fn is(&self, other: &DsnSource) -> bool {
        match (self, other) {
            (Self::Text(ours), DsnSource::Text(theirs)) => ours == theirs,
            (Self::List(ours), DsnSource::List(theirs)) => ours == theirs,
            _ => false,
        }
    }

    fn parse(&self) -> Result<(Dsn, DsnSource)> {
        Ok(match self {
            Self::Text(text) => (Dsn::parse(text)?, DsnSource::Text((*text).to_owned())),
            Self::List(texts) => (
                Dsn::red_lock(texts.iter().copied())?,
                DsnSource::List(texts.iter().map(|&text| text.to_owned()).collect()),
            ),
        })
    }
}

/// This thread's back end for one DSN.
pub struct Handle {
    backend: RefCell<Box<dyn Backend>>,
    pub kind: Kind,
    pub dsn: Dsn,
    /// As `Dsn::place`.
    place: String,
}

impl Handle {
    /// Whether an identity is one lock on both, as it is for DSNs that differ only in an option such as `timeout`.
    #[inline]
    pub fn shares_locks_with(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.place == other.place
    }

    /// Borrow it only to start an operation.
    #[inline]
    pub fn backend(&self) -> RefMut<'_, Box<dyn Backend>> {
        self.backend.borrow_mut()
    }

    /// The caller has checked for `Feature::Leases`.
    pub fn with_leases<T>(&self, start: impl FnOnce(&mut dyn Leases) -> Operation<T>) -> Operation<T> {
        start(self.backend().leases().expect("the back end's kind has leases"))
    }
}

/// A back end and a prefix.
pub struct Namespace {
    pub handle: Rc<Handle>,
    pub prefix: Vec<u8>,
    /// Then no marker can begin in the prefix.
    pub has_plain_prefix: bool,
    pub(super) is_announced: Cell<bool>,
    source: DsnSource,
    given_prefix: Option<Vec<u8>>,
}

impl Namespace {
    #[inline]
    pub fn key<'a>(&self, identity: &'a [u8]) -> Key<'a> {
        Key { identity, prefix_len: self.prefix.len() }
    }
}

#[derive(Default)]
pub struct Namespaces {
    pub handles: Vec<Rc<Handle>>,
    all: HashTable<(u64, Rc<Namespace>)>,
    hasher: RandomState,
    kept_last_time: usize,
}

impl Namespaces {
    /// `None` stands for the setting.
    pub fn get(
        &mut self,
        source: Option<DsnSource<&str>>,
        prefix: Option<&[u8]>,
        settings: &Settings,
        context: &Rc<Context>,
    ) -> Result<Rc<Namespace>> {
        if let Some((name, problem)) = settings.broken.first_key_value() {
            return Err(fail!(Invalid, "The setting {name} {problem}."));
        }
        let source = source.unwrap_or(DsnSource::Text(&settings.dsn_text));
        let prefix = prefix.or(Some(&settings.prefix[..]).filter(|&prefix| prefix != DEFAULT_PREFIX));
        let hash = self.hasher.hash_one((&source, prefix));
        let known =
            self.all.find(hash, |(_, known)| source.is(&known.source) && known.given_prefix.as_deref() == prefix);
        match known {
            Some((_, known)) => Ok(Rc::clone(known)),
            None => self.add(hash, &source, prefix, context),
        }
    }

    fn add(
        &mut self,
        hash: u64,
        source: &DsnSource<&str>,
        prefix: Option<&[u8]>,
        context: &Rc<Context>,
    ) -> Result<Rc<Namespace>> {
        let (dsn, source) = source.parse()?;
        let handle = match self.handles.iter().find(|handle| handle.dsn == dsn) {
            Some(handle) => Rc::clone(handle),
            None => {
                let backend = RefCell::new(backend::open(&dsn, Rc::clone(context))?);
                let handle = Rc::new(Handle { backend, kind: Kind::of(&dsn), place: dsn.place(), dsn });
                self.handles.push(Rc::clone(&handle));
                handle
            }
        };
        if self.all.len() >= FEW.max(2 * self.kept_last_time) {
            self.drop_unused();
        }
        let default_prefix = if handle.kind.is_prefixed() { DEFAULT_PREFIX } else { b"" };
        let (prefix, given_prefix) = (prefix.unwrap_or(default_prefix).to_vec(), prefix.map(<[u8]>::to_vec));
        let has_plain_prefix = !prefix.ends_with(b"_") && memchr::memmem::find(&prefix, b"__").is_none();
        let is_announced = Cell::new(false);
        let namespace = Rc::new(Namespace { handle, prefix, has_plain_prefix, is_announced, source, given_prefix });
        self.all.insert_unique(hash, (hash, Rc::clone(&namespace)), |&(hash, _)| hash);
        Ok(namespace)
    }

    /// Drops the namespaces that no object or hold uses, and the back ends that no namespace uses.
    fn drop_unused(&mut self) {
        self.all.retain(|(_, namespace)| Rc::strong_count(namespace) > 1);
        for unused in self.handles.extract_if(.., |handle| Rc::strong_count(handle) == 1) {
            unused.backend().finish();
        }
        self.kept_last_time = self.all.len();
    }

    /// In a forked child, the back ends are the parent's: they must be neither used nor dropped.
    pub fn reopen(&self, context: &Rc<Context>) {
        for handle in &self.handles {
            let fresh = backend::open(&handle.dsn, Rc::clone(context)).expect("the parent could open it");
            mem::forget(handle.backend.replace(fresh));
        }
    }
}
