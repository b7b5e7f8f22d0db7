//! Links between pages.

use std::path::Path;

use crate::page::{PAGES, Page};
use crate::{assert_none, repository};

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut complaints = Vec::new();
    for page in PAGES.iter() {
        for link in page.links.iter().filter(|link| !link.contains(':')) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let own = Path::new(&page.name);
            let target = if file.is_empty() { own.to_owned() } else { own.with_file_name(file) };
            if !repository().join(&target).exists() {
                complaints.push(format!("{} links to {link}, which is no file.", page.name));
            } else if !anchor.is_empty() {
                let anchors = Page::read(target.to_str().unwrap()).anchors;
                let complaint =
                    format!("{} links to {link}. That page has: {anchors:?}", page.name);
                complaints.extend((!anchors.contains(anchor)).then_some(complaint));
            }
        }
    }
    assert_none(complaints);
}

#[test]
fn the_readme_links_to_every_page() {
    let links = Page::read("README.md").links;
    let is_linked = |name: &&String| links.iter().any(|link| link.starts_with(*name));
    let names = PAGES.iter().map(|page| &page.name).filter(|name| name.starts_with("docs/"));
    let unlinked = names.filter(|name| !is_linked(name));
    assert_none(unlinked.map(|name| format!("Add {name} to the table of pages in README.md.")));
}
