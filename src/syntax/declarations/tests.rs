use itertools::Itertools;
use proptest::prelude::*;

use super::*;
use crate::syntax::mentions;

fn interface(text: &str, syntax: Syntax) -> Interface {
    Interface::of(&Outline::new(text.as_bytes(), syntax))
}

/// Each declaration as `scope::name(type name = ?) -> type`.
fn summary(interface: &Interface) -> Vec<String> {
    let of_parameter = |it: &Parameter| {
        let default = if it.is_optional { "?" } else { "" };
        format!("{}:{}{default}", it.name, it.value_type)
    };
    let lines = interface.declarations.iter().map(|it| {
        let mut line = it.qualified_name("::");
        if let Some(parameters) = &it.parameters {
            line += &format!("({})", parameters.list.iter().map(of_parameter).join(", "));
        }
        format!("{line} {}", it.value_type).trim_end().to_owned()
    });
    lines.collect()
}

#[test]
fn c_plus_plus_is_read_through_namespaces_classes_and_attributes() {
    let text = "namespace a::b {\n\
        class API Tile : public Base<int> {\n\
         public:\n\
          explicit Tile(std::vector<int> const& sizes, int = max(1, 2));\n\
          NAME(Tile)\n\
          virtual bool fits(const Tile*) const = 0;\n\
         private:\n\
          int rows_{0}, columns_;\n\
          void (*on_drop)(int);\n\
        };\n\
        template <typename T, int N = 2>\n\
        __device__ inline T twice(const T x) { int local; return x; }\n\
        [[nodiscard]] API auto size(std::map<int, int> m) -> size_t;\n\
        enum class Kind { One = 1, Two };\n\
        #if 0\nint dead();\n#endif\n\
        }\n\
        bool a::b::Tile::fits(const Tile* other) const { return true; }\n";
    assert_eq!(
        summary(&interface(text, Syntax::C)),
        [
            "a::b::Tile",
            "a::b::Tile::Tile(sizes:const vector < int > &, :int?)",
            "a::b::Tile::fits(:const Tile *) bool",
            "a::b::Tile::rows_ int",
            "a::b::Tile::columns_ int",
            "a::b::Tile::on_drop void ( * ) ( int )",
            "a::b::twice(x:$) $",
            "a::b::size(m:map < int , int >) size_t",
            "a::b::Kind",
            "a::b::Kind::One",
            "a::b::Kind::Two",
            "a::b::Tile::fits(other:const Tile *) bool",
        ]
    );
}

#[test]
fn c_is_read_with_its_typedefs_and_macros() {
    let text = "#define MAX(a, b) a\nBEGIN_DECLS\n\n\
        typedef struct { int size; } buffer;\ntypedef int (*reader)(void *);\n\
        PUBLIC(char *) print(const struct node *item, unsigned flags, char out[8]);\n\
        int\nversion(void);\n";
    assert_eq!(
        summary(&interface(text, Syntax::C)),
        [
            "MAX(a:, b:)",
            "buffer",
            "buffer::size int",
            "reader",
            "print(item:const node *, flags:unsigned, out:char *) char *",
            "version() int",
        ]
    );
}

#[test]
fn a_macro_declares_what_it_expands_to() {
    let text = "#define STUB(op) void op::run_##op(int n) { fail(#op); }\n\
        namespace lib {\nSTUB(Sort)\n}\n";
    let file = interface(text, Syntax::C);
    let call = &file.macro_calls[0];
    let expanded = Interface::of_expansion(call, &file.macros[0].expand(call));
    assert_eq!(summary(&expanded), ["lib::Sort::run_Sort(n:int) void"]);
    assert_eq!(expanded.declarations[0].lines, 3..4);
}

#[test]
fn python_is_read_without_self_and_what_is_local() {
    let text = "from .a.b import (c as d, e)\nLIMIT = 3\nclass Tile(Base):\n    \
        def __init__(self, rows, key=lambda a, b: a):\n        def inner(): pass\n    \
        @staticmethod\n    def parse(text: str, *, strict=False): pass\n";
    let file = interface(text, Syntax::Python);
    assert_eq!(
        summary(&file),
        [
            "Tile",
            "Tile::Tile(rows:, key:?)",
            "Tile::parse(text:, strict:?)",
            "LIMIT"
        ]
    );
    let imports = file
        .imports
        .iter()
        .map(|it| [&it.from, &it.name, &it.alias]);
    assert_eq!(imports.collect_vec(), [["b", "c", "d"], ["b", "e", "e"]]);
}

#[test]
fn rust_is_read_with_its_traits_and_imports() {
    let text = "use a::{b as c, d::{self, e}};\n\
        pub trait Draw { fn draw(&self, at: (u8, u8)) -> io::Result<()>; }\n\
        impl<'a, T> Draw for Tile<'a, T> { fn draw(&mut self, map: &'a Map<u8, T>) {} }\n";
    let file = interface(text, Syntax::Rust);
    assert_eq!(
        summary(&file),
        [
            "Draw",
            "Draw::draw(at:( u8 , u8 )) Result < ( ) >",
            "Tile",
            "Tile::draw(map:& Map < u8 , T >)"
        ]
    );
    assert_eq!(file.declarations[1].form, Form::Pure);
    assert_eq!(file.declarations[2].bases, ["Draw"]);
    let imports = file
        .imports
        .iter()
        .map(|it| [&it.from, &it.name, &it.alias]);
    assert_eq!(
        imports.collect_vec(),
        [["a", "b", "c"], ["d", "d", "d"], ["d", "e", "e"]]
    );
}

proptest! {
    #![proptest_config(crate::tree::testing::seeded(3000))]

    #[test]
    fn any_tokens_are_read_without_a_panic(
        words in prop::collection::vec(prop::sample::select(
            "f A AB ( ) { } [ ] < > , ; : :: = . -> * & ~ | \n \n#define \n#include class enum \
             typedef using namespace template operator extern const fn impl for use as self def \
             import from lambda let 0"
                .split(' ')
                .collect_vec()
        ), 0..24),
    ) {
        let text = words.join(" ");
        for syntax in [Syntax::C, Syntax::Python, Syntax::Rust] {
            let outline = Outline::new(text.as_bytes(), syntax);
            let file = Interface::of(&outline);
            for mention in mentions::find(&outline.source, &file, |_| true) {
                prop_assert!(mention.statement_line <= mention.lines.start);
            }
            for declaration in &file.declarations {
                prop_assert!(!declaration.lines.is_empty());
            }
        }
    }
}
