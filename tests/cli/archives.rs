//! The formats of archives, and what is said of those that cannot be read.

use std::io::Write;

use bzip2::write::BzEncoder;
use flate2::write::GzEncoder;
use lzma_rust2::{XzOptions, XzWriter};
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

/// Without compression, so that a changed byte of the content is found only by the checksum.
fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = XzWriter::new(Vec::new(), XzOptions::with_preset(0)).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(name: &str, content: &str) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    let stored = options.compression_method(zip::CompressionMethod::Stored);
    writer.start_file(name, stored).unwrap();
    writer.write_all(content.as_bytes()).unwrap();
    writer.finish().unwrap().into_inner()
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
fn a_fix_is_carried_through_every_form_of_compression() {
    type Compress = fn(&[u8]) -> Vec<u8>;
    let forms: [Compress; 11] = [
        gzip,
        |tar| tar.chunks(300).flat_map(gzip).collect(),
        |tar| [gzip(tar), vec![0; 100]].concat(),
        |tar| tar.chunks(300).flat_map(xz).collect(),
        |tar| [xz(tar), vec![0; 100]].concat(),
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

#[track_caller]
fn assert_refused(s: &Sandbox, archive: Vec<u8>) {
    s.write("a.bin", archive);
    s.exits(2, "init --archive a.bin")
        .says("the archive cannot be read")
        .says("--> a.bin");
    assert_eq!(s.files(""), ["a.bin"]);
}

#[test]
fn damage_is_found_though_it_lies_behind_the_last_file() {
    let s = Sandbox::empty();
    // The zeros keep a decoder that reads ahead from reaching the end by chance.
    let padded = [tar("p/a", &lines(&[])), vec![0; 200_000]].concat();
    let (files, zeros) = padded.split_at(4096);

    // Each with the distance from a stream's end to a byte of its content's checksum.
    type Compress = fn(&[u8]) -> Vec<u8>;
    let formats: [(Compress, usize); 4] = [(gzip, 6), (xz, 26), (bzip2, 3), (zstd, 2)];
    for (compress, distance) in formats {
        for sound in [
            compress(&padded),
            [compress(files), compress(zeros)].concat(),
        ] {
            let mut flipped = sound.clone();
            flipped[sound.len() - distance] ^= 1;
            assert_refused(&s, flipped);
            assert_refused(&s, sound[..sound.len() - 2].to_vec());
        }
    }
}

#[test]
fn a_changed_byte_of_a_file_is_found_by_the_checksum() {
    let s = Sandbox::empty();
    for mut archive in [gzip(&tar("p/a", "right\n")), zip("p/a", "right\n")] {
        let start = archive.windows(5).position(|it| it == b"right").unwrap();
        archive[start] = b'l';
        assert_refused(&s, archive);
    }
}

#[test]
fn a_damaged_start_of_a_later_member_does_not_pass_for_padding() {
    let s = Sandbox::empty();
    let first_file = &tar("p/a", "a\n")[..1024];
    for compress in [gzip, bzip2] {
        let mut rest = compress(&tar("p/b", "b\n"));
        rest[0] = 0;
        assert_refused(&s, [compress(first_file), rest].concat());
    }
}

#[test]
fn a_cache_that_was_filled_without_the_checksum_is_not_trusted() {
    let s = Sandbox::empty();
    s.write("wrong.tgz", gzip(&tar("p/a", "wrong\n")));
    s.write("right.tgz", gzip(&tar("p/a", "right\n")));
    s.sh("fixstack init --archive wrong.tgz
        mv ../cache/fixstack/archives ../wrong
        rm fixstack.yaml
        fixstack init --archive right.tgz");

    // The second layout is that of an index whose archive was read only to its last file.
    s.sh("cd ../cache/fixstack/archives
        index=$(echo *.index)
        { echo 'fixstack state 2'; tail -c +18 ../../../wrong/*.index; } > $index
        cp ../../../wrong/*.pack *.pack");

    s.ok("apply");
    assert_eq!(s.tree("a"), "right\n");
}
