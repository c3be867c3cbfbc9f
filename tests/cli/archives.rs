//! The formats of archives, and what is said of those that cannot be read.

use std::io::Write;

use bzip2::write::BzEncoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::support::*;

fn tar(name: &str, content: &str) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_mode(0o644);
    header.set_size(content.len() as u64);
    let mut builder = tar::Builder::new(Vec::new());
    builder
        .append_data(&mut header, name, content.as_bytes())
        .unwrap();
    builder.into_inner().unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

/// A frame with the window of `--long=31`: these bytes, and then so many blocks of 128 KiB zeros.
fn zstd_with_long_window(bytes: &[u8], blocks_of_zeros: usize) -> Vec<u8> {
    let block_header = |size: usize, flags: usize| (size << 3 | flags).to_le_bytes()[..3].to_vec();
    let zeros = [block_header(128 << 10, 2), vec![0]].concat();
    [
        b"\x28\xb5\x2f\xfd\0\xa8".to_vec(),
        block_header(bytes.len(), 0),
        bytes.to_vec(),
        zeros.repeat(blocks_of_zeros),
        block_header(0, 1),
    ]
    .concat()
}

/// What pzstd puts before each frame.
const SKIPPABLE_FRAME: &[u8] = b"\x50\x2a\x4d\x18\x02\0\0\0xx";

#[test]
fn a_fix_is_carried_through_every_form_of_bzip2_and_zstd() {
    type Compress = fn(&[u8]) -> Vec<u8>;
    let forms: [Compress; 6] = [
        bzip2,
        |tar| tar.chunks(300).flat_map(bzip2).collect(),
        |tar| [bzip2(tar), vec![0; 100]].concat(),
        zstd,
        |tar| {
            let frames = tar
                .chunks(300)
                .map(|chunk| [SKIPPABLE_FRAME, &zstd(chunk)].concat());
            frames.flatten().collect()
        },
        |tar| zstd_with_long_window(tar, 20),
    ];
    let s = Sandbox::empty();
    s.write("0", tar("p/a", &lines(&[])));
    s.ok("init --archive 0");
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.ok("apply");

    for (version, compress) in (1..).zip(forms) {
        let word = format!("version {version}");
        s.write(
            &format!("v{version}"),
            compress(&tar("p/a", &lines(&[(20, &word)]))),
        );

        s.ok(&format!("bump v{version}"));

        assert_eq!(s.tree("a"), lines(&[(5, "mine"), (20, &word)]));
    }
}

#[test]
fn a_plain_tar_may_start_with_any_name() {
    for name in ["PKG-1", "BZh9", "LZIP", "070701", "<p>", "P*M\x18"] {
        let s = Sandbox::empty();
        s.write("a.tar", tar(&format!("{name}/a"), "1\n"));

        s.sh("fixstack init --archive a.tar; fixstack apply");

        assert_eq!(s.tree("a"), "1\n");
    }
}

#[test]
fn init_refuses_by_name_what_it_cannot_read() {
    let sound = tar("p/a", &lines(&[]));
    let without_end = |bytes: Vec<u8>| bytes[..bytes.len() - 3].to_vec();
    let mut wrong_sum = zstd(&sound);
    *wrong_sum.last_mut().unwrap() ^= 1;

    for (archive, cause) in [
        (b"7z\xbc\xaf\x27\x1c\0\x04".to_vec(), "its format is 7z"),
        (b"LZIP\x01".to_vec(), "its format is lzip"),
        (b"\n<!DOCTYPE html>".to_vec(), "it is a web page"),
        (
            b"version https://git-lfs.github.com/spec/v1".to_vec(),
            "it is a Git LFS pointer",
        ),
        (Vec::new(), "it is empty"),
        (b"text".repeat(200), "its format is not known"),
        (bzip2(b"text"), "what it compresses is not a tar archive"),
        (without_end(bzip2(&sound)), "the archive cannot be read"),
        (without_end(zstd(&sound)), "the archive cannot be read"),
        (wrong_sum, "its zstd checksum is wrong"),
        (
            zstd_with_long_window(&sound, 20_000),
            "larger than the limit of 128 MiB",
        ),
    ] {
        let s = Sandbox::empty();
        s.write("a.bin", archive);

        s.exits(2, "init --archive a.bin")
            .says(cause)
            .says("--> a.bin");

        assert_eq!(s.files(""), ["a.bin"]);
    }
}
