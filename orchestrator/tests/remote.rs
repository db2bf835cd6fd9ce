//! Wrappers under `--url`: bearer tokens, HTTPS, proxies, and calling back.

use std::net::TcpListener;
use std::process::Command;

use serde_json::json;

use crate::support::scenarios::{array_scenario, fetching, peek, plain};
use crate::support::{Ran, Workspace};

const TOKEN: &str = "sesame-4471-open";

#[test]
fn a_token_goes_to_its_own_target_and_nowhere_else() {
    let workspace = Workspace::new();
    let guarded = workspace.start_fake("guarded", &format!("legacy,leak,token={TOKEN}"));
    let other = workspace.start_fake("other", "");
    workspace.fakes(&[("launched", "")]).suite([plain("one")]);
    let run = format!("run -v --sdk launched --url my-sdk={} --url other={}", guarded.url, other.url);
    let ran = Ran::of(workspace.command(&run).env("CONFORMANCE_TOKEN_MY_SDK", TOKEN));
    let ran = ran.exits(1).says("refused Bearer <redacted>");

    let files = walkdir::WalkDir::new(workspace.path("test-results")).into_iter().flatten();
    let files = files.filter_map(|file| std::fs::read_to_string(file.path()).ok());
    let seen_by_others = [workspace.read("other.journal"), workspace.read("launched.journal"), ran.stdout, ran.stderr];
    for text in files.chain(seen_by_others) {
        assert!(!text.contains(TOKEN), "{text}");
    }
    assert_eq!(workspace.journal("launched")[0]["tokens"], json!([]));
    workspace.run(&run).exits(3).says("answered HTTP 401; check its bearer token");
}

#[test]
fn credentials_in_a_url_are_refused_without_being_repeated() {
    let workspace = Workspace::new();
    let fake = workspace.start_fake("a", "");
    let ran = workspace.run(&format!("run --url a={}", fake.url.replace("//", &format!("//me:{TOKEN}@"))));
    assert!(!ran.exits(2).says("put a bearer token in CONFORMANCE_TOKEN_A").stderr.contains(TOKEN));
}

#[test]
fn https_needs_a_certificate_that_the_machine_trusts() {
    let workspace = Workspace::new();
    let certify = |name: &str, more: &str| {
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
        let arguments = format!("req -x509 {key} -subj /CN={name} -keyout {name}.key -out {name}.crt {more}");
        Ran::of(Command::new("openssl").args(arguments.split_whitespace()).current_dir(workspace.path(""))).exits(0);
    };
    certify("authority", "");
    certify("stranger", "");
    let leaf = "-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    certify("server", &format!("-CA authority.crt -CAkey authority.key {leaf}"));
    workspace.write("server.pem", workspace.read("server.key") + &workspace.read("server.crt")).suite([plain("one")]);

    let fake = workspace.start_fake("a", &format!("token={TOKEN},tls={}", workspace.path("server.pem").display()));
    let run = |trusted: &str| {
        let mut command = workspace.command(&format!("run --scenarios suite.json --url a={}", fake.url));
        Ran::of(command.env("SSL_CERT_FILE", trusted).env_remove("SSL_CERT_DIR").env("CONFORMANCE_TOKEN_A", TOKEN))
    };
    run("stranger.crt").exits(3).says("is not trusted");
    assert!(workspace.sent("a", "").is_empty());
    run("authority.crt").exits(0);
}

#[test]
fn loopback_traffic_ignores_proxy_settings() {
    let (workspace, proxy) = (Workspace::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let fake = workspace.start_fake("running", "");
    workspace.fakes(&[("launched", "")]).array_suite([array_scenario("one", [peek(json!({"result": 1}))])]);
    let mut command = workspace.command(&format!("run --sdk launched --url running={}", fake.url));
    for name in ["http_proxy", "HTTP_PROXY", "ALL_PROXY"] {
        command.env(name, format!("http://{}", proxy.local_addr().unwrap()));
    }
    Ran::of(command.env_remove("no_proxy").env_remove("NO_PROXY")).exits(0);
    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
}

#[test]
fn a_wrapper_that_cannot_call_back_gets_one_probe_and_no_failure() {
    let workspace = Workspace::new();
    let (fake, sound) = (workspace.start_fake("a", "cut-off"), workspace.start_fake("b", ""));
    workspace.suite([plain("one"), fetching("two"), fetching("three")]);
    let run = |command: &str| workspace.run(&format!("{command} --url a={} --url b={}", fake.url, sound.url));
    let ran = run("run --scenarios suite.json").exits(3);
    assert_eq!(ran.stdout.matches("Give --collector-host").count(), 1, "{}", ran.stdout);
    assert_eq!([workspace.outcomes("a"), workspace.outcomes("b")], [["pass", "not_run", "not_run"], ["pass"; 3]]);
    assert_eq!(workspace.report()["sdk_stats"]["a"]["new"], 0);
    assert_eq!(workspace.sent("a", "/context").iter().filter(|body| body.contains("endpoint")).count(), 1);

    for command in ["check", "e2e --units 5", "record suite.json --reference a"] {
        run(command).exits(3).says("cannot reach the collector");
    }
    run("run --scenarios suite.json --filter one").exits(0);
    run("diff --cases 0 --units 50").exits(0);
}

#[test]
fn an_sdk_that_we_launched_is_blamed_for_a_fetch_that_never_arrives() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "cut-off")]).suite([fetching("one")]).run("run").exits(1);
    assert_eq!(workspace.outcomes("a"), ["fail"]);
}
