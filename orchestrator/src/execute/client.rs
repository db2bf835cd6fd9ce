//! HTTP to one wrapper, bounded in time and size.

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, redirect};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::reply;
use crate::config::urls::is_loopback;
use crate::model::answer::Answer;
use crate::model::attempt::Fault;
use crate::support::json::RawMap;
use crate::support::{clock, open_files, secrets};

const REPLY_LIMIT: usize = 8 << 20;

pub struct Client {
    pub base: String,
    /// The address in the spelling that the wrapper is told, where that differs.
    pub alias: Option<String>,
    pub timeout: Duration,
    /// A stuck SDK call must be reported before we give up on its wrapper.
    pub call_timeout: Duration,
    http: reqwest::Client,
    token: Option<String>,
    /// Turned off for a wrapper that closes connections without saying so.
    pub reuses_connections: bool,
    delete_has_hung: AtomicBool,
}

/// A builder that follows no redirect, and uses no proxy for loopback.
pub fn http_client_for(url: &str) -> reqwest::ClientBuilder {
    let mut builder = reqwest::Client::builder().redirect(redirect::Policy::none()).tcp_nodelay(true);
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    // Reading the system's certificates takes longer than a whole warm start.
    if url.starts_with("https:") { builder } else { builder.tls_certs_only([]) }
}

impl Client {
    pub fn new(base: &str, token: Option<String>, timeout: Duration) -> Result<Self> {
        // Node closes a connection that has been idle for five seconds.
        let http = http_client_for(base).pool_idle_timeout(Duration::from_secs(2)).build()?;
        Ok(Self {
            base: base.to_owned(),
            alias: None,
            timeout,
            call_timeout: timeout / 2,
            http,
            token,
            reuses_connections: true,
            delete_has_hung: AtomicBool::new(false),
        })
    }

    /// The address under which the wrapper knows itself.
    pub fn own_url(&self) -> &str {
        self.alias.as_deref().unwrap_or(&self.base)
    }

    /// The wrapper was started afresh, at this address.
    pub fn move_to(&mut self, base: String) {
        (self.base, self.delete_has_hung) = (base, AtomicBool::new(false));
    }

    pub fn stop_reusing_connections(&mut self) {
        if let Ok(http) = http_client_for(&self.base).pool_max_idle_per_host(0).build() {
            self.http = http;
        }
        self.reuses_connections = false;
    }

    /// Posts the parameters, or gets the route when there are none. `patience` is added to the time-out.
    pub async fn action(&self, route: &str, params: Option<&RawMap>, patience: Duration) -> Result<Answer, Fault> {
        let method = if params.is_some() { Method::POST } else { Method::GET };
        let (status, body) = self.send(method, route, params, patience).await?;
        reply::single(status, &body)
    }

    pub async fn batch(&self, body: &impl Serialize) -> Result<Vec<Vec<Result<Answer, Fault>>>, Fault> {
        reply::batch(&self.expect_success(Method::POST, "/batch", Some(body)).await?)
    }

    /// Deletes as a courtesy: one time-out ends that, or each scenario would wait for another.
    pub async fn discard(&self, route: &str) {
        if !self.delete_has_hung.load(Ordering::Relaxed)
            && let Err(Fault::TimedOut(_)) = self.send(Method::DELETE, route, None::<&()>, Duration::ZERO).await
        {
            self.delete_has_hung.store(true, Ordering::Relaxed);
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, Fault> {
        let body = self.expect_success(Method::GET, route, None::<&()>).await?;
        serde_json::from_str(&body)
            .map_err(|error| Fault::Protocol(format!("GET {route} answered {}: {error}", reply::excerpt(&body))))
    }

    pub async fn expect_success(
        &self,
        method: Method,
        route: &str,
        body: Option<&impl Serialize>,
    ) -> Result<String, Fault> {
        match self.send(method.clone(), route, body, Duration::ZERO).await? {
            (200..300, body) => Ok(body),
            (status @ 502..=504, _) => Err(reply::gateway_fault(status)),
            (status, body) => {
                let family = route.split('/').nth(1).unwrap_or("");
                Err(Fault::Protocol(format!("{method} /{family} answered HTTP {status}: {}", reply::excerpt(&body))))
            }
        }
    }

    /// The time-out covers the whole reply, so one that drips cannot outlast it.
    pub async fn send(
        &self,
        method: Method,
        route: &str,
        body: Option<&impl Serialize>,
        patience: Duration,
    ) -> Result<(u16, String), Fault> {
        let mut request = self
            .http
            .request(method, format!("{}{route}", self.base))
            .header("x-call-timeout", self.call_timeout.as_millis().max(1) as u64);
        if let Some(body) = body {
            request = request
                .header(CONTENT_TYPE, "application/json")
                .body(serde_json::to_vec(body).expect("all map keys are strings"));
        }
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let exchange = async {
            let mut response = request.send().await.map_err(disconnected)?;
            let mut bytes = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(disconnected)? {
                if bytes.len() + chunk.len() > REPLY_LIMIT {
                    return Err(Fault::Protocol(format!(
                        "the reply is larger than the limit of {} MB",
                        REPLY_LIMIT >> 20
                    )));
                }
                bytes.extend_from_slice(&chunk);
            }
            let text = String::from_utf8(bytes).map_err(|_| Fault::Protocol("the reply is not UTF-8".to_owned()))?;
            Ok((response.status().as_u16(), secrets::redact_data(text)))
        };
        clock::timeout(self.timeout + patience, exchange).await.unwrap_or(Err(Fault::TimedOut(self.timeout.into())))
    }
}

fn disconnected(error: reqwest::Error) -> Fault {
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    let mut of_system = causes.clone().filter_map(|cause| cause.downcast_ref::<std::io::Error>());
    if let Some(error) = of_system.find(|error| open_files::is_exhausted(error)) {
        open_files::note_shortage("connect to a wrapper", error);
    }
    Fault::Disconnected(causes.last().map(ToString::to_string).unwrap_or_default())
}
