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
    Carry local fixes on someone else's source: apply, test, prove, bump and export them

    Usage: fixstack [OPTIONS] <COMMAND>

    Commands:
      demo         Write the built-in example and run the whole job on it, offline
      init         Start a project in this folder
      import       Adopt an overlay, a quilt series or a range of commits
      apply        Compute the tree from the pin, the layers and the fixes, and write only what differs
      verify       Apply, build, run each fix's tests, and render LOCAL_FIXES.md
      merge        Join the results of shards and hosts into one
      render       Write LOCAL_FIXES.md, and bring the lock up to date
      check        Check that records, lock and LOCAL_FIXES.md agree; needs no source
      list         List the fixes
      show         Print a fix's record, and the diff that it makes
      status       Show the pins, the state of the tree, and what is left to do
      blame        Show who wrote each line of a file: upstream, a layer or a fix
      bump         Carry the fixes to a new pin, all or nothing
      forecast     Find the commit at which each layer and fix first breaks; changes nothing
      audit        List the upstream commits that the stack undoes, or put one back
      new          Begin a fix
      edit         Show the tree as of a fix, to amend it
      capture      Turn your edits of the tree into a fix's patch, and restack the later fixes
      move         Move hunks from one fix to another
      mark         Set a fix's upstream status
      retire       Stop applying a fix; its number, entry and tests stay
      renumber     Give a record another number, as when two branches took the same one
      log          List the operations that changed the project, newest first
      undo         Put the committed files and the tree back as they were before the last operation
      redo         Take back the last undo
      export       Write a package for each upstreaming candidate, or the whole stack for quilt or git
      overlay      Write each file that differs from the pin, whole, for a build that copies files
      cmake        Print the CMake module with which a host's build applies a project
      report       Write one HTML page with each fix's status, evidence and diff
      schema       Print a JSON Schema
      completions  Print completions for a shell
      man          Print the manual page
      help         Print this message or the help of the given subcommand(s)

    Options:
      -h, --help     Print help
      -V, --version  Print version

    Options of every command:
      -C <DIR>                 Run as if started in DIR
          --json               Print one JSON object on standard output, on failure too
          --offline            Never use the network
          --locked             Fail rather than change fixstack.lock
          --reference <CLONE>  A local git repository to read before the network; repeatable, also
                               FIXSTACK_REFERENCE
          --features <A,B>     Switch on the layers and fixes whose `when` names these features
      -j, --jobs <N>           How many compilers or tests run at once; by default one for each core
          --annotate           Also print each problem as a GitHub Actions annotation

    Exit codes: 0 fine; 1 a finding, such as a conflict, a failed test or a hand edit; 2 bad usage or
    invalid input; 3 the environment, such as a source out of reach or a busy project.
    [exit 0]
    ");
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
    error: [sandbox]/project/no-such-folder is not a folder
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
