//! The back ends that this thread has used, and the prefixes on them. Both outlive requests.

use super::session::State;
use super::settings::DEFAULT_PREFIX;
use crate::backend::{self, Backend, Feature, Kind};
use crate::dsn::Dsn;
use crate::error::Result;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use slab::Slab;
use std::collections::HashSet;
use std::hash::BuildHasher;

/// With more spaces than this, unused ones are dropped, and with them unused connections.
const FEW: usize = 64;

/// A DSN as it was given.
#[derive(Clone, Hash, PartialEq, Eq)]
pub enum Source<T = String> {
    Text(T),
    List(Vec<T>),
}

pub struct Link {
    pub backend: Box<dyn Backend>,
    pub kind: Kind,
    pub dsn: Dsn,
}

/// A DSN and a prefix.
pub struct Space {
    pub link: u32,
    pub kind: Kind,
    pub prefix: Vec<u8>,
    source: Source,
    given_prefix: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Spaces {
    pub all: Slab<Space>,
    pub links: Slab<Link>,
    /// The one for `new SLock()`, until a setting changes.
    pub usual: Option<u32>,
    index: HashTable<(u64, u32)>,
    hasher: RandomState,
    kept_last_time: usize,
}

impl Source<&str> {
    fn is(&self, other: &Source) -> bool {
        match (self, other) {
            (Self::Text(ours), Source::Text(theirs)) => ours == theirs,
            (Self::List(ours), Source::List(theirs)) => ours == theirs,
            _ => false,
        }
    }

    fn parse(&self) -> Result<(Dsn, Source)> {
        Ok(match self {
            Self::Text(text) => (Dsn::parse(text)?, Source::Text((*text).to_owned())),
            Self::List(texts) => (
                Dsn::red_lock(texts.iter().copied())?,
                Source::List(texts.iter().map(|&text| text.to_owned()).collect()),
            ),
        })
    }
}

impl State {
    #[inline]
    pub(super) fn space(&mut self, source: Option<Source<&str>>, prefix: Option<&[u8]>) -> Result<u32> {
        let usual = source.is_none() && prefix.is_none();
        if let Some(space) = self.spaces.usual.filter(|_| usual) {
            return Ok(space);
        }
        let space = self.find_space(source, prefix)?;
        self.spaces.usual = usual.then_some(space).or(self.spaces.usual);
        Ok(space)
    }

    #[inline(never)]
    fn find_space(&mut self, source: Option<Source<&str>>, prefix: Option<&[u8]>) -> Result<u32> {
        if let Some((name, problem)) = self.settings.broken.first_key_value() {
            return Err(crate::error::fail!(Invalid, "The setting {name} {problem}."));
        }
        if self.spaces.all.len() >= FEW.max(2 * self.spaces.kept_last_time) {
            self.prune();
        }
        let (settings, spaces) = (&self.settings, &mut self.spaces);
        let source = source.unwrap_or(Source::Text(&settings.dsn_text));
        let prefix = prefix.or(Some(&settings.prefix[..]).filter(|&prefix| prefix != DEFAULT_PREFIX));
        let hash = spaces.hasher.hash_one((&source, prefix));
        let matches = |space: &Space| source.is(&space.source) && space.given_prefix.as_deref() == prefix;
        if let Some(&(_, space)) = spaces.index.find(hash, |&(_, space)| matches(&spaces.all[space as usize])) {
            return Ok(space);
        }
        let (dsn, source) = source.parse()?;
        let kind = Kind::of(&dsn);
        let known = spaces.links.iter().find(|(_, link)| link.dsn == dsn).map(|(id, _)| id);
        let link = known.unwrap_or_else(|| {
            let mut backend = backend::open(&dsn);
            backend.introduce(&self.caller, &settings.table);
            spaces.links.insert(Link { backend, kind, dsn })
        });
        // Lock files and GET_LOCK names are shared with code that knows nothing of our prefix.
        let default_prefix = if kind.can(Feature::Leases) { DEFAULT_PREFIX } else { b"" };
        let given_prefix = prefix.map(<[u8]>::to_vec);
        let space = spaces.all.insert(Space {
            link: link as u32,
            kind,
            prefix: prefix.unwrap_or(default_prefix).to_vec(),
            source,
            given_prefix,
        }) as u32;
        spaces.index.insert_unique(hash, (hash, space), |&(hash, _)| hash);
        Ok(space)
    }

    /// Drops the spaces that no object uses, and the links that no space uses.
    pub(super) fn prune(&mut self) {
        let used: HashSet<u32> = self.holds.objects.iter().map(|(_, object)| object.space).collect();
        let spaces = &mut self.spaces;
        self.names.retain(|name| used.contains(&name.space));
        spaces.all.retain(|id, _| used.contains(&(id as u32)));
        spaces.index.retain(|(_, id)| used.contains(id));
        let linked: HashSet<u32> = spaces.all.iter().map(|(_, space)| space.link).collect();
        spaces.links.retain(|id, _| linked.contains(&(id as u32)));
        (spaces.usual, spaces.kept_last_time) = (None, used.len());
    }
}
