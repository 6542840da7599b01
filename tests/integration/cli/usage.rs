use crate::workdir::Workdir;

#[test]
fn a_wrong_command_line_exits_with_2() {
    let dir = Workdir::new().with("grid.png", "[[1]]");
    for (args, cause) in [
        ("", "Usage"),
        ("descent --objective best", "possible values"),
        ("descent --step-penalty -1", "0 or more"),
        ("descent --step-penalty nan", "finite"),
        ("descent --wall high", "not a number"),
        ("descent --json --csv", "cannot be used with"),
        ("descent --judge --path", "--csv or --json"),
        ("descent --columns 3-1", "such as 2, 2-5"),
        ("descent --columns 2-,4", "from left to right"),
        ("descent --header --no-header", "cannot be used with"),
        ("descent a b --plot out.png", "one grid"),
        ("descent grid.png --plot ./grid.png", "overwrite"),
        ("descent --workers 0", "--workers"),
        ("descent --memory-budget 16MiB --max-request-size 1GiB", "budget"),
        ("descent --token-file tokens", "--server"),
        ("descent --server nonsense", "http://host:port"),
        ("descent --server nonsense --workers 2", "but --server names a server"),
        ("batch --wall 9007199254740993", "rounded to 9007199254740992"),
        ("batch --wall 9223372036854775807", "rounded"),
        ("batch --wall -9223372036854775809", "rounded"),
        ("booster --max-step 2", "unexpected argument"),
    ] {
        let ran = dir.pipe("[[1]]", args);
        ran.assert_says(2, &[cause]);
        assert_eq!(ran.stdout, "", "{args}");
    }
}

#[test]
fn proto_prints_the_proto_file() {
    assert_eq!(
        Workdir::new().run("proto").stdout,
        include_str!("../../../proto/gridpath/v1/gridpath.proto")
    );
}

#[test]
fn completions_know_the_flags_in_every_shell() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = Workdir::new().run(&format!("completions {shell}")).answer();
        assert!(script.contains("step-penalty") && script.contains("drain-timeout"), "{shell}");
    }
}

#[test]
fn the_manual_names_every_flag_of_the_solving_commands() {
    let manual = include_str!("../../../docs/cli.md");
    for command in ["booster", "descent", "harvest", "batch"] {
        let help = Workdir::new().run(&format!("{command} --help")).answer();
        let flags: Vec<_> = help
            .lines()
            .filter_map(|line| line.split_whitespace().next())
            .filter(|word| word.starts_with("--"))
            .collect();
        assert!(flags.contains(&"--server"), "{help}");
        for flag in flags {
            assert!(manual.contains(&format!("`{flag}")), "docs/cli.md lacks {flag}");
        }
    }
}

#[test]
fn each_command_shows_its_own_default_limits() {
    let help = |command| Workdir::new().run(&format!("{command} --help")).stdout;
    let (descent, serve) = (help("descent"), help("serve"));
    assert!(descent.contains("24h") && !descent.contains("60s") && !descent.contains("256MiB"));
    assert!(serve.contains("60s") && !serve.contains("24h"));
}
