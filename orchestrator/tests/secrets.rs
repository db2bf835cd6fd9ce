//! Credentials that a child process prints reach no output.

use serde_json::json;

use crate::sources::command;
use crate::support::scenarios::{peek, plain, scenario, step};
use crate::support::{Ran, Workspace};

const SECRETS: [&str; 7] =
    ["npm_4f9Zq81x", "index-pa55word", "conf1g-secret", "url-pa55", "aGVhZGVy", "rc-t0ken", "inl1ne-token"];

const PRINTS: &str = r#"
    echo "$NPM_TOKEN $DEPLOY_SECRET ${PIP_INDEX_URL#*me:} $INLINE_TOKEN"
    printf 'GET https://me:url-'; echo between >&2; echo 'pa55@host.invalid'
    echo 'Authorization: Basic aGVhZGVy' >&2
    echo '//host.invalid/:_authToken=rc-t0ken'
    echo 'step 1 of 1 is true'
    exit 1"#;

#[test]
fn what_an_installer_a_build_a_wrapper_or_a_test_prints_is_masked_everywhere() {
    let shell = "INLINE_TOKEN=inl1ne-token sh prints.sh";
    let words = json!(["sh", "-c", shell]);
    for (arguments, manifest, setting) in [
        ("run", format!("install = [{words}]\nstart = ['true']"), String::new()),
        ("run", format!("start = {words}"), String::new()),
        ("serve --sdk a", format!("start = {words}"), String::new()),
        ("e2e", format!("start = {words}"), String::new()),
        ("run", "start = ['true']\n[source]".to_owned(), format!("source = './a'\nbuild = {shell:?}")),
        ("unit", "start = ['true']".to_owned(), format!("source = './a'\nunit = {shell:?}")),
    ] {
        let workspace = Workspace::new();
        let config =
            "sdks = ['a']\nscenarios = ['suite.json']\n[sdk.a]\nwrapper = 'a'\nenv.DEPLOY_SECRET = 'conf1g-secret'";
        workspace.write("conformance.toml", format!("{config}\n{setting}")).suite([plain("one")]);
        workspace.write("a/wrapper.toml", manifest).write("a/prints.sh", PRINTS).write("test-results/ci.md", "");
        let mut command = command(&workspace, arguments);
        command.envs([("NPM_TOKEN", SECRETS[0]), ("FOO_TOKEN", "1"), ("USE_PASSWORD", "true")]);
        command
            .env("PIP_INDEX_URL", "https://me:index-pa55word@127.0.0.1")
            .env("GITHUB_STEP_SUMMARY", "test-results/ci.md");
        let ran = Ran::of(&mut command).says("https://<redacted>@host.invalid").says("step 1 of 1 is true");

        let files = walkdir::WalkDir::new(workspace.path("test-results")).into_iter().flatten();
        for text in files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).chain([ran.stdout, ran.stderr]) {
            assert!(SECRETS.iter().all(|secret| !text.contains(secret)), "{arguments}: {text}");
        }
    }
}

#[test]
fn a_secret_that_is_also_scenario_data_changes_no_verdict() {
    let workspace = Workspace::new();
    let set = step("attribute", json!({"name": "a", "value": "visitor-1234"}), json!({}));
    let get = step("getAttribute", json!({"name": "a"}), json!({"result": "visitor-1234"}));
    workspace.fakes(&[("a", "")]).suite([scenario("one", [set, get, peek(json!({"result": 1}))])]);
    let secrets = [("A_TOKEN", "visitor-1234"), ("B_TOKEN", "contextId"), ("C_TOKEN", "1")];
    Ran::of(workspace.command("run").envs(secrets)).exits(0);
    assert!(!workspace.read("test-results/report.json").contains("redacted"));
}
