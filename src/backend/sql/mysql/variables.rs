//! What a server's variables say about it, and which servers are refused.

use super::protocol::MySqlRow;
use crate::backend::sql::failure::SqlFailure;
use std::collections::HashMap;

/// Unlike `SELECT @@name`, it passes over the variables that a server lacks.
pub const QUERY: &str = "SHOW VARIABLES WHERE Variable_name IN ('version', 'wait_timeout', 'innodb_read_only', \
    'wsrep_on', 'wsrep_provider', 'group_replication_group_name', 'group_replication_single_primary_mode', \
    'ndb_connectstring')";

/// Each row has a part of the version, the product, and what is wrong with it.
const UNSUPPORTED: [(&str, &str, &str); 2] = [
    ("vitess", "Vitess or PlanetScale", "which can't show that a session still has its locks"),
    ("tidb", "TiDB", "whose GET_LOCK can't try without waiting, and before version 6.1 excludes nobody"),
];

pub fn refuse_unsupported(version: &str) -> Result<(), SqlFailure> {
    let version = version.to_ascii_lowercase();
    let found = UNSUPPORTED.iter().find(|(part, ..)| version.contains(part));
    found.map_or(Ok(()), |(_, product, flaw)| Err(SqlFailure::unsupported(product, flaw)))
}

/// The answer to `QUERY`.
pub struct Variables(HashMap<String, String>);

impl Variables {
    pub fn read(rows: &[MySqlRow]) -> Self {
        let text = |row: &MySqlRow, at: usize| Some(String::from_utf8_lossy(row.get(at)?.as_ref()?).into_owned());
        Self(rows.iter().filter_map(|row| text(row, 0).zip(text(row, 1))).collect())
    }

    /// Empty if the server lacks it.
    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// The kind of cluster, if other nodes than this one may grant locks too. With a single primary, the other members
    /// of Group Replication are read-only, and are refused for that.
    pub fn cluster(&self) -> Option<&'static str> {
        let has = |name| !["", "none"].contains(&self.get(name));
        let version = self.get("version");
        if has("wsrep_provider") && self.get("wsrep_on") != "OFF" {
            Some("Galera or Percona XtraDB Cluster")
        } else if has("group_replication_group_name") && self.get("group_replication_single_primary_mode") != "ON" {
            Some("Group Replication with several primaries")
        } else if has("ndb_connectstring") || version.contains("-ndb-") || version.contains("-cluster") {
            Some("NDB Cluster")
        } else {
            None
        }
    }
}
