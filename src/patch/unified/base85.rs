//! Git's base 85: a line has a letter for its length, then five digits for every four bytes.

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// The letters for the lengths from 1 to 52.
const LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

const GROUP_BYTES: usize = 4;
const GROUP_DIGITS: usize = 5;

/// The bytes of one line, unless it is damaged.
pub fn decode_line(line: &[u8]) -> Option<Vec<u8>> {
    let (letter, digits) = line.split_first()?;
    let length = LENGTHS.iter().position(|known| known == letter)? + 1;
    if digits.len() != length.div_ceil(GROUP_BYTES) * GROUP_DIGITS {
        return None;
    }

    let mut bytes = Vec::new();
    for group in digits.chunks(GROUP_DIGITS) {
        let mut value: u32 = 0;
        for digit in group {
            let digit = DIGITS.iter().position(|known| known == digit)?;
            value = value.checked_mul(85)?.checked_add(digit as u32)?;
        }
        bytes.extend(value.to_be_bytes());
    }
    bytes.truncate(length);
    Some(bytes)
}

/// Appends the bytes as whole lines.
pub fn encode(bytes: &[u8], out: &mut Vec<u8>) {
    for line in bytes.chunks(LENGTHS.len()) {
        out.push(LENGTHS[line.len() - 1]);
        for group in line.chunks(GROUP_BYTES) {
            out.extend(encode_group(group));
        }
        out.push(b'\n');
    }
}

fn encode_group(group: &[u8]) -> [u8; GROUP_DIGITS] {
    let mut padded = [0; GROUP_BYTES];
    padded[..group.len()].copy_from_slice(group);
    let mut value = u32::from_be_bytes(padded);

    let mut digits = [0; GROUP_DIGITS];
    for digit in digits.iter_mut().rev() {
        *digit = DIGITS[(value % 85) as usize];
        value /= 85;
    }
    digits
}
