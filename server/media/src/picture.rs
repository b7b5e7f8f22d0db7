//! Makes an image one that every provider accepts.

use std::io::Cursor;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;
use image::{
    DynamicImage, GenericImageView, ImageDecoder, ImageError, ImageFormat, ImageReader,
    ImageResult, Limits, Rgb, RgbImage,
};
use serde::{Deserialize, Serialize};

/// Anthropic's limit for a request with many images, which any conversation may become.
pub(crate) const LONGEST_SIDE: u32 = 2000;
/// Far below the limit for one image, because every later request carries it too.
const MOST_BYTES: usize = 1_000_000;
const JPEG_QUALITY: u8 = 85;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Picture {
    pub media_type: String,
    /// Base64.
    pub data: String,
    /// What it was, and how it is sent if that differs.
    pub description: String,
    pub is_scaled: bool,
}

pub fn is_image(bytes: &[u8]) -> bool {
    // A text may begin with "GIF89a" too.
    format_of(bytes).is_some() && bytes.contains(&0)
}

impl Picture {
    pub fn from_base64(data: &str) -> Result<Self, String> {
        let data: Vec<_> = data.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        Self::from_bytes(&STANDARD.decode(data).map_err(|_| "it is not valid base64")?)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let format = format_of(bytes).ok_or("it is not a PNG, JPEG, GIF or WebP image")?;
        let (image, has_exif) = decode(bytes, format).map_err(|error| match error {
            ImageError::Limits(_) => "the image has too many pixels to decode".to_owned(),
            error => format!("the image is damaged ({})", error.to_string().trim()),
        })?;
        // Some providers take no GIF or WebP, or no JPEG that a lenient decoder does. EXIF can say
        // where the person lives.
        let goes_as_it_is = format == ImageFormat::Png
            && !has_exif
            && bytes.len() <= MOST_BYTES
            && image.width().max(image.height()) <= LONGEST_SIDE;
        let was = Facts { format, size: image.dimensions(), bytes: bytes.len() };
        let (sent, data) = match goes_as_it_is {
            true => (was, bytes.to_vec()),
            false => fit(&image, format == ImageFormat::Jpeg).map_err(|error| error.to_string())?,
        };
        let description =
            if goes_as_it_is { was.to_string() } else { format!("{was}, sent as {sent}") };
        Ok(Self { description, is_scaled: sent.size != was.size, ..Self::new(sent, &data) })
    }

    pub(crate) fn from_pixels(image: RgbImage) -> Result<Self, String> {
        let (sent, data) = fit(&image.into(), false).map_err(|error| error.to_string())?;
        Ok(Self::new(sent, &data))
    }

    fn new(facts: Facts, bytes: &[u8]) -> Self {
        Self {
            media_type: facts.format.to_mime_type().to_owned(),
            data: STANDARD.encode(bytes),
            description: facts.to_string(),
            is_scaled: false,
        }
    }
}

#[derive(Clone, Copy)]
struct Facts {
    format: ImageFormat,
    size: (u32, u32),
    bytes: usize,
}

impl std::fmt::Display for Facts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { format, size: (width, height), bytes } = self;
        let name = format!("{format:?}").to_uppercase();
        write!(f, "{name}, {width}x{height}, {} kB", bytes.div_ceil(1000))
    }
}

fn format_of(bytes: &[u8]) -> Option<ImageFormat> {
    use ImageFormat::{Gif, Jpeg, Png, WebP};
    image::guess_format(bytes).ok().filter(|format| matches!(format, Png | Jpeg | Gif | WebP))
}

/// The first frame, upright, and whether the file has EXIF data.
fn decode(bytes: &[u8], format: ImageFormat) -> ImageResult<(DynamicImage, bool)> {
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    Limits::default().reserve(decoder.total_bytes())?;
    let (has_exif, orientation) = (decoder.exif_metadata()?.is_some(), decoder.orientation()?);
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok((image, has_exif))
}

/// Gives up exact colours before it gives up pixels.
fn fit(image: &DynamicImage, is_photo: bool) -> ImageResult<(Facts, Vec<u8>)> {
    let longest = image.width().max(image.height());
    let mut side = longest.min(LONGEST_SIDE);
    loop {
        let scaled = match longest {
            _ if longest == side => image,
            // Averaging whole pixels is much quicker, but makes text uneven at a small ratio.
            _ if longest >= 2 * side => &image.thumbnail(side, side),
            _ => &image.resize(side, side, FilterType::Triangle),
        };
        for &format in &[ImageFormat::Png, ImageFormat::Jpeg][usize::from(is_photo)..] {
            let mut bytes = Vec::new();
            match format {
                ImageFormat::Png => scaled.write_to(Cursor::new(&mut bytes), format)?,
                _ => JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)
                    .encode_image(&on_white(scaled))?,
            }
            if bytes.len() <= MOST_BYTES {
                return Ok((
                    Facts { format, size: scaled.dimensions(), bytes: bytes.len() },
                    bytes,
                ));
            }
        }
        side = side * 3 / 4;
    }
}

/// JPEG has no transparency, and what lies under it is usually black.
fn on_white(image: &DynamicImage) -> RgbImage {
    if !image.has_alpha() {
        return image.to_rgb8();
    }
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        over(image.get_pixel(x, y).0, Rgb([255; 3]))
    })
}

pub(crate) fn over([colour @ .., alpha]: [u8; 4], under: Rgb<u8>) -> Rgb<u8> {
    let share = |value: u8, weight: u8| u16::from(value) * u16::from(weight);
    Rgb([0, 1, 2].map(|at| ((share(colour[at], alpha) + share(under[at], !alpha)) / 255) as u8))
}
