//! The backend that SDKs fetch from and publish to. Each scenario attempt has a mailbox with its own URL.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use axum::body::{Body, to_bytes};
use axum::http::{Request, Response, StatusCode, header};
use bytes::Bytes;
use futures::{StreamExt, stream};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::value::RawValue;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};
use tokio::time::sleep;

use crate::model::wire::{Exchange, Script, ScriptedReply};
use crate::support::secrets::{redact, redact_data};
use crate::support::{clock, open_files};

const BODY_LIMIT: usize = 8 << 20;
/// A runaway timer cannot fill the memory.
const REQUESTS_LIMIT: usize = 100_000;

type Mailboxes = Arc<std::sync::Mutex<HashMap<String, Arc<State>>>>;

#[derive(Clone)]
pub struct Collector {
    mailboxes: Mailboxes,
    host: String,
    port: u16,
}

impl Collector {
    /// Listens on loopback, or on every interface when wrappers call back from elsewhere.
    pub async fn start(reachable_from_elsewhere: bool) -> Result<Self> {
        let address = if reachable_from_elsewhere { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST };
        let listener = TcpListener::bind((address, 0)).await.context("cannot start the collector")?;
        let collector =
            Self { mailboxes: Mailboxes::default(), host: "127.0.0.1".to_owned(), port: listener.local_addr()?.port() };
        tokio::spawn(accept(listener, collector.mailboxes.clone()));
        Ok(collector)
    }

    /// The same collector, for a wrapper that knows this machine by another name.
    pub fn known_as(&self, host: &str) -> Self {
        Self { host: host.to_owned(), ..self.clone() }
    }

    pub fn address(&self) -> String {
        format!("http://{}:{}", self.host, self.port)
    }

    pub fn open(&self, payload: &RawValue, script: Script) -> Mailbox {
        let id = format!("{:032x}", rand::random::<u128>());
        let state = Arc::new(State {
            opened: Instant::now(),
            script,
            payload: watch::Sender::new(Bytes::from(payload.get().to_owned())),
            received: watch::Sender::default(),
            releases: Semaphore::new(0),
            closes_connections: AtomicBool::new(false),
        });
        self.mailboxes.lock().expect("holders do not panic").insert(id.clone(), state.clone());
        let url = format!("{}/{id}", self.address());
        Mailbox { url, id, state, mailboxes: self.mailboxes.clone() }
    }
}

struct State {
    opened: Instant,
    script: Script,
    payload: watch::Sender<Bytes>,
    received: watch::Sender<Received>,
    releases: Semaphore,
    closes_connections: AtomicBool,
}

#[derive(Default)]
struct Received {
    requests: Vec<Exchange>,
    by_method: HashMap<String, MethodLog>,
}

#[derive(Default)]
struct MethodLog {
    count: usize,
    /// How many of them `take` has returned.
    taken: usize,
    last_at: u64,
}

pub struct Mailbox {
    pub url: String,
    id: String,
    state: Arc<State>,
    mailboxes: Mailboxes,
}

impl Mailbox {
    pub fn serve(&self, payload: &RawValue) {
        self.state.payload.send_replace(Bytes::from(payload.get().to_owned()));
    }

    /// From now on, each reply ends its connection.
    pub fn close_connections(&self) {
        self.state.closes_connections.store(true, Ordering::Relaxed);
    }

    /// Frees the oldest held reply, or the next one if none is held yet.
    pub fn release(&self) {
        self.state.releases.add_permits(1);
    }

    /// Returns once `count` requests are waiting to be taken, or when the time is up.
    pub async fn wait_for(&self, method: Option<&str>, count: usize, within: Duration) {
        let waiting = |received: &Received| {
            let logs = received.by_method.iter().filter(|(name, _)| method.is_none_or(|wanted| wanted == *name));
            logs.map(|(_, log)| log.count - log.taken).sum::<usize>() >= count
        };
        let _ = clock::timeout(within, self.state.received.subscribe().wait_for(waiting)).await;
    }

    /// The requests that no earlier call has returned.
    pub fn take(&self, method: Option<&str>) -> Vec<Exchange> {
        let mut taken = Vec::new();
        self.state.received.send_modify(|Received { requests, by_method }| {
            for request in requests.iter().rev().filter(|request| method.is_none_or(|name| name == request.method)) {
                if let Some(log) = by_method.get_mut(&request.method).filter(|log| log.taken < log.count) {
                    log.taken += 1;
                    taken.push(request.clone());
                }
            }
        });
        taken.reverse();
        taken
    }

    /// Closes the mailbox and returns all that it received.
    pub fn into_trace(self) -> Vec<Exchange> {
        self.drain()
    }

    /// Returns all that it received and forgets it, so that a long stream stays below the limit.
    pub fn drain(&self) -> Vec<Exchange> {
        self.state.received.send_replace(Received::default()).requests
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        self.state.releases.close();
        self.mailboxes.lock().expect("holders do not panic").remove(&self.id);
    }
}

/// Connections are served one level below axum's router, where an error can close them without an answer.
async fn accept(listener: TcpListener, mailboxes: Mailboxes) {
    loop {
        let socket = match listener.accept().await {
            Ok((socket, _)) => socket,
            // The caller gave up first.
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => continue,
            Err(error) => {
                open_files::note_shortage("accept a call to the collector", &error);
                sleep(Duration::from_millis(10)).await;
                continue;
            }
        };
        let _ = socket.set_nodelay(true);
        let mailboxes = mailboxes.clone();
        let service = service_fn(move |request| answer(mailboxes.clone(), request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

async fn answer(mailboxes: Mailboxes, request: Request<Incoming>) -> io::Result<Response<Body>> {
    let (head, body) = request.into_parts();
    let body = to_bytes(Body::new(body), BODY_LIMIT).await.map_err(io::Error::other)?;
    let target = head.uri.path().trim_start_matches('/');
    let (id, path) = target.split_at(target.find('/').unwrap_or(target.len()));
    let state = mailboxes.lock().expect("holders do not panic").get(id).cloned();
    // SDKs do not retry a 4xx, so stragglers from a finished scenario stop here.
    let Some(state) = state else { return respond(410, Bytes::new(), false) };

    let header_text = |value: &header::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let reply = state.receive(Exchange {
        at: state.opened.elapsed().as_millis() as u64,
        gap: 0,
        method: head.method.to_string(),
        path: path.to_owned(),
        query: form_urlencoded::parse(head.uri.query().unwrap_or("").as_bytes()).into_owned().collect(),
        headers: head.headers.iter().map(|(name, value)| (name.to_string(), header_text(value))).collect(),
        body: String::from_utf8_lossy(&body).into_owned(),
        reply: String::new(),
    });
    // Read before any wait: the reply shows the payload as it was when it was asked for.
    let usual =
        if head.method == "GET" { state.payload.borrow().clone() } else { Bytes::from_static(br#"{"ok":true}"#) };

    if reply.hold {
        let Ok(release) = state.releases.acquire().await else { return respond(410, Bytes::new(), false) };
        release.forget();
    }
    if reply.delay > 0 {
        sleep(Duration::from_millis(reply.delay)).await;
    }
    if reply.drop {
        return Err(io::Error::other("dropped as scripted"));
    }
    let status = reply.status.unwrap_or(200);
    let usual = if status < 300 { usual } else { Bytes::new() };
    let mut response = respond(status, reply.body.map_or(usual, Bytes::from), reply.truncate)?;
    if state.closes_connections.load(Ordering::Relaxed) {
        response.headers_mut().insert(header::CONNECTION, header::HeaderValue::from_static("close"));
    }
    Ok(response)
}

impl Exchange {
    /// For a request that is about to be reported.
    pub fn redact(&mut self) {
        for (name, value) in self.headers.iter_mut().chain(&mut self.query) {
            let labelled = redact(format!("{name}: {value}"));
            *value = labelled.split_once(": ").map_or(&*labelled, |(_, value)| value).to_owned();
        }
        self.body = redact_data(std::mem::take(&mut self.body));
    }
}

impl State {
    /// Records the request and picks its reply.
    fn receive(&self, mut request: Exchange) -> ScriptedReply {
        let mut reply = ScriptedReply { status: Some(429), ..ScriptedReply::default() };
        self.received.send_modify(|received| {
            if received.requests.len() >= REQUESTS_LIMIT {
                return;
            }
            let log = received.by_method.entry(request.method.clone()).or_default();
            reply = match (request.method.as_str(), request.path.as_str()) {
                ("GET" | "PUT", "/context" | "") => self.script.reply(&request.method, log.count),
                _ => ScriptedReply { status: Some(404), ..ScriptedReply::default() },
            };
            request.gap = request.at.saturating_sub(log.last_at);
            request.reply = match &reply {
                ScriptedReply { drop: true, .. } => "dropped".to_owned(),
                ScriptedReply { status, hold, truncate, .. } => {
                    let manner =
                        [(*hold, ", held"), (*truncate, ", truncated")].map(|(on, word)| if on { word } else { "" });
                    format!("{}{}", status.unwrap_or(200), manner.concat())
                }
            };
            (log.count, log.last_at) = (log.count + 1, request.at);
            received.requests.push(request);
        });
        reply
    }
}

fn respond(status: u16, body: Bytes, truncate: bool) -> io::Result<Response<Body>> {
    let response = Response::builder()
        .status(StatusCode::from_u16(status).map_err(io::Error::other)?)
        .header(header::CONTENT_TYPE, "application/json")
        .header(header::CONTENT_LENGTH, body.len());
    let body = if truncate {
        let cut_off = async {
            // Lets the first half leave before the error closes the connection.
            sleep(Duration::from_millis(5)).await;
            Err(io::Error::other("truncated as scripted"))
        };
        Body::from_stream(stream::iter([Ok(body.slice(..body.len() / 2))]).chain(stream::once(cut_off)))
    } else {
        Body::from(body)
    };
    response.body(body).map_err(io::Error::other)
}
