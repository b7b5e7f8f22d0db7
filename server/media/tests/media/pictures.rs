use std::io::Cursor;

use image::{ImageFormat, Rgba, RgbaImage};
use tandem_media::picture::{Picture, is_image};

use crate::{assert_upright, bytes, fixture, pixels};

fn picture(name: &str) -> Picture {
    Picture::from_bytes(&fixture(name)).unwrap()
}

#[test]
fn a_small_png_goes_as_it_is_and_gif_and_webp_become_one() {
    assert_eq!(bytes(&picture("sheet.png")), fixture("sheet.png"));
    for picture in ["sheet.gif", "sheet.webp"].map(picture) {
        assert_eq!(picture.media_type, "image/png");
        assert_upright(&picture);
    }
}

#[test]
fn a_photo_is_turned_upright_and_loses_its_exif_data() {
    let names_camera = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("Secret camera");
    let photo = picture("sideways.jpg");
    assert_upright(&photo);
    assert!(names_camera(&fixture("sideways.jpg")) && !names_camera(&bytes(&photo)));
}

#[test]
fn a_long_side_is_scaled_down() {
    let wide = picture("wide.png");
    assert_eq!(pixels(&wide).dimensions(), (2000, 8));
    assert_eq!(wide.description, "PNG, 5000x20, 1 kB, sent as PNG, 2000x8, 1 kB");
}

#[test]
fn a_heavy_png_becomes_a_jpeg_with_white_where_it_was_clear() {
    let mut state = 1u32;
    let noise = RgbaImage::from_fn(640, 640, |x, _| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let [red, green, blue, _] = state.to_be_bytes();
        Rgba(if x < 32 { [0; 4] } else { [red, green, blue, 255] })
    });
    let mut png = Vec::new();
    noise.write_to(&mut Cursor::new(&mut png), ImageFormat::Png).unwrap();
    let picture = Picture::from_bytes(&png).unwrap();
    assert!(png.len() > 1_000_000 && bytes(&picture).len() <= 1_000_000);
    assert_eq!((&*picture.media_type, pixels(&picture)[(0, 0)].0), ("image/jpeg", [255; 3]));
}

#[test]
fn what_cannot_be_decoded_is_refused_by_its_cause() {
    let cause = |bytes: &[u8]| Picture::from_bytes(bytes).unwrap_err();
    assert!(cause(&fixture("bomb.png")).contains("too many pixels"));
    assert!(cause(&fixture("sheet.png")[..60]).contains("damaged"));
    assert!(!is_image(b"GIF89a is the name of a format.\n"));
}
