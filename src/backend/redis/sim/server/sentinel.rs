//! What one Sentinel believes, and says.

use super::address;
use super::resp::{Bytes, Reply, text};
use std::ops::Range;

#[derive(Clone)]
pub struct SentinelView {
    pub own_node: usize,
    pub sentinels: Range<usize>,
    pub replicas: usize,
    pub master: usize,
    pub config_epoch: u64,
    /// It leads a failover.
    pub is_deposing: bool,
    /// A leader gives out the promoted replica's address before it describes that as the master.
    pub promoted: Option<usize>,
}

fn id(node: usize) -> String {
    format!("{:040x}", node + 1)
}

fn describe(node: usize, name: &str, more: &[(&str, String)]) -> Reply {
    let (ip, port) = (address(node).ip().to_string(), address(node).port().to_string());
    let fields = [("name", name.to_owned()), ("ip", ip), ("port", port), ("runid", id(node))];
    Reply::Map(fields.iter().chain(more).flat_map(|(name, value)| [Reply::bulk(name), Reply::bulk(value)]).collect())
}

impl SentinelView {
    pub fn answer(&self, command: &[Bytes]) -> Reply {
        match &command[1].to_ascii_lowercase()[..] {
            b"myid" => Reply::bulk(id(self.own_node)),
            b"get-master-addr-by-name" => {
                let master = address(self.promoted.unwrap_or(self.master));
                Reply::Array(vec![Reply::bulk(master.ip().to_string()), Reply::bulk(master.port().to_string())])
            }
            b"master" => {
                let fields = [
                    ("flags", if self.is_deposing { "master,failover_in_progress" } else { "master" }.to_owned()),
                    ("config-epoch", self.config_epoch.to_string()),
                    ("num-slaves", self.replicas.to_string()),
                    ("num-other-sentinels", (self.sentinels.len() - 1).to_string()),
                    ("quorum", (self.sentinels.len() / 2 + 1).to_string()),
                ];
                describe(self.master, text(&command[2]), &fields)
            }
            b"sentinels" => {
                let others = self.sentinels.clone().filter(|&node| node != self.own_node);
                Reply::Array(others.map(|node| describe(node, &id(node), &[("flags", "sentinel".into())])).collect())
            }
            other => panic!("the fake Sentinel lacks {}", text(other)),
        }
    }
}
