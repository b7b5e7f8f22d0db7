//! Against files from real producers, which `fixtures/make.py` makes.

mod notebooks;
mod pdfs;
mod pictures;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::RgbImage;
use tandem_media::picture::Picture;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn bytes(picture: &Picture) -> Vec<u8> {
    STANDARD.decode(&picture.data).unwrap()
}

fn pixels(picture: &Picture) -> RgbImage {
    image::load_from_memory(&bytes(picture)).unwrap().to_rgb8()
}

/// The fixtures' sheet is higher than wide, and black in its top left quarter.
#[track_caller]
fn assert_upright(picture: &Picture) {
    let pixels = pixels(picture);
    let (width, height) = pixels.dimensions();
    let is_dark = |(x, y)| pixels[(x * width / 4, y * height / 4)][0] < 128;
    assert!(height > width);
    assert_eq!([(1, 1), (3, 1), (1, 3), (3, 3)].map(is_dark), [true, false, false, false]);
}
