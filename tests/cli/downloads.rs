//! Downloads of an archive from a server on this machine: retries, logins and curl's settings.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc::{Receiver, channel};

use crate::support::*;

/// The header for the user `me` with the password `s3cret`.
const LOGIN: &str = "Authorization: Basic bWU6czNjcmV0";

struct Server {
    address: SocketAddr,
    requests: Receiver<String>,
}

/// Starts a server that gives these responses, one to each connection.
fn serve(responses: Vec<Vec<u8>>) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let (sender, requests) = channel();
    std::thread::spawn(move || {
        for response in responses {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            sender.send(head.join("\n")).unwrap();
            stream.write_all(&response).unwrap();
        }
    });
    Server { address, requests }
}

fn response(status: &str, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head = format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n");
    [head.as_bytes(), body].concat()
}

/// A sandbox with a home folder, and an archive that holds the file `a`.
fn with_archive() -> (Sandbox, Vec<u8>) {
    let s = Sandbox::empty();
    s.sh("cd ..; mkdir home p; echo right > p/a; tar czf a.tgz p");
    let archive = std::fs::read(s.path("../a.tgz")).unwrap();
    (s, archive)
}

/// Runs `init` and `apply` for the URL, and returns what they print.
fn init(s: &Sandbox, url: &str) -> String {
    s.sh(&format!(
        "export HOME=$PWD/../home CURL_HOME=$PWD/../home PATH=$PWD/../bin:$PATH
        fixstack init --archive '{url}' 2>&1 && fixstack apply 2>&1 || echo exit $?"
    ))
}

#[test]
fn a_busy_server_and_a_cut_transfer_are_tried_again() {
    let (s, archive) = with_archive();
    let whole = response("200 OK", &archive);
    let cut = whole[..whole.len() - 20].to_vec();
    let server = serve(vec![response("503 Busy", b"later"), cut, whole]);

    init(&s, &format!("http://{}/a.tgz", server.address));

    assert_eq!(s.tree("a"), "right\n");
    assert_eq!(server.requests.try_iter().count(), 3);
}

#[test]
fn a_missing_file_is_asked_for_once() {
    let (s, archive) = with_archive();
    let responses = vec![response("404 Gone", b""), response("200 OK", &archive)];
    let server = serve(responses);

    let output = init(&s, &format!("http://{}/a.tgz", server.address));

    assert_contains(&output, "error: 404");
    assert_contains(&output, "exit 3");
    assert_eq!(server.requests.try_iter().count(), 1);
}

#[test]
fn the_netrc_counts_and_the_curlrc_does_not() {
    let (s, archive) = with_archive();
    s.write(
        "../home/.netrc",
        "machine 127.0.0.1 login me password s3cret\n",
    );
    s.write("../home/.curlrc", "include\ncompressed\n");
    let server = serve(vec![response("200 OK", &archive)]);

    init(&s, &format!("http://{}/a.tgz", server.address));

    assert_eq!(s.tree("a"), "right\n");
    let request = server.requests.try_recv().unwrap();
    assert_contains(&request, LOGIN);
    assert_lacks(&request, "Accept-Encoding");
}

#[test]
fn a_password_reaches_the_server_but_no_command_line_or_error() {
    let (s, _) = with_archive();
    let server = serve(vec![response("403 No", b"")]);
    let url = format!("http://me:s3cret@{}/a\"b\\c.tgz", server.address);
    // This curl notes its arguments, and quotes the URL in its error.
    let curl = s.sh("command -v curl");
    let script =
        format!("#!/bin/sh\necho \"$@\" > ../arguments\necho '{url}' >&2\nexec {curl} \"$@\"\n");
    s.write("../bin/curl", script);
    s.sh("chmod +x ../bin/curl");

    let output = init(&s, &url);

    let request = server.requests.try_recv().unwrap();
    assert_contains(&request, "GET /a\"b\\c.tgz ");
    assert_contains(&request, LOGIN);
    assert_contains(&output, "error: 403");
    assert_lacks(&output, "s3cret");
    assert_lacks(&s.read("../arguments"), "s3cret");
}

#[test]
fn offline_a_url_stands_for_what_it_last_gave() {
    let (s, first) = with_archive();
    s.sh("cd ..; echo newer > p/a; tar czf b.tgz p");
    let second = std::fs::read(s.path("../b.tgz")).unwrap();
    let server = serve(vec![
        response("200 OK", &first),
        response("200 OK", &second),
    ]);
    let url = |version: &str| format!("http://{}/lib-{version}.tgz", server.address);
    init(&s, &url("1"));
    let on_first = s.read("fixstack.yaml");
    s.sh(&format!("fixstack render; fixstack bump {}", url("2")));

    // Each has the checksum of the first release, which is in the cache.
    for (version, refusal) in [("3", "is not in the cache"), ("2", "the checksum of")] {
        s.write("fixstack.yaml", on_first.replace(&url("1"), &url(version)));
        s.exits(3, "--offline bump").says(refusal);
    }

    s.write("fixstack.yaml", on_first);
    s.ok("--offline bump");
    assert_eq!(s.tree("a"), "right\n");
}
