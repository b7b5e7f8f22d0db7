//! The same story told to each real server: a library, and a main file that calls it.

use std::fs;

use tandem_agent::ports::language::{Fix, Found, LanguageServers, Query, Source};
use tandem_text::{Coordinates, LineBreaks, Rope};

use crate::project::Project;

struct Story {
    program: &'static str,
    others: &'static [(&'static str, &'static str)],
    /// Defines `double` on line 0.
    library: (&'static str, &'static str),
    /// Defines `run` on line 1, and calls `double(21)` on line 2 after some wide characters.
    main: (&'static str, &'static str),
    /// A text with an error on line 1, and a part of it once fixed.
    fixable: Option<(&'static str, &'static str)>,
    has_calls: bool,
}

const PYRIGHT: Story = Story {
    program: "pyright-langserver",
    others: &[],
    library: ("library.py", "def double(n: int) -> int:\n    return n * 2\n"),
    main: ("main.py", "import library\ndef run():\n    return ('é😀😀😀😀', library.double(21))\n"),
    fixable: None,
    has_calls: true,
};
const TY: Story = Story {
    program: "ty",
    fixable: Some(("x = 1\ny = ('é😀', double(x))\n", "from library import double")),
    has_calls: false,
    ..PYRIGHT
};
const TYPESCRIPT: Story = Story {
    program: "typescript-language-server",
    others: &[("tsconfig.json", r#"{"compilerOptions": {"strict": true, "lib": ["es5"]}}"#)],
    library: ("library.ts", "export function double(n: number) {\n  return n * 2;\n}\n"),
    main: (
        "main.ts",
        "import * as library from './library';\nexport function run() {\n  \
         return ['é😀😀😀😀', library.double(21)];\n}\n",
    ),
    fixable: Some(("const count = 1;\nexport const y = ['é😀', coutn];\n", "['é😀', count]")),
    has_calls: true,
};
const CLANGD: Story = Story {
    program: "clangd",
    others: &[("compile_flags.txt", "-xc++\n")],
    library: ("library.h", "inline int doubled(int n) {\n  return n * 2;\n}\n"),
    main: (
        "main.cpp",
        "#include \"library.h\"\nint run() {\n  return sizeof(\"é😀😀😀😀\") + doubled(21);\n}\n",
    ),
    fixable: Some(("struct { int x; } s;\nint y = sizeof(\"é😀\") + s->x;\n", "\") + s.x;")),
    has_calls: true,
};

macro_rules! for_each_server {
    ($($module:ident: $story:ident),*) => {$(
        mod $module {
            #[tokio::test]
            async fn reports_on_each_version() {
                super::$story.reports_on_each_version().await;
            }

            #[tokio::test]
            async fn answers_every_query() {
                super::$story.answers_every_query().await;
            }
        }
    )*};
}
for_each_server!(pyright: PYRIGHT, ty: TY, typescript: TYPESCRIPT, clangd: CLANGD);

impl Story {
    async fn begin(&self) -> (Project, Source, Source) {
        let project = Project::with(&[self.program]);
        for (name, text) in self.others.iter().chain([&self.library, &self.main]) {
            fs::write(project.path(name), text).unwrap();
        }
        let library = project.type_in(self.library.0, self.library.1);
        let main = project.type_in(self.main.0, self.main.1);
        assert_eq!(project.errors(self.library.0).await, [""; 0]);
        assert_eq!(project.errors(self.main.0).await, [""; 0]);
        (project, library, main)
    }

    async fn reports_on_each_version(&self) {
        let (project, ..) = self.begin().await;
        let ((library, library_text), (main, main_text)) = (self.library, self.main);
        let assert_one = |errors: Vec<String>, word: &str| {
            let is_it = |error: &String| error.starts_with("2: ") && error.contains(word);
            assert!(errors.iter().any(is_it), "{word} in {errors:?}");
        };

        // Unsaved, and overtaking a text that nobody waited for.
        project.type_in(main, &main_text.replace("21", "overtaken"));
        project.type_in(main, &main_text.replace("21", "nonsense"));
        assert_one(project.errors(main).await, "nonsense");
        project.type_in(main, main_text);
        assert_eq!(project.errors(main).await, [""; 0]);
        // A change that leaves a clean file clean still gets a report.
        project.type_in(main, &main_text.replace("21", "22"));
        assert_eq!(project.errors(main).await, [""; 0]);

        // The same length, so that a server that goes by size and time would miss it.
        let renamed = library_text.replace("double", "triple");
        for change in [Project::type_in, Project::save] {
            change(&project, library, &renamed);
            assert_one(project.errors_in(&project.check(library).await, main), "double");
            change(&project, library, library_text);
            assert_eq!(project.errors_in(&project.check(library).await, main), [""; 0]);
        }

        fs::remove_file(project.path(library)).unwrap();
        project.servers.sync(Vec::new(), vec![project.path(library)]);
        assert_eq!(project.servers.following(), [project.path(main)]);
        let errors = project.errors(main).await;
        assert!(errors.iter().any(|error| error.contains("library")), "{errors:?}");
        project.save(library, library_text);
        assert_eq!(project.errors(main).await, [""; 0]);
    }

    async fn answers_every_query(&self) {
        let (project, library, main) = self.begin().await;
        let (library_name, main_name) = (self.library.0, self.main.0);
        let [defined, called] = [&library, &main].map(|source| source.text.find("double").unwrap());
        let ask = async |source, query| project.servers.ask(source, query).await;
        let places = async |source, query| match ask(source, query).await.unwrap() {
            Found::Places(mut places) => {
                places.sort();
                let file = |path: &std::path::Path| {
                    path.strip_prefix(&project.root).ok().map(|path| path.display().to_string())
                };
                places
                    .iter()
                    .filter_map(|place| Some(format!("{}:{}", file(&place.path)?, place.line)))
                    .collect::<Vec<_>>()
            }
            other => panic!("{other:?}"),
        };
        let both = [format!("{library_name}:0"), format!("{main_name}:2")];

        assert_eq!(places(&main, Query::Definition(called)).await, both[..1]);
        assert_eq!(places(&library, Query::References(defined)).await, both);
        assert_eq!(places(&main, Query::WorkspaceSymbols("double".into())).await, both[..1]);
        let hover = ask(&main, Query::Hover(called)).await;
        assert!(matches!(&hover, Ok(Found::Text(text)) if text.contains("double")), "{hover:?}");
        let callees = Query::Callees(main.text.find("run").unwrap());
        if self.has_calls {
            assert_eq!(places(&library, Query::Callers(defined)).await, both[1..]);
            assert_eq!(places(&main, callees).await, both[..1]);
        } else {
            assert!(ask(&main, callees).await.unwrap_err().contains("No language server offers"));
        }

        let rename = fixes(ask(&main, Query::Rename(called, "twice".into())).await).remove(0);
        for source in [&library, &main] {
            let expected = source.text.replace("doubled", "twice").replace("double", "twice");
            assert_eq!(applied(&rename, source), expected);
        }

        assert_eq!(fixes(ask(&main, Query::QuickFixes(2)).await), []);
        if let Some((broken, mended)) = self.fixable {
            let broken = project.type_in(main_name, broken);
            let offered = fixes(project.servers.ask(&broken, Query::QuickFixes(1)).await);
            assert!(
                offered.iter().any(|fix| applied(fix, &broken).contains(mended)),
                "{offered:?}"
            );
        }
    }
}

fn fixes(found: Result<Found, String>) -> Vec<Fix> {
    let Ok(Found::Fixes(fixes)) = found else { panic!("{found:?}") };
    fixes
}

fn applied(fix: &Fix, source: &Source) -> String {
    let (rope, mut text) = (Rope::from_str(&source.text), source.text.to_string());
    let offset = |at| Coordinates { unit: fix.unit, breaks: LineBreaks::Any }.offset(&rope, at);
    let mut edits = fix.edits.get(&source.path).cloned().unwrap_or_default();
    edits.sort_by_key(|(range, _)| range.start);
    for (range, new) in edits.iter().rev() {
        text.replace_range(offset(range.start)..offset(range.end), new);
    }
    text
}
