use std::fs;

use crate::workdir::Workdir;

fn ids(dir: &Workdir, args: &str) -> Vec<String> {
    let results = dir.run(&format!("descent --json {args}")).results();
    results.iter().map(|result| result["id"].as_str().unwrap().into()).collect()
}

fn tree(files: &[&str]) -> Workdir {
    files.iter().fold(Workdir::new(), |dir, file| {
        fs::create_dir_all(dir.path().join(file).parent().unwrap()).unwrap();
        dir.with(file, "[[1]]")
    })
}

#[test]
fn a_folder_is_its_files_and_its_subfolders_by_path_without_the_hidden_ones() {
    let dir =
        tree(&["t/b", "t/a/z", "t/c/d/e", "t/.hidden", "t/.git/x", "t/B", "last", ".named/x"]);
    assert_eq!(ids(&dir, "t last .named"), ["t/B", "t/a/z", "t/b", "t/c/d/e", "last", ".named/x"]);
}

#[test]
fn numbers_in_names_sort_by_their_value() {
    let names =
        ["t/1", "t/02", "t/2", "t/9/a", "t/10", "t/a2b", "t/a10", "t/a99999999999999999999"];
    assert_eq!(ids(&tree(&names), "t"), names);
}

#[test]
fn what_the_command_writes_into_the_folder_is_not_read_as_input() {
    let dir = tree(&["t/a"]);
    for resume in ["", "--force", "--resume"] {
        dir.run(&format!("descent t --csv --output t/out.csv {resume}"))
            .assert_says(0, &["1 job in"]);
    }
}

#[test]
fn a_file_in_the_folder_is_not_overwritten() {
    let dir = tree(&["t/a", "t/b"]);
    for flag in ["--output", "--plot"] {
        dir.run(&format!("descent t --csv --force {flag} t/b")).assert_says(2, &["overwrite"]);
        assert_eq!(ids(&dir, "t"), ["t/a", "t/b"]);
    }
}

#[cfg(unix)]
#[test]
fn an_empty_folder_a_broken_link_a_loop_and_a_socket_are_each_an_error() {
    use std::os::unix::fs::symlink;
    let dir = tree(&["t/a"]);
    fs::create_dir(dir.path().join("empty")).unwrap();
    for (target, link) in
        [("a", "t/link"), ("gone", "t/broken"), ("gone", "t/.lock"), (".", "t/loop")]
    {
        symlink(target, dir.path().join(link)).unwrap();
    }
    let _socket = std::os::unix::net::UnixListener::bind(dir.path().join("t/socket")).unwrap();
    dir.run("descent empty t").assert_says(
        1,
        &[
            "empty: the folder has no files",
            "t/broken: No such",
            "t/loop: it links",
            "t/socket: it is not",
            "2 solved, 4 failed",
        ],
    );
}
