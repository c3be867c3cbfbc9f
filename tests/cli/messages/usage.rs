//! Bad usage, and the commands that describe the program.

use insta::assert_snapshot;

use crate::support::*;

/// The transcript of a command with a long output, cut to its first lines and its exit code.
fn opening(arguments: &str) -> String {
    let transcript = Sandbox::empty().transcript(arguments);
    let lines: Vec<&str> = transcript.lines().collect();
    format!("{}\n...\n{}", lines[..4].join("\n"), lines[lines.len() - 1])
}

#[test]
fn help_lists_the_commands() {
    let s = Sandbox::empty();

    assert_snapshot!(s.transcript("--help"), @"
    $ fixstack --help
    Carry local fixes on someone else's source: apply, test, prove, bump, export

    Usage: fixstack [OPTIONS] <COMMAND>

    Start:
      demo         Write the built-in example and run the whole job on it, offline
      init         Start a project in this folder
      import       Adopt an overlay, patch files or a range of commits

    Look at the stack:
      status       Show the pins, the state of the tree, and what is left to do
      list         List the fixes, with their recorded results and conflicts
      show         Print a fix's record, and the diff that it makes
      diff         Print the edits of the tree that are not captured
      blame        Show who wrote each line of a file: upstream, a layer or a fix
      log          List the operations that changed the project, newest first

    Write a fix:
      new          Begin a fix
      pick         Bring in commits, pull requests or patch files as fixes
      edit         Show the tree as of a fix, to amend it
      capture      Turn your edits of the tree into a fix's patch, and restack
      mark         Set a fix's upstream status

    Rearrange the stack:
      reorder      Move a fix to another place in the stack; every number stays
      fold         Join one fix to another, with its change, prose and tests
      move         Move hunks from one fix to another
      retire       Stop applying a fix; its number, entry and tests stay
      restore      Apply a retired fix again
      drop         Delete a fix: its record and its patch
      renumber     Give a record another number, as when two branches took one
      undo         Take back the last operation, in the committed files and tree
      redo         Take back the last undo

    Build and test:
      apply        Write the tree that the pin, the layers and the fixes give
      link         Find a fix's test among the cases of the source's suite
      verify       Apply, build, run each fix's tests, and render LOCAL_FIXES.md
      bisect       Find the fix or upstream commit that makes a command fail
      merge        Join the results of shards and machines into one
      check        Check, offline, that records, lock and LOCAL_FIXES.md agree
      render       Write LOCAL_FIXES.md, and bring the lock up to date

    Follow upstream:
      outdated     Show upstream's latest release, and what it does to the fixes
      forecast     Find the commit at which each layer and fix would first break
      drift        Find what upstream has changed under our lines without a conflict
      bump         Carry the fixes to a new pin, all or nothing
      audit        List the upstream commits that the stack undoes, or put one back

    Hand on:
      export       Package candidates for upstream; or write a series, or OpenVEX
      report       Write one HTML page with each fix's status, evidence and diff
      overlay      Write the overlays and outputs that the host's build takes
      cmake        Print the CMake module by which a host's build gets the tree

    Set up your tools:
      completions  Print completions for a shell
      schema       Print a JSON Schema
      man          Print the manual page
      help         Print the help of a command

    Options:
      -C <DIR>                 Run as if started in DIR
          --json               Print one JSON object, on failure too
          --offline            Never use the network
          --locked             Fail rather than change fixstack.lock
          --reference <CLONE>  A local git repository to read before the network; repeatable, also
                               FIXSTACK_REFERENCE
          --features <A,B>     Switch on the layers and fixes whose `when` names these features
      -j, --jobs <N>           How many compilers or tests run at once; by default one for each core
          --every-project      For `status`, `check`, `verify` and `outdated`: also cover the projects
                               below this one
          --annotate           Also print problems as GitHub Actions annotations
          --color <WHEN>       When to use colour; `auto` heeds NO_COLOR and CLICOLOR_FORCE [default:
                               auto] [possible values: auto, always, never]
          --no-pager           Print long output directly, not through FIXSTACK_PAGER, PAGER or `less`
      -h, --help               Print help
      -V, --version            Print version

    Exit codes: 0 fine; 1 a finding, such as a conflict, a failed test or a hand edit; 2 bad usage or
    invalid input; 3 the environment, such as a source out of reach or a busy project.
    [exit 0]
    ");
}

#[test]
fn help_leaves_no_command_out_and_makes_none_up() {
    let s = Sandbox::empty();
    let names = |pattern: &str, page: String| {
        let pattern = regex::Regex::new(pattern).unwrap();
        let found = pattern.captures_iter(&page);
        let mut names: Vec<String> = found.map(|name| name[1].to_owned()).collect();
        names.sort();
        names
    };

    let listed = names(r"(?m)^  ([a-z]+)  ", s.sh("fixstack --help"));
    let known = names(
        r#"needs_command" -f -a "([a-z]+)""#,
        s.sh("fixstack completions fish"),
    );

    assert!(known.contains(&"bump".to_owned()));
    assert_eq!(listed, known);
}

#[test]
fn a_misspelt_command_or_flag() {
    let s = Sandbox::empty();

    assert_snapshot!(s.transcript("aply"), @"
    $ fixstack aply
    [stderr]
    error: unrecognized subcommand 'aply'

      tip: a similar subcommand exists: 'apply'

    Usage: fixstack [OPTIONS] <COMMAND>

    For more information, try '--help'.
    [exit 2]
    ");
    assert_snapshot!(s.transcript("apply --forse"), @"
    $ fixstack apply --forse
    [stderr]
    error: unexpected argument '--forse' found

      tip: a similar argument exists: '--force'

    Usage: fixstack apply --force

    For more information, try '--help'.
    [exit 2]
    ");
}

#[test]
fn a_folder_that_does_not_exist() {
    let s = Sandbox::empty();

    assert_snapshot!(s.transcript("-C no-such-folder list"), @"
    $ fixstack -C no-such-folder list
    [stderr]
    error: no-such-folder is not a folder
      help: check the path after -C
    [exit 2]
    ");
}

#[test]
fn schema() {
    assert_snapshot!(opening("schema host"), @r#"
    $ fixstack schema host
    {
      "$schema": "http://json-schema.org/draft-07/schema#",
      "title": "Host",
    ...
    [exit 0]
    "#);
    assert_snapshot!(Sandbox::empty().transcript("schema lock"), @"
    $ fixstack schema lock
    [stderr]
    error: invalid value 'lock' for '[KIND]'
      [possible values: record, manifest, host]

    For more information, try '--help'.
    [exit 2]
    ");
}

#[test]
fn completions() {
    assert_snapshot!(opening("completions zsh"), @"
    $ fixstack completions zsh
    #compdef fixstack

    autoload -U is-at-least
    ...
    [exit 0]
    ");
    assert_snapshot!(Sandbox::empty().transcript("completions dos"), @"
    $ fixstack completions dos
    [stderr]
    error: invalid value 'dos' for '<SHELL>'
      [possible values: bash, elvish, fish, powershell, zsh]

    For more information, try '--help'.
    [exit 2]
    ");
}

#[test]
fn man() {
    assert_snapshot!(opening("man --markdown"), @"
    $ fixstack man --markdown
    # Command reference

    <!-- Generated by `fixstack man --markdown`; a test checks it. -->
    ...
    [exit 0]
    ");
    assert_contains(&Sandbox::empty().sh("fixstack man"), "\n.TH fixstack 1 ");
}
