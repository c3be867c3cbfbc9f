use std::io::{Read, Write};
use std::net::TcpListener;

use crate::support::*;

fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        let target = content.strip_prefix(b"-> ");
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_mode(0o644);
        header.set_size(if target.is_some() {
            0
        } else {
            content.len() as u64
        });
        if let Some(target) = target {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name_literal(target).unwrap();
        }
        header.set_cksum();
        builder
            .append(&header, if target.is_some() { b"" } else { *content })
            .unwrap();
    }
    builder.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_fix_is_carried_from_tar_gz_to_tar_xz_to_zip() {
    let s = Sandbox::empty();
    s.write("1.tar.gz", gzip(&tar(&[("p-1/a", lines(&[]).as_bytes())])));
    let mut xz =
        lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(1)).unwrap();
    xz.write_all(&tar(&[("p-2/a", lines(&[(3, "two")]).as_bytes())]))
        .unwrap();
    s.write("2.tar.xz", xz.finish().unwrap());
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("p-3/a", zip::write::SimpleFileOptions::default())
        .unwrap();
    zip.write_all(lines(&[(7, "three")]).as_bytes()).unwrap();
    s.write("3.zip", zip.finish().unwrap().into_inner());
    s.ok("init --archive 1.tar.gz");
    s.diff_fix(1, "a", &lines(&[]), &lines(&[(5, "mine")]), UNTESTED);
    s.sh("fixstack apply; fixstack bump 2.tar.xz; fixstack bump 3.zip; fixstack check; rm -r .fixstack");
    s.sh("for pack in ../cache/fixstack/archives/*.pack; do echo damaged > $pack; done; fixstack apply");
    assert_eq!(s.tree("a"), lines(&[(5, "mine"), (7, "three")]));
}

#[test]
fn an_archive_cannot_leave_the_tree_or_grow_without_end() {
    let mut bomb = tar::Header::new_gnu();
    bomb.set_path("zeros").unwrap();
    bomb.set_mode(0o644);
    bomb.set_size(400 << 20);
    bomb.set_cksum();
    for (archive, code, cause) in [
        (tar(&[("../evil", b"x")]), 2, "outside the tree"),
        (tar(&[("/evil", b"x")]), 2, "absolute"),
        (
            tar(&[("link", b"-> .."), ("link/evil", b"x")]),
            1,
            "symbolic link",
        ),
        (bomb.as_bytes().to_vec(), 2, "larger than the limit"),
    ] {
        let s = Sandbox::empty();
        s.write("a.tar.gz", gzip(&archive));
        s.ok("init --archive a.tar.gz");
        s.exits(code, "apply").says(cause);
        assert_eq!(s.sh("find .. -name evil"), "");
    }
}

#[test]
fn a_cut_or_wrong_download_leaves_nothing_that_is_trusted() {
    let (s, archive) = (Sandbox::empty(), gzip(&tar(&[("p/a", b"right\n")])));
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    s.write("a.tgz", &archive);
    s.ok("init --archive a.tgz");
    s.replace(
        "fixstack.yaml",
        "a.tgz",
        &format!("http://{}/a.tgz", server.local_addr().unwrap()),
    );
    let wrong = gzip(&tar(&[("p/a", b"wrong\n")]));
    let answers = [
        (archive.len(), archive[..20].to_vec()),
        (wrong.len(), wrong),
        (archive.len(), archive),
    ];
    std::thread::spawn(move || {
        for ((length, body), stream) in answers.into_iter().zip(server.incoming()) {
            let mut stream = stream.unwrap();
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            stream
                .write_all(
                    &[
                        format!("HTTP/1.1 200 OK\r\nContent-Length: {length}\r\n\r\n").as_bytes(),
                        &body,
                    ]
                    .concat(),
                )
                .unwrap();
        }
    });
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
    s.diff_fix(1, "a", &lines(&[]), &lines(&[(5, "mine")]), UNTESTED);
    s.ok("verify");
    s.write("src/a", lines(&[(3, "up")]));
    s.exits(1, "apply").says("fixstack bump");
    assert_eq!(s.ok("bump").each("outcome"), "merged");
    assert_eq!(s.tree("a"), lines(&[(3, "up"), (5, "mine")]));
}

#[test]
fn a_git_source_is_fetched_once_and_a_damaged_cache_is_rebuilt() {
    let s = Sandbox::new(&[("a", "1\n")]);
    s.replace("fixstack.yaml", "../up", "https://example.invalid/up");
    // Git is told that this URL is the folder, so nothing leaves the machine.
    s.write(
        "../config",
        format!(
            "[url \"{}\"]\n\tinsteadOf = https://example.invalid/up\n",
            s.path("../up").display()
        ),
    );
    let online = |script: &str| {
        s.sh(&format!(
            "export GIT_CONFIG_GLOBAL=$PWD/../config GIT_ALLOW_PROTOCOL=file; {script}"
        ))
    };
    s.exits(3, "apply --offline").says("--reference");
    online("fixstack apply; rm -r .fixstack; fixstack apply --offline");
    s.commit("Next", &[("a", "2\n")]);
    online(
        "fixstack bump main; rm -r .fixstack; for pack in ../cache/fixstack/git/*/objects/pack/*.pack; do chmod +w $pack; echo damaged > $pack; done; fixstack apply",
    );
    assert_eq!(s.tree("a"), "2\n");
}

#[test]
fn shallow_partial_and_bare_references_work_or_say_what_is_missing() {
    let s = Sandbox::new(&[("a", "1\n")]);
    s.commit("Next", &[("a", "2\n")]);
    s.sh("cd ..; git -C up config uploadpack.allowFilter true; u=file://$PWD/up; git clone -q --bare $u bare; git clone -q --depth 1 $u shallow; \
          git clone -q --bare --filter=blob:none $u partial; mv up gone");
    let before = s.snapshot("../bare");
    s.exits(3, "apply --offline --reference ../shallow")
        .says("--unshallow");
    s.exits(3, "apply --offline --reference ../partial")
        .says("partial");
    s.ok("bump main --offline --reference ../bare");
    s.sh("rm -r .fixstack; fixstack apply --offline --reference ../shallow");
    assert_eq!((s.tree("a"), s.snapshot("../bare")), ("2\n".into(), before));
}
