//! A known failure excuses the error that was listed, on the builds that it was listed for.

use serde_json::json;

use crate::support::planted::with_bug;
use crate::support::scenarios::{plain, scenario, step, trap};
use crate::support::{Ran, Workspace};

const FILE: &str = "known-failures/a.toml";

#[test]
fn an_entry_pins_the_kind_of_error_but_not_its_particulars() {
    let workspace = Workspace::new();
    let raising = |message: &str| workspace.fakes(&[("a", &format!("raises={message}"))]).run("run");
    workspace.suite([
        plain("sound"),
        trap("raises", json!({"result": 0})),
        trap("words", json!({"errorContains": "x y"})),
    ]);
    raising("KeyError: no 'a' at http://127.0.0.1:4001/x").exits(1);
    workspace.run("accept --filter words --filter riases").exits(2).says("did you mean `raises`");
    workspace.run("accept").exits(0);
    raising("KeyError: no 'b' at http://127.0.0.1:5993/y").exits(0);
    Ran::of(workspace.command("run").env("PROJECT_KEY", "KeyError")).exits(0);
    raising("KeyError: the context is closed").exits(1);
    raising("NameError: no 'a' at http://127.0.0.1:4001/x").exits(1);
    assert_eq!(workspace.report()["sdk_stats"]["a"]["new"], 2);
    workspace.run("accept").exits(0).says("2 added, 2 pruned");

    workspace.write(FILE, workspace.read(FILE).replace(", error = \"NameError: no * at *\"", ""));
    raising("TypeError: anything").exits(0);
}

#[test]
fn every_bundled_error_is_pinned() {
    for wrapper in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/wrappers")).unwrap() {
        let text = std::fs::read_to_string(wrapper.unwrap().path().join("known-failures.toml")).unwrap();
        assert_eq!(text.lines().find(|line| line.contains("'\"raised\"'") && !line.contains(", error = ")), None);
    }
}

#[test]
fn a_fix_holds_for_the_build_that_has_it() {
    let workspace = with_bug("context.js", "experiments() {", "experiments() { if (this._failed) return [];");
    let run = |targets: &str| workspace.run(&format!("run --filter 'creation/failed-load-*' --sdk {targets}"));
    run("javascript@./sdk").exits(1).says("it passes now");
    workspace.run("accept").exits(0);
    run("javascript,javascript@./sdk").exits(0);
    run(&format!("'javascript@{}'", workspace.path("sdk").display())).exits(0);

    let unfixed = workspace.read("sdk/lib/context.js").replace("if (this._failed) return [];", "");
    workspace.write("sdk/lib/context.js", unfixed);
    run("javascript@./sdk").exits(1).says("actual:   null");
    std::fs::rename(workspace.path("sdk"), workspace.path("other")).unwrap();
    run("javascript@./other").exits(0);

    // Without a source, it is about any build but a release.
    let file = "known-failures/javascript.toml";
    workspace.write(file, workspace.read(file).replace("source = \"../sdk\"", ""));
    run("javascript").exits(0);
    run("javascript@./other").exits(1);
}

#[test]
fn a_bug_that_another_masks_is_not_filed_as_fixed() {
    let workspace = with_bug("context.js", "experiments() {", "experiments() { throw new Error('broken');");
    let run = "run --filter 'creation/failed-load-*' --sdk javascript@./sdk";
    workspace.run(run).exits(1);
    workspace.run("accept").exits(0);
    assert!(!workspace.read("known-failures/javascript.toml").contains("[[fixed]]"));
    workspace.run(run).exits(0);
}

#[test]
fn a_wrapper_that_refuses_every_creation_is_never_excused() {
    for switches in ["create-fails=501", "create-fails=500", "create-fails=400,no-batch"] {
        let workspace = Workspace::new();
        let mut refusal = scenario("refusal", []);
        refusal["steps"][0]["expect"] = json!({"errorContains": ""});
        workspace
            .fakes(&[("a", switches)])
            .suite([plain("one"), refusal])
            .run("run")
            .exits(1)
            .says("even the plainest");
        assert_eq!(workspace.outcomes("a"), ["error"; 2]);
        workspace.run("accept").exits(1);
        assert!(!workspace.path(FILE).exists());
        workspace.run("run").exits(1);
    }
}

#[test]
fn a_target_that_passed_nothing_is_never_green() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([scenario("one", [step("variableKeys", json!({}), json!({}))])]);
    workspace.run("run").exits(1);
    workspace.run("accept").exits(1).says("a passed no scenario");
    assert!(!workspace.path(FILE).exists());

    let case = "{ scenario = '*', path = 'unsupported', seen = 'true' }";
    workspace.write(FILE, format!("version = 1\n[[known]]\nkind = 'missing-feature'\nreason = 'r'\ncases = [{case}]"));
    workspace.run("run").exits(3).says("a passed no scenario");
    assert!(workspace.read("test-results/junit.xml").contains("a passed no scenario"));
    workspace.run("report merge test-results --out merged").exits(3);
}
