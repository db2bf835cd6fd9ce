//! An install survives the user's settings and a damaged cache, and says whose fault a failure is.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use crate::sources::{command, run};
use crate::support::planted::with_copy;
use crate::support::scenarios::plain;
use crate::support::{Ran, Workspace, fake};

const ONE_SCENARIO: &str = "--filter goals/need-no-experiment";

#[test]
fn settings_that_would_install_elsewhere_are_undone() {
    let workspace = Workspace::new();
    let mut command = command(&workspace, &format!("run --sdk javascript,python {ONE_SCENARIO}"));
    command.envs(["PIP_USER", "PIP_DRY_RUN", "PIP_REQUIRE_HASHES", "PYTHONSAFEPATH"].map(|name| (name, "1")));
    command.envs(["NPM_CONFIG_GLOBAL", "npm_config_dry_run"].map(|name| (name, "true")));
    let places = ["PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "npm_config_prefix"];
    Ran::of(command.envs(places.map(|name| (name, workspace.path("elsewhere"))))).exits(0);
    assert!(!workspace.path("elsewhere/sdk").exists() && !workspace.path("elsewhere/lib/node_modules").exists());
}

fn cached(workspace: &Workspace, name: &str) -> PathBuf {
    let mut entries = walkdir::WalkDir::new(workspace.path("cache")).into_iter().flatten();
    entries.find(|entry| entry.file_name() == name).unwrap().into_path()
}

#[test]
fn a_damaged_install_is_made_again_and_a_sound_one_never() {
    let workspace = Workspace::new();
    let install = r#"echo version=1.0.0 > switches; touch "{scratch}/made"; ln -s "{scratch}/made" link"#;
    let start = format!("['python3', '-B', '-S', '{}/server.py']", fake::FOLDER);
    let manifest = format!("install = [['sh', '-c', '{install}']]\nstart = {start}\nenv.FAKE_FILE = 'switches'");
    workspace.write("a/wrapper.toml", manifest).suite([plain("one")]);
    workspace.write("conformance.toml", "sdks = ['a']\nscenarios = ['suite.json']\n[sdk.a]\nwrapper = 'a'\n");
    let installs = |code| run(&workspace, "run").exits(code).stderr.matches("a: installing").count();
    assert_eq!([installs(0), installs(0)], [1, 0]);

    for (file, content) in [
        ("switches", None),
        ("switches", Some("")),
        ("switches", Some("vers")),
        ("switches", Some("version=7.0.0\n")),
        ("made", None),
    ] {
        let path = cached(&workspace, file);
        content.map_or_else(|| fs::remove_file(&path), |content| fs::write(&path, content)).unwrap();
        run(&workspace, "run --skip-build").exits(3).says("damaged");
        assert_eq!([installs(0), installs(0)], [1, 0], "{file}");
    }
    Ran::of(command(&workspace, "run").env("FAKE", "crash-at-start")).exits(3);
    assert_eq!(installs(0), 0);
}

/// A registry on loopback that answers every request with this status.
fn registry(status: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            BufReader::new(&socket).lines().map_while(Result::ok).find(String::is_empty);
            let _ = write!(socket, "HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    url
}

#[test]
fn the_users_registry_is_asked_and_its_answer_is_understood() {
    let workspace = Workspace::new();
    let manifest = "package = 'absent'\nversion = '1.0.0'\nlocked = false\nstart = ['true']\n\
        release = [['npm', 'install', '--fetch-retries=0', 'absent@{version}']]";
    workspace.write("a/wrapper.toml", manifest).write("a/package.json", "{}");
    workspace.write("conformance.toml", "[sdk.a]\nwrapper = 'a'");
    for (status, diagnosis) in [("404 Not Found", "the registry lacks it"), ("503 Unavailable", "cannot be reached")] {
        let mut command = command(&workspace, "run --sdk a --build-only");
        Ran::of(command.env("npm_config_registry", registry(status))).exits(3).says(diagnosis);
    }
}

#[test]
fn a_default_run_leaves_out_only_what_the_registry_lacks() {
    let module = "go: github.com/absmartly/go-sdk@v1.1.1";
    for (fails, output, code, diagnosis) in [
        ("get", format!("{module}: reading URL: 404 Not Found"), 0, "Left out: go (the registry lacks"),
        ("get", format!("{module}: dial tcp 127.0.0.1:1: connect: connection refused"), 3, "cannot be reached"),
        ("build", "./client.go:31:9: undefined: sdk.Client".to_owned(), 3, "the wrapper does not compile"),
    ] {
        let workspace = Workspace::new();
        let path = workspace.stand_in("go", &format!("[ $1 != {fails} ] || {{ echo '{output}' >&2; exit 1; }}"));
        let fake = workspace.start_fake("running", "");
        let config = ["javascript", "python"].map(|sdk| format!("sdk.{sdk}.url = '{}'\n", fake.url));
        workspace.write("conformance.toml", config.concat()).suite([plain("one")]);
        let run = |flag: &str| {
            let arguments = format!("run --scenarios suite.json --exclude rust,java {flag}");
            Ran::of(command(&workspace, &arguments).env("PATH", &path)).exits(code)
        };
        run("").says(diagnosis);
        run("--skip-build");
    }
}

#[test]
fn a_javascript_build_is_resolved_as_node_resolves_it() {
    let workspace = with_copy();
    let run = |fields: &str| {
        workspace.write("sdk/package.json", format!(r#"{{"name": "@absmartly/javascript-sdk", {fields}}}"#));
        workspace.run(&format!("run --sdk javascript@./sdk {ONE_SCENARIO}"))
    };
    fs::rename(workspace.path("sdk/lib"), workspace.path("sdk/out")).unwrap();
    let entries = [
        r#""main": "dist/index.cjs""#,
        r#""main": "gone.js", "exports": {".": {"import": "./gone.js", "require": "./dist/index.cjs"}}"#,
        r#""exports": {"import": "./dist/index.cjs"}"#,
    ];
    for fields in entries {
        run(fields).exits(3).says("is not built").says("set `build` under [sdk.javascript]");
    }
    workspace.write("sdk/dist/index.cjs", "module.exports = require('../out/index.js');");
    for fields in entries {
        run(fields).exits(0);
        assert!(workspace.report()["targets"]["javascript@./sdk"]["capabilities"].to_string().contains("murmur3"));
    }
}
