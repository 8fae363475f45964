//! Reads who holds and awaits locks from `pg_locks`, and who they are from their labels.

use super::key::AdvisoryKey;
use super::label::Label;
use super::protocol::{PgFault, PgRow, garbled, number};
use super::server_session::ServerSession;
use crate::backend::{Holder, Mode, Party, Ticket, View, Waiter};
use crate::error::Who;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Each database has advisory locks of its own.
const LOCKS: &str = "pg_locks WHERE locktype = 'advisory' \
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

/// A row of `pg_locks`.
struct PgLocksRow {
    /// Zero for a prepared transaction.
    pid: u32,
    granted: bool,
    shared: bool,
    /// Seconds.
    waited: Option<f64>,
}

struct Snapshot {
    /// Each lock's waiters are in order of arrival.
    locks: BTreeMap<AdvisoryKey, Vec<PgLocksRow>>,
    /// By pid, for all sessions in `locks`.
    labels: BTreeMap<u32, Label>,
}

pub async fn is_awaited(session: &mut ServerSession, key: AdvisoryKey) -> Result<bool, PgFault> {
    Ok(!session
        .query(&format!("SELECT FROM {LOCKS} AND {} AND NOT granted LIMIT 1", key.condition()))
        .await?
        .is_empty())
}

/// The keys that this session holds.
pub async fn own_keys(session: &mut ServerSession) -> Result<BTreeSet<AdvisoryKey>, PgFault> {
    let rows =
        session.query(&format!("SELECT classid, objid, objsubid FROM {LOCKS} AND pid = pg_backend_pid()")).await?;
    rows.iter().map(|row| key(row).ok_or_else(garbled)).collect()
}

/// The lock if anyone holds or awaits it, without its identity.
pub async fn one(session: &mut ServerSession, key: AdvisoryKey) -> Result<Vec<View>, PgFault> {
    let snapshot = Snapshot::take(session, &key.condition()).await?;
    Ok(snapshot.locks.values().map(|entries| snapshot.view(Vec::new(), entries)).collect())
}

pub async fn list(session: &mut ServerSession, prefix: &[u8]) -> Result<Vec<View>, PgFault> {
    let snapshot = Snapshot::take(session, "true").await?;
    let names = snapshot.labels.values().flat_map(|label| &label.names);
    let names: BTreeMap<_, _> = names.map(|name| (AdvisoryKey::of(name), name)).collect();
    // A name that is missing from a complete label has been released. One that is missing from any other is taken to
    // have the prefix if a name in that label has it.
    let may_hide_names = |label: &Label| {
        !label.has_all_names && (prefix.is_empty() || label.names.iter().any(|name| name.starts_with(prefix)))
    };
    let hiding: HashMap<_, _> = snapshot.labels.iter().map(|(pid, label)| (pid, may_hide_names(label))).collect();
    let view = |(key, entries): (&AdvisoryKey, &Vec<PgLocksRow>)| {
        let identity = match (key, names.get(key)) {
            (AdvisoryKey::Integer(number), _) => number.to_string().into_bytes(),
            (_, Some(&name)) => name.clone(),
            _ if entries.iter().any(|entry| hiding[&entry.pid]) => [prefix, key.placeholder().as_bytes()].concat(),
            _ => return None,
        };
        identity.starts_with(prefix).then(|| snapshot.view(identity, entries)).filter(|view| !view.holders.is_empty())
    };
    Ok(snapshot.locks.iter().filter_map(view).collect())
}

fn key(row: &PgRow) -> Option<AdvisoryKey> {
    let [high, low, arguments] = row.first_chunk()?;
    Some(AdvisoryKey::from_columns([number(high)?, number(low)?, number(arguments)?]))
}

fn entry(row: &PgRow) -> Option<(AdvisoryKey, PgLocksRow)> {
    let [_, _, _, pid, granted, mode, waited] = &row[..] else { return None };
    let (granted, shared) = (granted == b"t", mode == b"ShareLock");
    Some((key(row)?, PgLocksRow { pid: number(pid).unwrap_or(0), granted, shared, waited: number(waited) }))
}

impl Snapshot {
    /// The labels are read last, so they have the names of the locks that are still held.
    async fn take(session: &mut ServerSession, condition: &str) -> Result<Self, PgFault> {
        let sql = format!(
            "SELECT classid, objid, objsubid, pid, granted, mode, date_part('epoch', clock_timestamp() - waitstart) \
             FROM {LOCKS} AND {condition} ORDER BY waitstart"
        );
        let mut locks = BTreeMap::<_, Vec<_>>::new();
        for row in session.query(&sql).await? {
            let (key, entry) = entry(&row).ok_or_else(garbled)?;
            locks.entry(key).or_default().push(entry);
        }
        let pids: BTreeSet<_> = locks.values().flatten().map(|entry| entry.pid).collect();
        let mut labels: BTreeMap<_, _> = pids.iter().map(|&pid| (pid, Label::read(b""))).collect();
        if !pids.is_empty() {
            let pids: Vec<_> = pids.iter().map(u32::to_string).collect();
            // A transaction would otherwise keep seeing what it saw first.
            let sql = format!(
                "SELECT pg_stat_clear_snapshot(); SELECT pid, query FROM pg_stat_activity WHERE pid = ANY('{{{}}}')",
                pids.join(",")
            );
            for row in session.query(&sql).await? {
                if let [pid, statement] = &row[..] {
                    labels.insert(number(pid).ok_or_else(garbled)?, Label::read(statement));
                }
            }
        }
        Ok(Self { locks, labels })
    }

    fn view(&self, identity: Vec<u8>, entries: &[PgLocksRow]) -> View {
        let shared = entries.iter().all(|entry| entry.shared || !entry.granted);
        let mut view = View { identity, shared, ..View::default() };
        for (place, entry) in (0..).zip(entries) {
            let who = self.labels[&entry.pid].who.clone();
            if entry.granted {
                view.holders.push(Holder { who: Who { remaining: Some(f64::INFINITY), ..who }, party: None });
            } else {
                view.waiters.push(Waiter {
                    who: Who { age: entry.waited, ..who },
                    party: Party { owner: entry.pid.into(), task: 0 },
                    ticket: Ticket(0),
                    mode: if entry.shared { Mode::READ } else { Mode::Exclusive },
                    since: place,
                    blocking: true,
                });
            }
        }
        view
    }
}
