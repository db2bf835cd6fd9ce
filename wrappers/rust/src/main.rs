//! Serves the wrapper protocol over the `absmartly-sdk` crate.

mod actions;
mod hosted;
mod params;
mod reply;
mod routes;
mod watchdog;

use std::sync::Arc;
use std::time::Duration;
use std::{env, io, process, thread};

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use routes::Wrapper;

const DEFAULT_CALL_TIMEOUT_MS: u64 = 5000;

fn main() -> io::Result<()> {
    if env::var("IGNORE_STDIN").as_deref() != Ok("1") {
        thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            process::exit(0);
        });
    }
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(serve())
}

async fn serve() -> io::Result<()> {
    let host = env::var("HOST").unwrap_or_else(|_| "127.0.0.1".into());
    let port = env::var("PORT").map_or(Ok(0), |port| port.parse());
    let listener = TcpListener::bind((host, port.map_err(io::Error::other)?)).await?;
    println!("http://{}", listener.local_addr()?);

    let wrapper = Arc::new(Wrapper::default());
    loop {
        let (stream, _) = listener.accept().await?;
        // Fails only on a connection that is already gone.
        let _ = stream.set_nodelay(true);
        let wrapper = wrapper.clone();
        let service = service_fn(move |request| respond(wrapper.clone(), request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn respond(
    wrapper: Arc<Wrapper>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Box<dyn std::error::Error + Send + Sync>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let limit = head
        .headers
        .get("x-call-timeout")
        .and_then(|value| value.to_str().ok()?.parse().ok())
        .unwrap_or(DEFAULT_CALL_TIMEOUT_MS);
    let limit = Duration::from_millis(limit);
    let (status, json) = wrapper
        .route(head.method.as_str(), head.uri.path(), &body, limit)
        .await
        .unwrap_or_else(|failure| reply::Reply::from(failure).into_http());
    Ok(Response::builder().status(status).header("content-type", "application/json").body(json.into())?)
}
