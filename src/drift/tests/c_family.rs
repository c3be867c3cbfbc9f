use super::*;

/// Each case is upstream's old header, its new one, our code on line 2, and what is open.
fn check_c(cases: &[[&str; 4]]) {
    for [old, new, code, expected] in cases {
        let ours = format!("#include \"lib/api.h\"\n{code}\n");
        let found = open(
            &[("lib/api.h", old)],
            &[("gpu/ours.cu", &ours)],
            &[("lib/api.h", new)],
        );
        assert_eq!(found, *expected, "{old} → {new}, under {code}");
    }
}

#[test]
fn a_call_that_no_longer_fits_is_found() {
    let call = "int g() { return f(1, 2); }";
    let old = "int f(int a, int b);";
    check_c(&[
        [old, "int f(int a, int b, int c);", call, "changed f:2"],
        [old, "int f(int a);", call, "changed f:2"],
        [old, "int f(int a, const char* b);", call, "changed f:2"],
        [old, "void f(int a, int b);", call, "changed f:2"],
        [old, "int f(int b, int a);", call, "changed f:2"],
        [
            old,
            "int f(int a, int c = 0, int b = 0);",
            call,
            "changed f:2",
        ],
        [old, "int h(int a, int b);", call, "removed f:2"],
        [
            old,
            "namespace n { int f(int a, int b); }",
            call,
            "removed f:2",
        ],
        [
            old,
            "#if 0\nint f(int a, int b);\n#endif",
            call,
            "removed f:2",
        ],
        [
            "int f(int, int, int c = 0);",
            "int f(int, int, int c);",
            call,
            "changed f:2",
        ],
        ["#define f(a, b) a", "#define f(a) a", call, "changed f:2"],
    ]);
}

#[test]
fn a_change_that_a_call_cannot_notice_is_no_drift() {
    let call = "int g() { return f(1, 2); }";
    let old = "int f(int a, int b);";
    check_c(&[
        [old, "int f(int rows, int columns);", call, ""],
        [old, "int f(int a, int b, bool c = false);", call, ""],
        [
            old,
            "API inline int\nf(const int a, // first\n  const int& b) noexcept;",
            call,
            "",
        ],
        [old, "int f(int a);\nint f(int a, int b);", call, ""],
        [old, "template <typename T> int f(T a, T b);", call, ""],
        [old, "#define f(a, b) a", call, ""],
        [old, "bool f(int a, int b);", "void g() { f(1, 2); }", ""],
        [
            old,
            "int h();",
            "// f(1, 2)\nconst char* s = \"f(1, 2)\";",
            "",
        ],
        [
            old,
            "int h();",
            "#if 0\nint g() { return f(1, 2); }\n#endif",
            "",
        ],
        [old, "int h();", "int g(Fn f) { return f(1, 2); }", ""],
        [
            old,
            "int h();",
            "int g(Other o) { return o.f(1, 2) + std::f(1, 2); }",
            "",
        ],
        [
            old,
            "int h();",
            "static int f(int, int) { return 0; } int g() { return f(1, 2); }",
            "",
        ],
    ]);
}

#[test]
fn a_member_is_told_by_the_type_of_its_receiver() {
    let old = "struct A { int size(); int n; }; struct B { int size(); }; A& make();";
    let new = "struct A { int size(int axis); int m; }; struct B { int size(); }; A& make();";
    let changed = "changed A::size:2";
    check_c(&[
        [old, new, "int g(const A& a) { return a.size(); }", changed],
        [
            old,
            new,
            "int g(std::shared_ptr<A> a) { return a->size(); }",
            changed,
        ],
        [
            old,
            new,
            "int g(std::vector<A> all) { return all[0].size(); }",
            changed,
        ],
        [
            old,
            new,
            "int g() { auto& a = make(); return a.size(); }",
            changed,
        ],
        [
            old,
            new,
            "struct C : A { int g() { return size(); } };",
            changed,
        ],
        [old, new, "int g(A* a) { return a->n; }", "removed A::n:2"],
        [
            old,
            new,
            "int g(B b, std::vector<A> all) { return b.size() + all.size(); }",
            "",
        ],
        [
            old,
            "struct Base { int size(); }; struct A : Base {};",
            "int g(A a) { return a.size(); }",
            "",
        ],
    ]);
}

#[test]
fn a_constructor_is_found_however_it_is_called() {
    let old = "namespace n { struct T { T(int a); }; }";
    let new = "namespace n { struct T { T(int a, int b); }; }";
    let changed = "changed n::T::T:2";
    check_c(&[
        [old, new, "auto t = std::make_shared<n::T>(1);", changed],
        [
            old,
            new,
            "namespace m = n; void g() { m::T t(1); }",
            changed,
        ],
        [
            old,
            new,
            "using namespace n; void g() { use(T{1}); }",
            changed,
        ],
        [old, new, "struct U : n::T { U() : n::T(1) {} };", changed],
        [old, new, "n::T copy(const n::T& t) { return t; }", ""],
    ]);
}

#[test]
fn a_definition_must_match_its_prototype_or_its_base() {
    let base = "struct B { virtual void run(int n) = 0; };";
    let derived = "struct D : B { void run(int n) override {} };";
    check_c(&[
        [
            "void f(int);",
            "void f(int, int b = 0);",
            "void f(int a) {}",
            "changed f:2",
        ],
        [
            "void f(int);",
            "void f(int a);",
            "void f(const int n) {}",
            "",
        ],
        ["void f(int);", "void f(long);", "void f(char c) {}", ""],
        [
            "struct S { void f(); };",
            "struct S { void f() const; };",
            "void S::f() {}",
            "changed S::f:2",
        ],
        [
            base,
            "struct B { virtual void run(long n) = 0; };",
            derived,
            "changed B::run:2",
        ],
        [
            base,
            "struct B { virtual void run(int) = 0; virtual void stop() = 0; virtual void x(); };",
            derived,
            "undefined D::stop:2",
        ],
    ]);
}

#[test]
fn a_lost_header_is_one_finding_and_a_moved_declaration_none() {
    let text = "int f();\nint g();\nint h();\n";
    let old = [("a.h", text), ("b.h", "#include \"a.h\"\n")];
    let direct = [(
        "o.c",
        "#include <stdio.h>\n#include \"a.h\"\nint x = f();\n",
    )];
    let indirect = [("o.c", "#include \"b.h\"\nint x = f();\n")];

    let renamed = [("a.h", ""), ("c.h", text), ("b.h", "#include \"c.h\"\n")];
    assert_eq!(open(&old, &direct, &renamed), "removed a.h:2");
    assert_eq!(open(&old, &indirect, &renamed), "");
    assert_eq!(
        open(&old, &indirect, &[("b.h", "int b();\n")]),
        "removed f:2"
    );
}

#[test]
fn upstreams_own_lines_in_a_file_that_we_change_are_not_ours() {
    let theirs = "#include \"a.h\"\nint x = f();\n\nint y = 0;\n";
    let ours = theirs.replace("y = 0", "y = f()");
    let old = [("a.h", "int f();"), ("a.c", theirs)];
    let found = open(&old, &[("a.c", &ours)], &[("a.h", "int f(int);")]);
    assert_eq!(found, "changed f:4");
}

#[test]
fn a_function_that_the_siblings_have_come_to_define_is_missed() {
    let unit = |body: &str| format!("#include \"ops.h\"\nvoid Add::gpu() {{}}\n{body}\n");
    let header = |more: &str| format!("struct Add {{ void gpu(); }};\n{more}\n");
    let (plain, old_header) = (unit(""), header(""));
    let old = [
        ("b/cuda/add.cu", &*plain),
        ("b/none/all.cpp", &plain),
        ("b/common/util.cpp", "void Add::gpu(int overload) {}"),
        ("b/common/ops.h", &*old_header),
    ];
    let new_header =
        header("struct Sort { void gpu(); void gpu() const {} }; void only_cuda(); void shared();");
    let cuda = unit("void Sort::gpu() {} void only_cuda() {}");
    let none = unit("#define STUB(op) void op::gpu() {}\nSTUB(Sort)");
    let new = [
        ("b/common/ops.h", &*new_header),
        ("b/cuda/add.cu", &cuda),
        ("b/none/all.cpp", &none),
        ("b/common/util.cpp", "void shared() {} void Add::gpu() {}"),
    ];
    let ours = [("b/rocm/add.hip", &*plain)];

    assert_eq!(open(&old, &ours, &new), "undefined Sort::gpu:2");
    let mended = [ours[0], ("b/rocm/stubs.cpp", &none)];
    assert_eq!(open_after(&old, &ours, &new, &mended), "");
    assert_eq!(open(&old, &[("b/tool/main.c", "int main() {}")], &new), "");
}

#[test]
fn a_finding_closes_only_when_its_line_comes_to_fit() {
    let (old, new) = ([("a.h", "int f(int);")], [("a.h", "int f(int, int);")]);
    let with_code = |code: &str| format!("#include \"a.h\"\n{code}\n");
    let ours = with_code("int x = f(1);");
    for (mended, expected) in [
        ("int x = f(1, 2);", ""),
        ("int x = 0;", ""),
        ("int f(int a) { return f(a, 0); }\nint x = f(1);", ""),
        ("\nint x = f(\n  1);", "changed f:3"),
        ("long x = f(2);", "changed f:2"),
        ("int x = f(1, 2, 3);", "changed f:2"),
    ] {
        let found = open_after(
            &old,
            &[("o.cc", &ours)],
            &new,
            &[("o.cc", &with_code(mended))],
        );
        assert_eq!(found, expected, "{mended}");
    }
}

#[test]
fn another_spelling_or_a_wider_parameter_is_no_drift() {
    let call = "int x = f(y);";
    check_c(&[
        ["int f(char *s);", "int f(const char *s);", call, ""],
        [
            "int f(const char *s);",
            "int f(char *s);",
            call,
            "changed f:2",
        ],
        ["int f(unsigned n);", "int f(unsigned int n);", call, ""],
        ["int f(int *all);", "int f(int all[]);", call, ""],
        ["int f(int n);", "int f(std::optional<int> n);", call, ""],
        [
            "int f(const std::string& s);",
            "int f(std::string_view s);",
            call,
            "",
        ],
        ["int f OF((int n));", "int (f)(int n);", call, ""],
        [
            "int f OF((int n));",
            "int (f)(int n, int m);",
            call,
            "changed f:2",
        ],
    ]);
}

#[test]
fn a_callback_field_is_compared_by_its_parameters() {
    let old = "struct ops { int (*probe)(int a); };";
    let ours = "struct ops mine = { .probe = my };";
    check_c(&[
        [old, "struct ops { int (*probe)(int b); };", ours, ""],
        [
            old,
            "struct ops { int (*probe)(int, int); };",
            ours,
            "changed ops::probe:2",
        ],
    ]);
}

#[test]
fn what_only_some_platforms_had_from_upstream_is_not_missed() {
    let shim = "#ifdef _MSC_VER\ntypedef long ssize_t;\n#endif\n";
    let guarded = "#ifndef _API_H\n#define _API_H\ntypedef long ssize_t;\n#endif\n";
    check_c(&[
        [shim, "int f();", "ssize_t n;", ""],
        [guarded, "int f();", "ssize_t n;", "removed ssize_t:2"],
    ]);
}

#[test]
fn arguments_that_must_change_places_are_watched_through_other_edits() {
    let old = [("a.h", "void f(int rows, int columns, int pad);")];
    let new = [("a.h", "void f(int columns, int rows, int pad);")];
    let calling = |arguments: &str| format!("#include \"a.h\"\nvoid g() {{ f({arguments}); }}\n");
    for (mended, expected) in [("r, c, 8", "changed f:2"), ("c, r, 0", "")] {
        let (ours, mended) = (calling("r, c, 0"), calling(mended));
        assert_eq!(
            open_after(&old, &[("o.c", &ours)], &new, &[("o.c", &mended)]),
            expected
        );
    }
}

#[test]
fn annotations_and_old_names_of_types_hide_nothing_and_break_nothing() {
    let (plain, guarded) = (
        "struct S { int seed; };",
        "struct S { int seed GUARDED_BY(mu); };",
    );
    let reads = "int g(S* s) { return s->seed; }";
    let wrapped = "struct S { int CALLBACK(seed)(int); };";
    check_c(&[
        [plain, guarded, reads, ""],
        [guarded, "struct S {};", reads, "removed S::seed:2"],
        ["struct S { int (*seed)(int); };", wrapped, reads, ""],
        [
            "int f(kind k);",
            "typedef kind_t kind;\nint f(kind_t k);",
            "int x = f(y);",
            "",
        ],
        [
            "int f();",
            "void f();",
            "void g() { switch (x) { case 1: f(); } }",
            "",
        ],
        [
            "#ifdef __GNUC__\n#define likely(x) x\n#else\n#define likely(x) (x)\n#endif",
            "int f();",
            "int x = likely(1);",
            "removed likely:2",
        ],
    ]);
}
