//! Names patch files so that a shell's `*.patch` lists them in the order of application.

/// The names, which come in that order. They stay as they are if they sort so already, and else
/// each gets its position in front.
pub(super) fn sortable(names: Vec<String>) -> Vec<String> {
    if names.is_sorted() {
        return names;
    }
    let numbered = (1..).zip(names);
    numbered
        .map(|(position, name)| format!("{position:04}-{name}"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_are_out_of_order_get_a_position() {
        let named = |names: [&str; 2]| sortable(names.map(String::from).to_vec());

        assert_eq!(named(["0001-a", "0003-b"]), ["0001-a", "0003-b"]);
        assert_eq!(named(["0003-b", "0001-a"]), ["0001-0003-b", "0002-0001-a"]);
    }
}
