//! Syntax errors: found, put well, and not imagined.

use tandem_agent::ports::language::Syntax;
use tandem_language::TreeSitter;

use crate::project::source;

async fn errors(name: &str, text: &str) -> Option<Vec<String>> {
    let problems = TreeSitter::default().errors(&source(name, text)).await?;
    Some(problems.iter().map(|problem| format!("{}: {}", problem.line, problem.message)).collect())
}

#[tokio::test]
async fn errors_say_what_is_wrong_and_quote_the_line() {
    let cases = [
        (
            "a.rs",
            "fn a() {\n    let x = 1\n    b();\n}\n",
            "1: invalid syntax or missing punctuation after `1` in `let x = 1`",
        ),
        ("a.rs", "fn a() {}\n}\n", "1: unexpected `}`"),
        (
            "a.rs",
            "fn a() {\n    if b {\n        c();\n}\nfn d() {}\n",
            "0: unclosed `{` in `fn a() {`",
        ),
        ("a.py", "x = 1\ndef a(:\n    pass\n", "1: missing `)` in `def a(:`"),
        (
            "a.py",
            "x = 1\ny = f('é😀', 2\nz = 3\n",
            "1: invalid syntax or missing punctuation after `2` in `y = f('é😀', 2`",
        ),
        ("a.py", "x = 1\nif x\n    y = 2\n", "1: invalid syntax in `if x`"),
        (
            "a.py",
            "def a():\nreturn 1\n",
            "0: missing an indented block after the `:` in `def a():`",
        ),
        ("a.py", "def a():\n    b()\n      c()\n", "2: indentation that matches no block in `c()`"),
        ("a.py", "def a():\n    b()\n  c()\n", "2: indentation that matches no block in `c()`"),
        ("a.ts", "let a = 1;\nlet b: number = f(1;\n", "1: missing `)` in `let b: number = f(1;`"),
        ("a.tsx", "let a = <b>{c +}</b>;\n", "0: missing identifier in `let a = <b>{c +}</b>;`"),
        ("a.js", "let a = [1, 2;\n", "0: missing `]` in `let a = [1, 2;`"),
        ("a.go", "package a\nfunc b() {\n\tc(1 2)\n}\n", "2: invalid syntax near `1` in `c(1 2)`"),
        ("a.c", "int a(void) {\n  return 1\n}\n", "1: missing `;` in `return 1`"),
        ("a.h", "class A {\n  int b()\n};\n", "1: missing `;` in `int b()`"),
        ("A.java", "class A {\n  int b = 1\n}\n", "1: missing `;` in `int b = 1`"),
        ("a.lua", "local a = 1\nif a then\n  b()\n", "1: invalid syntax in `if a then`"),
        ("run", "#!/bin/sh\nif a; then\n  b\n", "2: missing `fi`"),
        ("package.json", "{\n  \"a\": 1,\n}\n", "1: unexpected `,` in `\"a\": 1,`"),
    ];
    let mut wrong = Vec::new();
    for (name, text, expected) in cases {
        let found = errors(name, text).await.unwrap();
        if found != [expected] {
            wrong.push(format!("{text:?}: {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn files_as_people_have_them_raise_no_alarm() {
    let guarded =
        "#ifdef __cplusplus\nextern \"C\" {\n#endif\nint a(void);\n#ifdef __cplusplus\n}\n#endif\n";
    for (name, text) in [
        ("a.h", "namespace a {\ntemplate <class T> class B { public: T c; };\n}\n"),
        ("a.h", "struct a { int class; };\nint b(int new, int delete) { return new + delete; }\n"),
        ("a.h", guarded),
        ("a.c", "API_EXPORT int a(void);\nDECLARE_LIST(b)\nint c;\n"),
        ("a.rs", "extern \"C\" {\n    pub type A;\n}\n"),
        ("tsconfig.json", "{\n  \"a\": [\"src/**/*\",],\n}\n"),
        ("a.json", "{\n  // \"one\n  \"a\": 1e+9, /* two */\n}\n"),
        ("a.json", ""),
        ("a.js", "#!/usr/bin/env node\nconst a = <b c={1} />;\n"),
        ("a.ts", "const a = <number>b;\n"),
        ("tool", "#!/usr/bin/env -S python3.12 -u\nprint(1)\n"),
        (
            "a.py",
            "\u{feff}import a\r\nif a: b(); c()\r\nclass D:\r\n  # e\r\n\tf = 1; \\\r\n g = 2\r\n",
        ),
        ("a.go", "package a\ntype B struct{}"),
        ("a.c", "#define A 1"),
    ] {
        assert_eq!(errors(name, text).await, Some(Vec::new()), "{name}: {text}");
    }
}

#[tokio::test]
async fn other_languages_have_no_parser() {
    for (name, text) in
        [("a.md", "{"), ("Makefile", ""), ("a.sh", "#!/bin/zsh\n"), ("a.js", "// @flow\n")]
    {
        assert_eq!(errors(name, text).await, None, "{name}");
        assert_eq!(TreeSitter::default().outline(&source(name, text)).await, None, "{name}");
    }
}

#[tokio::test]
async fn deep_nesting_overflows_nothing() {
    let text = format!("fn a() {{ {}1 2{} }}", "(".repeat(30_000), ")".repeat(30_000));
    assert_eq!(errors("a.rs", &text).await.unwrap().len(), 1);
    assert_eq!(TreeSitter::default().outline(&source("a.rs", &text)).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_parse_that_takes_too_long_is_dropped() {
    assert_eq!(errors("a.cpp", &"a<b (c, {d ? ) ] ".repeat(400_000)).await, None);
}

/// Each step breaks or changes a sound text, or goes back to it.
#[tokio::test]
async fn a_text_that_was_parsed_before_reads_as_a_new_one_does() {
    let python = "class A:\n    \"\"\"é\n    def no():\n  pass\n    \"\"\"\n    def b(self):\n        if c:\n            d(1, [2])\n        return e\n\nF = 1\n";
    let rust = "/// é\nstruct A;\nimpl A {\n    fn b() {\n        c(\"d\", [1]);\n    }\n}\n";
    let header = "/* é */\nstruct a { int class; };\nint b(int c) {\n  return d(c, \"e\");\n}\n";
    let insertions = ["", " ", "    ", "\n", "x", "(", "}", "\"", "\"\"\"", "/*", "\\", "\n  y\n"];
    for (name, sample) in [("a.py", python), ("a.rs", rust), ("a.h", header)] {
        let (parser, sound, mut broken) = (TreeSitter::default(), sample.repeat(3), 0);
        let places = (sample.len()..2 * sample.len()).filter(|at| sound.is_char_boundary(*at));
        for (step, at) in places.flat_map(|at| [at; 3]).enumerate() {
            let mut changed = sound.clone();
            let end = sound.ceil_char_boundary(at + step % 5 / 2);
            changed.replace_range(at..end, insertions[step * 7 % insertions.len()]);
            if step % 4 == 0 {
                changed.insert(0, '\n');
            }
            for text in [&sound, &changed] {
                let (source, fresh) = (source(name, text), TreeSitter::default());
                let errors = fresh.errors(&source).await.unwrap();
                assert_eq!(parser.errors(&source).await.unwrap(), errors, "{text}");
                assert_eq!(parser.outline(&source).await, fresh.outline(&source).await, "{text}");
                broken += usize::from(!errors.is_empty());
            }
        }
        assert!(broken > 20, "{name}");
    }
}
