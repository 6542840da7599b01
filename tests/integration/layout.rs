//! No two source files import each other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each module's path within the crate, and its source up to any tests.
fn modules(folder: &Path, path: &[String], found: &mut BTreeMap<Vec<String>, String>) {
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = file.file_stem().unwrap().to_str().unwrap().to_owned();
        let inner = [path, std::slice::from_ref(&name)].concat();
        match name.as_str() {
            "tests" | "lib" | "main" => {}
            _ if file.is_dir() => modules(&file, &inner, found),
            _ => {
                let source = fs::read_to_string(&file).unwrap();
                let source = source.split("\nmod tests {").next().unwrap().to_owned();
                found.insert(if name == "mod" { path.to_vec() } else { inner }, source);
            }
        }
    }
}

/// The paths in a `use` item, as far as its first brace and one name into it.
fn imported_paths(item: &str, module: &[String]) -> Vec<Vec<String>> {
    let (stem, names) = item.split_once('{').unwrap_or((item, ""));
    let resolve = |name: &str| {
        let mut path = module.to_vec();
        for segment in format!("{stem}{}", name.trim())
            .split("::")
            .map(|part| part.trim_matches([' ', '}', '\n']))
        {
            match segment {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                name => path.push(name.into()),
            }
        }
        path
    };
    names.split(',').filter(|name| names.is_empty() || name.trim() != "}").map(resolve).collect()
}

#[test]
fn no_two_files_import_each_other() {
    let mut sources = BTreeMap::new();
    modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut sources);
    let mut imports = BTreeSet::new();
    for (module, source) in &sources {
        let items = source.split(';').filter_map(|item| {
            Some(
                item.lines()
                    .filter(|line| !line.trim().starts_with("//"))
                    .collect::<String>()
                    .split_once("use ")?
                    .1
                    .to_owned(),
            )
        });
        for path in items.flat_map(|item| imported_paths(&item, module)) {
            let file = (1..=path.len()).rev().find_map(|len| sources.get_key_value(&path[..len]));
            imports
                .extend(file.filter(|(file, _)| *file != module).map(|(file, _)| (module, file)));
        }
    }
    assert!(imports.len() > 200, "the imports were not found");
    let mutual: Vec<_> =
        imports.iter().filter(|&&(a, b)| a < b && imports.contains(&(b, a))).collect();
    assert!(mutual.is_empty(), "{mutual:?}");
}
