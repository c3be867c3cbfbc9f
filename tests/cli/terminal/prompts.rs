//! What git and ssh ask on the terminal stays in sight.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::pty::*;
use crate::fixtures::*;
use crate::support::*;

/// Stands in for ssh: it asks as ssh does, and runs the remote command on this machine.
const SSH: &str = r#"printf 'Enter passphrase: ' >/dev/tty; read answer </dev/tty
exec sh -c "git ${2#git-}"
"#;

/// Answers every request with a demand for a password. Returns the server's address.
fn serve_refusals() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request = BufReader::new(&stream).lines().map_while(Result::ok);
            request.take_while(|line| !line.is_empty()).for_each(drop);
            _ = stream.write_all(
                b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"x\"\r\n\r\n",
            );
        }
    });
    address
}

#[test]
fn gits_prompt_has_a_line_of_its_own() {
    let s = Sandbox::empty();
    let address = serve_refusals();
    let mut init = program(&s, &format!("init --git http://{address}/r"));
    for name in ["GIT_TERMINAL_PROMPT", "GIT_ASKPASS", "SSH_ASKPASS"] {
        init.env_remove(name);
    }

    let mut session = Session::start(&mut init);
    session.answer("Username for", "me\n");
    session.answer("Password for", "secret\n");
    let shown = session.finish();

    assert_eq!(shown.code, 3);
    let (before, _) = shown.text.split_once("Password for").unwrap();
    assert!(
        before.starts_with(&format!("asking http://{address}/r\nUsername for")),
        "{before:?}"
    );
    assert_lacks(before, "\x1b");
}

#[test]
fn sshs_prompts_stay_while_asking_and_while_fetching() {
    let s = no_fixes();
    s.write("../ssh", SSH);
    s.sh("rm fixstack.yaml");
    let url = format!("ssh://127.0.0.1{}", s.path("../up").display());
    let mut init = program(&s, &format!("--color never init --git {url}"));
    init.env(
        "GIT_SSH_COMMAND",
        format!("sh {}", s.path("../ssh").display()),
    );
    init.env("GIT_SSH_VARIANT", "simple");

    let mut session = Session::start(&mut init);
    session.answer("passphrase: ", "one\n");
    session.answer("passphrase: ", "two\n");
    let shown = session.finish();

    assert_eq!(shown.code, 0, "{}", shown.text);
    assert_contains(&shown.text, "/up\nEnter passphrase: one\nfetching");
    assert_contains(&shown.text, "/up\nEnter passphrase: two\n");
    assert_lacks(&shown.text, "\x1b");
}
