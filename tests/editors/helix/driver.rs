//! Starts Helix in a terminal and presses its keys.

use std::fs;

use tandem_harness::{Project, Terminal, eventually};

use crate::scene::repository;

const LOG: &str = "../helix.log";

pub struct Helix<'p> {
    pub terminal: Terminal<'p>,
    project: &'p Project,
}

impl<'p> Helix<'p> {
    /// With the shipped configuration, unless the test has written its own.
    pub fn open(project: &'p Project, file: &str) -> Self {
        for name in ["languages.toml", "config.toml"] {
            let place = format!("../home/.config/helix/{name}");
            if !project.exists(&place) {
                project.write(&place, fs::read(repository("editors/helix").join(name)).unwrap());
            }
        }
        let terminal = Terminal::start(project, "hx", &["-v", "--log", LOG, file]);
        let helix = Self { terminal, project };
        helix.until_logged("tandem <- {\"jsonrpc\":\"2.0\",\"result\":{\"capabilities\"", 1);
        helix.until_opened(1);
        helix
    }

    /// Waits until Helix has told the servers of this many documents.
    #[track_caller]
    pub fn until_opened(&self, count: usize) {
        self.until_logged("\"textDocument/didOpen\"", count);
    }

    #[track_caller]
    fn until_logged(&self, text: &str, count: usize) {
        eventually(&format!("{text} in Helix's log"), || {
            let log = fs::read_to_string(self.project.path(LOG)).ok()?;
            (log.matches(text).count() >= count).then_some(())
        });
    }

    pub fn keys(&self, keys: &str) {
        self.terminal.type_text(keys);
    }

    /// Presses keys that start Insert mode and type, then leaves it.
    #[track_caller]
    pub fn insert(&self, keys: &str) {
        self.keys(keys);
        self.see(" INS ");
        self.escape();
    }

    /// A key straight after Escape would count as that key with Alt.
    #[track_caller]
    pub fn escape(&self) {
        self.terminal.press(&["Escape"]);
        self.see(" NOR ");
    }

    pub fn command(&self, line: &str) {
        self.terminal.type_line(&format!(":{line}"));
    }

    pub fn prompt(&self, text: &str) {
        self.terminal.type_line(&format!(" Ap{text}"));
    }

    #[track_caller]
    pub fn open_chat(&self) {
        self.keys(" Ac");
        self.see("Write above");
    }

    #[track_caller]
    pub fn see(&self, text: &str) -> String {
        self.terminal.wait_for(text)
    }

    #[track_caller]
    pub fn see_no(&self, text: &str) {
        eventually(&format!("{text:?} to leave the screen"), || {
            (!self.terminal.screen().contains(text)).then_some(())
        });
    }

    /// Chooses the first code action whose title starts with these words.
    #[track_caller]
    pub fn code_action(&self, title: &str) {
        self.code_action_below(0, title);
    }

    /// The same, in a menu that starts with this many actions of `others`.
    #[track_caller]
    pub fn code_action_below(&self, others: usize, title: &str) {
        self.keys(" a");
        let title = format!(" Agent: {title} ");
        let screen = self.see(&title);
        let rows: Vec<_> = screen.lines().collect();
        let find =
            |(index, row): (usize, &&str)| Some((index, row[..row.find(&title)?].chars().count()));
        let (row, column) = rows.iter().enumerate().find_map(find).unwrap();
        let is_item =
            |row: &&&str| row.chars().skip(column).collect::<String>().starts_with(" Agent: ");
        let mut keys = vec!["Down"; others + rows[..row].iter().rev().take_while(is_item).count()];
        keys.push("Enter");
        self.terminal.press(&keys);
        self.see_no(&title);
    }

    /// The text of the buffer in view, without saving it. Selects all of it.
    #[track_caller]
    pub fn text(&self) -> String {
        let copy = self.project.path("../copy");
        self.keys("%");
        self.command("pipe-to cat > ../part && mv ../part ../copy");
        let text = eventually("a copy of the buffer", || fs::read_to_string(&copy).ok());
        fs::remove_file(copy).unwrap();
        text
    }
}
