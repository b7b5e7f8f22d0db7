//! Outlines, written as `name first-last`, with a `>` for each enclosing symbol.

use tandem_agent::ports::language::{Symbol, Syntax};
use tandem_language::TreeSitter;

use crate::project::source;

async fn outline(name: &str, lines: &[&str]) -> String {
    let symbols =
        TreeSitter::default().outline(&source(name, &(lines.join("\n") + "\n"))).await.unwrap();
    let show = |Symbol { name, depth, line, lines: all }: &Symbol| {
        assert!(all.contains(line) && lines[*line].contains(name.as_str()), "{name} on {line}");
        format!("{}{name} {}-{}", ">".repeat(*depth), all.start, all.end - 1)
    };
    symbols.iter().map(show).collect::<Vec<_>>().join(", ")
}

#[tokio::test]
async fn rust() {
    let lines = [
        "// Apart.",
        "",
        "/// Attached.",
        "#[derive(Debug)]",
        "struct A; // Trailing.",
        "const B: u8 = 1;",
        "mod c {",
        "    impl Clone for A {",
        "        fn clone(&self) -> A { const D: u8 = 1; A }",
        "    }",
        "}",
    ];
    assert_eq!(
        outline("a.rs", &lines).await,
        "A 2-4, B 5-5, c 6-10, >impl Clone for A 7-9, >>clone 8-8"
    );
}

#[tokio::test]
async fn python() {
    let lines = [
        "A = 1",
        "b = 2",
        "class C:",
        "    # Why.",
        "    @cache",
        "    def d(self):",
        "        E = 1",
    ];
    assert_eq!(outline("a.py", &lines).await, "A 0-0, C 2-6, >d 3-6");
}

#[tokio::test]
async fn typescript_and_javascript() {
    let lines = [
        "/** Why. */",
        "export const a = () => {",
        "  const local = 1;",
        "};",
        "interface B { c(): void }",
        "export class D {",
        "  @bound",
        "  e() {}",
        "}",
        "namespace F { type G = 1 }",
    ];
    for name in ["a.ts", "a.tsx"] {
        assert_eq!(
            outline(name, &lines).await,
            "a 0-3, B 4-4, >c 4-4, D 5-8, >e 6-7, F 9-9, >G 9-9"
        );
    }
    let lines = ["exports.a = function () {};", "class B { c = () => <i /> }", "function* d() {}"];
    assert_eq!(outline("a.jsx", &lines).await, "exports.a 0-0, B 1-1, >c 1-1, d 2-2");
}

#[tokio::test]
async fn go() {
    let lines = [
        "package p",
        "// Why.",
        "type A struct{}",
        "const (",
        "\tB = 1",
        "\tC = 2",
        ")",
        "func (a A) D() {}",
    ];
    assert_eq!(outline("a.go", &lines).await, "A 1-2, B 4-4, C 5-5, D 7-7");
}

#[tokio::test]
async fn c_and_cpp() {
    let lines = [
        "#define A 1",
        "typedef struct { int x; } B;",
        "static char *",
        "c(void) { int local; }",
        "int d(void);",
    ];
    assert_eq!(outline("a.c", &lines).await, "A 0-0, B 1-1, c 2-3, d 4-4");
    let lines = [
        "namespace a {",
        "template <class T>",
        "class B { T &c(); int x; };",
        "void D::e() {}",
        "}",
    ];
    assert_eq!(outline("a.h", &lines).await, "a 0-4, >B 1-2, >>c 2-2, >D::e 3-3");
}

#[tokio::test]
async fn java() {
    let lines = [
        "class A {",
        "  static final int B = 1;",
        "  /** Why. */",
        "  @Override",
        "  void c() {}",
        "}",
    ];
    assert_eq!(outline("A.java", &lines).await, "A 0-5, >B 1-1, >c 2-4");
}

#[tokio::test]
async fn lua_bash_and_json() {
    let lines =
        ["local LIMIT = 1", "--- Why.", "function M.a()", "end", "local b = function() end"];
    assert_eq!(outline("a.lua", &lines).await, "LIMIT 0-0, M.a 1-3, b 4-4");
    let lines = ["readonly A=1", "# Why.", "b() {", "  C=1", "}"];
    assert_eq!(outline("a.sh", &lines).await, "A 0-0, b 1-4");
    let lines = ["{", "  \"a\": {", "    \"inner\": 1", "  },", "  \"b\": 2", "}"];
    assert_eq!(outline("a.json", &lines).await, "a 1-3, b 4-4");
}
