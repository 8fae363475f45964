//! What each server allows and how it is set up, for `slock doctor`.

use crate::backend::redis::client::Client;
use crate::backend::redis::node::Node;
use crate::backend::redis::wire::{Failure, Info};
use crate::backend::traits::{Facts, Key};

/// Each section of `INFO`, and the fields that are passed on.
const FIELDS: [(&str, &[&str]); 3] = [
    ("memory", &["maxmemory", "maxmemory_policy"]),
    ("persistence", &["aof_enabled"]),
    ("clients", &["maxclients", "connected_clients"]),
];

/// For each node, of the server that has the key.
pub async fn of_nodes(client: &Client, key: Key<'_>) -> Vec<Facts> {
    let mut all = Vec::new();
    for node in &client.nodes {
        let failed = |failure| vec![("error", node.explain(&failure).cause().to_owned())];
        let mut facts = of_node(node, key).await.unwrap_or_else(failed);
        facts.push(("server", node.dsn.to_string()));
        all.push(facts);
    }
    all
}

async fn of_node(node: &Node, key: Key<'_>) -> Result<Facts, Failure> {
    let (session, mut facts) = (node.session(key).await?, Facts::new());
    // A pool's answer is about any one of its servers, and twemproxy hangs up instead.
    for &(section, fields) in FIELDS.iter().filter(|_| !session.is_pool()) {
        let info = match session.connection.request(redis::cmd("INFO").arg(section), node.dsn.timeout).await {
            Err(failure) if !matches!(failure, Failure::Refused { .. }) => return Err(failure),
            reply => Info::of(&reply),
        };
        facts.extend(fields.iter().filter_map(|&field| Some((field, info.get(field)?))));
    }
    let flags = [
        ("pooled", session.is_pool()),
        ("pushes", session.pushes()),
        ("confined", !session.scope.is_empty()),
        ("no_grace", node.dsn.grace == Some(0)),
    ];
    facts.extend(flags.map(|(name, is_set)| (name, u8::from(is_set).to_string())));
    Ok(facts)
}
