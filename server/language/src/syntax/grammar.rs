//! Which grammar reads a file.

use std::path::Path;

use tree_sitter::Language;

use crate::extension;

/// How far into a file a shebang or a pragma is looked for.
const HEAD: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grammar {
    Bash,
    C,
    Cpp,
    Go,
    Java,
    JavaScript,
    Json,
    Lua,
    Python,
    Rust,
    Tsx,
    TypeScript,
}

impl Grammar {
    /// The likeliest first.
    pub fn candidates(path: &Path, text: &str) -> &'static [Self] {
        let head = &text[..text.floor_char_boundary(HEAD)];
        match (extension(path), interpreter(head)) {
            ("rs", _) => &[Self::Rust],
            ("py" | "pyi" | "pyw", _) | ("", Some("python" | "pypy")) => &[Self::Python],
            ("ts" | "mts" | "cts", _) => &[Self::TypeScript],
            ("tsx", _) => &[Self::Tsx],
            ("js" | "jsx", _) if head.contains("@flow") => &[],
            ("js" | "jsx" | "mjs" | "cjs", _) | ("", Some("node")) => &[Self::JavaScript],
            ("go", _) => &[Self::Go],
            ("c", _) => &[Self::C],
            ("h", _) => &[Self::Cpp, Self::C],
            ("cc" | "cpp" | "cxx" | "c++" | "C" | "hh" | "hpp" | "hxx", _) => &[Self::Cpp],
            ("java", _) => &[Self::Java],
            ("lua", _) | ("", Some("lua" | "luajit")) => &[Self::Lua],
            ("sh" | "bash", None) | ("sh" | "bash" | "", Some("sh" | "bash" | "dash")) => {
                &[Self::Bash]
            }
            ("json" | "jsonc", _) => &[Self::Json],
            _ => &[],
        }
    }

    pub fn language(self) -> Language {
        Language::new(match self {
            Self::Bash => tree_sitter_bash::LANGUAGE,
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp => tree_sitter_cpp::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Json => tree_sitter_json::LANGUAGE,
            Self::Lua => tree_sitter_lua::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        })
    }
}

/// `python` for `#!/usr/bin/env -S python3.12 -u`.
fn interpreter(head: &str) -> Option<&str> {
    let words = head.strip_prefix("#!")?.lines().next()?.split_whitespace();
    let mut programs = words.filter(|word| !word.starts_with('-') && !word.contains('='));
    let program =
        programs.find_map(|path| path.rsplit('/').next().filter(|&name| name != "env"))?;
    Some(program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}
