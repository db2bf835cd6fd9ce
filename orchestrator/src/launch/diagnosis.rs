//! Why an install failed, from what npm, pip, cargo, go, Maven or javac printed.

use regex::Regex;

const COMPILER_ERROR: &str =
    r"(?m)^\./\S+\.go:\d+:\d+: |^# \S+\n\S+\.go:|\.java:\d+: error: |^error: could not compile";
/// Go words a package that it cannot fetch in this way too.
const GO_ERROR: &str = r"\.go:\d+:\d+: ";
const NO_REGISTRY: &str = "(?i)connection (refused|reset)|dial tcp|no such host|could not resolve (host|proxy)|timed out|(i/o|handshake) timeout\
    |unexpected EOF|x509: |certificate verif|PKIX|code \\w*CERT|proxyconnect|lookup disabled|offline mode|verifying (module|go.mod)\
    |(could not|failed to) transfer|no plugin found for prefix|spurious network error|failed to (download|query replaced)\
    |code (ETIMEDOUT|ECONN|ENOTFOUND|EAI_AGAIN|ENET|EHOST|ENOTCACHED|E40[137]|E429|E5\\d\\d)|: (40[17]|429|5\\d\\d) [A-Z]\
    |connection broken|from versions: none";
/// Some Go proxies answer 403 for a version that they do not have, and say so.
const ABSENCE: &str = "404 Not Found|410 Gone|version is not available|unknown revision\
    |Could not find artifact|was not found in|Failure to find\
    |could not be found|is not in this registry|No matching (version|distribution) found\
    |failed to select a version for the requirement";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The registry answered that it does not have the release.
    Lacking,
    Unreachable,
    DoesNotCompile,
    Unknown,
}

/// Only a line about this very release shows that it is lacking: a build may ask in vain for other things.
pub fn diagnose(output: &str, release: Option<(&str, &str)>) -> Cause {
    let holds = |pattern: &str, text: &str| Regex::new(pattern).expect("the pattern is valid").is_match(text);
    // Go indents the rest of a message.
    let output = console::strip_ansi_codes(output).replace("\n\t", " ");
    let mut about_release = output
        .lines()
        .filter(|line| release.is_some_and(|(package, version)| line.contains(package) && line.contains(version)));
    if holds(COMPILER_ERROR, &output) {
        Cause::DoesNotCompile
    } else if holds(NO_REGISTRY, &output) {
        Cause::Unreachable
    } else if holds(GO_ERROR, &output) {
        Cause::DoesNotCompile
    } else if about_release.any(|line| holds(ABSENCE, line)) {
        Cause::Lacking
    } else if output.contains("403 Forbidden") {
        Cause::Unreachable
    } else {
        Cause::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::Cause::*;
    use super::*;

    #[test]
    fn the_wording_of_each_tool_is_understood() {
        let go = |ending| format!("go: sdk@v1.1.1: reading http://127.0.0.1:1/sdk/@v/v1.1.1.mod: {ending}");
        for (output, cause) in [
            (&*go("404 Not Found"), Lacking),
            (&go("403 Forbidden\n\tserver response: This module version is not available."), Lacking),
            (&go("403 Forbidden"), Unreachable),
            (&go("401 Unauthorized"), Unreachable),
            (&go("503 Service Unavailable"), Unreachable),
            (
                "go: sdk@v1.1.1: Get \"http://127.0.0.1:1/\": dial tcp 127.0.0.1:1: connect: connection refused",
                Unreachable,
            ),
            ("go: sdk/gone: reading http://127.0.0.1:1/sdk/gone/@v/list: 404 Not Found", Unknown),
            ("# conformance/wrapper\n./client.go:31:9: config.Timeout undefined", DoesNotCompile),
            ("src/Main.java:3: error: cannot find symbol\n  config.setTimeout(1);", DoesNotCompile),
            ("error[E0599]: no method named `timeout`\nerror: could not compile `rust-wrapper`", DoesNotCompile),
            ("\u{1b}[0m[ERROR] Failed to execute goal: Could not find artifact sdk:jar:1.1.1 in central", Lacking),
            ("[ERROR] No plugin found for prefix 'dependency' in the current project", Unreachable),
            ("npm error code E404\nnpm error 404  The requested resource 'sdk@1.1.1' could not be found", Lacking),
            ("npm error notarget No matching version found for sdk@1.1.1.", Lacking),
            ("npm error code ECONNREFUSED", Unreachable),
            ("npm error code E503", Unreachable),
            ("(from versions: 1.0)\nERROR: No matching distribution found for sdk==1.1.1", Lacking),
            // pip says this of an index that is down, too.
            ("(from versions: none)\nERROR: No matching distribution found for sdk==1.1.1", Unreachable),
            ("No space left on device", Unknown),
        ] {
            assert_eq!(diagnose(output, Some(("sdk", "1.1.1"))), cause, "{output}");
        }
    }
}
