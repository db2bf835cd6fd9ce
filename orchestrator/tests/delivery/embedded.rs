//! `e2e` against the embedded collector.

use serde_json::{Value, json};

use super::stand_in::StandIn;
use super::{edited_sdk, serve};
use crate::support::{Ran, Workspace};

fn results(workspace: &Workspace) -> Value {
    workspace.json("test-results/e2e.json")["sdks"].clone()
}

#[test]
fn every_event_of_real_sdks_arrives_once() {
    let workspace = Workspace::new();
    workspace.run("e2e --sdk javascript,python --units 101").exits(0).says("101/101 exposures, 51/51 goals");
    let report = workspace.json("test-results/e2e.json");
    assert_eq!((&report["kind"], &report["complete"]), (&json!("e2e"), &json!(true)));
    for sdk in ["javascript", "python"] {
        assert_eq!(report["sdks"][sdk]["outcome"], "pass");
        let goals = json!({"sent": 51, "received": 51, "lost": 0, "duplicated": 0, "unexpected": 0});
        assert_eq!(report["sdks"][sdk]["details"]["goals"], goals);
    }
}

#[test]
fn each_way_of_spoiling_events_is_named_with_its_count() {
    let cases = [
        ("drops", "delete batch.goals", "20/20 exposures, 0/10 goals: 10 goals lost"),
        ("doubles", "batch.goals?.push(...batch.goals)", "20/20 exposures, 20/10 goals: 10 goals duplicated"),
        ("shifts", "batch.exposures[0].variant += 1", "20/20 exposures, 10/10 goals: 20 variants wrong"),
        ("mangles", "batch.units[0].uid += '=='", "20/20 exposures, 10/10 goals: 20 hashed ids wrong"),
        (
            "inflates",
            "if (batch.goals) batch.goals[0].properties.amount++",
            "20/20 exposures, 10/10 goals: 10 amounts wrong",
        ),
        (
            "invents",
            "batch.goals ??= [{name: 'purchase', achievedAt: Date.now()}]",
            "20/20 exposures, 20/10 goals: 10 goals unexpected",
        ),
    ];
    let workspace = Workspace::new();
    let names = cases.map(|(name, edit, _)| edited_sdk(&workspace, name, edit));
    workspace.run(&format!("e2e --units 20 --sdk {}", names.join(","))).exits(1).says("10 goals lost");
    for (name, (.., summary)) in names.iter().zip(cases) {
        assert_eq!(results(&workspace)[name]["summary"], summary);
        assert_eq!(results(&workspace)[name]["outcome"], "fail");
    }
}

#[test]
fn a_batch_without_the_headers_and_times_of_the_api_fails_with_its_cause() {
    let cases = [
        ("unstamped", "delete body.publishedAt", "4 requests with no publishedAt"),
        ("unset", "delete body.attributes[0].setAt", "4 requests with no setAt"),
        ("seconds", "body.exposures[0].exposedAt = Date.now() / 1000 | 0", "4 requests with exposedAt in seconds"),
        ("local", "body.publishedAt += 3600000", "4 requests with publishedAt far from now"),
        ("text", "if (body.goals) body.goals[0].achievedAt += ''", "2 requests with achievedAt not a whole number"),
        ("nameless", "client._opts.agent = ''", "4 requests with no X-Agent"),
        ("elsewhere", "client._opts.environment = 'test'", "4 requests with a wrong X-Environment"),
    ];
    let in_client = |edit| {
        format!(
            "const client = rest[0].getClient(), {{ put }} = Object.getPrototypeOf(client);
            client.put = (request) => {{ const {{ body }} = request; {edit}; return put.call(client, request); }}"
        )
    };
    let workspace = Workspace::new();
    let names = cases.map(|(name, edit, _)| edited_sdk(&workspace, name, &in_client(edit)));
    workspace.run(&format!("e2e --units 4 --sdk {}", names.join(","))).exits(1);
    for (name, (.., cause)) in names.iter().zip(cases) {
        assert_eq!(results(&workspace)[name]["summary"], format!("4/4 exposures, 2/2 goals: {cause}"));
    }
}

#[test]
fn a_time_out_while_the_collector_was_held_up_is_not_the_sdks_fault() {
    // On Linux a keeper stands between the wrapper and the tool.
    let stall = "const above = () => +require('child_process').execSync('ps -o ppid= -p ' + process.ppid);
        const tool = process.platform === 'linux' ? above() : process.ppid;
        process.kill(tool, 'SIGSTOP');
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
        process.kill(tool, 'SIGCONT');
        return Promise.reject(new Error('timed out'))";
    let workspace = Workspace::new();
    let once = edited_sdk(&workspace, "once", &format!("if (!sdk.stalled) {{ sdk.stalled = true; {stall} }}"));
    workspace.run(&format!("e2e --units 4 --sdk {once}")).exits(0).says("the collector was held up");
    let always = edited_sdk(&workspace, "always", stall);
    workspace.run(&format!("e2e --units 1 --sdk {always}")).exits(3).says("too busy");
}

#[test]
fn an_sdk_that_keeps_failing_is_not_fed_every_unit() {
    let workspace = Workspace::new();
    let name = edited_sdk(&workspace, "fails", "return Promise.reject(new Error('no network'))");
    workspace.run(&format!("e2e --units 5000 --sdk {name}")).exits(1).says("raised: no network").says("units not sent");
}

/// A wrapper without `collector`, `batch` or `concurrency`, as those of cross-sdk-tests are.
fn write_plain_wrapper(workspace: &Workspace) {
    let server = "
        const { createHash } = require('node:crypto');
        const { ABSMARTLY_E2E_ENDPOINT: endpoint, ABSMARTLY_E2E_API_KEY: key } = process.env;
        const server = require('node:http').createServer(async (request, response) => {
            let text = '';
            for await (const chunk of request) text += chunk;
            const { units, mode } = JSON.parse(text || '{}');
            if (mode === 'e2e') {
                const uid = createHash('md5').update(units.user_id).digest('base64url');
                const body = JSON.stringify({ hashed: true, units: [{ type: 'user_id', uid }], goals: [{ name: 'ping' }] });
                await fetch(`${endpoint}/context`, { method: 'PUT', headers: { 'X-API-Key': key }, body });
            }
            response.end(JSON.stringify({ result: { contextId: 'one' } }));
        });
        server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
        process.stdin.on('end', () => process.exit()).resume();";
    workspace.write("plain/server.js", server).write("plain/wrapper.toml", r#"start = ["node", "server.js"]"#);
    workspace.write("conformance.toml", "[sdk.plain]\nwrapper = 'plain'");
}

#[test]
fn without_live_the_users_endpoint_is_never_contacted() {
    let (workspace, stand_in) = (Workspace::new(), StandIn::start());
    write_plain_wrapper(&workspace);
    workspace.write("e2e-config.env", stand_in.config());
    let with_credentials = |arguments: &str| {
        let mut command = workspace.command(arguments);
        command.env("ABSMARTLY_E2E_ENDPOINT", stand_in.collector()).env("ABSMARTLY_E2E_API_KEY", "real-key");
        command
    };

    // A launched wrapper's variables are replaced, and its pings arrive at the embedded collector.
    Ran::of(&mut with_credentials("e2e --sdk plain,javascript --units 3")).exits(1);
    assert_eq!(results(&workspace)["plain"]["details"]["goals"]["unexpected"], 3);
    assert_eq!(results(&workspace)["plain"]["details"]["invalid_requests"]["no X-Application-Version"], 3);
    assert_eq!(results(&workspace)["javascript"]["outcome"], "pass");

    // Those of a running one cannot be, so it sends only if each request can name the collector.
    let (_plain, plain) = serve(&mut with_credentials("serve --sdk plain"));
    let (_ours, ours) = serve(&mut with_credentials("serve --sdk javascript"));
    let ran = Ran::of(&mut with_credentials(&format!("e2e --units 3 --url running={plain} --url ours={ours}")));
    ran.exits(1).says("do not list the capability `collector`");
    assert_eq!(results(&workspace)["running"]["outcome"], "unsupported");
    assert_eq!(results(&workspace)["ours"]["summary"], "3/3 exposures, 2/2 goals");
    assert_eq!(stand_in.state().requests, Vec::<String>::new());
}

#[test]
fn an_sdk_without_a_client_is_excused_only_when_listed_and_never_passes() {
    let workspace = Workspace::new();
    workspace.run("e2e --sdk javascript,rust --units 2").exits(0);
    assert_eq!(results(&workspace)["rust"]["outcome"], "unsupported");
    workspace.run("e2e --sdk rust --units 2").exits(1).says("0 of 1 passed");

    workspace.write("known-failures/rust.toml", "version = 1\n[[fixed]]\ncapabilities = ['collector']");
    workspace.run("e2e --sdk javascript,rust --units 2").exits(1).says("do not list the capability `collector`");
}

#[test]
fn a_wrapper_that_dies_leaves_the_run_incomplete() {
    let workspace = Workspace::new();
    let name = edited_sdk(&workspace, "dies", "process.exit(1)");
    workspace.run(&format!("e2e --units 2 --sdk javascript,{name}")).exits(3);
    assert_eq!(results(&workspace)[&name]["outcome"], "error");
    assert_eq!(results(&workspace)["javascript"]["outcome"], "pass");
    assert_eq!(workspace.json("test-results/e2e.json")["complete"], false);
}

#[test]
fn the_number_of_units_has_limits() {
    for units in ["0", "1000001", "many"] {
        Workspace::new().run(&format!("e2e --sdk javascript --units {units}")).exits(2).says("from 1 to 1000000");
    }
}
