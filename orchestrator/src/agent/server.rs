//! The agent's HTTP side: the token, the limits, and one job at a time.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use serde_json::json;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio::sync::Mutex;

use super::job::{JobError, Runner};
use super::protocol::{BODY_LIMIT, Processed, ROUTE};
use crate::support::clock::timeout;
use crate::support::interrupt::unless_interrupted;

const UPLOAD_TIME_LIMIT: Duration = Duration::from_secs(300);
/// How long a refused upload is read, so that its sender sees the refusal and not a broken connection.
const LINGER: Duration = Duration::from_secs(2);

struct Agent {
    token: String,
    runner: Mutex<Runner>,
}

type Refusal = (StatusCode, String);

/// Serves until interrupted, and returns once the last job's files are gone.
pub async fn serve(listener: TcpListener, token: String, runner: Runner) -> std::io::Result<()> {
    let agent = Arc::new(Agent { token, runner: Mutex::new(runner) });
    let router = axum::Router::new().fallback(answer).with_state(agent.clone());
    let served = unless_interrupted(axum::serve(listener, router).into_future()).await;
    drop(agent.runner.lock().await);
    served.unwrap_or(Ok(()))
}

/// When the client disconnects, this future is dropped, and the job with it.
async fn answer(State(agent): State<Arc<Agent>>, request: Request) -> Response {
    let processed = match agent.refusal(&request) {
        Some(refusal) => {
            let _ = timeout(LINGER, request.into_body().into_data_stream().any(async |chunk| chunk.is_err())).await;
            Err(refusal)
        }
        None => unless_interrupted(agent.process(request.into_body()))
            .await
            .unwrap_or_else(|| Err((StatusCode::SERVICE_UNAVAILABLE, "the agent is shutting down".to_owned()))),
    };
    match processed {
        Ok(processed) => Json(processed).into_response(),
        Err((status, error)) => {
            let challenge = (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
            (status, challenge, Json(json!({"error": error}))).into_response()
        }
    }
}

impl Agent {
    fn refusal(&self, request: &Request) -> Option<Refusal> {
        if !self.is_authorized(request.headers()) {
            Some((StatusCode::UNAUTHORIZED, "the bearer token is missing or wrong".to_owned()))
        } else if request.uri().path() != ROUTE {
            Some((StatusCode::NOT_FOUND, format!("the only route is POST {ROUTE}")))
        } else if request.method() != Method::POST {
            Some((StatusCode::METHOD_NOT_ALLOWED, format!("the only route is POST {ROUTE}")))
        } else {
            (request.body().size_hint().lower() > BODY_LIMIT as u64).then(too_large)
        }
    }

    /// Comparing digests hides the token's length too.
    fn is_authorized(&self, headers: &HeaderMap) -> bool {
        let given =
            headers.get(header::AUTHORIZATION).and_then(|value| str::from_utf8(value.as_bytes()).ok()?.split_once(' '));
        given.is_some_and(|(scheme, token)| {
            let same = Sha256::digest(token.trim()).as_slice().ct_eq(Sha256::digest(&self.token).as_slice());
            scheme.eq_ignore_ascii_case("bearer") && bool::from(same)
        })
    }

    async fn process(&self, body: Body) -> Result<Processed, Refusal> {
        let bytes = timeout(UPLOAD_TIME_LIMIT, to_bytes(body, BODY_LIMIT)).await;
        let bytes = bytes.map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the upload took too long".to_owned()))?;
        let job = serde_json::from_slice(&bytes.map_err(|_| too_large())?).map_err(|error| {
            (StatusCode::BAD_REQUEST, format!(r#"expected {{"files": {{NAME: BASE64}}}}: {error}"#))
        })?;
        self.runner.lock().await.run(job).await.map_err(|error| match error {
            JobError::Refused(cause) => (StatusCode::BAD_REQUEST, format!("{cause:#}")),
            JobError::Failed(cause) => (StatusCode::INTERNAL_SERVER_ERROR, format!("{cause:#}")),
        })
    }
}

fn too_large() -> Refusal {
    (StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than the limit of {} MB", BODY_LIMIT >> 20))
}
