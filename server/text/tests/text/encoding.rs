use tandem_text::{EncodingError, Stored};

fn edited(bytes: &[u8], old: &str, new: &str) -> Result<Vec<u8>, EncodingError> {
    let stored = Stored::decode(bytes.to_vec())?;
    assert!(stored.text().contains(old), "{old:?} is not in {:?}", stored.text());
    stored.encode(&stored.text().replace(old, new))
}

#[test]
fn bytes_outside_the_edit_stay() {
    let first_lines: [&[u8]; 5] = [
        b"caf\xe9 cr\xe8me\n",
        b"\xd6\xd0\xce\xc4\xd7\xa2\xca\xcd\n",
        b"\x93\xfa\x96\x7b\x8c\xea\x82\xcc\x83\x65\x83\x58\x83\x67\x87\x90\n",
        b"\xef\xbb\xbfmarked\n",
        b"\xef\xbb\xbfbroken \xff\n",
    ];
    for first in first_lines {
        let result = edited(&[first, b"old\n"].concat(), "old", "new");
        assert_eq!(result, Ok([first, b"new\n"].concat()));
    }
}

#[test]
fn a_stray_byte_leaves_a_file_utf8() {
    let file = |last: &str| ["café naïve\n".as_bytes(), b"\x92\n", last.as_bytes()].concat();
    assert_eq!(edited(&file("old"), "old", "déjà"), Ok(file("déjà")));
}

#[test]
fn utf16_keeps_its_byte_order() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let file = |text: &str| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
        assert_eq!(edited(&file("\u{feff}é\r\nold"), "old", "😀"), Ok(file("\u{feff}é\r\n😀")));
    }
}

#[test]
fn what_cannot_be_stored_is_refused_with_the_cause() {
    assert_eq!(
        edited(b"caf\xe9 cr\xe8me\nold\n", "old", "😀"),
        Err(EncodingError::Unmappable { encoding: "windows-1252", character: '😀' })
    );
    assert_eq!(
        edited(b"\xef\xbb\xbfok\nold \xff\n", "old", "new"),
        Err(EncodingError::Lossy { encoding: "UTF-8", line: 2 })
    );
    assert_eq!(edited(b"\x7fELF\0\0", "", ""), Err(EncodingError::Binary));
}
