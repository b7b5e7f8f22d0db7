use std::ops::Range;

use tandem_media::Excerpt;
use tandem_media::pdf::{Request, extract, page_range};

use crate::{assert_upright, fixture};

const ACCENTS: &str = "Déjà vu: the naïve office in Łódź";
const CJK: &str = "你好，世界。日本語のテキスト";

fn read(name: &str, pages: Range<usize>) -> Result<Excerpt, String> {
    extract(fixture(name), Request { pages, room: 20_000 })
}

fn lines(name: &str) -> Vec<String> {
    let text = read(name, 0..1).unwrap().text;
    text.lines().skip(1).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

#[test]
fn each_producers_text_comes_in_reading_order() {
    assert_eq!(lines("chromium.pdf"), [ACCENTS, CJK, "שלום עולם", "Item\tPrice", "Tea\t3 €"]);
    assert_eq!(lines("typst.pdf"), [ACCENTS, CJK, "Left top", "Left bottom", "Right top"]);
    assert_eq!(lines("matplotlib.pdf"), ["Température moyenne"]);
    assert_eq!(lines("overprinted.pdf"), ["réf fin `a`", "Bold"]);
    let lines = lines("reportlab.pdf");
    assert_eq!([&lines[0], &lines[61]], ["Café number 1.", "你好，世界。"]);
}

#[test]
fn whole_pages_are_given_while_they_fit() {
    let Excerpt { text, parts, total, .. } = read("reportlab.pdf", 4..99).unwrap();
    assert_eq!((parts, total), (4..7, 20));
    assert!(text.starts_with("--- Page 5 ---\nCafé number 5.") && text.len() <= 20_000);
    assert_eq!(read("reportlab.pdf", 20..21).unwrap_err(), "the PDF ends at page 20");
}

#[test]
fn a_scan_comes_as_upright_pictures() {
    let Excerpt { text, pictures, .. } = read("scan.pdf", 0..9).unwrap();
    assert_eq!((text.matches("is a scan").count(), pictures.len()), (2, 2));
    pictures.iter().for_each(assert_upright);
}

#[test]
fn only_a_password_to_open_it_keeps_a_file_closed() {
    assert_eq!(lines("restricted.pdf"), ["Température moyenne"]);
    assert!(read("locked.pdf", 0..1).unwrap_err().contains("needs a password"));
}

#[test]
fn page_ranges_count_from_one() {
    let ranges = ["3", " 3 - 7 ", "3-", "0", "7-3", "1,2", "-"].map(page_range);
    assert_eq!(ranges, [Some(2..3), Some(2..7), Some(2..usize::MAX), None, None, None, None]);
}
