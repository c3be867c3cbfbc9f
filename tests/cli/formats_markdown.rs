//! The Markdown that we write, as a Markdown parser reads it.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::json;

use crate::support::*;

/// Signs that are markup somewhere, and words to put between them.
const SIGNS: &str = "a b 1 é _ __ * ** ~ ~~ # > - + . ) [ ] ( ! < <b> </b> <!-- --> & &amp; \
    | \\ $ = : https://e.org/_a_ 1. ---";
const BLOCKS: &[&str] = &[
    "\n", "\n", "\n\n", "\r", "\t", "    ", "```", "````", "~~~", "`", "- ", "> ", "<pre>",
    "[r]: x", "[r]",
];

/// Seeded texts of signs, and of these further pieces.
fn texts(count: usize, more: &[&'static str]) -> Vec<String> {
    let mut pieces = SIGNS.split(' ').chain([" "; 6]).collect_vec();
    pieces.extend(more.repeat(3));
    let text = prop::collection::vec(select(pieces), 1..14)
        .prop_map(|pieces| pieces.concat())
        .prop_filter("a record's text is not blank", |text| {
            !text.trim().is_empty()
        });

    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| text.new_tree(&mut runner).unwrap().current())
        .collect()
}

/// The text of each heading, table cell and paragraph or tight item, in order. Markup shows in
/// braces, but for links to themselves.
fn passages(page: &str) -> Vec<String> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
    let mut passages = vec![String::new()];
    for event in Parser::new_ext(page, options) {
        let passage = passages.last_mut().unwrap();
        match event {
            Event::Text(text) => passage.push_str(&text),
            Event::Code(text) => passage.push_str(&format!("{{code {text}}}")),
            Event::Html(text) | Event::InlineHtml(text) => {
                passage.push_str(&format!("{{html {}}}", text.trim()));
            }
            Event::Start(Tag::Link { .. }) | Event::End(TagEnd::Link) => {}
            Event::Start(Tag::Strong | Tag::Emphasis | Tag::Strikethrough) => passage.push('{'),
            Event::End(TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough) => {
                passage.push('}')
            }
            Event::Start(Tag::Heading { .. }) => passages.push("{heading}".to_owned()),
            Event::Start(Tag::CodeBlock(_)) => passages.push("{block}".to_owned()),
            _ => passages.push(String::new()),
        }
    }
    passages.retain(|passage| !passage.is_empty());
    passages
}

/// A project with a fix for each title and rationale.
fn project(texts: &[(String, String)]) -> Sandbox {
    let s = Sandbox::new(&[("a", "1\n")]);
    s.write("new", "x\n");
    for (id, (title, rationale)) in (1..).zip(texts) {
        let record = json!({
            "title": title,
            "rationale": rationale,
            "rejected": [{"option": title, "why": title}],
            "patch": [{"file": format!("f{id}"), "copy": "new"}],
            "untested": "x",
            "upstream": {"status": "candidate"},
        });
        s.write(&format!("fixes/{id:04}-f.yaml"), record.to_string());
    }
    s
}

#[track_caller]
fn assert_has(passages: &[String], wanted: &str) {
    assert!(passages.iter().any(|it| it == wanted), "no {wanted:?}");
}

const STATUS: &str = "Applies to upstream; to be proposed there.";

#[test]
fn any_title_reads_as_it_was_written() {
    // An address in angle brackets is a link, whose brackets do not show.
    let mut titles = texts(400, &[]);
    titles.retain(|title| !title.contains("<https"));
    titles.push("a ` b".to_owned());
    let s = project(
        &titles
            .iter()
            .map(|title| (title.clone(), "Why.".into()))
            .collect_vec(),
    );

    s.ok("render");
    s.ok("export --out ../out");
    s.commit("Next", &[("a", "2\n")]);
    s.ok("bump main");

    let page = passages(&s.read("LOCAL_FIXES.md"));
    let report = passages(&s.read(".fixstack/bump-report.md"));
    for (id, title) in (1..).zip(&titles) {
        let title = title.split_whitespace().join(" ");
        let stop = if title.ends_with(['.', '!']) { "" } else { "." };
        assert_has(&page, &format!("{{{title}{stop}}} Why. {STATUS}"));
        assert_has(&page, &format!("{{Rejected:}} {title} — {title}"));
        assert_has(&report, &format!("Fix {id}: {title}"));

        let request = passages(&s.read(&format!("../out/{id:04}-f/pr.md")));
        assert_eq!(request[0], format!("{{heading}}{title}"));
        let notes = passages(&s.read(&format!("../out/{id:04}-f/notes.md")));
        assert_has(&notes, &format!("{title} — {title}"));
    }
}

#[test]
fn no_rationale_brings_html_or_reaches_beyond_its_end() {
    let rationales = texts(600, BLOCKS);
    let s = project(
        &rationales
            .iter()
            .map(|text| ("T".into(), text.clone()))
            .collect_vec(),
    );

    s.ok("render");
    s.ok("export --out ../out");

    let page = s.read("LOCAL_FIXES.md");
    for (id, rationale) in (1..).zip(&rationales) {
        let start = page.find(&format!("\n{id}. **T.**")).unwrap();
        let length = page[start..].find("</details>").unwrap();
        let entry = passages(&page[start..start + length]);
        let summary = entry
            .iter()
            .position(|it| it.starts_with("{html <details>"));
        let prose = &entry[..summary.unwrap()];
        assert!(!prose.concat().contains("{html"), "{rationale:?} {entry:?}");
        assert!(prose.concat().ends_with(STATUS), "{rationale:?}");
        assert_eq!(entry[entry.len() - 1], "{Untested:} x", "{rationale:?}");

        let request = passages(&s.read(&format!("../out/{id:04}-f/pr.md")));
        assert!(!request.concat().contains("{html"), "{rationale:?}");
        assert!(
            request.contains(&"{heading}What was and was not verified".into()),
            "{rationale:?}"
        );
    }
}

#[test]
fn an_open_block_is_closed_if_it_is_code_and_is_text_if_not() {
    let s = project(&[
        ("Call `v<T> | _a_`".into(), "Says:\n\n~~~~~^~~".into()),
        ("T".into(), "Run:\n\n~~~~ sh\nmake".into()),
    ]);
    s.write("fixes/notes.md", "<b>Ours</b>\n\n<!-- to do\n");

    s.ok("render");

    let page = passages(&s.read("LOCAL_FIXES.md"));
    assert_has(&page, "{Call {code v<T> | _a_}.} Says:");
    assert_has(&page, &format!("~~~~~^~~ {STATUS}"));
    assert_has(&page, "{block}make\n");
    assert_has(&page, "{html <b>}Ours{html </b>}");
    assert_has(&page, "<!-- to do");
}

#[test]
fn no_bare_address_swallows_an_escape() {
    let title = "GET https://e.org/<id>, www.e.org/_a_ or www.<host>";
    let rationale = "GET https://e.org/<id>, www.e.org/`<b>` or https://e.org/1 <b>";
    let s = project(&[(title.into(), rationale.into())]);

    s.ok("render");

    assert_contains(
        &s.read("LOCAL_FIXES.md"),
        concat!(
            r"1. **GET <https://e.org/>\<id>, [www.e.org/\_a\_](http://www.e.org/\_a\_) or ",
            r"www\.\<host>.** GET https\://e.org/\<id>, www\.e.org/`<b>` or https://e.org/1 \<b>"
        ),
    );
}

#[test]
fn each_rationale_keeps_its_own_link_targets() {
    let rationales = [
        "See [1], [it][1] and [1][].\n\n[1]: https://e.org/one",
        "[1]: <https://e.org/t(w)o> 'Two'\n[2]: https://e.org/unused\n\nSee [1] in `a[1]`.",
        "Reads a[1] and a[2].",
    ];
    let s = project(&rationales.map(|text| ("T".into(), text.into())));

    s.ok("render");

    let page = s.read("LOCAL_FIXES.md");
    let targets = Parser::new(&page).filter_map(|event| match event {
        Event::Start(Tag::Link {
            dest_url, title, ..
        }) => Some(format!("{dest_url}{title}")),
        _ => None,
    });
    let one = "https://e.org/one";
    assert_eq!(
        targets.collect_vec(),
        [one, one, one, "https://e.org/t(w)oTwo"]
    );
    let page = passages(&page);
    assert_has(&page, &format!("{} {STATUS}", "{T.} See 1, it and 1."));
    assert_has(&page, "{T.} [2]: https://e.org/unused");
    assert_has(&page, &format!("{} {STATUS}", "See 1 in {code a[1]}."));
    assert_has(&page, &format!("{} {STATUS}", "{T.} Reads a[1] and a[2]."));
}
