//! The parts of a Markdown page that state facts.

use std::fs;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{Names, repository, source};

/// The pages at the top of the repository and in docs/.
pub static PAGES: LazyLock<Vec<Page>> = LazyLock::new(|| {
    let in_folder = |folder: &'static str| {
        let entries = fs::read_dir(repository().join(folder)).unwrap();
        entries.map(move |entry| format!("{folder}{}", entry.unwrap().file_name().display()))
    };
    let names = in_folder("").chain(in_folder("docs/")).filter(|name| name.ends_with(".md"));
    names.map(|name| Page::read(&name)).collect()
});

#[derive(Default)]
pub struct Page {
    pub name: String,
    /// Each one's first row is its header.
    pub tables: Vec<Vec<Row>>,
    pub blocks: Vec<Block>,
    /// All inline code, that of tables too.
    pub codes: Vec<String>,
    pub links: Vec<String>,
    pub anchors: Names,
}

pub type Row = Vec<Cell>;

#[derive(Default)]
pub struct Cell {
    pub text: String,
    pub codes: Vec<String>,
}

pub struct Block {
    pub language: String,
    /// The last inline code before it, such as the name of its file.
    pub label: String,
    pub text: String,
}

impl Page {
    pub fn read(name: &str) -> Self {
        let mut page = Self { name: name.to_owned(), ..Self::default() };
        let mut cell = Cell::default();
        for event in Parser::new_ext(&source(name), Options::ENABLE_TABLES) {
            match event {
                Event::Text(text) => cell.text += &text,
                Event::Code(code) => {
                    cell.text += &code;
                    cell.codes.push(code.to_string());
                    page.codes.push(code.to_string());
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Start(Tag::Table(_)) => page.tables.push(Vec::new()),
                Event::Start(Tag::TableHead | Tag::TableRow) => page.table().push(Row::new()),
                Event::Start(Tag::TableCell | Tag::Heading { .. }) => cell = Cell::default(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    let language = match kind {
                        CodeBlockKind::Fenced(language) => language.to_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                    let label = page.codes.last().cloned().unwrap_or_default();
                    page.blocks.push(Block { language, label, text: String::new() });
                    cell = Cell::default();
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.last_mut().unwrap().text = cell.text.clone()
                }
                Event::End(TagEnd::TableCell) => {
                    page.table().last_mut().unwrap().push(std::mem::take(&mut cell));
                }
                Event::End(TagEnd::Heading(_)) => page.add_anchor(&cell.text),
                _ => {}
            }
        }
        page
    }

    fn table(&mut self) -> &mut Vec<Row> {
        self.tables.last_mut().unwrap()
    }

    /// As GitHub makes them.
    fn add_anchor(&mut self, heading: &str) {
        let mut plain = heading.to_lowercase().replace(' ', "-");
        plain.retain(|c| c.is_alphanumeric() || "-_".contains(c));
        let mut names = [plain.clone()].into_iter().chain((1..).map(|n| format!("{plain}-{n}")));
        let free = names.find(|name| !self.anchors.contains(name));
        self.anchors.extend(free);
    }

    /// Those of all the tables whose header starts with these cells.
    pub fn rows<'a>(&'a self, header: &[&str]) -> impl Iterator<Item = &'a Row> + use<'a> {
        let fits =
            |table: &&Vec<Row>| table[0].iter().take(header.len()).map(|it| &it.text).eq(header);
        Vec::from_iter(self.tables.iter().filter(fits)).into_iter().flat_map(|table| &table[1..])
    }

    /// The first word of each piece of code in the first column of those tables.
    pub fn names(&self, header: &[&str]) -> Names {
        let codes = self.rows(header).flat_map(|row| &row[0].codes);
        codes.filter_map(|code| code.split(' ').next()).map(str::to_owned).collect()
    }
}

/// Every word in the code of any page, inline or in a block.
pub fn words_in_code() -> Names {
    let code = |page: &'static Page| page.codes.iter().chain(page.blocks.iter().map(|it| &it.text));
    PAGES.iter().flat_map(code).flat_map(|code| words(code)).collect()
}

pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned)
}
