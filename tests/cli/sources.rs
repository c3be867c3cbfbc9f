//! Each kind of source: archives, downloads, folders and git repositories, whole or damaged.

use std::io::{Cursor, Read, Write};
use std::net::{SocketAddr, TcpListener};

use flate2::Compression;
use flate2::write::GzEncoder;
use lzma_rust2::{XzOptions, XzWriter};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::*;

/// A tar archive with any names at all. A content of `-> TARGET` stands for a symbolic link.
fn tar(files: &[(&str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for &(name, mut content) in files {
        let mut header = tar::Header::new_gnu();
        // `set_path` would refuse the bad names.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        if let Some(target) = content.strip_prefix("-> ") {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name_literal(target).unwrap();
            content = "";
        }

        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

/// The start of a tar archive whose one file claims to have 400 MiB.
fn tar_of_huge_file() -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path("zeros").unwrap();
    header.set_mode(0o644);
    header.set_size(400 << 20);
    header.set_cksum();
    header.as_bytes().to_vec()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = XzWriter::new(Vec::new(), XzOptions::with_preset(1)).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(name: &str, content: &str) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default();
    writer.start_file(name, options).unwrap();
    writer.write_all(content.as_bytes()).unwrap();
    writer.finish().unwrap().into_inner()
}

/// An HTTP response that announces `length` bytes, whatever its body has.
fn response(length: usize, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {length}\r\n\r\n");
    [head.as_bytes(), body].concat()
}

/// Starts a server that gives these responses, one to each connection.
fn serve(responses: Vec<Vec<u8>>) -> SocketAddr {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    std::thread::spawn(move || {
        for response in responses {
            let (mut stream, _) = server.accept().unwrap();
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            stream.write_all(&response).unwrap();
        }
    });
    address
}

/// Overwrites the files in the cache that a shell pattern matches.
fn damage_cache(s: &Sandbox, pattern: &str) {
    s.sh(&format!(
        "for file in ../cache/fixstack/{pattern}; do chmod +w $file; echo damaged > $file; done"
    ));
}

#[test]
fn a_fix_is_carried_from_tar_gz_to_tar_xz_to_zip() {
    let s = Sandbox::empty();
    s.write("1.tar.gz", gzip(&tar(&[("p-1/a", &lines(&[]))])));
    s.write("2.tar.xz", xz(&tar(&[("p-2/a", &lines(&[(3, "two")]))])));
    s.write("3.zip", zip("p-3/a", &lines(&[(7, "three")])));
    s.ok("init --archive 1.tar.gz");
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.ok("apply");

    s.ok("bump 2.tar.xz");
    s.ok("bump 3.zip");
    s.ok("check");

    s.sh("rm -r .fixstack");
    damage_cache(&s, "archives/*.pack");
    s.ok("apply");
    assert_eq!(s.tree("a"), lines(&[(5, "mine"), (7, "three")]));
}

#[test]
fn an_archive_cannot_leave_the_tree_or_grow_without_end() {
    let through_link = tar(&[("link", "-> .."), ("link/evil", "x")]);

    for (archive, code, cause) in [
        (tar(&[("../evil", "x")]), 2, "outside the tree"),
        (tar(&[("/evil", "x")]), 2, "absolute"),
        (through_link, 1, "symbolic link"),
        (tar_of_huge_file(), 2, "larger than the limit"),
    ] {
        let s = Sandbox::empty();
        s.write("a.tar.gz", gzip(&archive));

        let init = s.run("init --archive a.tar.gz");
        let refusal = if code == 2 { init } else { s.run("apply") };

        assert_eq!(refusal.says(cause).code, code);

        assert_eq!(s.sh("find .. -name evil"), "");
    }
}

#[test]
fn a_cut_or_wrong_download_leaves_nothing_that_is_trusted() {
    let right = gzip(&tar(&[("p/a", "right\n")]));
    let wrong = gzip(&tar(&[("p/a", "wrong\n")]));
    // A cut transfer is tried four times.
    let mut responses = vec![response(right.len(), &right[..20]); 4];
    responses.push(response(wrong.len(), &wrong));
    responses.push(response(right.len(), &right));
    let address = serve(responses);
    let s = Sandbox::empty();
    s.write("a.tgz", &right);
    s.sh("fixstack init --archive a.tgz; rm -r ../cache");
    s.replace("fixstack.yaml", "a.tgz", &format!("http://{address}/a.tgz"));

    s.exits(3, "apply").says("cannot download");
    s.exits(3, "apply").says("checksum");
    s.exits(3, "apply --offline").says("not in the cache");

    s.sh("fixstack apply; rm -r .fixstack; fixstack apply --offline");
    assert_eq!(s.tree("a"), "right\n");
}

#[test]
fn a_folder_changed_in_place_is_a_moved_pin() {
    let s = Sandbox::empty();
    s.write("src/a", lines(&[]));
    s.ok("init --path src");
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.ok("verify");

    s.write("src/a", lines(&[(3, "up")]));

    s.exits(1, "apply").says("fixstack bump");
    assert_eq!(s.ok("bump").each("outcome"), "merged");
    assert_eq!(s.tree("a"), lines(&[(3, "up"), (5, "mine")]));
}

#[test]
fn a_git_source_is_fetched_once_and_a_damaged_cache_is_rebuilt() {
    let url = "https://example.invalid/up";
    let s = Sandbox::new(&[("a", "1\n")]);
    s.replace("fixstack.yaml", "../up", url);

    // Git is told that this URL is the folder, so nothing leaves the machine.
    let folder = s.path("../up");
    let config = format!("[url \"{}\"]\n\tinsteadOf = {url}\n", folder.display());
    s.write("../config", config);
    let online = |script: &str| {
        let settings = "GIT_CONFIG_GLOBAL=$PWD/../config GIT_ALLOW_PROTOCOL=file";
        s.sh(&format!("export {settings}; {script}"))
    };

    s.exits(3, "apply --offline").says("--reference");
    online("fixstack apply; rm -r .fixstack; fixstack apply --offline");

    s.commit("Next", &[("a", "2\n")]);
    online("fixstack bump main; rm -r .fixstack");
    damage_cache(&s, "git/*/objects/pack/*.pack");
    online("fixstack apply");
    assert_eq!(s.tree("a"), "2\n");
}

#[test]
fn shallow_partial_and_bare_references_work_or_say_what_is_missing() {
    let s = Sandbox::new(&[("a", "1\n")]);
    s.commit("Next", &[("a", "2\n")]);
    s.sh("cd ..
        git -C up config uploadpack.allowFilter true
        url=file://$PWD/up
        git clone -q --bare $url bare
        git clone -q --depth 1 $url shallow
        git clone -q --bare --filter=blob:none $url partial
        mv up gone");
    let bare_before = s.snapshot("../bare");

    s.exits(3, "apply --offline --reference ../shallow")
        .says("--unshallow");
    s.exits(3, "apply --offline --reference ../partial")
        .says("partial");

    // Once the pin is at the tip, the shallow clone has all that is needed.
    s.ok("bump main --offline --reference ../bare");
    s.sh("rm -r .fixstack");
    s.ok("apply --offline --reference ../shallow");
    assert_eq!(s.tree("a"), "2\n");
    assert_eq!(s.snapshot("../bare"), bare_before);
}
