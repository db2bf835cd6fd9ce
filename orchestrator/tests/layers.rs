//! Imports between the engine's folders run one way.

use regex::Regex;
use walkdir::WalkDir;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/orchestrator/src");
/// Each folder imports only from those after it.
const LAYERS: &str = "cli render diff check unit agent report judge compare execute launch suite config model support";
/// ABsmartly's code imports the engine, and these folders still import it.
const IMPORTING_ABSMARTLY: &str = "cli diff check unit judge compare execute suite";

#[test]
fn each_folder_imports_only_from_those_below_it() {
    let import = Regex::new(r"\bcrate::(\{|\w+)").unwrap();
    for entry in WalkDir::new(SOURCE).min_depth(2).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let file = entry.path().strip_prefix(SOURCE).unwrap().to_str().unwrap();
        let folder = file.split('/').next().unwrap();
        let allowed: Vec<_> = match folder {
            "absmartly" => LAYERS.split(' ').skip(1).chain([folder]).collect(),
            _ => {
                let vendor = IMPORTING_ABSMARTLY.split(' ').any(|name| name == folder).then_some("absmartly");
                LAYERS.split(' ').skip_while(|layer| *layer != folder).chain(vendor).collect()
            }
        };
        for found in import.captures_iter(&std::fs::read_to_string(entry.path()).unwrap()) {
            assert!(allowed.contains(&&found[1]), "{file} imports {}", &found[0]);
        }
    }
}
