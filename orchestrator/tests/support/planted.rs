//! Copies of the JavaScript SDK, to plant bugs in.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{Workspace, shared_cache};

/// A workspace with a copy of the pinned SDK in `./sdk`.
pub fn with_copy() -> Workspace {
    let workspace = Workspace::new();
    workspace.run("run --sdk javascript --build-only").exits(0);
    let is_pinned = |sdk: &Path| {
        fs::read_to_string(sdk.join("package.json")).is_ok_and(|text| text.contains("\"version\": \"1.13.4\""))
    };
    let installs =
        fs::read_dir(shared_cache().join("wrappers/javascript")).unwrap().flatten().map(|entry| entry.path());
    let finished = installs.filter(|path| path.extension().is_some_and(|ending| ending == "ready"));
    let mut copies = finished.map(|pointer| {
        pointer
            .with_file_name(fs::read_to_string(&pointer).unwrap())
            .join("javascript/node_modules/@absmartly/javascript-sdk")
    });
    let sdk = copies.find(|sdk| is_pinned(sdk)).unwrap();
    assert!(Command::new("cp").arg("-R").arg(sdk).arg(workspace.path("sdk")).status().unwrap().success());
    workspace
}

pub fn with_bug(file: &str, sound: &str, faulty: &str) -> Workspace {
    let (workspace, file) = (with_copy(), format!("sdk/lib/{file}"));
    let source = workspace.read(&file);
    assert!(source.contains(sound), "{file} has no {sound}");
    workspace.write(&file, source.replace(sound, faulty));
    workspace
}
