//! Tables. The converter's own handler drops every heading that is not in the first row.

use htmd::Element;
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::Node;

pub fn convert(handlers: &dyn Handlers, table: &Element) -> Option<HandlerResult> {
    let (mut text, mut has_header) = (String::new(), false);
    let content = |node: &Node| handlers.walk_children_content(node, table.context);
    for section in table.node.children().iter() {
        if section.tag_name() == Some("caption") {
            text += &format!("\n{}\n\n", content(&section).trim());
            continue;
        }
        for row in section.children().iter().filter(|row| row.tag_name() == Some("tr")) {
            let children = row.children();
            let cells = children.iter().filter(|cell| matches!(cell.tag_name(), Some("th" | "td")));
            let cells: Vec<_> = cells.map(|cell| content(&cell).trim().to_owned()).collect();
            // A list, a program or a whole layout does not fit on a line.
            if cells.iter().any(|cell| cell.contains('\n')) {
                text += &format!("\n{}\n\n", cells.join("\n\n"));
            } else if cells.iter().any(|cell| !cell.is_empty()) {
                text.extend(cells.iter().map(|cell| format!("| {} ", cell.replace('|', "\\|"))));
                text += "|\n";
                if !std::mem::replace(&mut has_header, true) {
                    text += &format!("{}|\n", "| - ".repeat(cells.len()));
                }
            }
        }
    }
    Some(format!("\n\n{}\n\n", text.trim()).into())
}
