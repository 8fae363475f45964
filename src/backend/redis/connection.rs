//! Opens a connection to whatever a DSN names: one server, the master that Sentinels name, or a cluster.

use super::call;
use crate::dsn::{self, Address, Login, Route};
use redis::aio::{ConnectionLike, MultiplexedConnection};
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::cluster_routing::{self, RoutingInfo, SingleNodeRoutingInfo, SlotAddr};
use redis::io::tcp::TcpSettings;
use redis::{
    AsyncConnectionConfig, Client, ClientTlsConfig, Cmd, ConnectionAddr, ConnectionInfo, ErrorKind, FromRedisValue,
    IntoConnectionInfo, RedisConnectionInfo, RedisError, RedisResult, ServerErrorKind, TlsCertificates, Value,
};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// How long one `BLPOP` blocks.
pub const BLOCK: Duration = Duration::from_secs(1);

#[derive(Clone)]
enum Wire {
    Direct(MultiplexedConnection),
    Cluster(ClusterConnection),
}

pub struct Connection {
    wire: Wire,
    /// The master that the Sentinels named.
    pub master: Option<Address>,
    /// Changes when the server restarts. `None` if it won't say, and on a cluster.
    pub run_id: Option<String>,
    script_sent: AtomicBool,
}

impl Connection {
    pub async fn open(dsn: &dsn::Redis, master: Option<Address>) -> RedisResult<Self> {
        let address = match &dsn.route {
            Route::Tcp(address) => tcp(dsn, address),
            Route::Unix(path) => ConnectionAddr::Unix(path.clone()),
            Route::Sentinel { .. } => tcp(dsn, master.as_ref().expect("the Sentinels have named one")),
            Route::Cluster(seeds) => return Ok(Self::on(Wire::Cluster(open_cluster(dsn, seeds).await?), None)),
        };
        let mut connection = Self::on(Wire::Direct(open_direct(dsn, address, &dsn.login, dsn.db).await?), master);
        match connection.send(redis::cmd("INFO").arg("server")).await.and_then(parse::<redis::InfoDict>) {
            Ok(info) => connection.run_id = info.get("run_id"),
            Err(error) if error.is_io_error() => return Err(error),
            _ => {}
        }
        Ok(connection)
    }

    fn on(wire: Wire, master: Option<Address>) -> Self {
        Self { wire, master, run_id: None, script_sent: AtomicBool::new(false) }
    }

    async fn send(&self, command: &Cmd) -> RedisResult<Value> {
        match self.wire.clone() {
            Wire::Direct(mut wire) => wire.send_packed_command(command).await,
            Wire::Cluster(mut wire) => wire.req_packed_command(command).await,
        }?
        .extract_error()
    }

    /// Sends a command, and the script's source if the server may lack it.
    pub async fn run(&self, command: &Cmd) -> RedisResult<Value> {
        if !call::is_script(command) || self.script_sent.swap(true, Relaxed) {
            match self.send(command).await {
                Err(error) if error.kind() == ErrorKind::Server(ServerErrorKind::NoScript) => {}
                reply => return reply,
            }
        }
        Box::pin(self.send(&call::with_source(command))).await
    }

    pub async fn run_all(&self, pipeline: &redis::Pipeline) -> RedisResult<Value> {
        let Wire::Direct(mut wire) = self.wire.clone() else { unreachable!("a RedLock node is no cluster") };
        Value::Array(wire.send_packed_commands(pipeline, 0, pipeline.len()).await?).extract_error()
    }

    /// Sends a command without keys to the server that has `key`.
    pub async fn beside(&self, key: &[u8], command: &Cmd) -> RedisResult<Value> {
        self.at(cluster_routing::Route::with_key(key, SlotAddr::Master), command).await
    }

    async fn at(&self, route: cluster_routing::Route, command: &Cmd) -> RedisResult<Value> {
        let Wire::Cluster(mut wire) = self.wire.clone() else { return self.send(command).await };
        let routing = RoutingInfo::SingleNode(SingleNodeRoutingInfo::SpecificNode(route));
        wire.route_command(command.clone(), routing).await?.extract_error()
    }

    /// One slot of each master.
    pub async fn masters(&self) -> RedisResult<Vec<u16>> {
        if matches!(self.wire, Wire::Direct(_)) {
            return Ok(vec![0]);
        }
        let mut masters: Vec<(Value, u16)> = Vec::new();
        for range in parse::<Vec<Vec<Value>>>(self.beside(b"", redis::cmd("CLUSTER").arg("SLOTS")).await?)? {
            if let [Value::Int(first), _, master, ..] = &range[..]
                && !masters.iter().any(|(known, _)| known == master)
            {
                masters.push((master.clone(), *first as u16));
            }
        }
        Ok(masters.into_iter().map(|(_, slot)| slot).collect())
    }

    pub async fn scan(&self, slot: u16, cursor: u64, pattern: &[u8]) -> RedisResult<(u64, Vec<Vec<u8>>)> {
        let route = cluster_routing::Route::with_slot(
            cluster_routing::Slot::new(slot).unwrap_or(cluster_routing::Slot::for_key(b"")),
            SlotAddr::Master,
        );
        parse(self.at(route, redis::cmd("SCAN").arg(cursor).arg("MATCH").arg(pattern).arg("COUNT").arg(2000)).await?)
    }
}

pub fn parse<T: FromRedisValue>(reply: Value) -> RedisResult<T> {
    Ok(T::from_redis_value(reply)?)
}

pub async fn open_sentinel(dsn: &dsn::Redis, at: usize) -> RedisResult<MultiplexedConnection> {
    let Route::Sentinel { sentinels, login, .. } = &dsn.route else { unreachable!("only this route has Sentinels") };
    open_direct(dsn, tcp(dsn, &sentinels[at]), login, 0).await
}

fn tcp(dsn: &dsn::Redis, address: &Address) -> ConnectionAddr {
    let (host, port) = (address.host.clone(), address.port);
    match dsn.tls {
        Some(_) => ConnectionAddr::TcpTls { host, port, insecure: false, tls_params: None },
        None => ConnectionAddr::Tcp(host, port),
    }
}

fn tcp_settings() -> TcpSettings {
    TcpSettings::default().set_nodelay(true)
}

fn describe(address: ConnectionAddr, login: &Login, db: i64) -> RedisResult<ConnectionInfo> {
    let settings = RedisConnectionInfo::default().set_db(db);
    let settings = login.user.iter().fold(settings, RedisConnectionInfo::set_username);
    let settings = login.password.iter().fold(settings, RedisConnectionInfo::set_password);
    Ok(address.into_connection_info()?.set_redis_settings(settings).set_tcp_settings(tcp_settings()))
}

fn certificates(tls: &dsn::Tls) -> RedisResult<TlsCertificates> {
    let read = |path: &Path| {
        std::fs::read(path).map_err(|error| {
            RedisError::from((
                ErrorKind::InvalidClientConfig,
                "a TLS file can't be read",
                format!("{}: {error}", path.display()),
            ))
        })
    };
    let identity = |(cert, key): &(_, _)| {
        RedisResult::Ok(ClientTlsConfig { client_cert: read(Path::new(cert))?, client_key: read(Path::new(key))? })
    };
    Ok(TlsCertificates {
        client_tls: tls.identity.as_ref().map(identity).transpose()?,
        root_cert: tls.ca.as_deref().map(read).transpose()?,
    })
}

/// Deadlines are the caller's.
async fn open_direct(
    dsn: &dsn::Redis,
    address: ConnectionAddr,
    login: &Login,
    db: i64,
) -> RedisResult<MultiplexedConnection> {
    let info = describe(address, login, db)?;
    // A round trip less. The cluster keeps that greeting: it lets the connection timeout notice a frozen node.
    let settings = info.redis_settings().clone().set_skip_set_lib_name();
    let info = info.set_redis_settings(settings);
    let client = match &dsn.tls {
        Some(tls) => Client::build_with_tls(info, certificates(tls)?)?,
        None => Client::open(info)?,
    };
    let config = AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
    client.get_multiplexed_async_connection_with_config(&config).await
}

async fn open_cluster(dsn: &dsn::Redis, seeds: &[Address]) -> RedisResult<ClusterConnection> {
    let seeds = seeds.iter().map(|seed| describe(tcp(dsn, seed), &dsn.login, 0)).collect::<RedisResult<Vec<_>>>()?;
    let step = Duration::from_nanos(dsn.timeout);
    let mut builder = ClusterClient::builder(seeds)
        .tcp_settings(tcp_settings())
        .connection_timeout(step / 4)
        .response_timeout(step + BLOCK)
        // Enough for a MOVED and an ASK.
        .retries(3)
        .min_retry_wait(5)
        .max_retry_wait(20);
    if let Some(tls) = &dsn.tls {
        builder = builder.certs(certificates(tls)?);
    }
    builder.build()?.get_async_connection().await
}
